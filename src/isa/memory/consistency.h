// Reads the memory model's qualifiers from an instruction's name.
#pragma once

#include <string_view>

#include "exec/consistency.h"

namespace warpsim::isa {

exec::Consistency consistency_of(std::string_view instruction);

}  // namespace warpsim::isa
