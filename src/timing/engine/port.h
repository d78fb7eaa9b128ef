// Something that serves one request after another: a bus, a bank, a link.
#pragma once

#include <algorithm>

#include "base/types.h"

namespace warpsim::timing {

// A span of SM cycles that need not be whole, since other clocks and rates are not.
class Ticks {
 public:
  static constexpr u32 kFractionBits = 10;
  static constexpr s64 kPerCycle = 1 << kFractionBits;

  constexpr Ticks() = default;
  static constexpr Ticks of(Cycles cycles) { return Ticks(cycles.count * kPerCycle); }
  static constexpr Ticks of(double cycles) {
    return Ticks(static_cast<s64>(cycles * kPerCycle + 0.5));  // NOLINT: lround is not constexpr
  }
  // The span from the start of time.
  static constexpr Ticks at(Cycle cycle) { return Ticks(cycle.number * kPerCycle); }

  [[nodiscard]] constexpr Cycle cycle() const { return {count_ >> kFractionBits}; }

  constexpr auto operator<=>(const Ticks&) const = default;
  constexpr Ticks operator+(Ticks other) const { return Ticks(count_ + other.count_); }
  constexpr Ticks operator-(Ticks other) const { return Ticks(count_ - other.count_); }
  constexpr Ticks operator*(s64 factor) const { return Ticks(count_ * factor); }

 private:
  friend class Bandwidth;

  explicit constexpr Ticks(s64 count) : count_(count) {}

  s64 count_ = 0;
};

// What a link carries in a cycle.
class Bandwidth {
 public:
  Bandwidth() = default;
  // The link carries `width` in each clock of its own, which lasts so many SM cycles.
  explicit Bandwidth(Bytes width, double clock = 1)
      : ticks_per_byte_(static_cast<u64>(
            clock *
            static_cast<double>(divide_up(u64{Ticks::kPerCycle} << kFractionBits, width.count)))) {}

  [[nodiscard]] Ticks time_of(u32 bytes) const {
    constexpr u64 kHalf = u64{1} << (kFractionBits - 1);
    return Ticks(static_cast<s64>((bytes * ticks_per_byte_ + kHalf) >> kFractionBits));
  }

 private:
  static constexpr u32 kFractionBits = 32;

  u64 ticks_per_byte_ = 0;  // in fixed point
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
