#include "exec/warp/straight_run.h"

#include <boost/preprocessor/repetition/repeat.hpp>

namespace warpsim::exec {
namespace {

template <bool kTraced>
[[gnu::always_inline]] inline void run_one(Context& context, const MicroOp& op, LaneMask mask,
                                           Executed& executed) {
  if (op.is_conditional) [[unlikely]] {
    mask = context.enabled_lanes(op, mask);
    if (mask != 0) executed.add(op.ptx_count_if_active, mask);
  }
  if constexpr (kTraced) context.trace->records.append_in_room() = {op.index, mask};
  if (mask != 0) [[likely]]
    op.handler(context, op, mask);
}

}  // namespace

// The loop is unrolled so that each micro-op of a kernel's loop has a call of its own, which always
// goes to the same handler. The host predicts that, even where it has no history for indirect
// branches, as in many virtual machines. A single call would cost more than most handlers do.
#define WARPSIM_CALL_SITES 256
#define WARPSIM_CALL_SITE(unused, number, data)                        \
  [[fallthrough]];                                                     \
  case number:                                                         \
    run_one<kTraced>(context, *op, active, executed);                  \
    if (context.request != Request::kNone || ++op == end) [[unlikely]] \
      return op;

template <bool kTraced>
// NOLINTNEXTLINE(*-function-size, *-cognitive-complexity)
const MicroOp* run_straight(Context& context, const MicroOp* op, const MicroOp* end,
                            LaneMask active, Executed& executed) {
  if constexpr (kTraced) context.trace->records.make_room(end - op);
  for (;;) {
    switch (op->index % WARPSIM_CALL_SITES) {
      default:
        BOOST_PP_REPEAT(WARPSIM_CALL_SITES, WARPSIM_CALL_SITE, )
    }
  }
}

template const MicroOp* run_straight<false>(Context&, const MicroOp*, const MicroOp*, LaneMask,
                                            Executed&);
template const MicroOp* run_straight<true>(Context&, const MicroOp*, const MicroOp*, LaneMask,
                                           Executed&);

}  // namespace warpsim::exec
