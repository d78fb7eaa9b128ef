#include "exec/context.h"

#include "exec/block.h"

namespace warpsim::exec {

void Context::fault(Status status, const MicroOp& op, u32 lane, std::string_view what) const {
  const Kernel& kernel = grid->kernel();
  const Dim3 thread = grid->launch.block.point(u64{warp->index()} * kWarpSize + lane);
  const Dim3 id = block->id();
  fail(status, "block ({},{},{}), thread ({},{},{}), at {}: {}", id.x, id.y, id.z, thread.x,
       thread.y, thread.z, kernel.place(op.index), what);
}

}  // namespace warpsim::exec
