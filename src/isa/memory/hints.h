// Reads the cache hints of an instruction that accesses memory.
#pragma once

#include "isa/table.h"

namespace warpsim::isa {

// `semantics` with the hints that the modifiers name. A cache policy becomes its last operand.
Semantics hinted(Semantics semantics, const Modifiers& modifiers);

}  // namespace warpsim::isa
