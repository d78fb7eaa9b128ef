// What a launch did, as far as a functional run can tell. Launches of one shape that behave alike
// take alike long.
#pragma once

#include "exec/survey.h"
#include "sampling/cache_history.h"

namespace warpsim::sampling {

struct Behaviour {
  static Behaviour of(const exec::Grid& grid, const exec::Survey& survey, std::span<const Use> uses,
                      CacheHistory::Misses misses);

  // The share by which their times could differ.
  [[nodiscard]] double distance_to(const Behaviour& other) const;
  // How many times the other's work it is, and how many times as long it would take.
  [[nodiscard]] double work_over(const Behaviour& other) const;
  [[nodiscard]] double time_over(const Behaviour& other) const;

  exec::Work work;
  u64 thread_instructions = 0;
  u64 lines = 0;  // distinct ones
  u64 written_lines = 0;
  CacheHistory::Misses misses;
  std::array<u64, 4> extents{};  // of a job for the host, whose instructions are not known
};

// The share by which the times of so much work could differ.
double distance_between(const exec::Work& one, const exec::Work& other);

}  // namespace warpsim::sampling
