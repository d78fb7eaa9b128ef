// One streaming multiprocessor. It lets `exec` run each warp ahead, and then issues the records
// cycle by cycle. Within a window it touches nothing that another SM does.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "exec/block.h"
#include "exec/engine.h"
#include "timing/background_work.h"
#include "timing/copy_engine.h"
#include "timing/instruction_cache.h"
#include "timing/memory_unit.h"
#include "timing/sub_core.h"

namespace warpsim::timing {

struct ResidentGrid {
  exec::Grid* grid = nullptr;
  const Program* program = nullptr;
  GridSlot slot = 0;
  Cycle ready;  // for its first block
  Cycle last_block_end;
  Cycles l2_latency{};
  Cycles parameter_latency{};  // for an SM's first block
};

class alignas(64) Sm : private exec::Clock, private exec::Completions {
 public:
  struct Departure {
    Cycle at;
    u32 sm;
    ResidentGrid* grid;
  };

  struct Fault {
    Cycle at;
    exec::Grid* grid;
    Error error;
  };

  Sm(const config::Config& config, u32 index);
  Sm(const Sm&) = delete;

  // The grid's next block starts at `at`.
  void launch(ResidentGrid& grid, Cycle at);

  // Runs the window from `start` to just before `end`.
  void advance(Cycle start, Cycle end, exec::Context& context);
  // The start of the next window in which it has work, but for what is in its inbox.
  [[nodiscard]] Cycle next_event() const { return next_event_; }

  // Adds what it counted of a grid to `total`, and forgets it.
  void collect(GridSlot slot, Counts& total);
  // Adds the instructions of the PTX that a running grid has executed here.
  void count_so_far(GridSlot slot, Counts& total) const;
  // News from another SM, for a cycle of a later window.
  void post(Cycle at, const exec::Signal& signal);
  // A block that it holds, if there is any.
  [[nodiscard]] const exec::Block* any_block() const;
  void list_blocks(std::vector<exec::Block*>& all);
  // What it has issued of a running grid.
  [[nodiscard]] u64 issued(GridSlot slot) const {
    return slot < tallies_.size() ? tallies_[slot].issued : 0;
  }

  std::vector<TimedRequest>& outbox() { return memory_.outbox; }
  std::vector<Response> inbox;
  std::vector<Departure> departures;
  std::vector<std::pair<Cycle, exec::Signal>> signals_out;  // for other SMs
  exec::StoreLog log;
  std::optional<Fault> fault;

 private:
  struct ResidentBlock {
    exec::Block block;
    ResidentGrid* grid = nullptr;
    std::array<u16, 32> warps{};  // indices in `warps_`
    u32 warps_left = 0;
    Cycle start;
    Cycle end;  // of the warp that leaves last
  };

  // What a warp that is in no sub-core's care waits for.
  enum class Asleep : u8 { kNo, kLoad, kWrites, kWindow, kBarrier, kCongestion };

  struct Background {
    std::array<BackgroundWork, exec::kQueueCount> queues;
    std::vector<std::pair<u32, exec::Signal>> signals;  // each due when so many copies are done
  };

  // Marks the token of a copy, which holds its number in place of a micro-op's.
  static constexpr u32 kCopyToken = 1U << 31;

  struct alignas(64) WarpState {
    const Step* step = nullptr;  // the next to issue
    const TimedOp* op = nullptr;
    const TimedOp* ops = nullptr;
    const exec::Record* record = nullptr;
    const exec::Record* records_end = nullptr;
    Wait* scoreboard = nullptr;
    Cycle idle_since;
    Wait ready;

    InstructionCache* code = nullptr;
    Cycle first_step;  // when its micro-op began to issue
    const exec::LineAccess* line = nullptr;
    ResidentBlock* block = nullptr;
    exec::Warp* warp = nullptr;
    u32 next_op = 0;           // after the records
    u32 loads_under_way = 0;   // copies too
    u32 writes_under_way = 0;  // requests, which may outlive the warp
    u16 index = 0;
    u8 sub_core = 0;
    u8 slot = 0;
    GridSlot grid = 0;
    exec::Stop stop = exec::Stop::kPaused;
    Asleep asleep = Asleep::kNo;
    bool is_unexecuted = false;  // its micro-op is an ordered one, and runs when it issues
    bool has_priority = false;   // it has waited its turn at a congested memory unit

    Cycle last_access;
    Cycle launched;
    Cycle last_write;  // when the memory unit took it up
    exec::Trace trace;
    std::vector<Wait> scoreboard_storage;
    Cycle times_out;  // while it is at a barrier
    std::unique_ptr<Background> background;
  };

  // The hottest counters, for one grid.
  struct Tally {
    std::array<s64, kStallCount> stalls{};
    std::array<u64, kPipeCount> pipe_cycles{};
    u64 issued = 0;
    u64 lanes = 0;
    Counts counts;

