// Splits a command that is written on one line.
#pragma once

#include <string>
#include <vector>

namespace warpsim::sweep {

// Quotes, backslashes and comments are as in a shell, but nothing is expanded or run.
// Throws an Error that gives the cause but not the place.
std::vector<std::string> words_of(const std::string& line);

}  // namespace warpsim::sweep
