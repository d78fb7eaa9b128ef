// A kernel as one GPU issues it: for each micro-op, its machine instructions and its dependences.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "config/config.h"
#include "exec/kernel.h"
#include "timing/pipe.h"
#include "timing/request.h"
#include "timing/stall.h"

namespace warpsim::timing {

// One machine instruction.
struct Step {
  // What follows its issue.
  enum class Way : u8 {
    kWithinOp,    // the next instruction of its micro-op
    kArithmetic,  // results from its pipe
    kBranch,
    kToUnit,  // All else is handed to a unit of the SM, or must run in the cycle of its issue.
  };

  [[nodiscard]] bool is_last() const { return way != Way::kWithinOp; }
  // When its warp can issue again.
  [[nodiscard]] Wait stall_after(Cycle issue) const {
    return {issue + Cycles{stall}, stall_reason};
  }

  exec::Unit unit{};
  Pipe pipe{};
  Way way{};
  u16 interval;  // for which it holds the pipe
  u16 latency;
  u16 stall = 1;  // until its warp can issue again
  // The 32-bit registers of the whole micro-op, which its last instruction accounts for.
  u8 reads = 0;
  u8 writes = 0;
  u16 siblings = 0;  // the micro-op's instructions, likewise
  // For how long it holds the register file's banks: after another warp, and with the reuse cache.
  std::array<u16, 2> bank_ticks{};
  exec::UnitClass kind = exec::class_of(unit);
  Stall stall_reason = pipe == Pipe::kBranch ? Stall::kBranch : Stall::kDependency;
};

// What a micro-op waits for, as entries in a warp's scoreboard.
struct Dependences {
  static constexpr u16 kNeverWritten = 0;  // Constants use it.
  static constexpr u16 kNeverRead = 1;

  Dependences() = default;
  // The results come first in `entries`, which must outlive this.
  Dependences(u16 guard, std::span<const u16> entries, u8 result_count);

  const u16* all = nullptr;
  // Copies that serve most micro-ops without a loop.
  std::array<u16, 4> first{};
  u16 result = kNeverRead;

  u16 guard = kNeverWritten;
  u16 count = 0;
  u8 result_count = 0;
};

struct alignas(64) TimedOp {
  const Step* steps = nullptr;  // null if it is free
  Dependences dependences{};
  u32 chain = 0;            // from its first instruction to its result, at least
  u16 code_line = 0;        // of the instruction cache
  u16 texture_latency = 0;  // beyond a load's
  u16 work = 0;             // for the tensor core, in units of exec::Unit::kTensor
  exec::Queue queue = exec::Queue::kCopies;
  u8 parameter_line = 0;        // of the constant cache, if it may be the first to read that
  u8 words = 1;                 // that a load brings to each lane
  u8 conflict_free_passes = 1;  // of shared memory
  AccessKind access_kind{};
  bool changes_frame = false;
  bool is_usual = false;  // Its fetch needs only the scoreboard and the instruction cache.
  bool may_be_global = false;
  exec::CacheHints hints{};
  exec::Doubt doubt = exec::Doubt::kNone;
  bool has_hints = false;
  bool lowers_clock = false;  // if it has work
};

class Program {
 public:
  Program(const std::shared_ptr<const exec::Kernel>& kernel, const config::Config& config);
  Program(const Program&) = delete;

  [[nodiscard]] const TimedOp* ops() const { return ops_.data(); }
  [[nodiscard]] u32 scoreboard_size() const { return scoreboard_size_; }
  // The register that has this entry in a scoreboard.
  [[nodiscard]] exec::Operand register_of(u32 entry) const;
  [[nodiscard]] u32 code_lines() const { return code_lines_; }
  [[nodiscard]] bool is_of(const exec::Kernel& kernel) const {
    return kernel_.lock().get() == &kernel;
  }

 private:
  std::weak_ptr<const exec::Kernel> kernel_;
  std::vector<TimedOp> ops_;
  std::vector<Step> steps_;
  std::vector<u16> registers_;
  exec::RegisterCounts first_entries_{};  // by width
  u32 scoreboard_size_ = Dependences::kNeverRead + 1;
  u32 code_lines_ = 0;
};

extern const config::Option<Cycles> kGuardLatency;
extern const config::Option<Cycles> kTakenBranchLatency;

// How much faster single precision issues than double precision.
u32 single_to_double_ratio(const config::Config& config);

}  // namespace warpsim::timing
