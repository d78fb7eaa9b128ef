// A line on the terminal that says how far a long kernel has come.
#pragma once

#include <string>

#include "exec/grid.h"

namespace warpsim::report {

std::string progress_text(const exec::Grid& grid);

class ProgressLine {
 public:
  // It shows nothing unless standard error is a terminal.
  explicit ProgressLine(bool is_wanted);

  void update(const exec::Grid& grid);
  void erase();

 private:
  const bool is_on_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace warpsim::report
