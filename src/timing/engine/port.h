// Something that serves one request after another: a bus, a bank, a link.
#pragma once

#include <algorithm>

#include "base/types.h"

namespace warpsim::timing {

// A span of SM cycles that need not be whole, since other clocks and rates are not.
class Ticks {
 public:
  static constexpr s64 kPerCycle = 1024;

  constexpr Ticks() = default;
  static constexpr Ticks of(Cycles cycles) { return Ticks(cycles.count * kPerCycle); }
  static constexpr Ticks of(double cycles) {
    return Ticks(static_cast<s64>(cycles * kPerCycle + 0.5));  // NOLINT: lround is not constexpr
  }
  // The span from the start of time.
  static constexpr Ticks at(Cycle cycle) { return Ticks(cycle.number * kPerCycle); }

  [[nodiscard]] constexpr Cycle cycle() const { return {count_ / kPerCycle}; }

  constexpr auto operator<=>(const Ticks&) const = default;
  constexpr Ticks operator+(Ticks other) const { return Ticks(count_ + other.count_); }
  constexpr Ticks operator-(Ticks other) const { return Ticks(count_ - other.count_); }
  constexpr Ticks operator*(s64 factor) const { return Ticks(count_ * factor); }

 private:
  explicit constexpr Ticks(s64 count) : count_(count) {}

  s64 count_ = 0;
};

// What a link carries in a cycle.
class Bandwidth {
 public:
  explicit Bandwidth(Bytes width) : cycles_per_byte_(1 / static_cast<double>(width.count)) {}

  [[nodiscard]] Ticks time_of(u32 bytes) const { return Ticks::of(bytes * cycles_per_byte_); }

 private:
  double cycles_per_byte_;
};

class Port {
 public:
  // Returns the cycle in which service starts. Requests must come in the order of service.
  Cycle reserve(Cycle now, Ticks service) {
    const Ticks start = std::max(Ticks::at(now), free_);
    free_ = start + service;
    return start.cycle();
  }
  Cycle reserve(Cycle now, Cycles service) { return reserve(now, Ticks::of(service)); }

  void hold_until(Cycle cycle) { free_ = std::max(free_, Ticks::at(cycle)); }
  [[nodiscard]] Cycle free_at() const { return free_.cycle(); }

 private:
  Ticks free_;
};

}  // namespace warpsim::timing
