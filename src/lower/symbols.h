// What a debugger needs to know of a lowered kernel.
#pragma once

#include "exec/symbols.h"
#include "lower/translate.h"

namespace warpsim::lower {

// Its registers must have been allocated.
exec::Symbols symbols_of(const Program& program, const Request& request);

}  // namespace warpsim::lower
