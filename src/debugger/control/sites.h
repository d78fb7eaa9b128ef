// Where in a kernel a location is.
#pragma once

#include "debugger/code/code_map.h"
#include "debugger/control/breakpoint.h"

namespace warpsim::debugger {

// The micro-ops before which a thread arrives there.
std::vector<u32> sites_of(const Location& location, const CodeMap& code);

// The line that stands for one without code: the next within the same function. 0 if none does.
u32 line_with_code(const Location& location, const std::vector<Routine>& routines,
                   const std::string& own_file);

}  // namespace warpsim::debugger
