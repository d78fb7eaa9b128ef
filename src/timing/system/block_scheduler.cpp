#include "timing/system/block_scheduler.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "config/gpu.h"

namespace warpsim::timing {
namespace {

const config::Option<double> kInterval{"launch.block_interval",
                                       "1.17",
                                       {0.01, 10000},
                                       "Cycles between two blocks, over the whole GPU"};
const config::Option<Cycles> kLatency{
    "launch.block_latency",
    "270",
    {1, 100000},
    "Cycles from the end of a block to the start of the one that takes its place"};
const config::Option<std::string> kDispatcher{"launch.block_dispatcher", "spread",
                                              "Which SM gets a block",
                                              config::Policy<BlockDispatcher>::names};

const Counter kRefusals{"launch.refused_blocks", "refusals",
                        "A block had room on some SM, but the dispatcher refused it"};

}  // namespace

BlockScheduler::BlockScheduler(const config::Config& config, std::vector<SmSite*> sms)
    : site(config, 0),
      interval_(Ticks::of(config[kInterval])),
      latency_(config[kLatency]),
      registers_(config[gpu::kRegistersPerSm]),
      shared_bytes_(config[gpu::kSharedPerSm].count),
      room_(config[gpu::kSms], exec::SmResources::of_sm(config)),
      places_(room_.size()),
      first_sms_(exec::first_sms_of_groups(config)) {
  site.sms = std::move(sms);
  dispatcher_ = {config[kDispatcher], {config, site}};
  Probe::attach_all(site);
}

void BlockScheduler::add(const GridInfo& grid, const exec::Occupancy& occupancy, u32 cluster,
                         bool has_clusters) {
  site.grids.push_back(grid);
  const auto place = std::ranges::upper_bound(waiting_, grid.priority, {}, &Waiting::priority);
  if (place == waiting_.begin()) is_full_ = false;
  waiting_.insert(place, {grid.slot, grid.priority, grid.ready, occupancy, cluster,
                          has_clusters || cluster > 1});
  offer_again();
}

void BlockScheduler::depart(const BlockEvent& block, const exec::SmResources& freed) {
  departures_.push_back({block, freed});
  GridInfo& grid = info_of(block.grid);
  ++grid.blocks_finished;
  if (site.block_ended.is_heard()) site.block_ended.tell(block);
  if (grid.blocks_finished == grid.blocks)
    site.grids.erase(site.grids.begin() + (&grid - site.grids.data()));
}

GridInfo& BlockScheduler::info_of(GridSlot slot) {
  return *std::ranges::find(site.grids, slot, &GridInfo::slot);
}

u32 BlockScheduler::blocks_that_fit(u32 sm, const exec::Occupancy& occupancy) const {
  const exec::SmResources& block = occupancy.per_block;
  const exec::SmResources& room = room_[sm];
  const u32 unusable = registers_ - occupancy.sm_registers;
  const u32 given_to_l1 = shared_bytes_ - occupancy.sm_shared_bytes;
  if (room.warps < block.warps || room.registers < unusable || room.shared_bytes < given_to_l1)
    return 0;
  return std::min(
      {room.blocks, room.warps / block.warps, (room.registers - unusable) / block.registers,
       block.shared_bytes == 0 ? ~0U : (room.shared_bytes - given_to_l1) / block.shared_bytes});
}

void BlockScheduler::count_places(u32 sm) {
  all_places_ -= places_[sm];
  places_[sm] = in_hand_ ? blocks_that_fit(sm, in_hand_->occupancy) : 0;
  all_places_ += places_[sm];
}

void BlockScheduler::offer_again() {
  for (Waiting& grid : waiting_) grid.is_passed_over = false;
}

void BlockScheduler::choose_sms(Waiting& grid) {
  if (!in_hand_ || in_hand_->slot != grid.slot) {
    in_hand_ = grid;
    site.grid_in_hand = grid.slot;
    for (u32 sm = 0; sm < places_.size(); ++sm) count_places(sm);
    next_gpc_ = 0;
  }
  chosen_.clear();
  if (all_places_ < grid.cluster) return;
  if (grid.has_clusters) return choose_in_gpc(grid);
  const u32 sm = dispatcher_->choose(info_of(grid.slot).blocks_started, places_);
  if (sm == kNoSm) {
    grid.is_passed_over = true;
  } else if (sm >= places_.size() || places_[sm] == 0) {
    dispatcher_.blame(fmt::format("chose SM {}, which {}", sm,
                                  sm < places_.size() ? "has no room" : "does not exist"));
  } else {
    chosen_.push_back(sm);
  }
}

// The GPCs take turns, and within one the emptiest SMs go first.
void BlockScheduler::choose_in_gpc(Waiting& grid) {
  const u32 gpcs = first_sms_.size() - 1;
  bool is_refused = false;
  for (u32 tried = 0; tried < gpcs && chosen_.empty(); ++tried) {
    const u32 first = first_sms_[next_gpc_];
    std::vector<u32> places(places_.begin() + first, places_.begin() + first_sms_[next_gpc_ + 1]);
    next_gpc_ = (next_gpc_ + 1) % gpcs;
    if (std::reduce(places.begin(), places.end()) < grid.cluster) continue;
    for (u32 member = 0; member < places.size(); ++member) {
      if (places[member] != 0 && !dispatcher_->takes_cluster(first + member)) places[member] = 0;
    }
    is_refused = std::reduce(places.begin(), places.end()) < grid.cluster;
    while (!is_refused && chosen_.size() < grid.cluster) {
      const auto emptiest = std::ranges::max_element(places);
      --*emptiest;
      chosen_.push_back(first + (emptiest - places.begin()));
    }
  }
  grid.is_passed_over = is_refused;
}

Cycle BlockScheduler::start_block(Cycle now, const Waiting& grid, u32 sm, const Launch& launch) {
  const exec::SmResources& block = grid.occupancy.per_block;
  exec::SmResources& room = room_[sm];
  room = {room.blocks - 1, room.warps - block.warps, room.registers - block.registers,
          room.shared_bytes - block.shared_bytes};
  count_places(sm);
  const Cycle at = port_.reserve(now, interval_) + latency_;
  const u64 number = info_of(grid.slot).blocks_started++;
  launch(sm, grid.slot, at);
  if (site.block_started.is_heard()) site.block_started.tell({at, sm, grid.slot, number});
  return at;
}

void BlockScheduler::free_room(const Departure& departure) {
  const exec::SmResources& block = departure.resources;
  exec::SmResources& room = room_[departure.block.sm];
  room = {room.blocks + 1, room.warps + block.warps, room.registers + block.registers,
          room.shared_bytes + block.shared_bytes};
  count_places(departure.block.sm);
  if (std::exchange(is_full_, false) || std::ranges::any_of(waiting_, &Waiting::is_passed_over))
    port_.hold_until(departure.block.cycle);
  offer_again();
}

Cycle BlockScheduler::dispatch(Cycle end, const Launch& launch) {
  std::ranges::stable_sort(departures_, {}, [](const Departure& each) { return each.block.cycle; });
  auto departure = departures_.begin();
  for (;;) {
    const Cycle now = first_chance();
    if (departure != departures_.end() && departure->block.cycle <= now &&
        departure->block.cycle < end) {
      free_room(*departure++);
      continue;
    }
    if (now >= end) break;
    site.now = now;
    const auto due = std::ranges::find_if(
        waiting_, [now](const Waiting& each) { return each.ready <= now && !each.is_passed_over; });
    choose_sms(*due);
    if (due->is_passed_over) {
      site.count(kRefusals, due->slot);
    } else if (chosen_.empty()) {
      (dispatcher_->lets_grids_pass ? due->is_passed_over : is_full_) = true;
    }
    for (const u32 sm : chosen_) end = std::min(end, start_block(now, *due, sm, launch));
    if (const GridInfo& grid = info_of(due->slot); grid.blocks_started < grid.blocks) continue;
    waiting_.erase(due);
    in_hand_.reset();
    offer_again();
  }
  departures_.erase(departures_.begin(), departure);
  port_.hold_until(end);
  return end;
}

void BlockScheduler::limit_to_next_starts(Cycle decided, std::span<Cycle> limits) const {
  if (waiting_.empty()) return;
  const Cycle chance =
      std::max({decided, port_.free_at(), std::ranges::min(waiting_, {}, &Waiting::ready).ready});
  const bool knows_places = waiting_.size() == 1 && in_hand_;
  for (u32 sm = 0; sm < room_.size(); ++sm) {
    if (knows_places ? places_[sm] != 0 : room_[sm].blocks != 0 && room_[sm].warps != 0)
      limits[sm] = std::min(limits[sm], chance + latency_);
  }
  for (const auto& [block, resources] : departures_)
    limits[block.sm] = std::min(limits[block.sm], std::max(chance, block.cycle) + latency_);
}

// The first cycle in which it may start a block, unless a departure makes room sooner.
Cycle BlockScheduler::first_chance() const {
  Cycle ready = kNever;
  if (is_full_) return ready;
  for (const Waiting& grid : waiting_) {
    if (!grid.is_passed_over) ready = std::min(ready, grid.ready);
  }
  return std::max(port_.free_at(), ready);
}

Cycle BlockScheduler::next_event() const {
  Cycle next = first_chance();
  if (waiting_.empty()) return next;
  for (const Departure& departure : departures_) next = std::min(next, departure.block.cycle);
  return next;
}

void BlockScheduler::blame_dispatcher() const {
  dispatcher_.blame("refuses every block, though the GPU is empty");
}

}  // namespace warpsim::timing
