#include "report/totals.h"

#include <algorithm>

#include "config/gpu.h"

namespace warpsim::report {

Sums Sums::of(const exec::Grid& grid, const config::Config& config) {
  Sums sums{.blocks_started = grid.blocks_started,
            .blocks_finished = grid.blocks_finished,
            .counts = grid.counts};
  sums.add_cycles((grid.end - grid.start).count, grid, config);
  return sums;
}

void Sums::add_cycles(u64 more, const exec::Grid& grid, const config::Config& config) {
  cycles += more;
  seconds += static_cast<double>(more) * seconds_of(grid.duration) /
             static_cast<double>(std::max<s64>((grid.end - grid.start).count, 1));
  warp_slot_cycles +=
      static_cast<double>(more) * config[gpu::kSms] * config[gpu::kThreadsPerSm] / exec::kWarpSize;
}

u64 Totals::new_cycles(u32 device, Cycle start, Cycle end) const {
  s64 cycles = (end - start).count;
  if (const auto found = busy_.find(device); found != busy_.end()) {
    const std::vector<Span>& spans = found->second;
    for (auto span = spans.rbegin(); span != spans.rend() && span->end > start; ++span)
      cycles -= (span->end - std::max(span->start, start)).count;
  }
  return std::max<s64>(cycles, 0);
}

void Totals::add(const exec::Grid& grid, const Place& place) {
  std::vector<Span>& spans = busy_[place.device];
  // Grids that end within one window of the model may come in either order.
  Span span{grid.start, spans.empty() ? grid.end : std::max(grid.end, spans.back().end)};
  sums_.add_cycles(new_cycles(place.device, span.start, span.end), grid, place.config);
  for (; !spans.empty() && spans.back().end >= span.start; spans.pop_back())
    span.start = std::min(span.start, spans.back().start);
  spans.push_back(span);

  sums_.blocks_started += grid.blocks_started;
  sums_.blocks_finished += grid.blocks_finished;
  sums_.counts += grid.counts;
}

}  // namespace warpsim::report
