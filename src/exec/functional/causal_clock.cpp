#include "exec/functional/causal_clock.h"

#include <boost/container/static_vector.hpp>

#include "base/atomic_bounds.h"
#include "exec/access.h"
#include "exec/block.h"

namespace warpsim::exec {

void CausalClock::run(Context& context, const MicroOp& op, LaneMask lanes) {
  const bool is_barrier = op.flow == Flow::kBarrier;
  if (!is_barrier && op.space == Space::kNone) return op.handler(context, op, lanes);

  // Shared memory and the barrier are a cluster's own. Its barrier stands at address 0.
  Lanes<u64> addresses{};
  if (!is_barrier) load_addresses(context, op, addresses);
  const u64 cluster = (context.block->index() - context.block->rank() + 1) << kRankShift;
  boost::container::static_vector<s64*, kWarpSize> places;
  for (const u32 lane : SetBits(lanes)) {
    const u64 window = window_of(addresses[lane]);
    const u64 key = window == 0 || window == kSharedWindow
                        ? cluster | (addresses[lane] & kOffsetMask)
                        : addresses[lane];
    places.push_back(&times_[(key / 16 * 0x9E3779B97F4A7C15 >> 32) % times_.size()]);
  }

  Warp& warp = *context.warp;
  const s64 now = context.clock->now(warp).number;
  if (op.result_count == 0 || op.source_count > 1) {
    for (s64* place : places) raise_atomically(*place, now);
  }
  op.handler(context, op, lanes);
  if (op.result_count == 0 && !is_barrier) return;
  s64 latest = now;
  for (s64* place : places) latest = std::max<s64>(latest, std::atomic_ref(*place));
  warp.slept = warp.slept + Cycles{latest - now};
}

}  // namespace warpsim::exec
