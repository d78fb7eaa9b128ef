// Makes a kernel's findings from its counters. Each file beside this one has those of one subject.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "exec/trace.h"
#include "report/findings.h"

namespace warpsim::report {

class Diagnosis {
 public:
  explicit Diagnosis(const Measures& measures);

  std::vector<Finding> all();

 private:
  using Kind = Load::Kind;
  // How much a line with these counts has to do with a finding.
  using Blame = std::function<double(const Numbers&)>;

  // From here on a part is what limits a kernel, since none is ever busy all the time.
  static constexpr double kSaturated = 0.6;

  // The sum of these counters; a name that ends in a dot stands for all that start so.
  static Blame by(std::vector<std::string> names);
  static Blame by_traffic() { return by({"load_sectors", "store_sectors", "atomic_sectors"}); }
  [[nodiscard]] double share_of(Kind kind) const;
  [[nodiscard]] const Load& busiest(bool computes) const;
  [[nodiscard]] double over_lines(const Blame& blame) const;
  void add(Finding finding, const Blame& blame);
  std::vector<Finding> sorted();

  // Page faults and links. Where one of them takes most of the time, nothing in the GPU matters.
  bool is_bound_beyond_gpu();

  // These return the share of the SMs' time that was lost.
  double too_few_blocks();
  double tail();
  double partial_wave(double idle);
  void launch_overhead();
  void launch_gaps();

  // These return the share of the memory traffic that they explain.
  double uncoalesced(const std::string& access);
  double atomics();
  double spills();
  // And this its share of the passes through L1 and shared memory.
  double bank_conflicts();
  void local_memory();
  void page_walks();

  // These return the share of the arithmetic that they explain.
  double double_precision();
  double idle_tensor_cores();
  void divergence();

  // Other findings account for the share that is `explained`.
  void saturated(const Load& load, double explained);
  // Nothing is near its peak, so the warps are too few to hide their waits.
  void latency(double explained);

  const Measures& m_;
  const std::vector<Load> loads_;
  const double running_;  // the share of the time after the launch
  double memory_bound_;   // the share that global memory decides
  double span_;           // the microseconds that the findings' shares are of
  std::vector<Finding> findings_;
};

}  // namespace warpsim::report
