// What the instructions that synchronise or work in the background have in common.
#pragma once

#include "exec/observer.h"
#include "exec/sync/completions.h"
#include "isa/lanewise.h"

namespace warpsim::isa {

using observe::Sync;

// A form that nothing moves across.
Semantics ordering(exec::Handler handler, Flow flow, std::vector<Slot> slots = {});

// `commit_group` and `wait_group`, as far as the cycle model needs them.
Semantics committing(exec::Queue queue);
Semantics awaiting(exec::Queue queue);
// For a handler of the second kind. Returns how many groups may stay unfinished.
u32 record_await(Context& context, const MicroOp& op);

// These tell an observer that a group is closed, and that a wait has ended.
void show_commit(const Context& context, const MicroOp& op);
void show_await(const Context& context, const MicroOp& op, u32 groups_left);

Cycles cycles_of(const Context& context, u32 nanoseconds);

// A source of either width.
u64 read_lane(const Context& context, const MicroOp& op, u32 source, u32 lane);
// The same for an address, the first of which has the micro-op's offset.
u64 address_of_lane(const Context& context, const MicroOp& op, u32 source, u32 lane);

exec::SharedPlace locate_mbarrier(Context& context, const MicroOp& op, u32 source, u32 lane);

}  // namespace warpsim::isa
