// The variables that lead programs to the simulator, for `warpsim run` and setup_environment.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace warpsim::cli {

// Names and new values. Setting them a second time changes nothing.
std::vector<std::pair<std::string, std::string>> simulator_environment();

}  // namespace warpsim::cli
