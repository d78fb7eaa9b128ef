// What a kernel's code says of its purpose, for the report's findings.
#pragma once

#include <string_view>
#include <vector>

#include "lower/translate.h"

namespace warpsim::lower {

// See exec::Kernel::traits.
std::vector<std::string_view> traits_of(const Program& program);

}  // namespace warpsim::lower
