// The table and the page of a sweep.
#pragma once

#include "sweep/study.h"

namespace warpsim::sweep {

// Writes results.csv and results.html. Returns how many points have no result.
std::size_t write_results(const Study& study);

// Quoted where it must be, and never a formula to a spreadsheet.
std::string csv_field(std::string text);

}  // namespace warpsim::sweep
