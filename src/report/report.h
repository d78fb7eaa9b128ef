// What `warpsim report` makes of statistics files.
#pragma once

#include <string>
#include <vector>

namespace warpsim::report {

struct Report {
  std::string html;
  std::string findings;  // the most costly few of each input, for a terminal
  std::vector<std::string> warnings;

  // Throws Status::kBadSetting.
  static Report of(const std::vector<std::string>& paths);
};

}  // namespace warpsim::report
