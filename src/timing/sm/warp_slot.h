// What an SM keeps for one resident warp.
#pragma once

#include "exec/block.h"
#include "timing/events.h"
#include "timing/sm/instruction_cache.h"
#include "timing/sm/scoreboard.h"

namespace warpsim::timing {

struct IssueTally;

// A grid that the GPU holds.
struct ResidentGrid {
  exec::Grid* grid = nullptr;
  const Program* program = nullptr;
  GridSlot slot = 0;
  Cycle ready;  // for its first block
  Cycles l2_latency{};
  Cycles far_latency{};       // to the furthest slice and back
  Cycles constant_latency{};  // of a constant that no cache of the SM or its GPC has

  u64 longest_block = 0;

  // For programmatic dependent launch.
  const ResidentGrid* prerequisite = nullptr;  // until that has ended
  Cycle prerequisite_end{};                    // kNever until then
  bool is_held = false;
  u64 blocks_allowing = 0;  // the next grid to start
};

struct ResidentBlock : InHugePages {
  exec::Block block;
  ResidentGrid* grid = nullptr;
  std::array<u16, 32> warps{};  // their ids
  u32 warps_left = 0;
  bool allows_next_grid = false;
  Cycle start;
  Cycle end;  // of the warp that leaves last
};

// The instructions that `exec` has run ahead and that have not issued yet. They lie in the warp's
// trace.
struct InstructionBuffer {
  const exec::Record* record = nullptr;
  const exec::Record* end = nullptr;
  const exec::LineAccess* line = nullptr;  // the first of `record`'s

  [[nodiscard]] bool is_empty() const { return record == end; }
  void load(const exec::Trace& trace) {
    record = trace.records.data();
    end = record + trace.records.size();
    line = trace.lines.data();
  }
  std::span<const exec::LineAccess> take_lines(u32 count) {
    return {std::exchange(line, line + count), count};
  }
};

// What a warp waits for while its sub-core cannot know when it will be ready.
enum class Sleep : u8 {
  kAwake,
  kStart,   // the next time that its SM runs, as when it has just been launched
  kLoad,    // the answer to a load or a copy
  kWrites,  // At a fence, it waits for the answers to its writes.
  kWindow,  // Its atomics take effect when the window ends.
  kBarrier,
  kPrerequisite,  // the end of the grid before its own
  kCongestion,    // L1 has no room for another miss.
};

// The fields that every issue reads come first, in two lines of the host's cache.
struct alignas(64) WarpSlot {
  [[nodiscard]] u32 pc() const { return op - ops; }
  // The last instruction of its micro-op issues. Returns when the results come from their pipe.
  [[gnu::always_inline]] Wait take_results(const Step& last, Cycle now) {
    return {std::max(now + Cycles{last.latency}, std::exchange(chain_end, {})), Stall::kDependency};
  }

  const Step* step = nullptr;   // the machine instruction that issues next
  const TimedOp* op = nullptr;  // and the micro-op that it is part of
  const TimedOp* ops = nullptr;
  InstructionBuffer buffer;
  Cycle idle_since;
  Wait ready;

  Scoreboard scoreboard;
  const Wait* code = nullptr;  // InstructionCache::usable()
  IssueTally* tally = nullptr;
  Cycle chain_end;          // of the micro-op, once it has begun to issue and until it has ended
  u32 loads_under_way = 0;  // copies too
  u16 id = 0;               // as %warpid gives it
  u8 sub_core = 0;
  u8 slot = 0;   // within the sub-core
  u8 index = 0;  // within the block
  GridSlot grid = 0;
  exec::Stop stop = exec::Stop::kPaused;  // why `exec` ended the trace
  Sleep sleep = Sleep::kAwake;
  bool is_unexecuted = false;  // Its micro-op is an ordered one, which runs when it issues.
  bool has_priority = false;   // It has waited its turn at a congested L1.

  exec::Warp* warp = nullptr;
  ResidentBlock* block = nullptr;
  exec::Trace trace;

  u64 number = 0;              // within the grid
  u32 next_op = 0;             // the micro-op after the buffer
  u32 writes_under_way = 0;    // They may outlive the warp.
  Cycle executed_in;           // the end of the window in which `exec` last ran it
  Cycle last_access;           // when the load/store unit took it up
  Cycle last_write;            // likewise
  Cycle fence_start = kNever;  // while it is at a fence
  Cycle launched;
  Cycle times_out;  // while it is at a barrier
};

inline WarpInfo info_of(const WarpSlot& warp) {
  const bool has_fetched = warp.step != nullptr;
  return {.id = warp.id,
          .grid = warp.grid,
          .block = warp.block->block.index(),
          .index = warp.index,
          .launched = warp.launched,
          .pc = warp.pc(),
          .pipe = has_fetched ? warp.step->pipe : Pipe::kBranch,
          .is_global_load =
              has_fetched && warp.step->kind == exec::UnitClass::kLoad && warp.op->may_be_global};
}

}  // namespace warpsim::timing
