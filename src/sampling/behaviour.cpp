#include "sampling/behaviour.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "exec/functional/on_host.h"

namespace warpsim::sampling {
namespace {

// The difference of two counts, as a share of the larger plus `rest`.
double difference(u64 one, u64 other, u64 rest = 0) {
  const auto [less, more] = std::minmax(one, other);
  return less == more ? 0 : static_cast<double>(more - less) / static_cast<double>(more + rest);
}

double ratio(u64 one, u64 other) {
  return one == 0 || other == 0 ? 1 : static_cast<double>(one) / static_cast<double>(other);
}

}  // namespace

// An SM issues about four instructions in the time of a pass over the banks. Colliding atomics
// queue at one slice of L2, while all SMs wait.
double distance_between(const exec::Work& one, const exec::Work& other) {
  return std::max({difference(one.instructions, other.instructions),
                   difference(one.sectors, other.sectors),
                   difference(one.conflicts, other.conflicts, one.instructions / 4),
                   difference(one.collisions, other.collisions, one.instructions / 64)});
}

Behaviour Behaviour::of(const exec::Grid& grid, const exec::Survey& survey,
                        std::span<const Use> uses, CacheHistory::Misses misses) {
  Behaviour behaviour{.thread_instructions = grid.counts[exec::kPtxThreadInstructions],
                      .misses = misses};
  for (const exec::Work& wave : survey.waves) behaviour.work += wave;
  for (const Use& use : uses) {
    behaviour.lines += std::popcount(use.lines());
    behaviour.written_lines += std::popcount(use.written);
  }
  return behaviour;
}

// A line from DRAM takes two or three times as long as one from L2, and one from the other
// partition half as long again. A write does not wait for its line, and idle lanes save little.
double Behaviour::distance_to(const Behaviour& other) const {
  double distance = 0;
  for (std::size_t i = 0; i < extents.size(); ++i)
    distance += difference(extents[i], other.extents[i]);
  return std::max({distance, distance_between(work, other.work),
                   difference(work.longest_warp, other.work.longest_warp),
                   difference(thread_instructions, other.thread_instructions) / 2,
                   difference(lines, other.lines),
                   difference(written_lines, other.written_lines, lines),
                   difference(misses.reads, other.misses.reads, lines),
                   difference(misses.far_reads, other.misses.far_reads, 3 * lines),
                   difference(misses.writes, other.misses.writes, 7 * lines)});
}

double Behaviour::work_over(const Behaviour& other) const {
  if (work.instructions == 0)
    return ratio(exec::multiply_adds_of(extents), exec::multiply_adds_of(other.extents));
  return ratio(work.instructions, other.work.instructions);
}

// The time follows all the work if throughput bounds it, and the longest warp if latency does. The
// geometric mean is wrong by at most half the difference.
double Behaviour::time_over(const Behaviour& other) const {
  return std::sqrt(work_over(other) * ratio(work.longest_warp, other.work.longest_warp));
}

}  // namespace warpsim::sampling
