// Stops at a cycle, for `cycle` and `break cycle`.
#pragma once

#include "debugger/control/triggers.h"

namespace warpsim::debugger {

// For each cycle model, the first cycle that any of its launches is to stop in, or kNever.
std::map<timing::Inspector*, Cycle> next_pauses(const Process& process, const Triggers& triggers);

// The launch's model has paused at the end of `now`.
Stop stop_at_pause(Process& process, Triggers& triggers, Launch& launch, Cycle now);

}  // namespace warpsim::debugger
