// Tells the user which of a file's values the model does not honour.
#pragma once

#include "config/gpgpusim/translation.h"

namespace warpsim::config::gpgpusim {

// A line for each such value that is an edit, in the file's order, and one for all that are stock.
std::vector<std::string> notices_of(const Options& options, const Translation& translation);

}  // namespace warpsim::config::gpgpusim
