#include "timing/sm/sm.h"

#include <algorithm>

#include "config/plugins.h"

namespace warpsim::timing {
namespace {

using config::Option;

constexpr config::Range kLatencies{1, 100000};

const Option<Cycles> kBranchLatency{"sm.branch_latency", "5", kLatencies,
                                    "Cycles from a branch not taken to the next issue"};
const Option<Cycles> kFurtherSplitLatency{
    "sm.further_split_latency",
    "18",
    {0, 100000},
    "Cycles more for each group beyond two into which a warp's lanes part"};
const Option<Cycles> kFenceLatency{
    "sm.fence_latency", "100", kLatencies,
    "Cycles of a fence across the GPU, once all slices and the warp's writes have answered"};
const Option<Cycles> kDrainLatency{"sm.drain_latency",
                                   "55",
                                   {0, 100000},
                                   "Cycles from a warp's last global write until it can leave"};
const Option<double> kWarpInterval{
    "launch.warp_interval", "3.4", {0, 1000}, "Cycles that an SM takes to set up a warp"};

}  // namespace

Sm::Sm(const config::Config& config, u32 index, exec::Simd simd, const exec::Frequency& frequency)
    : issue_loop_(issue_loop_for(simd)),
      guard_latency_(config[kGuardLatency]),
      branch_latency_(config[kBranchLatency]),
      taken_branch_latency_(config[kTakenBranchLatency]),
      further_split_latency_(config[kFurtherSplitLatency]),
      fence_latency_(config[kFenceLatency]),
      drain_latency_(config[kDrainLatency]),
      warp_launch_interval_(Ticks::of(config[kWarpInterval])),
      frequency_(frequency),
      site_(config, index),
      counters_(site_),
      lsu_(site_),
      barriers_(site_),
      async_(site_, lsu_, barriers_, [this](u32 id, bool is_done) { note_bulk_copy(id, is_done); }),
      tensor_cores_(site_.sub_cores, TensorCore(config)) {
  site_.warps = this;
  sub_cores_.reserve(site_.sub_cores);
  for (u32 i = 0; i < site_.sub_cores; ++i) sub_cores_.emplace_back(site_, i);
  Probe::attach_all(site_);
}

void Sm::advance(const Stretch& stretch, exec::Context& context) {
  counters_.thread = context_ = &context;
  context.clock = this;
  context.completions = this;
  context.addresses = &lsu_.coalescer;
  context.log = &log;
  context.toggles = nullptr;
  try {
    if (!fault) run_cycles(stretch);
  } catch (...) {
    fault = {now(), context.grid, config::current_error()};
  }
  if (!fault) return;
  next_event_ = kNever;
  inbox.clear();
}

void Sm::run_cycles(const Stretch& stretch) {
  site_.now = std::max(now(), stretch.start - Cycles{1});
  start_arrivals();
  for (SubCore& sub_core : sub_cores_) sub_core.skip_to(now());
  stretch_end_ = stretch.end;
  block_latency_ = stretch.block_latency;
  if (std::exchange(window_end_, stretch.window_end) != stretch.window_end) {
    log.clear();
    host_prefetch_warps(stretch.window_end);
    for (const u16 id : std::exchange(awaiting_window_, {})) resume(warps_[id]);
  }
  for (const u16 id : starting_) resume(warps_[id]);
  starting_.clear();

  inbox.append() = {kNever};
  response_ = inbox.data();
  issue_loop_(*this);
  next_event_ =
      std::min({response_->at, next_alarm(), awaiting_window_.empty() ? kNever : window_end_});
  for (const SubCore& sub_core : sub_cores_)
    next_event_ = std::min(next_event_, sub_core.next_event(stretch_end_));
  inbox.cut_at(std::copy<const Response*>(response_, inbox.end() - 1, inbox.data()));
}

// Within a cycle, responses come first, then alarms, then issues.
void Sm::interrupt(Cycle now) {
  const bool has_alarm = next_alarm() <= now;
  site_.now = now;
  for (; response_->at == now; ++response_) {
    lsu_.l1.receive(*response_, [this](Token token, Cycle at) { complete_access(token, at); });
    admit_congested();
    async_.plan(now);
  }
  if (has_alarm) ring_alarms();
}

// The other SMs have emptied the host's caches since this one last ran. Asking for all that it will
// need at once is several times faster than missing on each in turn.
void Sm::host_prefetch_warps(Cycle end) {
  constexpr std::size_t kFewResponses = 8;
  constexpr std::ptrdiff_t kFewRecords = 8;
  const auto for_each_warp = [this](auto visit) {
    for (std::size_t i = 0; i < sub_cores_.size(); ++i) {
      for (const u32 slot : exec::SetBits(sub_cores_[i].occupied()))
        visit(warps_[slot * site_.sub_cores + i]);
    }
  };
  for (const Response& response : inbox) lsu_.l1.host_prefetch_entry(response);
  // A few responses to an SM that is otherwise idle touch little of it.
  const bool is_busy = next_event_ < end || inbox.size() > kFewResponses;
  if (is_busy) {
    host_prefetch(this, 1);
    counters_.host_prefetch_tallies();
    for (const SubCore& sub_core : sub_cores_) sub_core.host_prefetch_state();
    for_each_warp([](const WarpSlot& warp) {
      host_prefetch(&warp.step);
      host_prefetch(&warp.scoreboard);
      host_prefetch(&warp.trace);
    });
  }
  for (const Response& response : inbox) lsu_.l1.host_prefetch_targets(response);
  if (!is_busy) return;
  for (const SubCore& sub_core : sub_cores_) sub_core.host_prefetch_scheduler();
  for_each_warp([](const WarpSlot& warp) {
    host_prefetch(warp.buffer.record);
    host_prefetch(warp.buffer.line);
    warp.scoreboard.host_prefetch_usual();
    // With only a few records left, `exec` will soon run the warp again.
    if (warp.buffer.end - warp.buffer.record >= kFewRecords) return;
    host_prefetch(warp.warp, 1);
  });
}

void Sm::ring_alarms() {
  if (next_invalidation_ <= now()) {
    next_invalidation_ = kNever;
    if (const ResidentBlock* block = any_block())
      lsu_.l1.write_back_all(now(), kNoEntry, block->grid->slot);
    lsu_.l1.invalidate();
  }
  async_.advance(now());
  barriers_.deliver(now());
  if (next_time_out_ <= now()) time_out_waits();
  for (const std::unique_ptr<ResidentBlock>& block : blocks_) release_barrier(*block, now());
}

// Caches are not coherent, so a kernel could otherwise read what is out of date. An H200 does this
// also to the SMs that get none of the new kernel's blocks (calibrate/overlap.cu).
void Sm::invalidate_l1(Cycle at) {
  start_arrivals();
  if (any_block() == nullptr) return lsu_.l1.invalidate();
  next_invalidation_ = std::max(at, now() + Cycles{1});
  next_event_ = std::min(next_event_, next_invalidation_);
}

void Sm::post(Cycle at, const exec::Signal& signal) {
  barriers_.post(at, signal);
  next_event_ = std::min(next_event_, at);
}

void Sm::start(const exec::Warp& warp, exec::Transfer transfer) {
  WarpSlot& slot = warps_[warp.slot];
  ++slot.loads_under_way;
  AccessHints hints = hints_of(slot, slot.trace.records.back());
  hints.named.fetch = transfer.fetch;
  async_.start_bulk_copy(now(), {.transfer = std::move(transfer),
                                 .pc = slot.pc(),
                                 .warp = slot.id,
                                 .grid = slot.grid,
                                 .hints = hints});
}

std::optional<WarpInfo> Sm::find(u32 id) const {
  if (!is_resident(id)) return std::nullopt;
  return info_of(warps_[id]);
}

void Sm::finish_grid(GridSlot slot) {
  if (slot < fetched_.size()) fetched_[slot]->is_started = false;
  counters_.finish_grid(slot);
}

void Sm::count_so_far(GridSlot slot, Counts& total) const {
  counters_.add_to(total, slot);
  for (u32 id = 0; id < warps_.size(); ++id) {
    if (is_resident(id) && warps_[id].grid == slot)
      IssueCounters::add_warp(total, warps_[id], warps_[id].idle_since);
  }
}

void Sm::list_blocks(std::vector<exec::Block*>& all) {
  start_arrivals();
  for (const std::unique_ptr<ResidentBlock>& block : blocks_) {
    if (block->warps_left != 0) all.push_back(&block->block);
  }
}

}  // namespace warpsim::timing
