// One warp's scoreboard: for each register, when its value will be there and what it waits for.
#pragma once

#include "base/host_prefetch.h"
#include "base/huge_pages.h"
#include "timing/sm/program.h"

namespace warpsim::timing {

class Scoreboard {
 public:
  // The state of a register whose load has had no answer yet.
  static constexpr Wait kUnknown{kNever, Stall::kGlobalMemory};

  void reset(u32 registers) { entries_.assign(registers, {}); }

  [[nodiscard]] std::span<const Wait> entries() const { return entries_; }

  // When all operands are there. A predicate needs `guard_latency` more to guard an instruction.
  [[nodiscard]] Wait operands_of(const Dependences& op, Cycles guard_latency) const {
    Wait operands = entries_[op.guard] + guard_latency;
    for (const u16 entry : op.first) operands = operands.or_later(entries_[entry]);
    if (op.count > op.first.size()) [[unlikely]] {
#pragma GCC unroll 1
      for (u32 i = op.first.size(); i < op.count; ++i)
        operands = operands.or_later(entries_[op.all[i]]);
    }
    return operands;
  }

  [[gnu::always_inline]] void set_results(const Dependences& op, Wait ready) {
    entries_[op.result] = ready;
    for (u32 i = 1; i < op.result_count; ++i) entries_[op.all[i]] = ready;
  }

  void host_prefetch_usual() const {
    constexpr std::size_t kUsualRegisters = 16;
    host_prefetch(entries_.data(), kUsualRegisters);
  }

 private:
  HugeVector<Wait> entries_;
};

}  // namespace warpsim::timing
