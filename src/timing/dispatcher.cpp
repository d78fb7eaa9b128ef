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

}  // namespace

Dispatcher::Dispatcher(const config::Config& config)
    : interval_(Ticks::of(config[kInterval])),
      latency_(config[kLatency]),
      registers_(config[gpu::kRegistersPerSm]),
      room_(config[gpu::kSms], exec::SmResources::of_sm(config)),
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
  if (room.warps < block.warps || room.registers < unusable) return 0;
  return std::min({room.blocks, room.warps / block.warps,
                   (room.registers - unusable) / block.registers,
                   block.shared_bytes == 0 ? ~0U : room.shared_bytes / block.shared_bytes});
}

void Dispatcher::choose_sm(const exec::Occupancy& occupancy) {
  for (std::size_t tried = 0; tried < room_.size() && chosen_.empty(); ++tried) {
    if (blocks_that_fit(next_sm_, occupancy) != 0) chosen_.push_back(next_sm_);
    if (++next_sm_ == room_.size()) next_sm_ = 0;
  }
}

// The groups take turns, and within one the emptiest SMs go first.
void Dispatcher::choose_in_group(const exec::Occupancy& occupancy, u32 blocks) {
  const u32 groups = group_starts_.size() - 1;
  for (u32 tried = 0; tried < groups && chosen_.empty(); ++tried) {
    const u32 first = group_starts_[next_group_];
    std::vector<u32> places;
    for (u32 sm = first; sm < group_starts_[next_group_ + 1]; ++sm)
      places.push_back(blocks_that_fit(sm, occupancy));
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
  if (std::exchange(is_full_, false)) {
    next_sm_ = departure.sm;
    port_.hold_until(departure.at);
  }
}

void Dispatcher::dispatch(Cycle end, const Launch& launch) {
  std::ranges::stable_sort(departures_, {}, &Sm::Departure::at);
  auto departure = departures_.begin();
  while (!waiting_.empty()) {
    ResidentGrid& grid = *waiting_.front();
    const Cycle now = std::max(port_.free_at(), grid.ready);
    if (departure != departures_.end() && (is_full_ || departure->at <= now)) {
      free_room(*departure++);
      continue;
    }
    if (is_full_ || now >= end) break;
    if (grid.grid->blocks_started == 0) next_sm_ = next_group_ = 0;
    const exec::Occupancy& occupancy = grid.grid->occupancy;
    const u32 blocks = grid.grid->launch.cluster.volume();
    chosen_.clear();
    blocks == 1 ? choose_sm(occupancy) : choose_in_group(occupancy, blocks);
    is_full_ = chosen_.empty();
    for (const u32 sm : chosen_) {
      const exec::SmResources& block = occupancy.per_block;
      exec::SmResources& room = room_[sm];
      room = {room.blocks - 1, room.warps - block.warps, room.registers - block.registers,
              room.shared_bytes - block.shared_bytes};
      launch(sm, grid, std::max(port_.reserve(now, interval_) + latency_, end));
    }
    if (!grid.grid->has_blocks_to_start()) waiting_.pop_front();
  }
  std::for_each(departure, departures_.end(),
                [this](const Sm::Departure& each) { free_room(each); });
  departures_.clear();
}

Cycle Dispatcher::next_event() const {
  return waiting_.empty() || is_full_ ? kNever : std::max(port_.free_at(), waiting_.front()->ready);
}

}  // namespace warpsim::timing
