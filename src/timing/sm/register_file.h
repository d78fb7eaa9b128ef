// The register file of a sub-core. Its banks deliver only so many operands in a cycle, and an
// instruction that needs more holds up those behind it.
#pragma once

#include <utility>

#include "timing/engine/port.h"
#include "timing/sm/program.h"

namespace warpsim::timing {

class RegisterFile {
 public:
  explicit RegisterFile(const config::Config& config);

  // Reads the operands of an instruction that a warp issues in `now`. Returns the cycle from which
  // the next can issue.
  Cycle read(Cycle now, u32 slot, const Step& step) {
    // The reuse cache serves only the warp that issued last.
    const u32 reads =
        std::exchange(last_slot_, slot) == slot ? step.bank_reads.after_reuse : step.bank_reads.all;
    Ticks time = kTick * read_ticks_[reads];
    // A warpgroup product reads and writes its sums in every other cycle.
    if (now < shared_until_ && reads != 0 && reads <= BankReads::kMost) [[unlikely]]
      time = std::max(time, Ticks::of(Cycles{1})) * 2;
    ports_.reserve(now, time);
    return ports_.free_at();
  }
  // The tensor core works on registers until then.
  void share_until(Cycle end) { shared_until_ = end; }

  // What the register file adds to the time until an instruction's result.
  [[nodiscard]] Cycles latency() const { return latency_; }

 private:
  static constexpr Ticks kTick = Ticks::of(1.0 / Ticks::kPerCycle);

  Port ports_;
  Cycle shared_until_;
  Cycles latency_;
  u32 last_slot_ = 0;
  std::array<u16, BankReads::kMost + BankReads::kMostLoaded + 1> read_ticks_{};  // by BankReads
};

// Fills in the bank reads of each micro-op's steps, for the micro-ops in their order.
class BankReadCounter {
 public:
  void count(const exec::MicroOp& op, std::span<Step> steps);

 private:
  using Register = std::pair<u8, u32>;  // its width and its offset

  std::vector<Register> cached_;
  std::vector<Register> read_;
};

extern const Counter kRegisterReads;
extern const Counter kRegisterWrites;

}  // namespace warpsim::timing
