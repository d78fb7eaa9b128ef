// How far the program is to run, unless something else stops it first.
#pragma once

#include "debugger/target/target.h"

namespace warpsim::debugger {

struct Plan {
  enum class Goal : u8 {
    kNone,
    kInstruction,
    kLine,
    kReturn,
    kSites,  // or a return
    kCycle,
  };

  [[nodiscard]] bool follows_code() const { return goal != Goal::kNone && goal != Goal::kCycle; }
  // The running warp is about to do this micro-op. Returns the thread that has then arrived.
  std::optional<ThreadId> arrival_at(Target& target, u32 op);
  // Whether the micro-op is the one at which the thread stood while other lanes ran.
  bool leaves(const Target& target, u32 op);
  bool follow(Target& target);

  Goal goal = Goal::kNone;
  u64 count = 1;
  std::optional<u64> launch{};  // Without these two, any will do.
  std::optional<ThreadId> thread{};
  u32 depth = ~0U;     // of calls; it does not stop in deeper ones
  u32 after_line = 0;  // nor at this line or before, at that depth
  std::vector<u32> sites{};
  std::optional<u32> standing_at{};
  Cycle cycle{};
  bool has_lost_thread = false;  // That has finished, and another stands in.
  u64 passes = 0;                // of other warps, at breakpoints
};

// Of calls, inlined ones too.
inline u32 depth_of(const exec::Frame* call, const CodeMap& code, u32 op) {
  u32 depth = code.places[op].inline_depth();
  for (; call != nullptr; call = call->caller.get())
    depth += 1 + code.places[call->return_op - 1].inline_depth();
  return depth;
}

}  // namespace warpsim::debugger
