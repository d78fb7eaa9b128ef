// A line on the terminal that says how far a long kernel, or a long run of launches, has come.
#pragma once

#include <string>

#include "report/launch_table.h"

namespace warpsim::report {

std::string progress_text(const exec::Grid& grid);

class ProgressLine {
 public:
  explicit ProgressLine(bool is_wanted);

  // It shows nothing unless standard error is a terminal.
  void update(const exec::Grid& grid);
  // Where standard error is no terminal, it gets a whole line once a minute.
  void update(const LaunchTable& launches);
  void erase();

 private:
  void show(const std::string& text);

  const bool is_wanted_;
  const bool is_on_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point next_update_;
  std::chrono::steady_clock::time_point last_line_ = std::chrono::steady_clock::now();
};

}  // namespace warpsim::report
