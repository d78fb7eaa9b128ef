#include "sampling/likes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpsim::sampling {
namespace {

constexpr std::size_t kMostLikes = 256;
constexpr std::size_t kMostTimings = 8;
// A like that may have drifted is timed again when its launches have grown by this factor.
constexpr u64 kGrowthForCheck = 4;
constexpr u64 kFirstCheck = 24;

struct Summary {
  double mean;
  double spread;  // the standard deviation
  double doubt;   // of the mean
};

// The first timing is dropped when it can be, since it may have found the caches in a state that no
// later launch does. For the same reason one alone is doubted most.
Summary summary_of(std::span<const double> lengths, double tolerance) {
  if (lengths.size() == 1) return {lengths[0], tolerance * lengths[0], 3 * tolerance * lengths[0]};
  if (lengths.size() > 2) lengths = lengths.subspan(1);
  const auto count = static_cast<double>(lengths.size());
  const double mean = std::reduce(lengths.begin(), lengths.end()) / count;
  double squares = 0;
  for (const double length : lengths) squares += (length - mean) * (length - mean);
  const double spread = std::sqrt(squares / (count - 1));
  return {mean, spread, spread / std::sqrt(count)};
}

}  // namespace

Likes::Like* Likes::nearest(const Behaviour& behaviour, Cycles overhead) {
  Like* best = nullptr;
  double least = tolerance_;
  for (Like& like : likes_) {
    const double length = like.lengths.back();
    const double error = behaviour.distance_to(like.behaviour) * length /
                         (length + static_cast<double>(overhead.count));
    if (error > least) continue;
    least = error;
    best = &like;
  }
  return best;
}

// As in stratified sampling, the more of the run a like makes up and the more its timings differ,
// the more timings it needs.
std::optional<Measurement> Likes::estimate(const Behaviour& behaviour, Cycles overhead,
                                           Cycles so_far) {
  Like* const like = nearest(behaviour, overhead);
  if (like == nullptr) return std::nullopt;
  const auto [mean, spread, doubt] = summary_of(like->lengths, tolerance_);
  const double whole = mean + static_cast<double>(overhead.count);
  const double allowed = tolerance_ / 3;
  const double distance = behaviour.distance_to(like->last_behaviour);
  const bool weighs_on_run = doubt * static_cast<double>(like->launches + 1) >
                             allowed * (static_cast<double>(so_far.count) + whole);
  const bool is_overdue =
      like->launches >= std::max(kFirstCheck, kGrowthForCheck * like->launches_at_timing);
  if ((weighs_on_run && like->lengths.size() < kMostTimings) ||
      (is_overdue && (distance != 0 || doubt > allowed * whole)))
    return std::nullopt;

  ++like->launches;
  const double length = mean * behaviour.time_over(like->behaviour);
  Measurement estimate = like->last;
  estimate.is_estimate = true;
  estimate.lengthen(Cycles{std::llround(length)} - estimate.length);
  estimate.scale_counts(behaviour.work_over(like->last_behaviour));
  estimate.uncertainty.count += std::llround(spread + distance * length);
  return estimate;
}

void Likes::learn(const Behaviour& behaviour, Cycles overhead, Measurement measurement) {
  Like* const known = nearest(behaviour, overhead);
  Like& like = known != nullptr ? *known : likes_.emplace_back(Like{behaviour});
  const double length =
      static_cast<double>(measurement.length.count) / behaviour.time_over(like.behaviour);
  // A check that is far from the earlier timings has found a drift, and replaces them.
  if (like.lengths.size() > 1 && like.launches > like.launches_at_timing) {
    const auto [mean, spread, doubt] = summary_of(like.lengths, tolerance_);
    if (std::abs(length - mean) >
        std::max(3 * spread, tolerance_ / 2 * (mean + static_cast<double>(overhead.count))))
      like.lengths.clear();
  }
  like.lengths.push_back(length);
  like.launches_at_timing = ++like.launches;
  like.last_behaviour = behaviour;
  like.last = std::move(measurement);
  if (likes_.size() > kMostLikes) likes_.pop_front();
}

}  // namespace warpsim::sampling
