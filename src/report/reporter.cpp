#include "report/reporter.h"

#include <algorithm>
#include <cstdio>

#include "base/log.h"
#include "base/text.h"
#include "report/summary.h"

namespace warpsim::report {

Reporter::Reporter(const config::Settings& settings, const std::vector<config::Config>& devices)
    : is_timed_(!settings.functional), is_quiet_(settings.quiet) {
  if (!settings.statistics_file.empty()) statistics_.emplace(settings.statistics_file, devices);
}

void Reporter::flush_output() {
  if (output_.empty()) return;
  std::fwrite(output_.data(), 1, output_.size(), stdout);
  std::fflush(stdout);
  output_.clear();
}

void Reporter::kernel_ended(exec::Grid& grid, const Place& place) {
  if (is_timed_) {
    std::ranges::stable_sort(grid.messages, {},
                             [](const exec::Message& m) { return std::pair(m.cycle, m.sm); });
  }
  for (const exec::Message& message : grid.messages) {
    if (message.is_error) {
      std::fputs(message.text.c_str(), stderr);
    } else {
      output_ += message.text;
    }
  }
  if (output_.size() > kMiB) flush_output();

  if (grid.fault) {
    log::error(fmt::format("kernel {}, {}", demangled(grid.kernel().symbol), grid.fault->what()));
    if (statistics_) statistics_->add_fault(grid, place);
  }
  if (place.has_faulted) return;
  if (statistics_) statistics_->add_kernel(grid, place, is_timed_);
  if (!is_quiet_) log::info(summary(grid, place.config, is_timed_));
}

}  // namespace warpsim::report
