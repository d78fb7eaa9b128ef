// What `warpsim run` shares with `warpsim replay`.
#pragma once

#include "cli/command.h"

namespace warpsim::cli {

enum class RunOptions : u8 { kAll, kForReplay };

void add_run_options(po::options_description& options, RunOptions which);

// Checks the options, puts them in the environment, runs the command, and ends as that does.
[[noreturn]] void run_under_simulator(const Arguments& arguments,
                                      const std::vector<std::string>& command);

}  // namespace warpsim::cli
