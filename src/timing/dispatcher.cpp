#include "timing/dispatcher.h"

#include <algorithm>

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
      room_(config[gpu::kSms], exec::SmResources::of_sm(config)) {}

bool Dispatcher::find_room(const exec::Occupancy& occupancy) {
  const exec::SmResources& block = occupancy.per_block;
  // Registers are split among the sub-cores, so fewer blocks may fit than their sum suggests.
  const u32 unusable = registers_ - std::max(occupancy.blocks_per_sm * block.registers,
                                             occupancy.limiter == "registers" ? 0 : registers_);
  for (std::size_t tried = 0; tried < room_.size(); ++tried) {
    exec::SmResources& room = room_[next_sm_];
    if (room.blocks >= 1 && room.warps >= block.warps &&
        room.registers >= block.registers + unusable && room.shared_bytes >= block.shared_bytes) {
      room = {room.blocks - 1, room.warps - block.warps, room.registers - block.registers,
              room.shared_bytes - block.shared_bytes};
      return true;
    }
    if (++next_sm_ == room_.size()) next_sm_ = 0;
  }
  return false;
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
    if (grid.grid->blocks_started == 0) next_sm_ = 0;
    is_full_ = !find_room(grid.grid->occupancy);
    if (is_full_) continue;
    launch(next_sm_, grid, std::max(port_.reserve(now, interval_) + latency_, end));
    if (++next_sm_ == room_.size()) next_sm_ = 0;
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
