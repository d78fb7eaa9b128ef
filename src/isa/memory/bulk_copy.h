// What plain bulk copies and those of tensors share.
#pragma once

#include <span>

#include "isa/memory/reduction.h"

namespace warpsim::isa {

// In Reduction::flags: the last source is a mask of the blocks that get the data.
constexpr u16 kMulticast = 1;

// A form that hands each active lane's transfer to the copy engine. It adds the operands that
// `.multicast::cluster` and `.L2::cache_hint` bring.
Semantics bulk_form(exec::Handler handler, const Modifiers& modifiers, std::vector<Slot> slots,
                    u16 flags = 0);

// Where all lanes store the same bytes to the same place, the machine code has one store. Loads and
// reductions are done for each lane, as an H100 shows.
LaneMask storing_lanes(const Context& context, const MicroOp& op, LaneMask mask);

void show_bulk(const Context& context, const MicroOp& op, const observe::BulkRange& range);

// Calls `fill(memory)` for the shared memory of each block that a load is for, and starts the
// transfer, which then tells their mbarriers of `bytes`.
void deliver_load(Context& context, const MicroOp& op, exec::BulkAccess& access,
                  const observe::BulkRange& to, u32 mbarrier_source, u32 bytes,
                  const std::function<void(std::byte*)>& fill);

}  // namespace warpsim::isa
