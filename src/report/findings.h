// Why a kernel takes its time, in plain words.
#pragma once

#include "report/measures.h"

namespace warpsim::report {

struct Finding {
  std::string_view kind;  // for scripts
  // A rough share of the kernel's time that it accounts for. It ranks findings; shares may overlap.
  double share = 0;
  std::string title;
  std::string evidence;
  std::string advice;
  std::vector<const Spot*> spots{};  // those most to blame, if the lines are known
  double microseconds = 0;           // the share as a time
};

// At least one; the most costly first.
std::vector<Finding> findings_of(const Measures& measures);

std::string percent(double share);
// With its unit.
std::string energy_text(double joules);

}  // namespace warpsim::report
