// Tells the user when a program's use of the GPU passes the simulator by.
#pragma once

namespace warpsim::device {

// `warpsim run` names an empty folder here. If it is still there at the end, nothing was simulated.
constexpr const char* kUnreachedVariable = "WARPSIM_UNREACHED";

void note_simulator_reached();

// The code at `caller` wants the private tables of NVIDIA's driver. Says why, and what cures it.
void explain_bypass(const void* caller);

}  // namespace warpsim::device
