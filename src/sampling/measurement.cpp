#include "sampling/measurement.h"

#include <cmath>

#include "config/gpu.h"

namespace warpsim::sampling {
namespace {

// Whether an SM that holds its share of one grid has room for a block of the other.
bool fits_beside(const exec::Grid& block_of, const exec::Grid& resident,
                 const config::Config& config) {
  const u64 sms = config[gpu::kSms];
  const u64 blocks = resident.launch.grid.volume();
  if (blocks + block_of.launch.grid.volume() <= sms) return true;
  const u64 held = std::min<u64>(divide_up(blocks, sms), resident.occupancy.blocks_per_sm);
  const exec::SmResources all = exec::SmResources::of_sm(config);
  using Resources = exec::SmResources;
  return std::ranges::all_of(
      std::array{&Resources::warps, &Resources::registers, &Resources::shared_bytes},
      [&](auto kind) {
        return held * (resident.occupancy.per_block.*kind) + block_of.occupancy.per_block.*kind <=
               all.*kind;
      });
}

}  // namespace

Measurement Measurement::of(const exec::Grid& timed) {
  const Cycles origin = timed.start + timed.overhead - Cycle{};
  const auto [first_wait, last_allowing, last_block_end] = timed.milestones;
  return {.launch = timed.launch.id,
          .length = timed.end - origin - Cycle{},
          .milestones = {first_wait == kNever ? kNever : first_wait - origin,
                         last_allowing - origin, last_block_end - origin},
          .counts = timed.counts,
          .parts = timed.parts,
          .toggles = timed.toggles,
          .profile = timed.profile ? timed.profile->scaled(1, Cycles{} - origin) : nullptr};
}

void Measurement::lengthen(Cycles more) {
  // A grid that allows the next one in its first half does so as it starts.
  if (2 * milestones.last_allowing.number > length.count)
    milestones.last_allowing = milestones.last_allowing + more;
  milestones.last_block_end = milestones.last_block_end + more;
  // The clock is down for as large a share of the longer run.
  scale_count(counts[exec::kLoweredCycles],
              static_cast<double>((length + more).count) /
                  static_cast<double>(std::max<s64>(length.count, 1)));
  length = length + more;
}

void Measurement::scale_counts(double factor) {
  if (factor == 1) return;
  const Counts unscaled = std::exchange(counts, counts.scaled(factor));
  for (const Counter* counter : {&exec::kLoweredCycles, &exec::kLongestBlock})
    counts[*counter] = unscaled[*counter];
  if (profile) profile = profile->scaled(factor, {});
  for (auto& [kind, lists] : parts) {
    for (auto& [name, list] : lists) {
      for (u64& value : list) scale_count(value, factor);
    }
  }
}

void Measurement::lend_counts(exec::Grid& grid) const {
  static const Counter& kOverhead = Counter::named("launch.overhead_cycles");
  const Counts own = std::exchange(grid.counts, counts);
  if (!grid.is_computed_on_host) {
    for (const Counter* known : {&exec::kPtxInstructions, &exec::kPtxThreadInstructions})
      grid.counts[*known] = own[*known];
  }
  grid.counts[kOverhead] = grid.overhead.count;
  grid.parts = parts;
  grid.toggles = toggles;
  if (grid.profile)
    grid.profile = profile ? profile->scaled(1, grid.start + grid.overhead - Cycle{}) : nullptr;
}

Prerequisite Prerequisite::of(const exec::Grid& ended, const exec::Grid& dependent,
                              const config::Config& config, Cycles wait_latency) {
  const Cycle last_block_end = ended.is_timed ? ended.milestones.last_block_end : ended.end;
  const Cycle last_allowing = ended.is_timed ? ended.milestones.last_allowing : ended.end;
  return {last_allowing, fits_beside(dependent, ended, config) ? last_allowing : last_block_end,
          ended.end + wait_latency, last_allowing < last_block_end};
}

// What comes before the first wait runs beside the prerequisite, and the rest after it.
void place_in_time(exec::Grid& grid, const Measurement& measurement,
                   const std::optional<Prerequisite>& prerequisite) {
  const auto [first_wait, last_allowing, last_block_end] = measurement.milestones;
  Cycle origin = grid.start + grid.overhead;
  Cycles stall;
  if (prerequisite) {
    origin = std::max(origin, prerequisite->room);
    stall = std::max(prerequisite->wait_ends - origin - (first_wait - Cycle{}), Cycles{});
  }
  const auto placed = [&, wait = first_wait](Cycle moment) {
    return origin + (moment - Cycle{}) + (moment >= wait ? stall : Cycles{});
  };
  grid.milestones = {first_wait == kNever ? kNever : placed(first_wait), placed(last_allowing),
                     placed(last_block_end)};
  grid.end = origin + stall + measurement.length;
  if (prerequisite) grid.end = std::max(grid.end, prerequisite->wait_ends);
}

}  // namespace warpsim::sampling
