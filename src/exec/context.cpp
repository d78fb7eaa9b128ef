#include "exec/context.h"

#include "base/text.h"
#include "exec/block.h"

namespace warpsim::exec {

void Context::fault(Status status, const MicroOp& op, u32 lane, std::string_view what) const {
  const u32 thread = warp->index() * kWarpSize + lane;
  throw block->announce(thread,
                        {status, fmt::format("block {}, thread {}, at {}: {}", text_of(block->id()),
                                             text_of(grid->launch.block.point(thread)),
                                             grid->kernel().place(op.index), what)});
}

}  // namespace warpsim::exec
