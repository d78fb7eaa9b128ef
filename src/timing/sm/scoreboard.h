// One warp's scoreboard: for each register, when its value will be there and what it waits for.
#pragma once

#include <vector>

#include "timing/engine/host_prefetch.h"
#include "timing/sm/program.h"

namespace warpsim::timing {

class Scoreboard {
 public:
  // The state of a register whose load has had no answer yet.
  static constexpr Wait kUnknown{kNever, Stall::kGlobalMemory};

  void reset(u32 registers) { entries_.assign(registers, {}); }

  // When all operands are there. A predicate needs `guard_latency` more to guard an instruction.
  [[nodiscard]] Wait operands_of(const TimedOp& op, Cycles guard_latency) const {
    Wait operands = entries_[op.registers[0]] + guard_latency;
    for (u32 i = 1; i < op.register_count; ++i)
      operands = operands.or_later(entries_[op.registers[i]]);
    return operands;
  }

  void set_results(const TimedOp& op, Wait ready) {
    for (u32 i = 1; i <= op.result_count; ++i) entries_[op.registers[i]] = ready;
  }

  void host_prefetch_usual() const {
    constexpr std::size_t kUsualRegisters = 16;
    host_prefetch(entries_.data(), kUsualRegisters);
  }

 private:
  std::vector<Wait> entries_;
};

}  // namespace warpsim::timing
