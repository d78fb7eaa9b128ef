// The points that the others are compared with.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sweep/plan.h"

namespace warpsim::sweep {

struct Baseline {
  // For each axis, the place of a value in it; none where a point keeps its own.
  std::vector<std::optional<std::size_t>> choices;

  // Each of `texts` is `KEY=VALUE,..`. Throws an Error unless the plan has those keys and values.
  static Baseline of(const std::vector<std::string>& texts, const Plan& plan);

  [[nodiscard]] bool is_given() const;
  // Both are places in the plan's points.
  [[nodiscard]] std::size_t reference_for(std::size_t point, const Plan& plan) const;
};

}  // namespace warpsim::sweep
