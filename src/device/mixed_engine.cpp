#include "device/mixed_engine.h"

#include <algorithm>
#include <utility>

namespace warpsim::device {

void MixedEngine::submit(exec::Grid& grid) {
  Part& part = parts_[grid.is_timed ? 1 : 0];
  part.grids.push_back(&grid);
  part.engine->submit(grid);
}

// Both get a turn, since a kernel of one may wait for a kernel of the other.
std::vector<exec::Grid*> MixedEngine::run(Cycle until) {
  std::vector<exec::Grid*> ended;
  for (Part& part : parts_) {
    if (part.grids.empty()) continue;
    for (exec::Grid* grid : part.engine->run(until)) {
      ended.push_back(grid);
      std::erase(part.grids, grid);
    }
  }
  const auto culprit = std::ranges::find_if(ended, [](auto* grid) { return !!grid->fault; });
  if (culprit == ended.end()) return ended;
  const Cycle end = (*culprit)->end;
  for (Part& part : parts_) {
    for (exec::Grid* grid : std::exchange(part.grids, {})) {
      grid->end = std::max(grid->start, end);
      ended.push_back(grid);
    }
  }
  return ended;
}

Cycle MixedEngine::now() const {
  Cycle busy = kNever;
  Cycle latest;
  for (const Part& part : parts_) {
    if (!part.grids.empty()) busy = std::min(busy, part.engine->now());
    latest = std::max(latest, part.engine->now());
  }
  return std::min(busy, latest);
}

Counts MixedEngine::counts_so_far(const exec::Grid& grid) const {
  return parts_[grid.is_timed ? 1 : 0].engine->counts_so_far(grid);
}

std::vector<exec::Block*> MixedEngine::blocks() {
  std::vector<exec::Block*> all = parts_[0].engine->blocks();
  std::ranges::copy(parts_[1].engine->blocks(), std::back_inserter(all));
  return all;
}

void MixedEngine::host_wrote(u64 physical, u64 bytes) {
  parts_[1].engine->host_wrote(physical, bytes);
}

}  // namespace warpsim::device
