// The register file of a sub-core. Its banks deliver only so many operands in a cycle, and an
// instruction that needs more holds up those behind it.
#pragma once

#include "timing/engine/port.h"
#include "timing/sm/program.h"

namespace warpsim::timing {

class RegisterFile {
 public:
  explicit RegisterFile(const config::Config& config);

  // Reads the operands of an instruction that issues in `now`. Returns the cycle from which the
  // next can issue.
  Cycle read(Cycle now, const Step& step) {
    Ticks time = read_time_ * step.bank_reads;
    // A warpgroup product reads and writes its sums in every other cycle.
    if (now < shared_until_ && step.bank_reads != 0) [[unlikely]]
      time = std::max(time, Ticks::of(Cycles{1})) * 2;
    ports_.reserve(now, time);
    return ports_.free_at();
  }
  // The tensor core works on registers until then.
  void share_until(Cycle end) { shared_until_ = end; }

  // What the register file adds to the time until an instruction's result.
  [[nodiscard]] Cycles latency() const { return latency_; }

 private:
  Port ports_;
  Cycle shared_until_;
  Ticks read_time_;
  Cycles latency_;
};

// For each micro-op, how many of its 32-bit operands come from the banks. The rest are constants,
// or are still in the reuse cache from the instruction before.
std::vector<u8> bank_reads_of(const exec::Kernel& kernel);

extern const Counter kRegisterReads;
extern const Counter kRegisterWrites;

}  // namespace warpsim::timing
