// Simulated launches beside measured ones, as a table and as a page.
#pragma once

#include "correlate/measured.h"

namespace warpsim::correlate {

// Fills in the launches of `command` from the statistics of its run. Throws if one is not there.
void add_simulated(std::vector<Launch>& launches, const CommandLine& command,
                   const std::string& statistics);

// A line for each launch.
std::string table(const std::vector<Launch>& launches);
// The mean and the largest error of each quantity, and the mean of the cycles without the overhead.
std::string summary(const std::vector<Launch>& launches);
std::string page(const std::vector<Launch>& launches);

}  // namespace warpsim::correlate
