#include "sweep/totals.h"

#include <algorithm>
#include <map>

namespace warpsim::sweep {
namespace {

struct Ratio {
  std::string_view name;
  std::string_view part;
  std::string_view whole;
};

constexpr Ratio kRatios[] = {{"ipc", "ptx_thread_instructions", "cycles"},
                             {"warp_ipc", "issued_warp_instructions", "cycles"},
                             {"l1_hit_rate", "l1.load_hit_sectors", "l1.load_sectors"},
                             {"l2_hit_rate", "l2.read_hit_sectors", "l2.read_sectors"}};

std::size_t place_of(std::string_view measure) {
  return std::ranges::find(measure_names(), measure) - measure_names().begin();
}

Number quotient(Number part, Number whole) {
  return part && whole > 0 ? Number(*part / *whole) : std::nullopt;
}

void add(Number& sum, double more) { sum = sum.value_or(0) + more; }

// Only the counters are filled in.
std::vector<Number> sums_of(const std::vector<const Launch*>& launches) {
  std::vector<Number> sums(measure_names().size());
  for (const Launch* launch : launches) {
    const std::size_t offset = sums.size() - launch->counts.size();
    for (std::size_t i = 1; i < launch->counts.size(); ++i) {
      if (launch->counts[i]) add(sums[offset + i], static_cast<double>(*launch->counts[i]));
    }
  }
  return sums;
}

// Cycles that kernels share on a device count once, as in the totals of `warpsim run`. So does the
// board's static energy in them.
void add_time(std::vector<const Launch*> timed, Number& cycles, Number& microseconds,
              Number& joules) {
  std::ranges::sort(timed, {}, &Launch::start_cycle);
  std::map<std::pair<u64, u64>, u64> busy_until;
  for (const Launch* launch : timed) {
    u64& until = busy_until[{launch->process, launch->device}];
    const u64 start = std::max(until, launch->start_cycle);
    until = std::max(until, launch->start_cycle + launch->cycles().value_or(0));
    const auto more = static_cast<double>(until - start);
    add(cycles, more);
    add(microseconds, more / launch->clock_mhz);
    if (!launch->joules) continue;
    const auto all = static_cast<double>(std::max<u64>(launch->cycles().value_or(0), 1));
    add(joules, launch->dynamic_joules + launch->static_joules * more / all);
  }
}

}  // namespace

const std::vector<std::string>& measure_names() {
  static const std::vector<std::string> kNames = [] {
    const std::vector<std::string> counts = count_names();
    std::vector<std::string> names{counts[0], "microseconds"};
    for (const Ratio& ratio : kRatios) names.emplace_back(ratio.name);
    names.insert(names.end(), {"energy_joules", "power_watts"});
    names.insert(names.end(), counts.begin() + 1, counts.end());
    return names;
  }();
  return kNames;
}

Totals Totals::of(const std::vector<Launch>& launches, bool was_limited) {
  std::vector<const Launch*> all;
  std::vector<const Launch*> timed;
  for (const Launch& launch : launches) {
    all.push_back(&launch);
    if (launch.cycles()) timed.push_back(&launch);
  }
  const bool is_sampled = !timed.empty() && timed.size() < all.size();
  Totals totals{all.size(), timed.size(), was_limited || is_sampled, sums_of(all)};
  // A launch that is not timed has instructions too, which must not count towards the IPC.
  std::vector<Number> of_timed = sums_of(timed);
  Number& cycles = of_timed[place_of("cycles")];
  Number& microseconds = totals.measures[place_of("microseconds")];
  Number& joules = totals.measures[place_of("energy_joules")];
  add_time(timed, cycles, microseconds, joules);
  totals.measures[place_of("power_watts")] = quotient(joules, quotient(microseconds, 1e6));
  totals.measures[place_of("cycles")] = cycles;
  for (const Ratio& ratio : kRatios) {
    totals.measures[place_of(ratio.name)] =
        quotient(of_timed.at(place_of(ratio.part)), of_timed.at(place_of(ratio.whole)));
  }
  return totals;
}

Number Totals::operator[](std::string_view measure) const { return measures.at(place_of(measure)); }

Number Totals::throughput() const {
  return quotient((*this)["ipc"], quotient((*this)["microseconds"], (*this)["cycles"]));
}

Number Totals::speedup_over(const Totals& baseline) const {
  if (is_partial || baseline.is_partial) return quotient(throughput(), baseline.throughput());
  return quotient(baseline["microseconds"], (*this)["microseconds"]);
}

}  // namespace warpsim::sweep
