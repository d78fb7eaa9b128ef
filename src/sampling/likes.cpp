#include "sampling/likes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace warpsim::sampling {
namespace {

constexpr std::size_t kMostLikes = 256;
constexpr std::size_t kMostTimings = 8;
// While its timings differ, a like with n of them gets another after this times n squared launches.
constexpr u64 kLaunchesForTiming = 32;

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
// the more timings it needs. The first is dropped when it can be, since it may have found the
// caches in a state that no later launch does.
std::optional<Measurement> Likes::estimate(const Behaviour& behaviour, Cycles overhead,
                                           Cycles so_far) {
  Like* const like = nearest(behaviour, overhead);
  if (like == nullptr) return std::nullopt;
  const std::size_t timings = like->lengths.size();
  const std::span lengths = std::span(like->lengths).subspan(timings > 2 ? 1 : 0);
  const auto count = static_cast<double>(lengths.size());
  const double mean = std::reduce(lengths.begin(), lengths.end()) / count;
  const double whole = mean + static_cast<double>(overhead.count);
  double squares = 0;
  for (const double length : lengths) squares += (length - mean) * (length - mean);
  const double spread = timings == 1 ? tolerance_ * mean : std::sqrt(squares / (count - 1));
  // A second timing is wanted sooner than the spread alone would say.
  const double doubt = timings == 1 ? 3 * spread : spread / std::sqrt(count);

  const double allowed = tolerance_ / 3;
  const bool weighs_on_run = doubt * static_cast<double>(like->launches + 1) >
                             allowed * (static_cast<double>(so_far.count) + whole);
  const bool is_overdue =
      doubt > allowed * whole && like->launches >= kLaunchesForTiming * timings * timings;
  if (timings < kMostTimings && (weighs_on_run || is_overdue)) return std::nullopt;

  ++like->launches;
  const double length = mean * behaviour.time_over(like->behaviour);
  Measurement estimate = like->last;
  estimate.is_estimate = true;
  estimate.lengthen(Cycles{std::llround(length)} - estimate.length);
  estimate.scale_counts(behaviour.work_over(like->last_behaviour));
  estimate.uncertainty.count +=
      std::llround(spread + behaviour.distance_to(like->last_behaviour) * length);
  return estimate;
}

void Likes::learn(const Behaviour& behaviour, Cycles overhead, Measurement measurement) {
  Like* const known = nearest(behaviour, overhead);
  Like& like = known != nullptr ? *known : likes_.emplace_back(Like{behaviour});
  ++like.launches;
  like.lengths.push_back(static_cast<double>(measurement.length.count) /
                         behaviour.time_over(like.behaviour));
  like.last_behaviour = behaviour;
  like.last = std::move(measurement);
  if (likes_.size() > kMostLikes) likes_.pop_front();
}

}  // namespace warpsim::sampling
