// The ranges that a program has opened through NVTX. They may open before the simulator starts, so
// they belong to the process, and any thread may call these at any time.
#pragma once

#include <string>
#include <vector>

#include "base/types.h"

namespace warpsim::device::ranges {

// NVTX calls the library that this variable names.
constexpr const char* kInjectionVariable = "NVTX_INJECTION64_PATH";
std::string injection_library();

// Each thread has a stack for each domain. Both return the range's depth, or -1 if there is none.
int push(const void* domain, std::string name);
int pop(const void* domain);

// These hold for all threads, and need not nest.
u64 start(std::string name);
void end(u64 id);

struct Open {
  std::vector<std::string> names;
  std::vector<u64> ids;
};

// For the calling thread, in the order of opening.
Open open();

}  // namespace warpsim::device::ranges
