// The last step of lowering: allocated functions become one array of micro-ops.
#pragma once

#include "lower/translate.h"

namespace warpsim::lower {

std::unique_ptr<exec::Kernel> emit(Program& program, const Request& request);

}  // namespace warpsim::lower
