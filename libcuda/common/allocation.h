// Memory that a program asks for at once, as opposed to from a pool.
#pragma once

#include "common/call.h"

namespace warpsim::cuda {

// In the current context. No bytes give a null pointer.
void allocate(Call& call, void** pointer, size_t bytes, device::MemoryKind kind,
              unsigned flags = 0);
// `flags` are those of cudaHostAlloc.
void allocate_pinned(Call& call, void** pointer, size_t bytes, unsigned flags);

}  // namespace warpsim::cuda
