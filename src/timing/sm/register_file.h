// The register file of a sub-core. ptxas places operands so that their banks seldom conflict, so
// by default reading them is part of each pipe's latency and never holds anything up.
#pragma once

#include "timing/sm/program.h"

namespace warpsim::timing {

class RegisterFile {
 public:
  explicit RegisterFile(const config::Config& config);

  // The cycles beyond the first in which the instruction reads its operands. No other instruction
  // of the sub-core can issue in them.
  [[nodiscard]] Cycles extra_reading(const Step& step) const {
    return {step.reads <= read_ports_ ? 0 : (step.reads - 1) / read_ports_};
  }
  // What the register file adds to the time until an instruction's result.
  [[nodiscard]] Cycles delay_of(const Step& step) const { return latency_ + extra_reading(step); }

 private:
  const Cycles latency_;
  const u32 read_ports_;
};

extern const Counter kRegisterReads;
extern const Counter kRegisterWrites;

}  // namespace warpsim::timing
