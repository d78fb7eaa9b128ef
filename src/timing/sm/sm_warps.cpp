// The life of a warp in an SM: it is launched with its block, sleeps and wakes, and retires.
#include <algorithm>

#include "config/plugins.h"
#include "timing/sm/sm.h"

namespace warpsim::timing {
namespace {

const Counter kAwake{"sm.active_cycles", "SM cycles", "In which an SM held a block",
                     "sm__cycles_active.sum"};
const Counter kLength{"blocks.length", "warp instructions",
                      "The PTX instructions of each block's longest warp"};

}  // namespace

// The block scheduler runs on one host thread, so the SM sets the block up when it next runs. It
// does so at once where others could tell: the blocks of a cluster, observers and plug-ins.
void Sm::launch(ResidentGrid& resident, Cycle at) {
  exec::Grid& grid = *resident.grid;
  arrivals_.push_back({&resident, grid.blocks_started++, at});
  next_event_ = {};
  const bool is_watched = grid.observer != nullptr && !grid.observer->allows_threads;
  if (grid.launch.cluster.volume() > 1 || is_watched || config::has_plugins()) start_arrivals();
}

void Sm::start_arrivals() {
  for (const Arrival& arrival : arrivals_) start_block(*arrival.grid, arrival.block, arrival.at);
  arrivals_.clear();
}

void Sm::start_block(ResidentGrid& resident, u64 number, Cycle at) {
  exec::Grid& grid = *resident.grid;
  warps_.resize(site_.warp_slots);
  has_seen_window_ |= resident.grid->launch.window.bytes != 0;
  IssueTally& tally = counters_.start_grid(resident.slot, grid);
  divide_l1(grid, resident.slot, at);
  auto place =
      std::ranges::find_if(blocks_, [](const auto& block) { return block->warps_left == 0; });
  if (place == blocks_.end()) place = blocks_.insert(place, std::make_unique<ResidentBlock>());
  ResidentBlock& block = **place;
  block.block.start(grid, site_.index, number, grid.forming);
  block.grid = &resident;
  block.start = at;
  block.allows_next_grid = false;
  block.warps_left = grid.occupancy.per_block.warps;
  Fetched& fetched = fetched_for(resident);
  for (u32 index = 0; index < block.warps_left; ++index) start_warp(block, index, fetched, tally);
}

// An empty SM sets aside as much shared memory as the grid's blocks can use. One that holds blocks
// can only set aside more.
void Sm::divide_l1(const exec::Grid& grid, GridSlot slot, Cycle at) {
  const exec::Occupancy& occupancy = grid.occupancy;
  u32 bytes = std::min<u64>(occupancy.blocks_per_sm, grid.launch.grid.volume()) *
              occupancy.per_block.shared_bytes;
  u32 in_use = occupancy.per_block.shared_bytes;
  for (const std::unique_ptr<ResidentBlock>& block : blocks_) {
    if (block->warps_left == 0) continue;
    in_use += block->grid->grid->occupancy.per_block.shared_bytes;
    bytes = std::max({bytes, in_use, shared_bytes_.value_or(0)});
  }
  if (std::exchange(shared_bytes_, bytes) == bytes) return;
  lsu_.l1.write_back_all(at, kNoEntry, slot);
  lsu_.l1.make_room_for_shared(bytes);
}

const ResidentBlock* Sm::any_block() const {
  const auto found =
      std::ranges::find_if(blocks_, [](const auto& block) { return block->warps_left != 0; });
  return found == blocks_.end() ? nullptr : found->get();
}

Sm::Fetched& Sm::fetched_for(const ResidentGrid& resident) {
  while (fetched_.size() <= resident.slot)
    fetched_.push_back(std::make_unique<Fetched>(site_.config));
  Fetched& fetched = *fetched_[resident.slot];
  if (!std::exchange(fetched.is_started, true)) {
    fetched.code.start(resident.program->code_lines(), resident.l2_latency);
    fetched.constants.start(resident.constant_latency);
  }
  return fetched;
}

// The warp goes to the sub-core that has the fewest.
void Sm::start_warp(ResidentBlock& block, u32 index, const Fetched& fetched, IssueTally& tally) {
  const auto load = [](const SubCore& sub_core) { return std::popcount(sub_core.occupied()); };
  const u32 sub_core = std::ranges::min_element(sub_cores_, {}, load) - sub_cores_.begin();
  const u32 slot = std::countr_one(sub_cores_[sub_core].occupied());
  const u16 id = block.warps[index] = slot * site_.sub_cores + sub_core;

  WarpSlot& warp = warps_[id];
  warp.id = id;
  warp.sub_core = sub_core;
  warp.slot = slot;
  warp.index = index;
  warp.number = block.block.index() * block.warps_left + index;
  warp.grid = block.grid->slot;
  warp.block = &block;
  warp.warp = &block.block.warp(index);
  warp.warp->slot = id;
  warp.op = warp.ops = block.grid->program->ops();
  warp.step = nullptr;
  warp.code = fetched.code.usable();
  warp.tally = &tally;
  warp.scoreboard.reset(block.grid->program->scoreboard_size());
  warp.buffer = {};
  warp.next_op = 0;
  warp.trace.clear();
  warp.trace.reserve_usual();
  warp.stop = exec::Stop::kPaused;
  warp.launched = warp.idle_since = launch_port_.reserve(block.start, warp_launch_interval_);
  async_.reset(id);
  sleep(warp, Sleep::kStart, {warp.launched, Stall::kFetch});
  sub_cores_[sub_core].add_warp(slot);
  if (site_.warp_started.is_heard()) site_.warp_started.tell({warp.launched, info_of(warp)});
}

bool Sm::is_resident(u32 id) const {
  return id < warps_.size() &&
         (sub_cores_[id % site_.sub_cores].occupied() >> id / site_.sub_cores) % 2 != 0;
}

// The warp will issue no sooner than `earliest`, whenever it is resumed.
void Sm::sleep(WarpSlot& warp, Sleep until, Wait earliest) {
  warp.sleep = until;
  warp.ready = earliest;
  if (until == Sleep::kWindow) awaiting_window_.push_back(warp.id);
  if (until == Sleep::kStart) starting_.push_back(warp.id);
}

void Sm::complete_access(Token token, Cycle at) {
  if (token.owner >= Tma::kOwner) return async_.receive(now(), token, at);
  WarpSlot& warp = warps_[token.owner];
  if (token.load == kNoEntry) {
    if (--warp.writes_under_way == 0 && warp.sleep == Sleep::kWrites) resume(warp);
    return;
  }
  if (token.load >= kCopyToken) {
    async_.finish_copy(now(), warp.id, token.load - kCopyToken, at);
  } else {
    const TimedOp& op = warp.ops[token.load];
    warp.scoreboard.set_results(op.dependences,
                                {at + Cycles{op.texture_latency}, Stall::kGlobalMemory});
  }
  --warp.loads_under_way;
  if (warp.sleep == Sleep::kLoad) resume(warp);
}

void Sm::note_bulk_copy(u32 id, bool is_done) {
  WarpSlot& warp = warps_[id];
  if (is_done) --warp.loads_under_way;
  if (warp.sleep == Sleep::kLoad) resume(warp);
}

// Warps that found L1 congested go on one at a time, in the order in which they came.
void Sm::admit_congested() {
  if (congested_.empty() || lsu_.l1.is_congested()) return;
  WarpSlot& warp = warps_[congested_.front()];
  congested_.pop_front();
  warp.has_priority = true;
  warp.sleep = Sleep::kAwake;
  warp.ready = {now() + Cycles{1}, Stall::kMemoryQueue};
  sub_cores_[warp.sub_core].wake(warp.slot, Pipe::kMemory, warp.ready.until());
}

// The warps that the block's barriers have let go can issue from `at` on.
void Sm::release_barrier(ResidentBlock& block, Cycle at) {
  for (const u32 index : exec::SetBits(block.block.take_released())) {
    WarpSlot& warp = warps_[block.warps[index]];
    warp.stop = exec::Stop::kPaused;
    warp.ready = warp.ready.or_later({at, Stall::kBarrier});
    if (site_.barrier_released.is_heard()) site_.barrier_released.tell({at, info_of(warp)});
    if (warp.sleep == Sleep::kBarrier) resume(warp);
  }
}

// A wait at an mbarrier can have a time limit.
void Sm::limit_wait(WarpSlot& warp) {
  const Cycles limit = warp.warp->wait_limit;
  const bool is_limited = warp.block->block.is_suspended(*warp.warp) && limit != Cycles{};
  warp.times_out = is_limited ? now() + limit : kNever;
  next_time_out_ = std::min(next_time_out_, warp.times_out);
}

void Sm::time_out_waits() {
  next_time_out_ = kNever;
  for (WarpSlot& warp : warps_) {
    if (warp.sleep != Sleep::kBarrier) continue;
    if (warp.times_out <= now()) {
      warp.block->block.time_out(1U << warp.index);
    } else {
      next_time_out_ = std::min(next_time_out_, warp.times_out);
    }
  }
}

void Sm::allow_next_grid(ResidentBlock& block, Cycle at) {
  if (!std::exchange(block.allows_next_grid, true)) allowing.emplace_back(at, block.grid);
}

void Sm::end_prerequisite(const ResidentGrid& grid) {
  for (WarpSlot& warp : warps_) {
    if (warp.sleep != Sleep::kPrerequisite || warp.block->grid != &grid) continue;
    sleep(warp, Sleep::kStart, {grid.prerequisite_end, Stall::kFence});
    next_event_ = {};
  }
}

void Sm::retire(WarpSlot& warp) {
  const Cycle end = std::max({warp.idle_since, now(), warp.last_write + drain_latency_});
  counters_.count_exit(warp, end);
  if (site_.warp_ended.is_heard()) site_.warp_ended.tell({end, info_of(warp)});
  sub_cores_[warp.sub_core].remove_warp(warp.slot);
  ResidentBlock& block = *warp.block;
  block.end = std::max(block.end, end);
  // A warp's slot and registers are free at once, but the SM reports them only when a block ends
  // (calibrate/blocks.cu).
  const exec::SmResources& needs = block.grid->grid->occupancy.per_block;
  ++freed_.warps;
  freed_.registers += needs.registers / needs.warps;
  if (--block.warps_left != 0) return;
  // Blocks end in any order, so this counts from the start of the oldest.
  Cycle since = block.start;
  for (const std::unique_ptr<ResidentBlock>& other : blocks_)
    since = std::min(since, other->warps_left != 0 ? other->start : kNever);
  since = std::max(since, awake_until_);
  awake_until_ = std::max(since, block.end);
  site_.count(kAwake, warp.grid, (awake_until_ - since).count);
  ++freed_.blocks;
  freed_.shared_bytes += needs.shared_bytes;

  // An L1 that writes back must not keep a grid's results beyond the grid's last block here.
  const auto is_of_same_grid = [&block](const std::unique_ptr<ResidentBlock>& other) {
    return other->warps_left != 0 && other->grid == block.grid;
  };
  if (lsu_.l1.writes_back() && std::ranges::none_of(blocks_, is_of_same_grid))
    lsu_.l1.write_back_all(now() + Cycles{1}, kNoEntry, warp.grid);
  stretch_end_ = std::min(stretch_end_, block.end + block_latency_);
  allow_next_grid(block, block.end);
  u64 length = 0;
  for (u32 index = 0; index < needs.warps; ++index)
    length = std::max(length, block.block.warp(index).executed().by_warps);
  site_.count(kLength, warp.grid, length);
  departures.push_back(
      {block.end, site_.index, block.block.index(), block.grid, std::exchange(freed_, {}), length});
  if (observe::Observer* observer = block.grid->grid->observer)
    observer->on_residency(block.block, block.start, block.end);
}

}  // namespace warpsim::timing
