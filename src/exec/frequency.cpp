#include "exec/frequency.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "config/clocks.h"

namespace warpsim::exec {
namespace {

constexpr s64 kPicosecondsPerMillisecond = 1'000'000'000;

Time time_taken(Cycles cycles, s64 kilohertz) {
  return Time(static_cast<s64>(s128{cycles.count} * kPicosecondsPerMillisecond / kilohertz));
}

Cycles cycles_in(Time time, s64 kilohertz) {
  return {static_cast<s64>(divide_up(s128{time.count()} * kilohertz, kPicosecondsPerMillisecond))};
}

// The last of `list` whose `cycle` is not after this one, or null. Most are asked about the
// present.
template <class T>
const T* last_until(const std::vector<T>& list, Cycle cycle, Cycle T::*own) {
  if (!list.empty() && list.back().*own <= cycle) return &list.back();
  const auto next = std::ranges::upper_bound(list, cycle, {}, own);
  return next == list.begin() ? nullptr : &next[-1];
}

}  // namespace

Frequency::Frequency(const config::Config& config)
    : kilohertz_(std::llround(config[gpu::kSmClock] * 1000)),
      lower_kilohertz_(std::llround(gpu::Clocks(config).tensor * 1000)) {}

Time Frequency::time_of(Cycles cycles) const { return time_taken(cycles, kilohertz_); }

Time Frequency::time_between(Cycle start, Cycle end) const {
  const Cycles lowered = lowered_before(end) - lowered_before(start);
  return time_of(end - start - lowered) + time_taken(lowered, lower_kilohertz_) + delay_until(end) -
         delay_until(start);
}

Time Frequency::time_at(Cycle cycle) const { return time_between({}, cycle); }

Cycle Frequency::cycle_at(Time time) const {
  const Cycle last_change = std::max(dips_.empty() ? Cycle{} : dips_.back().until,
                                     delays_.empty() ? Cycle{} : delays_.back().at);
  if (time >= time_at(last_change)) {
    const Cycles lowered = lowered_before(last_change);
    return Cycle{} + lowered +
           cycles_in(time - time_taken(lowered, lower_kilohertz_) - delay_until(last_change),
                     kilohertz_);
  }
  return {*std::ranges::partition_point(std::views::iota(0L, last_change.number + 1),
                                        [&](s64 cycle) { return time_at({cycle}) < time; })};
}

void Frequency::dip(Cycle from, Cycle until) {
  if (!dips_.empty() && from <= dips_.back().until) {
    dips_.back().until = std::max(dips_.back().until, until);
  } else if (from < until) {
    dips_.push_back({from, until, lowered_before(from)});
  }
}

void Frequency::end_dip(Cycle at) {
  if (!dips_.empty()) dips_.back().until = std::clamp(at, dips_.back().from, dips_.back().until);
}

void Frequency::delay(Cycle at, Time time) {
  if (!delays_.empty()) at = std::max(at, delays_.back().at);
  delays_.push_back({at, delay_until(at) + time});
}

Cycles Frequency::lowered_before(Cycle cycle) const {
  const Dip* dip = last_until(dips_, cycle, &Dip::from);
  return dip == nullptr ? Cycles{}
                        : dip->lowered_before + (std::min(cycle, dip->until) - dip->from);
}

Time Frequency::delay_until(Cycle cycle) const {
  const Delay* delay = last_until(delays_, cycle, &Delay::at);
  return delay == nullptr ? Time{} : delay->so_far;
}

}  // namespace warpsim::exec
