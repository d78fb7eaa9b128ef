// What `--help` prints.
#pragma once

#include <string>

#include "cli/command.h"

namespace warpsim::cli {

std::string overview();
std::string help_of(const Command::Description& command);

}  // namespace warpsim::cli
