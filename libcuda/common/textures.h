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

// Throws for what the driver would refuse.
exec::Descriptor descriptor_for(Call& call, ObjectKind kind, const Recipe& recipe);

// Points the .texref or .surfref variable at `address` to a resource. Kernels that were launched
// before must not see the change, so it waits for them.
void bind_reference(Call& call, u64 address, ObjectKind kind, const Recipe& recipe);

u64 create_object(Call& call, const exec::Descriptor& descriptor, const Recipe& recipe);
// Both throw for a stale handle.
Recipe recipe_of(Call& call, ObjectKind kind, u64 handle);
void destroy_object(Call& call, ObjectKind kind, u64 handle);

}  // namespace warpsim::cuda
