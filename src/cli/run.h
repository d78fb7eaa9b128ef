// What `warpsim run` shares with `warpsim replay` and `warpsim debug`.
#pragma once

#include "cli/command.h"

namespace warpsim::cli {

enum class RunOptions : u8 { kAll, kForReplay, kForDebug };

void add_run_options(po::options_description& options, RunOptions which);

// Checks the options and the program, and puts the options in the environment. Returns the configs.
std::vector<config::Config> prepare_run(const Arguments& arguments,
                                        const std::vector<std::string>& command);
// Sets the variables that make programs load the simulator.
void lead_to_simulator();
// The file that a shell would run; empty if there is none.
std::string find_program(const std::string& name);

// Does the first two, runs the command, and ends as that does.
[[noreturn]] void run_under_simulator(const Arguments& arguments,
                                      const std::vector<std::string>& command);

}  // namespace warpsim::cli
