// A pass is one file that declares a Pass, and one line in the list in lower.cpp.
#pragma once

#include <optional>

#include "config/config.h"
#include "lower/ir.h"

namespace warpsim::lower {

struct Target {
  Forms& forms;
  u32 architecture;
  u32 register_budget;             // of a thread
  std::optional<u32> local_bytes;  // that the assembler gave a thread, if that is known
  bool has_shared_memory;
  u32 parameter_bytes;  // of the kernel
};

class Pass {
 public:
  using Run = void (*)(Function&, const Target&);
  // The sanitizer must see accesses and branches as they were written, so it switches off every
  // optimising pass that does not promise to keep them.
  enum class Accesses : u8 { kMayChange, kKept };

  // One that the kernel cannot do without.
  Pass(std::string_view name, Run run) : name(name), run(run) { enrolled<Pass>().push_back(this); }
  // An optimising one, which `key` switches off, as does compiling with -G.
  Pass(std::string_view key, std::string_view help, Run run,
       Accesses accesses = Accesses::kMayChange)
      : Pass(key.substr(key.find('.') + 1), run) {
    keeps_accesses = accesses == Accesses::kKept;
    enabled.emplace(key, "true", help);
  }
  Pass(const Pass&) = delete;

  const std::string_view name;
  const Run run;
  std::optional<config::Option<bool>> enabled;
  bool keeps_accesses = false;
};

}  // namespace warpsim::lower
