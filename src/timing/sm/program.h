// A kernel as one GPU issues it: for each micro-op, its machine instructions and its dependences.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "config/config.h"
#include "exec/kernel.h"
#include "timing/pipe.h"
#include "timing/stall.h"

namespace warpsim::timing {

// The 32-bit operands that an instruction reads from the register file's banks when it issues.
struct BankReads {
  static constexpr u8 kMost = 15;
  static constexpr u8 kMostLoaded = 4;

  // The numbers above kMost stand for the words that a load writes to the banks.
  static BankReads of_load(u32 words) {
    const u8 number = kMost + std::min<u32>(words, kMostLoaded);
    return {number, number};
  }

  u8 all = 0;
  u8 after_reuse = 0;  // without those that the warp's instruction before it read too
};

// One machine instruction.
struct Step {
  exec::Unit unit{};
  Pipe pipe;
  bool is_last;  // of its micro-op
  u16 interval;  // for which it holds the pipe
  u16 latency;
  u16 stall = 1;  // until its warp can issue again
  // The 32-bit registers of the whole micro-op, which its last instruction accounts for.
  u8 reads = 0;
  u8 writes = 0;
  BankReads bank_reads{};
  exec::UnitClass kind = exec::class_of(unit);
};

struct TimedOp {
  const Step* steps = nullptr;  // null if it is free
  // Indices in a warp's scoreboard: its guard, then its results, then all else that it waits for.
  const u16* registers = nullptr;
  u32 chain = 0;  // from its first instruction to its result, at least
  u16 register_count = 0;
  u16 code_line = 0;        // of the instruction cache
  u16 texture_latency = 0;  // beyond a load's
  u16 work = 0;             // as exec::Cost has them
  exec::Queue queue = exec::Queue::kCopies;
  u8 result_count = 0;
  u8 parameter_line = 0;  // of the constant cache, if it may be the first to read that
  u8 words = 1;           // that a load brings to each lane
  bool changes_frame = false;
  bool may_be_global = false;
  exec::CacheHints hints{};
  exec::Doubt doubt = exec::Doubt::kNone;
  bool has_hints = false;
};

class Program {
 public:
  Program(const std::shared_ptr<const exec::Kernel>& kernel, const config::Config& config);
  Program(const Program&) = delete;

  [[nodiscard]] const TimedOp* ops() const { return ops_.data(); }
  // Entry 0 is never written; constants use it.
  [[nodiscard]] u32 scoreboard_size() const { return scoreboard_size_; }
  [[nodiscard]] u32 code_lines() const { return code_lines_; }
  [[nodiscard]] bool is_of(const exec::Kernel& kernel) const {
    return kernel_.lock().get() == &kernel;
  }

 private:
  std::weak_ptr<const exec::Kernel> kernel_;
  std::vector<TimedOp> ops_;
  std::vector<Step> steps_;
  std::vector<u16> registers_;
  u32 scoreboard_size_ = 1;
  u32 code_lines_ = 0;
};

extern const config::Option<Cycles> kGuardLatency;
extern const config::Option<Cycles> kTakenBranchLatency;

// How much faster single precision issues than double precision.
u32 single_to_double_ratio(const config::Config& config);

}  // namespace warpsim::timing
