// The tables and the page of a sweep.
#pragma once

#include "sweep/baseline.h"
#include "sweep/study.h"

namespace warpsim::sweep {

// Writes results.csv, summary.csv and results.html. Returns how many points have no result.
std::size_t write_results(const Study& study, const Baseline& baseline);

}  // namespace warpsim::sweep
