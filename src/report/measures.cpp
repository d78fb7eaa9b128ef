#include "report/measures.h"

#include <algorithm>
#include <cmath>

#include "config/gpu.h"
#include "exec/engine.h"
#include "exec/trace.h"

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

double Measures::microseconds() const { return ratio(cycles, setting(gpu::kSmClock.name)); }

double Measures::sms() const { return setting(gpu::kSms.name); }

double Measures::dram_bytes() const { return count("dram.read_bytes") + count("dram.write_bytes"); }

double Measures::l2_sectors() const {
  return count("l2.read_sectors") + count("l2.write_sectors") + count("l2.atomic_sectors");
}

double Measures::peak_dram_bytes_per_cycle() const {
  return ratio(2 * setting(gpu::kDramClock.name) * setting(gpu::kDramBusBits.name) / 8,
               setting(gpu::kSmClock.name));
}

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
      sms() / exec::kSectorBytes);
  add("L2", Kind::kL2, count("l2.busy_clocks"), setting("l2.slices") * setting("l2.clock_ratio"));
  add("DRAM", Kind::kDram, dram_bytes(), peak_dram_bytes_per_cycle());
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

}  // namespace warpsim::report
