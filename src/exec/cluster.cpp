#include "exec/cluster.h"

#include "exec/access.h"
#include "exec/block.h"

namespace warpsim::exec {

SharedPlace locate_shared(Context& context, const MicroOp& op, u32 lane, u64 address, u32 bytes,
                          u32 alignment) {
  const auto reject = [&](Status status, std::string_view kind) {
    context.fault(status, op, lane,
                  fmt::format("access of {} bytes at {} address {:#x}", bytes, kind, address));
  };
  if (context.observer != nullptr)
    context.observer->on_range(context, op, {Space::kShared, bytes, Intent::kUpdate}, lane,
                               address);
  if (window_of(address) != 0 && window_of(address) != kSharedWindow)
    reject(Status::kInvalidAddressSpace, "non-shared");
  Block& block = *context.block;
  const u32 named = static_cast<u32>(address) >> kRankShift;
  const u32 rank = named == 0 ? block.rank() : named - 1;
  const u32 offset = address & kOffsetMask;
  if (offset % alignment != 0) reject(Status::kMisalignedAddress, "misaligned shared");
  if (rank >= context.grid->launch.cluster.volume() || u64{offset} + bytes > context.shared_bytes)
    reject(rank == block.rank() ? Status::kIllegalAddress : Status::kTrap, "out-of-range shared");
  return {rank, offset, block.cluster_shared() + u64{rank} * context.shared_bytes + offset};
}

Signal signal_for(Context& context, const SharedPlace& mbarrier, const Mbarrier::Change& change) {
  return {.cluster = context.block->cluster(),
          .rank = mbarrier.rank,
          .offset = mbarrier.offset,
          .change = change};
}

void Signal::deliver() const {
  Block* block = target().block;
  if (block == nullptr) return;
  if (kind == Kind::kMbarrier) {
    block->change_mbarrier(offset, change);
  } else {
    block->note_cluster_arrivals(sender, arrivals);
  }
}

}  // namespace warpsim::exec
