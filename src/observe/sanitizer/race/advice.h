// What would put the two accesses of a race in order.
#pragma once

#include "observe/sanitizer/race/findings.h"

namespace warpsim::observe::race {

std::string advice_for(const Race& race);

}  // namespace warpsim::observe::race
