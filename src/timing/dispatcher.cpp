#include "timing/dispatcher.h"

#include <algorithm>
#include <numeric>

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
const config::Option<std::string> kPolicy{"launch.block_dispatcher", "spread",
                                          "Which SM gets a block",
                                          config::Policy<BlockDispatcher>::names};

}  // namespace

Dispatcher::Dispatcher(const config::Config& config)
    : interval_(Ticks::of(config[kInterval])),
      latency_(config[kLatency]),
      registers_(config[gpu::kRegistersPerSm]),
      shared_bytes_(config[gpu::kSharedPerSm].count),
      policy_(config::Policy<BlockDispatcher>::make(config[kPolicy], {config})),
      room_(config[gpu::kSms], exec::SmResources::of_sm(config)),
      places_(room_.size()),
      group_starts_{0} {
  for (const u32 sms : exec::sms_by_group(config))
    group_starts_.push_back(group_starts_.back() + sms);
}

u32 Dispatcher::blocks_that_fit(u32 sm, const exec::Occupancy& occupancy) const {
  const exec::SmResources& block = occupancy.per_block;
  const exec::SmResources& room = room_[sm];
  // Registers are split among the sub-cores, so fewer blocks may fit than their sum suggests.
  const u32 unusable = registers_ - std::max(occupancy.blocks_per_sm * block.registers,
                                             occupancy.limiter == "registers" ? 0 : registers_);
  const u32 given_to_l1 = shared_bytes_ - occupancy.sm_shared_bytes;
  if (room.warps < block.warps || room.registers < unusable || room.shared_bytes < given_to_l1)
    return 0;
  return std::min(
      {room.blocks, room.warps / block.warps, (room.registers - unusable) / block.registers,
       block.shared_bytes == 0 ? ~0U : (room.shared_bytes - given_to_l1) / block.shared_bytes});
}

void Dispatcher::add(ResidentGrid& grid) {
  const auto priority = [](const ResidentGrid* each) { return each->grid->launch.priority; };
  const auto place = std::ranges::upper_bound(waiting_, priority(&grid), {}, priority);
  if (place == waiting_.begin()) is_full_ = false;
  waiting_.insert(place, &grid);
}

void Dispatcher::count_places(u32 sm) {
  all_places_ -= places_[sm];
  places_[sm] = in_hand_ == nullptr ? 0 : blocks_that_fit(sm, in_hand_->occupancy);
  all_places_ += places_[sm];
}

void Dispatcher::choose_sms(const exec::Grid& grid) {
  if (std::exchange(in_hand_, &grid) != &grid) {
    for (u32 sm = 0; sm < places_.size(); ++sm) count_places(sm);
    next_group_ = 0;
  }
  chosen_.clear();
  const u32 blocks = grid.launch.cluster.volume();
  if (all_places_ < blocks) return;
  blocks == 1 ? chosen_.push_back(policy_->choose(grid.blocks_started, places_))
              : choose_in_group(blocks);
}

// The groups take turns, and within one the emptiest SMs go first.
void Dispatcher::choose_in_group(u32 blocks) {
  const u32 groups = group_starts_.size() - 1;
  for (u32 tried = 0; tried < groups && chosen_.empty(); ++tried) {
    const u32 first = group_starts_[next_group_];
    std::vector<u32> places(places_.begin() + first,
                            places_.begin() + group_starts_[next_group_ + 1]);
    next_group_ = (next_group_ + 1) % groups;
    if (std::reduce(places.begin(), places.end()) < blocks) continue;
    while (chosen_.size() < blocks) {
      const auto emptiest = std::ranges::max_element(places);
      --*emptiest;
      chosen_.push_back(first + (emptiest - places.begin()));
    }
  }
}

void Dispatcher::free_room(const Sm::Departure& departure) {
  const exec::SmResources& block = departure.grid->grid->occupancy.per_block;
  exec::SmResources& room = room_[departure.sm];
  room = {room.blocks + 1, room.warps + block.warps, room.registers + block.registers,
          room.shared_bytes + block.shared_bytes};
  count_places(departure.sm);
  if (std::exchange(is_full_, false)) port_.hold_until(departure.at);
}

void Dispatcher::dispatch(Cycle end, const Launch& launch) {
  std::ranges::stable_sort(departures_, {}, &Sm::Departure::at);
  auto departure = departures_.begin();
  while (!waiting_.empty()) {
    const Cycle now = first_chance();
    const auto due =
        std::ranges::find_if(waiting_, [now](auto* each) { return each->ready <= now; });
    ResidentGrid& grid = **due;
    if (departure != departures_.end() && (is_full_ || departure->at <= now)) {
      free_room(*departure++);
      continue;
    }
    if (is_full_ || now >= end) break;
    choose_sms(*grid.grid);
    is_full_ = chosen_.empty();
    for (const u32 sm : chosen_) {
      const exec::SmResources& block = grid.grid->occupancy.per_block;
      exec::SmResources& room = room_[sm];
      room = {room.blocks - 1, room.warps - block.warps, room.registers - block.registers,
              room.shared_bytes - block.shared_bytes};
      count_places(sm);
      launch(sm, grid, std::max(port_.reserve(now, interval_) + latency_, end));
    }
    if (grid.grid->has_blocks_to_start()) continue;
    waiting_.erase(due);
    in_hand_ = nullptr;
  }
  std::for_each(departure, departures_.end(),
                [this](const Sm::Departure& each) { free_room(each); });
  departures_.clear();
}

Cycle Dispatcher::first_chance() const {
  return std::max(port_.free_at(), std::ranges::min(waiting_, {}, &ResidentGrid::ready)->ready);
}

Cycle Dispatcher::next_event() const {
  return waiting_.empty() || is_full_ ? kNever : first_chance();
}

}  // namespace warpsim::timing
