#include "report/summary.h"

#include <algorithm>

#include "base/text.h"
#include "config/gpu.h"

namespace warpsim::report {
namespace {

std::string text_of(Dim3 size) {
  if (size.z != 1) return fmt::format("({},{},{})", size.x, size.y, size.z);
  return size.y != 1 ? fmt::format("({},{})", size.x, size.y) : std::to_string(size.x);
}

// Templates make names of thousands of characters; the statistics have them whole.
std::string short_name(const std::string& symbol) {
  constexpr std::size_t kLongest = 100;
  const std::string name = demangled(symbol);
  return name.size() <= kLongest ? name : name.substr(0, kLongest) + "...";
}

std::string main_stalls(const Counts& counts) {
  constexpr std::string_view kPrefix = "stall.";
  std::vector<const Counter*> stalls;
  std::ranges::copy_if(enrolled<Counter>(), std::back_inserter(stalls),
                       [&](const Counter* counter) {
                         return counter->name.starts_with(kPrefix) && counts[*counter] != 0;
                       });
  std::ranges::stable_sort(stalls, std::greater(),
                           [&](const Counter* counter) { return counts[*counter]; });
  stalls.resize(std::min<std::size_t>(stalls.size(), 3));
  std::vector<std::string> parts;
  for (const Counter* stall : stalls) {
    std::string reason(stall->name.substr(kPrefix.size()));
    std::ranges::replace(reason, '_', ' ');
    parts.push_back(
        fmt::format("{} {}%", reason, 100 * counts[*stall] / counts.named("warp_cycles")));
  }
  return parts.empty() ? "none" : joined(parts, ", ");
}

}  // namespace

std::string summary(const exec::Grid& grid, const config::Config& config, bool is_timed) {
  const std::string launch = fmt::format("{} <<<{}, {}>>>", short_name(grid.kernel().symbol),
                                         text_of(grid.launch.grid), text_of(grid.launch.block));
  if (!is_timed)
    return fmt::format("{}: {} PTX warp instructions, not timed", launch,
                       grid.counts[exec::kPtxInstructions]);

  const auto count = [&grid](std::string_view name) {
    return static_cast<double>(grid.counts.named(name));
  };
  const auto cycles = static_cast<double>((grid.end - grid.start).count);
  const double microseconds = cycles / config[gpu::kSmClock];
  const double sm_cycles = cycles * config[gpu::kSms];
  return fmt::format(
      "{}: {:.0f} cycles ({:.2f} us)\n"
      "  issue slots {:.0f}% busy, occupancy {:.0f}%, DRAM {:.0f} GB/s; stalls: {}",
      launch, cycles, microseconds,
      100 * count("issued_warp_instructions") / (sm_cycles * config[gpu::kSubCores]),
      100 * count("warp_cycles") * exec::kWarpSize / (sm_cycles * config[gpu::kThreadsPerSm]),
      (count("dram.read_bytes") + count("dram.write_bytes")) / microseconds / 1000,
      main_stalls(grid.counts));
}

}  // namespace warpsim::report
