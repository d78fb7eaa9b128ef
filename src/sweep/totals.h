// What some launches did together: those of a point, or those of one of its kernels.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sweep/records.h"

namespace warpsim::sweep {

// Nothing where a value does not exist, such as the hit rate of a cache that nothing read.
using Number = std::optional<double>;

// `cycles`, `microseconds`, the ratios, energy and power, and then every counter.
const std::vector<std::string>& measure_names();

struct Totals {
  std::size_t launches = 0;
  std::size_t timed_launches = 0;
  // A limit ended the run, or only some launches were timed.
  bool is_partial = false;
  std::vector<Number> measures;  // as measure_names() lists them

  static Totals of(const std::vector<Launch>& launches, bool was_limited);

  [[nodiscard]] Number operator[](std::string_view measure) const;
  // Of thread instructions, in each microsecond.
  [[nodiscard]] Number throughput() const;
  // Compares times, since the clocks may differ. The time of a partial run may be for other work
  // than the baseline's, so there it compares throughputs.
  [[nodiscard]] Number speedup_over(const Totals& baseline) const;
};

}  // namespace warpsim::sweep
