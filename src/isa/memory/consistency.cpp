#include "isa/memory/consistency.h"

#include "isa/table.h"

namespace warpsim::isa {
namespace {

using exec::Scope;

Scope scope_of(const Modifiers& modifiers, Scope otherwise) {
  constexpr Scope kScopes[] = {Scope::kBlock, Scope::kCluster, Scope::kGpu,
                               Scope::kGpu,   Scope::kSystem,  Scope::kSystem};
  const u32 choice = modifiers.choice({"cta", "cluster", "gpu", "gl", "sys", "volatile"});
  return choice < std::size(kScopes) ? kScopes[choice] : otherwise;
}

}  // namespace

exec::Consistency consistency_of(std::string_view instruction) {
  const std::string_view opcode = instruction.substr(0, instruction.find('.'));
  const Modifiers modifiers(instruction);
  const bool acquires = modifiers.has("acquire") || modifiers.has("acq_rel");
  const bool releases = modifiers.has("release") || modifiers.has("acq_rel");
  if (opcode == "ld" || opcode == "st") {
    // PTX calls these mere hints. But they pass L1, and libraries for older GPUs poll with them.
    const bool passes_l1 = modifiers.choice({"cg", "cv", "wt"}) < 3;
    return {scope_of(modifiers, passes_l1 ? Scope::kGpu : Scope::kWeak), acquires, releases};
  }
  if (opcode == "atom" || opcode == "red" || opcode == "sured")
    return {scope_of(modifiers, Scope::kGpu), acquires, releases, true};
  if (opcode == "cp") {
    const bool reduces = modifiers.has("reduce");
    return {.scope = reduces ? Scope::kGpu : Scope::kWeak,
            .is_update = reduces,
            .is_asynchronous = true};
  }
  if (opcode != "fence" && opcode != "membar") return {};
  // These order only some kinds of access, which the sanitizer takes to be in order anyway.
  if (modifiers.has("proxy") || modifiers.has("mbarrier_init")) return {};
  return {scope_of(modifiers, Scope::kWeak), acquires || !releases, releases || !acquires};
}

}  // namespace warpsim::isa
