#include "report/measures.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "config/gpu.h"
#include "exec/engine.h"
#include "exec/trace.h"
#include "power/model.h"

namespace warpsim::report {
namespace {

using Kind = Load::Kind;

constexpr std::pair<std::string_view, std::string_view> kPipes[] = {
    {"issued_warp_instructions", "issue slots"},
    {"pipe.fp32", "FP32 pipe"},
    {"pipe.fp64", "FP64 pipe"},
    {"pipe.fp16", "FP16 pipe"},
    {"pipe.integer", "integer pipe"},
    {"pipe.multiply", "integer multiplier"},
    {"pipe.special", "special-function pipe"},
    {"pipe.tensor", "tensor cores"},
    {"pipe.constant", "constant cache"}};

}  // namespace

gpu::Clocks Measures::clocks() const {
  return gpu::Clocks([this](const config::Key& key) { return setting(key.name); });
}

double Measures::joules() const {
  double sum = 0;
  for (const auto& [part, joules] : energy) sum += joules;
  return sum;
}

double Measures::watts() const { return ratio(1e6 * joules(), microseconds); }

double Measures::sms() const { return setting(gpu::kSms.name); }

double Measures::dram_bytes() const { return count("dram.read_bytes") + count("dram.write_bytes"); }

double Measures::l2_sectors() const {
  return count("l2.read_sectors") + count("l2.write_sectors") + count("l2.atomic_sectors");
}

double Measures::peak_dram_bytes_per_cycle() const {
  return ratio(2 * clocks().dram * microseconds * setting(gpu::kDramBusBits.name) / 8, cycles);
}

double Measures::l2_clocks_per_cycle() const { return ratio(clocks().l2 * microseconds, cycles); }

double Measures::overhead() const {
  // Statistics without the counter are of launches that all had the whole overhead.
  const double overhead = counters.contains("launch.overhead_cycles")
                              ? count("launch.overhead_cycles")
                              : launches * setting(exec::kLaunchCycles.name);
  return std::min(1.0, ratio(overhead, cycles));
}

double Measures::occupancy() const {
  return ratio(count("warp_cycles") * exec::kWarpSize,
               cycles * sms() * setting(gpu::kThreadsPerSm.name));
}

double Measures::most_occupancy() const {
  return ratio(blocks_per_sm * std::ceil(threads / exec::kWarpSize) * exec::kWarpSize,
               setting(gpu::kThreadsPerSm.name));
}

std::vector<Load> Measures::loads() const {
  std::vector<Load> all;
  const auto add = [&](std::string_view name, Kind kind, double work, double most_per_cycle) {
    all.push_back({name, kind, std::min(1.0, ratio(work, most_per_cycle * cycles))});
  };
  for (const auto& [counter, name] : kPipes)
    add(name, Kind::kCompute, count(counter), sms() * setting(gpu::kSubCores.name));
  add("L1 and shared memory", Kind::kL1, count("l1.passes") + count("shared.passes"), sms());
  add("links to L2", Kind::kLink,
      std::max(ratio(count("l2.write_sectors") + count("l2.atomic_sectors"),
                     setting("interconnect.request_width")),
               ratio(count("l2.read_sectors"), setting("interconnect.response_width"))),
      sms() / exec::kSectorBytes * std::min(1.0, ratio(clocks().interconnect, clocks().sm)));
  add("L2", Kind::kL2, count("l2.busy_clocks"), setting("l2.slices") * l2_clocks_per_cycle());
  add("DRAM", Kind::kDram, dram_bytes(), peak_dram_bytes_per_cycle());
  // Most kernels use neither, and they are left out there.
  for (const auto& [link, name, kind] : {std::tuple("link", "link to the host", Kind::kHostLink),
                                         std::tuple("nvlink", "NVLink", Kind::kNvlink)}) {
    const double picoseconds =
        std::max(count(fmt::format("{}.in_ps", link)), count(fmt::format("{}.out_ps", link)));
    if (picoseconds > 0) add(name, kind, picoseconds, ratio(1e6 * microseconds, cycles));
  }
  std::ranges::stable_sort(all, std::greater(), &Load::share);
  return all;
}

std::vector<std::pair<std::string, double>> Measures::stalls() const {
  constexpr std::string_view kPrefix = "stall.";
  std::vector<std::pair<std::string, double>> all;
  for (const auto& [name, value] : counters) {
    if (name.starts_with(kPrefix) && value > 0)
      all.emplace_back(name.substr(kPrefix.size()), ratio(value, count("warp_cycles")));
  }
  std::ranges::stable_sort(all, std::greater(), &std::pair<std::string, double>::second);
  return all;
}

std::vector<std::pair<std::string, double>> Measures::energy_shares() const {
  std::vector<std::pair<std::string, double>> all;
  for (const auto& [part, own] : energy) {
    if (own > 0) all.emplace_back(part, own / joules());
  }
  std::ranges::stable_sort(all, std::greater(), &std::pair<std::string, double>::second);
  return all;
}

std::string Measures::energy_remark() const {
  if (energy.empty()) return {};
  if (setting(power::kIsMeasured.name) == 0) return "this GPU's energies were not measured";
  const double limit = setting(power::kLimit.name);
  if (throttled_launches > 0)
    return fmt::format("slowed down to keep the limit of {:.0f} W", limit);
  if (watts() <= limit) return {};
  return fmt::format("a real card would slow down to keep its limit of {:.0f} W", limit);
}

}  // namespace warpsim::report
