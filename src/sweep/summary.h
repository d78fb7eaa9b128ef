// summary.csv, which has each program's totals at each point, and their geometric means.
#pragma once

#include <string>
#include <vector>

#include "sweep/baseline.h"
#include "sweep/point_folder.h"
#include "sweep/totals.h"

namespace warpsim::sweep {

struct PointResult {
  std::string folder;
  Outcome outcome;
  Totals totals;
};

struct ProgramResults {
  std::string name;
  std::vector<PointResult> points;  // in the plan's order
};

std::string summary_table(const std::vector<ProgramResults>& programs, const Plan& plan,
                          const Baseline& baseline);

// Whether a file is such a table, and not something of the user's.
bool is_summary_table(const std::filesystem::path& file);

}  // namespace warpsim::sweep
