// The register file of a sub-core. Its banks deliver only so many operands in a cycle, and an
// instruction that needs more holds up those behind it.
#pragma once

#include <utility>

#include "timing/engine/port.h"
#include "timing/sm/program.h"

namespace warpsim::timing {

class RegisterFile {
 public:
  // Reads the operands of an instruction that a warp issues in `now`. Returns the cycle from which
  // the next can issue.
  Cycle read(Cycle now, u32 slot, const Step& step) {
    // The reuse cache serves only the warp that issued last.
    Ticks time = kTick * step.bank_ticks[std::exchange(last_slot_, slot) == slot ? 1 : 0];
    // A warpgroup product reads and writes its sums in every other cycle.
    if (now < shared_until_ && reads_at_issue(step)) [[unlikely]]
      time = std::max(time, Ticks::of(Cycles{1})) * 2;
    ports_.reserve(now, time);
    return ports_.free_at();
  }
  // The tensor core works on registers until then.
  void share_until(Cycle end) { shared_until_ = end; }

  // The uniform pipe has registers of its own, and other units read theirs in idle cycles.
  static bool reads_at_issue(const Step& step) { return step.pipe <= Pipe::kTensor; }

 private:
  static constexpr Ticks kTick = Ticks::of(1.0 / Ticks::kPerCycle);

  Port ports_;
  Cycle shared_until_;
  u32 last_slot_ = 0;
};

// Works out for how long a kernel's instructions hold the register file's banks.
class BankTimes {
 public:
  explicit BankTimes(const config::Config& config);

  // Call it for the micro-ops in their order.
  void fill_in(const exec::MicroOp& op, std::span<Step> steps);

  // Both are in ticks, and count 32-bit words.
  [[nodiscard]] u16 of_reads(u32 operands) const;
  [[nodiscard]] u16 of_load(u32 words) const;

 private:
  using Register = std::pair<u8, u32>;  // its width and its offset

  const u32 ports_;
  const double conflict_cycles_;
  const double loaded_word_cycles_;
  std::vector<Register> cached_;
  std::vector<Register> read_;
};

extern const config::Option<Cycles> kRegisterLatency;
extern const Counter kRegisterReads;
extern const Counter kRegisterWrites;

}  // namespace warpsim::timing
