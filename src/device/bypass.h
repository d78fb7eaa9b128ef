// Tells the user when a program's use of the GPU passes the simulator by.
#pragma once

#include <string>
#include <string_view>

namespace warpsim::device {

// `warpsim run` names an empty folder here. If it is still there at the end, nothing was simulated.
constexpr const char* kUnreachedVariable = "WARPSIM_UNREACHED";

void note_simulator_reached();

// Of a library's file name. Empty unless it is one of NVIDIA's closed libraries without a stand-in.
std::string why_library_cannot_run(std::string_view name);

// The code at `caller` wants the private tables of NVIDIA's driver. Says why, and what cures it.
void explain_bypass(const void* caller);

}  // namespace warpsim::device
