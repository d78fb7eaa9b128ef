#include "report/summary.h"

#include <algorithm>

#include "base/text.h"
#include "report/doubts.h"
#include "report/findings.h"

namespace warpsim::report {
namespace {

std::string shape_of(Dim3 size) {
  if (size.z != 1) return text_of(size);
  return size.y != 1 ? fmt::format("({},{})", size.x, size.y) : std::to_string(size.x);
}

Measures measures_of(const exec::Grid& grid, const config::Config& config) {
  Measures measures{.launches = 1,
                    .cycles = static_cast<double>((grid.end - grid.start).count),
                    .microseconds = 1e6 * seconds_of(grid.duration),
                    .throttled_launches = grid.throttled_mhz ? 1.0 : 0.0,
                    .all_blocks = static_cast<double>(grid.launch.grid.volume()),
                    .blocks = static_cast<double>(grid.launch.grid.volume()),
                    .threads = static_cast<double>(grid.launch.block.volume()),
                    .blocks_per_sm = static_cast<double>(grid.occupancy.blocks_per_sm),
                    .limiter = std::string(grid.occupancy.limiter),
                    .registers = static_cast<double>(grid.kernel().registers_per_thread)};
  for (const std::string_view trait : grid.kernel().traits) measures.traits.emplace(trait);
  for (const Counter* counter : enrolled<Counter>())
    measures.counters.emplace(counter->name, grid.counts[*counter]);
  for (const EnergyBreakdown::Part& part : grid.energy.parts)
    measures.energy[std::string(part.name)] += part.joules;
  for (const config::Config::Entry& entry : config.unsorted_entries()) {
    std::visit(
        [&measures, key = entry.key->name]<class T>(const T& value) {
          if constexpr (requires { value.count; }) {
            measures.config.emplace(key, value.count);
          } else if constexpr (std::is_arithmetic_v<T>) {
            measures.config.emplace(key, value);
          }
        },
        entry.value);
  }
  return measures;
}

// The busiest two pipes, and each level of memory.
std::string main_loads(const Measures& measures) {
  std::vector<std::string> pipes;
  std::map<Load::Kind, std::string> levels;
  for (const Load& load : measures.loads()) {
    if (load.kind != Load::Kind::kCompute) {
      levels[load.kind] = percent(load.share);
    } else if (pipes.size() < 2) {
      pipes.push_back(fmt::format("{} {}", load.name, percent(load.share)));
    }
  }
  return fmt::format("{}; L1 {}, L2 {}, DRAM {} ({:.0f} GB/s)", joined(pipes, ", "),
                     levels[Load::Kind::kL1], levels[Load::Kind::kL2], levels[Load::Kind::kDram],
                     ratio(measures.dram_bytes(), measures.microseconds) / 1000);
}

std::string first_three(std::vector<std::pair<std::string, double>> shares) {
  std::vector<std::string> parts;
  for (auto& [name, share] : shares) {
    std::ranges::replace(name, '_', ' ');
    if (parts.size() < 3) parts.push_back(fmt::format("{} {}", name, percent(share)));
  }
  return parts.empty() ? "none" : joined(parts, ", ");
}

}  // namespace

std::string short_name(const std::string& symbol) {
  constexpr std::size_t kLongest = 100;
  const std::string name = demangled(symbol);
  return name.size() <= kLongest ? name : name.substr(0, kLongest) + "...";
}

std::string bottleneck_of(const exec::Grid& grid, const config::Config& config) {
  return findings_of(measures_of(grid, config))[0].title;
}

std::string summary(const exec::Grid& grid, const config::Config& config, bool is_timed) {
  const std::string launch = fmt::format("{} <<<{}, {}>>>", short_name(grid.kernel().symbol),
                                         shape_of(grid.launch.grid), shape_of(grid.launch.block));
  if (!is_timed && grid.is_computed_on_host) return launch + ": computed by the host, not timed";
  if (!is_timed)
    return fmt::format("{}: {} PTX warp instructions, not timed", launch,
                       grid.counts[exec::kPtxInstructions]);

  const Measures measures = measures_of(grid, config);
  const Finding bottleneck = findings_of(measures)[0];
  const std::string remark = measures.energy_remark();
  std::string text = fmt::format(
      "{}: {:.0f} cycles ({:.2f} us)\n"
      "  occupancy {} (at most {}, limited by {}); stalls: {}\n"
      "  busy: {}\n"
      "  energy: {} at {:.0f} W; {}{}\n"
      "  bottleneck: {}: {}",
      launch, measures.cycles, measures.microseconds, percent(measures.occupancy()),
      percent(measures.most_occupancy()), measures.limiter, first_three(measures.stalls()),
      main_loads(measures), energy_text(measures.joules()), measures.watts(),
      first_three(measures.energy_shares()), remark.empty() ? "" : " (" + remark + ")",
      bottleneck.title, bottleneck.evidence);
  if (const std::optional<exec::Estimate>& estimate = grid.estimate) {
    text +=
        fmt::format("\n  estimated from {}, give or take {} cycles",
                    estimate->source == grid.launch.id ? "a part of its run"
                                                       : fmt::format("launch {}", estimate->source),
                    estimate->uncertainty.count);
  }
  for (const Doubt& doubt : doubts_of(std::bind_front(&Measures::count, &measures)))
    text += "\n  less certain: " + doubt.reason;
  return text;
}

}  // namespace warpsim::report
