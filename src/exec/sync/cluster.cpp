#include "exec/sync/cluster.h"

#include "exec/access.h"
#include "exec/block.h"

namespace warpsim::exec {

u64 generic_of_shared(const Block& block, u32 address) {
  return kSharedWindow + (block.rank_of(address) << kRankShift | (address & kOffsetMask));
}

u32 shared_of_generic(const Block& block, u64 address) {
  return block.address_in(static_cast<u32>(address) >> kRankShift, address);
}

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
  const u32 rank =
      block.rank_of(window_of(address) == 0 ? address : shared_of_generic(block, address));
  const u32 offset = address & kOffsetMask;
  if (offset % alignment != 0) reject(Status::kMisalignedAddress, "misaligned shared");
  if (rank >= context.grid->launch.cluster.volume() || u64{offset} + bytes > context.shared_bytes)
    reject(rank == block.rank() ? Status::kIllegalAddress : Status::kTrap, "out-of-range shared");
  if (rank != block.rank() && context.grid->kernel().infos[op.index].is_within_block)
    reject(Status::kIllegalInstruction, "another block's shared");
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
