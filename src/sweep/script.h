// The shell script that runs the program in a point's folder.
#pragma once

#include <string>
#include <vector>

namespace warpsim::sweep {

// `command` and `links` are relative to the working directory. The script holds fingerprints of the
// program and of the simulator, so two sweeps with one script give the same results.
// Throws an Error if the program or a link does not exist.
std::string script_for(std::vector<std::string> command, const std::vector<std::string>& links);

// Throws the Error that script_for would for these links.
void check_links(const std::vector<std::string>& links);

}  // namespace warpsim::sweep
