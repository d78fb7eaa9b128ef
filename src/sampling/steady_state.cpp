#include "sampling/steady_state.h"

#include <algorithm>
#include <cmath>

#include "sampling/behaviour.h"

namespace warpsim::sampling {
namespace {

// Each half must be long beside a refresh of DRAM, and beside the steps in which progress is seen.
constexpr double kShortestHalf = 10'000;

}  // namespace

void Progress::add(Cycle at, double amount) { points_.emplace_back(at, amount); }

double Progress::time_of(double amount) const {
  const auto after =
      std::ranges::lower_bound(points_, amount, {}, &std::pair<Cycle, double>::second);
  const auto end = static_cast<double>(after->first.number);
  if (after == points_.begin()) return end;
  const auto [start, before] = after[-1];
  return std::lerp(static_cast<double>(start.number), end,
                   (amount - before) / (after->second - before));
}

// Blocks of a wave often end together, so the middle of each is the moment that is best defined.
Pace Pace::of(const Progress& finished, double per_wave, u32 first, u32 half) {
  const auto middle = [&](u32 wave) { return finished.time_of((wave + 0.5) * per_wave); };
  const double earlier = (middle(first + half) - middle(first)) / half;
  const double later = (middle(first + 2 * half) - middle(first + half)) / half;
  return {first, 2 * half, (earlier + later) / 2, std::abs(later - earlier)};
}

exec::Work mean_of(std::span<const exec::Work> works) {
  exec::Work sum;
  for (const exec::Work& work : works) sum += work;
  return {sum.instructions / works.size(), sum.sectors / works.size(), sum.conflicts / works.size(),
          sum.collisions / works.size(), sum.longest_warp};
}

std::optional<Pace> steady_pace(const Progress& finished, std::span<const exec::Work> works,
                                u32 first, double tolerance) {
  if (finished.amount() < first + 2.5) return std::nullopt;
  const auto last = static_cast<u32>(finished.amount() - 0.5);
  if (last + 1 >= works.size()) return std::nullopt;
  // The earliest third, if there is one to spare, is left out.
  const u32 half = std::max((last - first) / 3, 1U);
  const Pace pace = Pace::of(finished, 1, last - 2 * half, half);
  if (pace.cycles * half < kShortestHalf || pace.doubt > tolerance / 2 * pace.cycles)
    return std::nullopt;

  // The rest must do the same work on the whole, and have no stretch or warp that stands out.
  const exec::Work seen = mean_of(works.subspan(pace.first + 1, pace.waves));
  const std::span rest = works.subspan(last + 1);
  const auto stands_out = [&](const exec::Work& work) {
    return distance_between(seen, work) > 3 * tolerance ||
           2 * work.longest_warp > 3 * seen.longest_warp;
  };
  if (distance_between(seen, mean_of(rest)) > tolerance || std::ranges::any_of(rest, stands_out))
    return std::nullopt;
  return pace;
}

}  // namespace warpsim::sampling
