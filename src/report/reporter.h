// Tells the user what happened: a kernel's own output, its summary and its statistics.
#pragma once

#include <optional>
#include <vector>

#include "config/settings.h"
#include "report/statistics.h"

namespace warpsim::report {

class Reporter {
 public:
  // Throws Status::kBadSetting if the statistics file cannot be written.
  Reporter(const config::Settings& settings, const std::vector<config::Config>& devices);

  void kernel_ended(exec::Grid& grid, const Place& place);
  // As on hardware, what kernels print appears when the host next waits for them.
  void flush_output();

 private:
  const bool is_timed_;
  const bool is_quiet_;
  std::optional<Statistics> statistics_;
  std::string output_;
};

}  // namespace warpsim::report
