// Why the rules have no use for an option or a field.
#pragma once

#include "config/gpgpusim/setting.h"

namespace warpsim::config::gpgpusim {

std::string_view why_unused(const Setting& field);

}  // namespace warpsim::config::gpgpusim
