// A run's kernels summed by the NVTX ranges that they were launched in, such as a model's layers.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/types.h"

namespace warpsim::report {

class RangeTree {
 public:
  struct Row {
    std::string name;
    u32 depth = 0;
    u64 launches = 0;
    double microseconds = 0;
    double joules = 0;
    std::string longest_kernel;
  };

  void add(const std::vector<std::string>& ranges, const std::string& kernel, double microseconds,
           double joules);
  // The longest so many, each after the range that holds it, and else in the order of the run.
  [[nodiscard]] std::vector<Row> rows(std::size_t most) const;
  [[nodiscard]] std::size_t size() const { return nodes_.size() - 1; }

 private:
  struct Node {
    Row row;
    std::map<std::string, std::size_t> children;  // indices in `nodes_`
    std::map<std::string, double> kernels;        // their microseconds
  };

  std::vector<Node> nodes_{1};  // The first is the whole run.
};

}  // namespace warpsim::report
