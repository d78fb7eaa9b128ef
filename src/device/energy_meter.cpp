#include "device/energy_meter.h"

#include <algorithm>

namespace warpsim::device {

void EnergyMeter::add(Time start, Time end, double joules) {
  end = std::max(end, start + Time{1});
  const Time latest = recent_.empty() ? end : std::max(end, recent_.back().latest_end);
  recent_.push_back({start, end, latest, joules});
  all_joules_ += joules;
  while (recent_.front().latest_end < start - kMemory) recent_.pop_front();
}

double EnergyMeter::dynamic_joules(Time from, Time until) const {
  double joules = 0;
  for (auto work = recent_.rbegin(); work != recent_.rend() && work->latest_end > from; ++work) {
    const Time overlap = std::min(work->end, until) - std::max(work->start, from);
    if (overlap > Time{})
      joules += work->joules * seconds_of(overlap) / seconds_of(work->end - work->start);
  }
  return joules;
}

// Work may have been simulated that lies ahead of the host's clock.
double EnergyMeter::joules_at(Time now) const {
  return model.static_watts() * seconds_of(now) + all_joules_ - dynamic_joules(now, Time::max());
}

double EnergyMeter::watts_at(Time now, Time span) const {
  span = std::min(span, now);
  return model.static_watts() +
         (span == Time{} ? 0 : dynamic_joules(now - span, now) / seconds_of(span));
}

}  // namespace warpsim::device
