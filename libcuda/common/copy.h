// Copies and fills of up to three dimensions, between memory and arrays.
#pragma once

#include "common/call.h"
#include "device/transfer.h"

namespace warpsim::cuda {

// One side of a copy: memory, or else an array.
struct Place {
  u64 address = 0;
  u64 pitch = 0;  // needed for more than one row
  u64 rows = 0;   // of a slice; needed for more than one slice
  cudaArray_t array = nullptr;
  u64 x = 0;  // in bytes
  u64 y = 0;
  u64 z = 0;
};

struct Copy {
  Place to;
  Place from;
  device::Extent extent;  // its width is in bytes
  cudaMemcpyKind kind = cudaMemcpyDefault;
};

struct Fill {
  device::Region to;
  device::Extent extent;  // its width is in bytes
  u32 value = 0;
  u32 value_bytes = 1;  // 1, 2 or 4
};

struct Manner {
  cudaStream_t stream = nullptr;
  bool is_async = false;
};

// An array as a copy sees it.
struct ArrayStorage {
  device::Region region;
  device::Extent extent;  // its width is in bytes; layers and faces count as depth
  u32 element_bytes = 0;
};
// Throws for a stale handle.
ArrayStorage storage_of(Call& call, cudaArray_const_t array);

inline Copy linear_copy(u64 to, u64 from, u64 bytes, cudaMemcpyKind kind = cudaMemcpyDefault) {
  return {{to}, {from}, {bytes}, kind};
}

// These check the request, queue or capture it, and wait where the hardware would.
void copy(Call& call, const Copy& request, Manner manner);
// A peer copy. Unless it has a stream, it lies between all earlier and all later work of the
// devices, though the host does not wait for it. No graph can capture it.
void copy_between(Call& call, device::Device& to, device::Device& from, const Copy& request,
                  Manner manner);
void fill(Call& call, const Fill& request, Manner manner);

// Both throw for a request that is wrong.
device::Command command_for(Call& call, device::Device& device, const Copy& request,
                            device::Afterwards host = device::Afterwards::kGoesOn);
device::Command command_for(Call& call, device::Device& device, const Fill& request);

}  // namespace warpsim::cuda
