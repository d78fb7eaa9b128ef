// A model makes thousands of launches, which are summed up by kernel at the end.
#pragma once

#include <map>
#include <string>

#include "exec/grid.h"

namespace warpsim::report {

// Without its namespaces, its result and its parameters.
std::string bare_name(const std::string& symbol);

class LaunchTable {
 public:
  void add(const exec::Grid& grid, const config::Config& config);

  [[nodiscard]] u64 launches() const { return total_.launches; }
  // In one line.
  [[nodiscard]] std::string progress() const;
  // The kernels that took longest first.
  [[nodiscard]] std::string text() const;

 private:
  struct Row {
    u64 launches = 0;
    u64 timed_launches = 0;
    u64 instructions = 0;
    double microseconds = 0;
    u64 estimated_launches = 0;
    double uncertainty = 0;  // in microseconds
    double joules = 0;       // without that of other work

    Row& operator+=(const Row& other);
  };

  [[nodiscard]] std::string line_of(const Row& row, const std::string& name) const;

  std::map<std::string, Row> rows_;  // by symbol
  Row total_;
};

}  // namespace warpsim::report