    bool is_watched = false;  // by a profile or an observer
    exec::Profile* profile = nullptr;
    observe::Observer* observer = nullptr;  // if it watches issues
    const exec::Context* thread = nullptr;  // whose part of the profile `ops` is
    exec::OpCounts* ops = nullptr;
  };

  // What the SM has fetched for one grid.
  struct Fetched {
    InstructionCache code;
    Cycle parameters{};  // when they arrive
    bool is_started = false;
  };

  // A sub-core's queue towards the memory unit.
  struct MemoryQueue {
    Port port;
    std::vector<Cycle> leaves;  // a ring: when each of the last entries left or will
    u32 oldest = 0;
  };

  [[nodiscard]] Cycle now(const exec::Warp& /*warp*/) const override { return now_; }
  [[nodiscard]] Time time_at(Cycle cycle) const override { return frequency_.time_at(cycle); }

  WarpState& state_of(const exec::Warp& warp) {
    return warps_[warp.slot % sub_cores_.size() * slots_per_sub_core_ +
                  warp.slot / sub_cores_.size()];
  }

  // In sm.cpp: blocks and warps coming and going.
  Fetched& fetched_for(const ResidentGrid& resident, Cycle at);
  void run_cycles(Cycle start, Cycle end);
  void prefetch_warps(Cycle end);
  void execute(WarpState& warp, bool at_issue);
  void release_barrier(ResidentBlock& block, Cycle at);
  void retire(WarpState& warp);
  void complete_access(MemoryUnit::Token token, Cycle at);
  void admit_congested();

  // In sm_issue.cpp: one warp's instructions.
  void issue_cycle();
  void issue(WarpState& warp, SubCore& sub_core, Cycles pipe_was_busy);
  bool can_complete(WarpState& warp, const Step& step);
  Wait finish_op(WarpState& warp, const Step& step);
  Wait access_memory(WarpState& warp, const Step& step, const exec::Record& record);
  void fetch(WarpState& warp, Wait earliest);
  bool refill(WarpState& warp, Wait earliest);
  void sleep(WarpState& warp, Asleep until, Wait earliest);
  void resume(WarpState& warp);

  // In sm_watch.cpp: what profiles and observers learn.
  void watch(const exec::Grid& grid, Tally& tally);
  exec::OpCounts* counts_of_op(const WarpState& warp);
  void note_stalls(const WarpState& warp, Cycles pipe_was_busy);
  void note_issue(const WarpState& warp, Cycle idle_since);

  // In sm_background.cpp.
  void send(const exec::Signal& signal) override;
  void send_after_copies(const exec::Warp& warp, const exec::Signal& signal) override;
  void start(const exec::Warp& warp, exec::Transfer transfer) override;
  static BackgroundWork& work_of(WarpState& warp, exec::Queue queue);
  Wait issue_background(WarpState& warp, const Step& step, const exec::Record& record);
  void route(Cycle at, const exec::Signal& signal);
  void send_due_signals(WarpState& warp);
  void finish_copy(WarpState& warp, u32 piece, Cycle at);
  void wake_copy_engine();
  void advance_job(const CopyEngine::Job& job);
  void ring_alarms();
  void time_out_waits();
  void limit_wait(WarpState& warp);

  const config::Config& config_;
  const u32 index_;
  const u32 slots_per_sub_core_;
  const Cycles guard_latency_;
  const Cycles branch_latency_;
  const Cycles taken_branch_latency_;
  const Cycles barrier_latency_;
  const Cycles barrier_interval_;
  const Cycles fence_latency_;
  const Cycles drain_latency_;
  const Cycles memory_interval_;
  const Cycles warpgroup_latency_;
  const Ticks warpgroup_interval_;
  const Ticks warp_launch_interval_;
  const exec::Frequency frequency_;

  Cycle now_;
  Cycle next_event_ = kNever;
  Cycle next_alarm_ = kNever;  // for a signal, a time-out or the copy engine
  Cycle next_time_out_ = kNever;
  exec::Context* context_ = nullptr;
  std::vector<SubCore> sub_cores_;
  std::vector<MemoryQueue> memory_queues_;
  MemoryUnit memory_;
  CopyEngine copy_engine_;
  std::vector<Port> tensor_cores_;  // by sub-core, for warpgroup products
  std::multimap<Cycle, exec::Signal> signals_;
  Port barrier_port_;
  Port launch_port_;
  u64 newest_grid_ = 0;

  std::vector<WarpState> warps_;  // by sub-core, then slot
  std::vector<std::unique_ptr<ResidentBlock>> blocks_;
  std::vector<u16> awaiting_window_;
  std::deque<u16> congested_;
  std::vector<Tally> tallies_;   // by GridSlot
  std::deque<Fetched> fetched_;  // likewise
};

}  // namespace warpsim::timing
