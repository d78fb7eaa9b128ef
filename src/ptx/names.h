// Gives each name in a module its Symbol.
#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "ptx/syntax.h"

namespace warpsim::ptx {

// Throws for a name that is undeclared or declared twice.
void resolve_names(Module& module,
                   const std::vector<std::pair<std::string_view, std::string_view>>& aliases);

// The same for a body that was read later.
void resolve_names(Module& module, Function& function);

}  // namespace warpsim::ptx
