// Counters are declared where they are counted; reports list the declarations.
#pragma once

#include <cmath>
#include <string_view>
#include <vector>

#include "base/registry.h"
#include "base/types.h"

namespace warpsim {

class Counter {
 public:
  Counter(std::string_view name, std::string_view unit, std::string_view help,
          std::string_view nsight = {});
  Counter(const Counter&) = delete;

  // For readers that do not see the declaration. Throws Status::kNotFound.
  static const Counter& named(std::string_view name);

  const std::string_view name;
  const std::string_view unit;
  const std::string_view help;
  const std::string_view nsight;  // Nsight Compute's nearest metric, if it has one
  const std::size_t index;
};

// To the nearest whole number.
template <class Count>
void scale_count(Count& count, double factor) {
  count = std::llround(static_cast<double>(count) * factor);
}

// A value for each declared counter.
class Counts {
 public:
  Counts();

  u64& operator[](const Counter& counter) { return values_[counter.index]; }
  u64 operator[](const Counter& counter) const { return values_[counter.index]; }
  bool operator==(const Counts&) const = default;

  // The value of the counter called `name`, for readers that do not see its declaration.
  [[nodiscard]] u64 named(std::string_view name) const;
  [[nodiscard]] Counts scaled(double factor) const;
  Counts& operator+=(const Counts& other);

 private:
  std::vector<u64> values_;
};

}  // namespace warpsim
