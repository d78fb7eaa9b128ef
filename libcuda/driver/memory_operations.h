// Stream memory operations: a stream writes a word, or waits until one has a value.
#pragma once

#include "common/graph.h"
#include "driver/call.h"

namespace warpsim::driver {

using Batch = std::vector<CUstreamBatchMemOpParams>;

// Its parameters are a Batch. Throws for an operation that is wrong.
OtherWork work_for(Call& call, device::Device& device, const CUstreamBatchMemOpParams* operations,
                   unsigned count, unsigned flags);

}  // namespace warpsim::driver
