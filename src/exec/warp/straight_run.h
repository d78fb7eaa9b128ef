// The interpreter's innermost loop.
#pragma once

#include "exec/warp/warp.h"

namespace warpsim::exec {

// Runs the micro-ops from `op` to before `end`, all of Flow::kNext, for the `active` lanes. Returns
// the one that has made a request, or else `end`. Of the PTX's instructions, it counts only those
// that depend on a guard.
template <bool kTraced>
const MicroOp* run_straight(Context& context, const MicroOp* op, const MicroOp* end,
                            LaneMask active, Executed& executed);

}  // namespace warpsim::exec
