// A launch's counters for each line of its PTX.
#pragma once

#include <map>
#include <span>
#include <string>

#include "exec/grid.h"

namespace warpsim::report {

// By name. One that is missing is 0.
using Numbers = std::map<std::string, double, std::less<>>;

inline double number_of(const Numbers& numbers, std::string_view name) {
  const auto found = numbers.find(name);
  return found == numbers.end() ? 0 : found->second;
}

struct LineCounter {
  std::string_view name;
  std::string_view unit;
  std::string_view help;
};

// Lines also have each `stall.*` counter.
std::span<const LineCounter> line_counters();

struct LineCounts {
  std::map<u32, std::map<std::string_view, u64>> by_line;  // without zeros
  // Floating-point operations by pipe; a fused multiply-add is two.
  std::map<std::string_view, u64> operations;

  // The grid must have a profile.
  static LineCounts of(const exec::Grid& grid);
};

}  // namespace warpsim::report
