// Tensor maps as a kernel reaches them.
#pragma once

#include "exec/context.h"
#include "exec/memory/tensor_map.h"

namespace warpsim::isa {

// From a generic address.
exec::TensorMap read_map(exec::Context& context, const exec::MicroOp& op, u32 lane, u64 address);

}  // namespace warpsim::isa
