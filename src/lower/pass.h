// A pass is one file that declares a Pass, and one line in the list in lower.cpp.
#pragma once

#include <optional>

#include "config/config.h"
#include "lower/ir.h"

namespace warpsim::lower {

struct Target {
  Forms& forms;
  u32 architecture;
  u32 register_budget;  // of a thread
};

class Pass {
 public:
  using Run = void (*)(Function&, const Target&);

  // One that the kernel cannot do without.
  Pass(std::string_view name, Run run) : name(name), run(run) { enrolled<Pass>().push_back(this); }
  // An optimising one, which `key` switches off, as does compiling with -G.
  Pass(std::string_view key, std::string_view help, Run run)
      : Pass(key.substr(key.find('.') + 1), run) {
    enabled.emplace(key, "true", help);
  }
  Pass(const Pass&) = delete;

  const std::string_view name;
  const Run run;
  std::optional<config::Option<bool>> enabled;
};

}  // namespace warpsim::lower
