#include "timing/sm.h"

#include <algorithm>

#include "config/gpu.h"

namespace warpsim::timing {
namespace {

using config::Option;

constexpr config::Range kLatencies{1, 100000};

// For the host's caches.
constexpr std::size_t kFewAnswers = 8;
constexpr std::ptrdiff_t kFewRecords = 8;  // left before `exec` runs the warp again
constexpr std::size_t kUsualScoreboard = 16;

const Option<Cycles> kBranchLatency{"sm.branch_latency", "5", kLatencies,
                                    "Cycles from a branch not taken to the next issue"};
const Option<Cycles> kBarrierLatency{"sm.barrier_latency", "14", kLatencies,
                                     "Cycles from the last arrival at a barrier to the next issue"};
const Option<Cycles> kBarrierInterval{"sm.barrier_interval", "2", kLatencies,
                                      "Cycles that an SM takes to count a warp at a barrier"};
const Option<Cycles> kFenceLatency{
    "sm.fence_latency", "290", kLatencies,
    "Cycles of a fence across the GPU, once the warp's writes are done"};
const Option<Cycles> kDrainLatency{"sm.drain_latency",
                                   "55",
                                   {0, 100000},
                                   "Cycles from a warp's last global write until it can leave"};
const Option<Cycles> kMemoryInterval{
    "sm.memory_interval",
    "4",
    {1, 1000},
    "Cycles between the memory instructions that a sub-core passes on"};
const Option<u32> kMemoryQueue{
    "sm.memory_queue", "5", {1, 256}, "Memory instructions that can wait in a sub-core"};
const Option<Cycles> kWarpgroupLatency{"warpgroup.latency", "49", kLatencies,
                                       "Cycles from the end of a wgmma's work to its results"};
const Option<double> kWarpgroupInterval{"warpgroup.interval",
                                        "2",
                                        {0.01, 1000},
                                        "Cycles for 1024 half-precision multiply-adds of a wgmma"};
const Option<double> kWarpInterval{
    "launch.warp_interval", "3.4", {0, 1000}, "Cycles that an SM takes to set up a warp"};

const Counter kIssued{"issued_warp_instructions", "warp instructions",
                      "Machine instructions that the model issued", "smsp__inst_executed.sum"};
const Counter kActiveLanes{"issued_thread_instructions", "thread instructions",
                           "Issued instructions, times the lanes that took part",
                           "smsp__thread_inst_executed_pred_on.sum"};
const Counter kWarpCycles{"warp_cycles", "warp cycles",
                          "Cycles of residency, over all warps: their issues and their stalls",
                          "smsp__warps_active.sum"};

constexpr std::string_view kPipeUnit = "sub-core cycles";
const Counter kPipeCycles[kPipeCount] = {
    {"pipe.fp32", kPipeUnit, "The single-precision pipe was busy",
     "sm__pipe_fma_cycles_active.sum"},
    {"pipe.fp64", kPipeUnit, "The double-precision pipe was busy",
     "sm__pipe_fp64_cycles_active.sum"},
    {"pipe.fp16", kPipeUnit, "The half-precision pipe was busy"},
    {"pipe.add", kPipeUnit, "Integer adds were issued"},
    {"pipe.integer", kPipeUnit, "The logic pipe was busy", "sm__pipe_alu_cycles_active.sum"},
    {"pipe.multiply", kPipeUnit, "The integer multiplier was busy",
     "sm__pipe_fmaheavy_cycles_active.sum"},
    {"pipe.special", kPipeUnit, "The special-function pipe was busy"},
    {"pipe.tensor", kPipeUnit, "The tensor core was busy", "sm__pipe_tensor_cycles_active.sum"},
    {"pipe.uniform", kPipeUnit, "The warp-wide pipe was busy"},
    {"pipe.constant", kPipeUnit, "The constant cache was busy"},
    {"pipe.memory", kPipeUnit, "Memory instructions were issued"},
    {"pipe.branch", kPipeUnit, "Branches were issued"}};

void count_executed(const exec::Warp& warp, Counts& counts) {
  counts[exec::kPtxInstructions] += warp.executed().by_warps;
  counts[exec::kPtxThreadInstructions] += warp.executed().by_threads;
}

}  // namespace

Sm::Sm(const config::Config& config, u32 index)
    : config_(config),
      index_(index),
      slots_per_sub_core_(
          divide_up(config[gpu::kThreadsPerSm] / exec::kWarpSize, config[gpu::kSubCores])),
      guard_latency_(config[kGuardLatency]),
      branch_latency_(config[kBranchLatency]),
      taken_branch_latency_(config[kTakenBranchLatency]),
      barrier_latency_(config[kBarrierLatency]),
      barrier_interval_(config[kBarrierInterval]),
      fence_latency_(config[kFenceLatency]),
      drain_latency_(config[kDrainLatency]),
      memory_interval_(config[kMemoryInterval]),
      warpgroup_latency_(config[kWarpgroupLatency]),
      warpgroup_interval_(Ticks::of(config[kWarpgroupInterval])),
      warp_launch_interval_(Ticks::of(config[kWarpInterval])),
      frequency_(config),
      memory_queues_(config[gpu::kSubCores], {{}, std::vector<Cycle>(config[kMemoryQueue])}),
      memory_(config, index),
      copy_engine_(config, memory_),
      tensor_cores_(config[gpu::kSubCores]) {
  for (u32 i = 0; i < config[gpu::kSubCores]; ++i) sub_cores_.emplace_back(config);
}

Sm::Fetched& Sm::fetched_for(const ResidentGrid& resident, Cycle at) {
  while (fetched_.size() <= resident.slot) fetched_.push_back({InstructionCache(config_)});
  Fetched& fetched = fetched_[resident.slot];
  if (!std::exchange(fetched.is_started, true)) {
    fetched.code.start(resident.program->code_lines(), resident.l2_latency);
    fetched.parameters = at + resident.parameter_latency;
  }
  return fetched;
}

void Sm::launch(ResidentGrid& resident, Cycle at) {
  exec::Grid& grid = *resident.grid;
  warps_.resize(sub_cores_.size() * slots_per_sub_core_);
  if (tallies_.size() <= resident.slot) tallies_.resize(resident.slot + 1);
  watch(grid, tallies_[resident.slot]);
  if (grid.launch.id >= newest_grid_) {
    newest_grid_ = grid.launch.id + 1;
    const u64 blocks = std::min<u64>(grid.occupancy.blocks_per_sm, grid.launch.grid.volume());
    memory_.prepare_for_kernel(blocks * grid.occupancy.per_block.shared_bytes);
  }
  auto place =
      std::ranges::find_if(blocks_, [](const auto& block) { return block->warps_left == 0; });
  if (place == blocks_.end()) place = blocks_.insert(place, std::make_unique<ResidentBlock>());
  ResidentBlock& block = **place;
  block.block.start(grid, index_);
  block.grid = &resident;
  block.start = at;
  block.warps_left = grid.occupancy.per_block.warps;
  Fetched& fetched = fetched_for(resident, at);

  for (u32 i = 0; i < block.warps_left; ++i) {
    const auto load = [](const SubCore& sub_core) { return std::popcount(sub_core.occupied()); };
    const u32 sub_core = std::ranges::min_element(sub_cores_, {}, load) - sub_cores_.begin();
    const u32 slot = std::countr_one(sub_cores_[sub_core].occupied());
    sub_cores_[sub_core].add_warp(slot);
    block.warps[i] = sub_core * slots_per_sub_core_ + slot;

    WarpState& warp = warps_[block.warps[i]];
    warp.index = block.warps[i];
    warp.sub_core = sub_core;
    warp.slot = slot;
    warp.grid = resident.slot;
    warp.block = &block;
    warp.warp = &block.block.warp(i);
    warp.warp->slot = slot * sub_cores_.size() + sub_core;
    warp.ops = resident.program->ops();
    warp.code = &fetched.code;
    warp.scoreboard_storage.assign(resident.program->scoreboard_size(), {});
    warp.scoreboard = warp.scoreboard_storage.data();
    warp.background.reset();
    warp.record = warp.records_end;
    warp.stop = exec::Stop::kPaused;
    warp.launched = warp.idle_since = launch_port_.reserve(at, warp_launch_interval_);
    sleep(warp, Asleep::kWindow, {std::max(warp.launched, fetched.parameters), Stall::kFetch});
  }
  next_event_ = {};
}

void Sm::advance(Cycle start, Cycle end, exec::Context& context) {
  context_ = &context;
  context.clock = this;
  context.completions = this;
  context.log = &log;
  log.clear();
  try {
    run_cycles(start, end);
  } catch (const Error& error) {
    fault = {now_, context.grid, error};
  }
}

void Sm::run_cycles(Cycle start, Cycle end) {
  now_ = start - Cycles{1};
  prefetch_warps(end);
  for (const u16 index : std::exchange(awaiting_window_, {})) resume(warps_[index]);

  inbox.push_back({kNever});
  const Response* response = inbox.data();
  for (;;) {
    Cycle next = std::min(response->at, next_alarm_);
    for (const SubCore& sub_core : sub_cores_) next = std::min(next, sub_core.next());
    if (next >= end) {
      next_event_ = awaiting_window_.empty() ? next : end;
      break;
    }
    now_ = next;
    for (; response->at == now_; ++response) {
      memory_.receive(*response,
                      [this](MemoryUnit::Token token, Cycle at) { complete_access(token, at); });
      admit_congested();
      wake_copy_engine();
    }
    if (next_alarm_ <= now_) ring_alarms();
    issue_cycle();
  }
  inbox.clear();
}

// The other SMs have emptied the host's caches since this one last ran. Asking for all that it will
// need at once is several times faster than missing on each in turn.
void Sm::prefetch_warps(Cycle end) {
  const auto for_each_warp = [this](auto visit) {
    for (std::size_t i = 0; i < sub_cores_.size(); ++i) {
      for (const u32 slot : exec::SetBits(sub_cores_[i].occupied()))
        visit(warps_[i * slots_per_sub_core_ + slot]);
    }
  };
  for (const Response& response : inbox) memory_.warm_miss(response);
  // A few answers to an SM that is otherwise idle touch little of it.
  const bool is_busy = next_event_ < end || inbox.size() > kFewAnswers;
  if (is_busy) {
    for (const SubCore& sub_core : sub_cores_) sub_core.warm_up();
    for_each_warp([](const WarpState& warp) {
      warm(&warp.step);
      warm(&warp.first_step);
    });
  }
  for (const Response& response : inbox) memory_.warm_waiters(response);
  if (!is_busy) return;
  for_each_warp([](const WarpState& warp) {
    warm(warp.record);
    warm(warp.scoreboard, kUsualScoreboard);
    if (warp.records_end - warp.record >= kFewRecords) return;
    warm(warp.warp, 1);
    warm(&warp.trace);
  });
}

// Lets `exec` run the warp on, and takes its records.
void Sm::execute(WarpState& warp, bool at_issue) {
  exec::Trace& trace = warp.trace;
  trace.records.clear();
  trace.lines.clear();
  context_->trace = &trace;
  warp.stop = warp.warp->run(*context_, at_issue);
  warp.record = trace.records.data();
  warp.records_end = warp.record + trace.records.size();
  warp.line = trace.lines.data();
  warp.next_op = warp.warp->next_op();
}

void Sm::release_barrier(ResidentBlock& block, Cycle at) {
  for (const u32 index : exec::SetBits(block.block.take_released())) {
    WarpState& warp = warps_[block.warps[index]];
    warp.stop = exec::Stop::kPaused;
    warp.ready = warp.ready.or_later({at, Stall::kBarrier});
    if (warp.asleep == Asleep::kBarrier) resume(warp);
  }
}

void Sm::retire(WarpState& warp) {
  const Cycle end = std::max(std::max(warp.idle_since, now_), warp.last_write + drain_latency_);
  Tally& tally = tallies_[warp.grid];
  tally.stalls[static_cast<std::size_t>(Stall::kDrain)] += (end - warp.idle_since).count;
  if (exec::OpCounts* counts = counts_of_op(warp))
    counts->stalls[static_cast<std::size_t>(Stall::kDrain)] += (end - warp.idle_since).count;
  tally.counts[kWarpCycles] += (end - warp.launched).count;
  count_executed(*warp.warp, tally.counts);
  sub_cores_[warp.sub_core].remove_warp(warp.slot);
  ResidentBlock& block = *warp.block;
  block.end = std::max(block.end, end);
  if (--block.warps_left != 0) return;
  departures.push_back({block.end, index_, block.grid});
  if (observe::Observer* observer = block.grid->grid->observer)
    observer->on_residency(block.block, block.start, block.end);
}

void Sm::complete_access(MemoryUnit::Token token, Cycle at) {
  if (token.warp >= CopyEngine::kOwnToken) {
    if (const CopyEngine::Job* job = copy_engine_.receive(token, at)) advance_job(*job);
    return;
  }
  WarpState& warp = warps_[token.warp];
  if (token.op == kNoEntry) {
    if (--warp.writes_under_way == 0 && warp.asleep == Asleep::kWrites) resume(warp);
    return;
  }
  if (token.op >= kCopyToken) {
    finish_copy(warp, token.op - kCopyToken, at);
  } else {
    const TimedOp& op = warp.ops[token.op];
    at = at + Cycles{op.texture_latency};
    for (u32 i = 1; i <= op.result_count; ++i)
      warp.scoreboard[op.registers[i]] = {at, Stall::kGlobalMemory};
  }
  --warp.loads_under_way;
  if (warp.asleep == Asleep::kLoad) resume(warp);
}

// Warps that found the memory unit congested go on one at a time, in the order in which they came.
void Sm::admit_congested() {
  if (congested_.empty() || memory_.is_congested()) return;
  WarpState& warp = warps_[congested_.front()];
  congested_.pop_front();
  warp.has_priority = true;
  warp.asleep = Asleep::kNo;
  warp.ready = {now_ + Cycles{1}, Stall::kMemoryQueue};
  sub_cores_[warp.sub_core].wake(warp.slot, Pipe::kMemory, warp.ready.until(), now_);
}

void Sm::collect(GridSlot slot, Counts& total) {
  if (slot < fetched_.size()) fetched_[slot].is_started = false;
  if (slot >= tallies_.size() || tallies_[slot].issued == 0) return;
  const Tally tally = std::exchange(tallies_[slot], {});
  total += tally.counts;
  total[kIssued] += tally.issued;
  total[kActiveLanes] += tally.lanes;
  for (std::size_t i = 0; i < kStallCount; ++i)
    total[counter_of(static_cast<Stall>(i))] += tally.stalls[i];
  for (std::size_t i = 0; i < kPipeCount; ++i) total[kPipeCycles[i]] += tally.pipe_cycles[i];
}

void Sm::count_so_far(GridSlot slot, Counts& total) const {
  if (slot >= tallies_.size()) return;
  total += tallies_[slot].counts;
  for (const WarpState& warp : warps_) {
    const bool is_resident =
        warp.warp != nullptr && (sub_cores_[warp.sub_core].occupied() >> warp.slot) % 2 != 0;
    if (is_resident && warp.grid == slot) count_executed(*warp.warp, total);
  }
}

const exec::Block* Sm::any_block() const {
  const auto found =
      std::ranges::find_if(blocks_, [](const auto& block) { return block->warps_left != 0; });
  return found == blocks_.end() ? nullptr : &(*found)->block;
}

}  // namespace warpsim::timing
