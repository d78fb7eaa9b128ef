// Texture and surface objects.
#pragma once

#include "common/arrays.h"

namespace warpsim::cuda {

// What an object is made from, and what its getters give back.
struct Recipe {
  cudaResourceDesc resource{};
  cudaTextureDesc sampler{};
  std::optional<cudaResourceViewDesc> view{};
};

using ObjectKind = exec::Descriptor::Kind;

// The most texels of a texture in linear memory.
inline u64 widest_buffer(const exec::TexelFormat& format) {
  return 4 * kGiB / std::max(format.bytes(), 4U);
}

// Throws for what the driver would refuse.
exec::Descriptor descriptor_for(Call& call, ObjectKind kind, const Recipe& recipe);

// Points the .texref or .surfref variable at `address` to a resource. Kernels that were launched
// before must not see the change, so it waits for them.
void bind_reference(Call& call, u64 address, ObjectKind kind, const Recipe& recipe);

u64 create_object(Call& call, const exec::Descriptor& descriptor, const Recipe& recipe);
// Throws for a stale handle.
Recipe recipe_of(Call& call, ObjectKind kind, u64 handle);
// As on hardware, a stale handle is no error.
void destroy_object(Call& call, ObjectKind kind, u64 handle);

}  // namespace warpsim::cuda
