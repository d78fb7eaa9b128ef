// What one or more timed launches of a kernel did, and what the GPU could have done meanwhile.
#pragma once

#include <set>
#include <vector>

#include "config/clocks.h"
#include "report/line_counts.h"

namespace warpsim::report {

// A part of the GPU, and how busy it was.
struct Load {
  enum class Kind : u8 { kCompute, kL1, kLink, kL2, kDram, kHostLink, kNvlink };

  std::string_view name;
  Kind kind;
  double share;  // of its peak, over the whole of the kernel's time
};

// A line of the source or, without one, of the PTX.
struct Spot {
  u32 file = 0;
  u32 source_line = 0;
  u32 ptx_line = 0;  // the first
  Numbers counts{};
};

struct Measures {
  Numbers config;
  // These are sums over the launches.
  Numbers counters;
  double launches = 0;
  double cycles = 0;
  double microseconds = 0;
  double throttled_launches = 0;
  double all_blocks = 0;
  double gap_cycles = 0;  // before them, in which no kernel ran
  Numbers energy;         // in joules, by part
  // These are of the longest launch.
  double blocks = 0;
  double threads = 0;  // of a block
  double blocks_per_sm = 0;
  std::string limiter;
  double registers = 0;
  std::set<std::string, std::less<>> traits;  // see exec::Kernel
  // Over the launches that have a profile.
  std::vector<Spot> spots;

  [[nodiscard]] double count(std::string_view name) const { return number_of(counters, name); }
  [[nodiscard]] double setting(std::string_view key) const { return number_of(config, key); }
  [[nodiscard]] gpu::Clocks clocks() const;
  [[nodiscard]] double joules() const;
  [[nodiscard]] double watts() const;
  [[nodiscard]] double sms() const;
  [[nodiscard]] double dram_bytes() const;
  [[nodiscard]] double l2_sectors() const;
  // These two are for a cycle of the mean length.
  [[nodiscard]] double peak_dram_bytes_per_cycle() const;
  [[nodiscard]] double l2_clocks_per_cycle() const;
  // The share of the time that launching took.
  [[nodiscard]] double overhead() const;
  // The share of warp slots that held a warp, and the most that could have.
  [[nodiscard]] double occupancy() const;
  [[nodiscard]] double most_occupancy() const;

  // The busiest first.
  [[nodiscard]] std::vector<Load> loads() const;
  // Each reason that occurs, without its `stall.`, and its share of the warps' cycles; the greatest
  // first.
  [[nodiscard]] std::vector<std::pair<std::string, double>> stalls() const;
  // Likewise each part and its share of the energy.
  [[nodiscard]] std::vector<std::pair<std::string, double>> energy_shares() const;
  // What a reader of the energy should know; mostly nothing.
  [[nodiscard]] std::string energy_remark() const;
};

// 0 if the whole is.
inline double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

}  // namespace warpsim::report
