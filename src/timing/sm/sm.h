// One streaming multiprocessor (SM). It holds the parts, and leads each warp from one to the next.
//
// `exec` runs a warp ahead and leaves records of its instructions, and the SM then issues those
// cycle by cycle. While it runs, it touches nothing of another SM but the shared memory of a
// cluster.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "exec/engine.h"
#include "timing/inspector.h"
#include "timing/sm/async_unit.h"
#include "timing/sm/constant_cache.h"
#include "timing/sm/issue_counters.h"
#include "timing/sm/sub_core.h"
#include "timing/sm/tensor_core.h"

namespace warpsim::timing {

class alignas(64) Sm : public InHugePages,
                       private exec::Clock,
                       private exec::Completions,
                       private SmSite::Warps {
  // The engine reads these and the inbox of every SM in every window, so they come first, in one
  // line of the host's cache.
  Cycle next_event_ = kNever;
  Cycle window_end_;        // of the last window in which it ran
  Cycle products_end_{-1};  // of the work on its tensor cores that lowers the clock

 public:
  // A block has left.
  struct Departure {
    Cycle at;
    u32 sm;
    u64 block;
    ResidentGrid* grid;
    exec::SmResources freed;  // since the SM's last departure, also by warps of other blocks
    u64 length;               // the instructions of its longest warp
  };

  struct Fault {
    Cycle at;
    exec::Grid* grid;  // the one that the host thread ran last
    Error error;
  };

  // A part of a window.
  struct Stretch {
    Cycle window_end;
    Cycle start;  // The SM may have come further already.
    Cycle end;
    // The SM pauses this long after a block has left, since the next one could start then.
    Cycles block_latency;
  };

  Sm(const config::Config& config, u32 index, exec::Simd simd, const exec::Frequency& frequency);
  Sm(const Sm&) = delete;

  // The grid's next block starts at `at`.
  void launch(ResidentGrid& grid, Cycle at);

  // A kernel starts somewhere on the GPU at `at`, which empties every L1.
  void invalidate_l1(Cycle at);

  void advance(const Stretch& stretch, exec::Context& context);
  // The first cycle in which it has work.
  [[nodiscard]] Cycle next_event() const {
    return inbox.empty() ? next_event_ : std::min(next_event_, inbox[0].at);
  }
  [[nodiscard]] bool has_run_in(Cycle window_end) const { return window_end_ == window_end; }
  [[nodiscard]] Cycle products_end() const { return products_end_; }
  [[nodiscard]] Cycles least_signal_latency() const { return barriers_.least_remote_latency(); }
  // Takes a signal from another SM, for a cycle that this one has not reached.
  void post(Cycle at, const exec::Signal& signal);

  // The warps that wait for the end of their grid's prerequisite now know when that is.
  void end_prerequisite(const ResidentGrid& grid);

  // Leaves all that it has counted of the grid at its site.
  void finish_grid(GridSlot slot);
  // Adds what it has counted of a running grid but not yet left at its site.
  void count_so_far(GridSlot slot, Counts& total) const;
  [[nodiscard]] u64 issued(GridSlot slot) const { return counters_.issued(slot); }
  void list_blocks(std::vector<exec::Block*>& all);

  // In sm_inspection.cpp. The SM has come as far as `now`.
  [[nodiscard]] std::optional<Inspector::WarpState> state_of(const exec::Warp& wanted,
                                                             Cycle now) const;
  [[nodiscard]] std::vector<Inspector::Queue> queues(Cycle now) const;

  SmSite& site() { return site_; }
  AppendList<TimedRequest>& outbox() { return lsu_.port.outbox; }
  auto& signals_out() { return barriers_.outbox; }
  AppendList<Response> inbox;
  std::vector<Departure> departures;
  std::vector<std::pair<Cycle, ResidentGrid*>> allowing;  // A block lets the next grid start.
  exec::StoreLog log;
  std::optional<Fault> fault;

 private:
  // What the SM has fetched for one grid.
  struct Fetched : InHugePages {
    explicit Fetched(const config::Config& config) : code(config), constants(config) {}

    InstructionCache code;
    ConstantCache constants;
    bool is_started = false;
  };

  // A block that has been launched, but not yet set up.
  struct Arrival {
    ResidentGrid* grid;
    u64 block;
    Cycle at;
  };

  static constexpr Cycles kOneCycle{1};
  // Marks the token of a `cp.async`, which holds the copy's number in place of a PC.
  static constexpr u32 kCopyToken = 1U << 31;

  [[nodiscard]] Cycle now() const { return site_.now; }

  // The warp has given its tensor core work that lasts until `end`.
  void note_product(const WarpSlot& warp, Cycle end) {
    warp.tally->tensor_work += warp.op->work;
    if (warp.op->lowers_clock) products_end_ = std::max(products_end_, end);
  }

  // In sm.cpp: the SM's cycles, and what it offers to `exec` and to plug-ins.
  void run_cycles(const Stretch& stretch);
  void host_prefetch_warps(Cycle end);
  void interrupt(Cycle now);
  [[nodiscard]] Cycle next_alarm() const {
    return std::min({next_time_out_, next_invalidation_, barriers_.next(), async_.next()});
  }
  void ring_alarms();
  [[nodiscard]] Cycle now(const exec::Warp& /*warp*/) const override { return now(); }
  [[nodiscard]] const exec::Frequency& frequency() const override { return frequency_; }
  void send(const exec::Signal& signal) override { barriers_.send(now(), signal); }
  void send_after_copies(const exec::Warp& warp, const exec::Signal& signal) override {
    async_.send_after_copies(now(), warp.slot, signal);
  }
  void start(const exec::Warp& warp, exec::Transfer transfer) override;
  [[nodiscard]] std::optional<WarpInfo> find(u32 id) const override;
  [[nodiscard]] u64 instructions_issued() const override { return counters_.issued(); }

  // In sm_warps.cpp: blocks and warps come, sleep, wake and go.
  void start_arrivals();
  void start_block(ResidentGrid& resident, u64 number, Cycle at);
  Fetched& fetched_for(const ResidentGrid& resident);
  void divide_l1(const exec::Grid& grid, GridSlot slot, Cycle at);
  [[nodiscard]] const ResidentBlock* any_block() const;
  void start_warp(ResidentBlock& block, u32 index, const Fetched& fetched, IssueTally& tally);
  [[nodiscard]] bool is_resident(u32 id) const;
  void sleep(WarpSlot& warp, Sleep until, Wait earliest);
  void complete_access(Token token, Cycle at);
  void note_bulk_copy(u32 id, bool is_done);
  void admit_congested();
  void release_barrier(ResidentBlock& block, Cycle at);
  void limit_wait(WarpSlot& warp);
  void time_out_waits();
  void allow_next_grid(ResidentBlock& block, Cycle at);
  void retire(WarpSlot& warp);

  // In sm_issue.cpp: the way of each instruction, which is compiled for every SIMD back end.
  using IssueLoop = void (*)(Sm&);
  static IssueLoop issue_loop_for(exec::Simd simd);
  static void run_stretch(Sm& sm);
  bool issue(WarpSlot& warp, SubCore& sub_core, Cycle now);
  Wait take_branch(const WarpSlot& warp, const Step& step, const exec::Record& record) const;
  bool fetch(WarpSlot& warp, SubCore& sub_core, Wait earliest);
  static void offer(WarpSlot& warp, SubCore& sub_core, const TimedOp& op, Wait ready);
  [[gnu::noinline]] void fetch_any(WarpSlot& warp, Wait earliest);
  [[gnu::noinline]] void resume(WarpSlot& warp);

  // In sm_units.cpp: `exec` runs the warp on, and the units do what is not plain arithmetic.
  bool refill(WarpSlot& warp, Wait earliest);
  void execute(WarpSlot& warp, bool at_issue);
  [[gnu::noinline]] exec::Stop run_sampled(WarpSlot& warp, bool at_issue);
  bool can_complete(WarpSlot& warp, const Step& step);
  Wait finish_op(WarpSlot& warp, const Step& step);
  Wait issue_control(WarpSlot& warp, const Step& step, const exec::Record& record);
  Wait issue_background(WarpSlot& warp, const Step& step, const exec::Record& record);
  Wait look_up(WarpSlot& warp, const Step& step, const exec::Record& record);
  Cycle pass_queue(WarpSlot& warp);
  void note_full_queue(const WarpSlot& warp);
  Wait read_constants(WarpSlot& warp, const exec::Record& record, Cycle at);
  Wait read_parameters(const WarpSlot& warp, u8 line, Cycle at);
  Wait access_memory(WarpSlot& warp, const Step& step, const exec::Record& record);
  [[nodiscard]] static AccessHints hints_of(const WarpSlot& warp, const exec::Record& record);
  LoadStoreUnit::Outcome send_to_lsu(WarpSlot& warp, const Step& step, const exec::Record& record);

  const IssueLoop issue_loop_;
  const Cycles guard_latency_;
  const Cycles branch_latency_;
  const Cycles taken_branch_latency_;
  const Cycles further_split_latency_;
  const Cycles fence_latency_;
  const Cycles drain_latency_;
  const Ticks warp_launch_interval_;
  const exec::Frequency& frequency_;

  Cycle stretch_end_;
  const Response* response_ = nullptr;  // the next of the inbox
  Cycles block_latency_;
  Cycle next_time_out_ = kNever;
  Cycle next_invalidation_ = kNever;
  bool has_seen_window_ = false;  // Some launch has had an access policy window.
  exec::Context* context_ = nullptr;
  HugeVector<WarpSlot> warps_;  // by id
  HugeVector<SubCore> sub_cores_;

  SmSite site_;
  IssueCounters counters_;
  LoadStoreUnit lsu_;
  BarrierUnit barriers_;
  AsyncUnit async_;
  std::vector<TensorCore> tensor_cores_;  // by sub-core

  Cycle awake_until_;  // as far as that has been counted
  Port launch_port_;
  exec::SmResources freed_;          // that the block scheduler does not know of yet
  std::optional<u32> shared_bytes_;  // that the blocks have taken from L1
  std::vector<std::unique_ptr<ResidentBlock>> blocks_;
  std::vector<Arrival> arrivals_;
  std::vector<u16> awaiting_window_;
  std::vector<u16> starting_;
  std::deque<u16> congested_;
  std::vector<std::unique_ptr<Fetched>> fetched_;  // by GridSlot
};

}  // namespace warpsim::timing
