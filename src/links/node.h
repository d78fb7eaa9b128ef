// The ends of the links.
#pragma once

#include "base/types.h"

namespace warpsim::links {

// A GPU's index, or the host.
using Node = int;
constexpr Node kHost = -1;

// A bit for each GPU.
using GpuSet = u64;
constexpr GpuSet set_of(Node node) { return node == kHost ? 0 : GpuSet{1} << node; }

struct Fabric;

// One GPU's place in the fabric. Without one, all memory is that GPU's own.
struct Attachment {
  Fabric* fabric = nullptr;
  Node gpu = 0;
};

}  // namespace warpsim::links
