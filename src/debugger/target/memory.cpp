// Memory by generic addresses, as a thread would see it. A bad address is refused, and no fault.
#include <cstring>

#include "debugger/target/view.h"
#include "exec/memory/pieces.h"
#include "observe/sanitizer/allocations.h"
#include "observe/sanitizer/reach.h"

namespace warpsim::debugger {
namespace {

using exec::Space;
using observe::space_of;

// No piece of this size crosses a page, or the part of local memory that a lane has together.
constexpr u64 kPiece = exec::LocalMemory::kPieceBytes;

}  // namespace

std::byte* View::locate(u64 address, u32 bytes) {
  const Space space = space_of(address);
  if (space == Space::kGlobal) {
    if (target_.memory.pages().translate(address, bytes) == 0)
      refuse("no memory of the GPU is at {:#x}", address);
    return exec::host_pointer(address);
  }
  need_thread("shared memory, a stack and parameters");
  const u64 offset = address - exec::window_of(address);
  exec::Block& block = resident_->block;
  if (space == Space::kParameter) {
    std::vector<std::byte>& arguments = block.grid().launch.arguments;
    if (offset + bytes > arguments.size())
      refuse("the parameters have only {} bytes", arguments.size());
    return &arguments[offset];
  }
  if (space == Space::kShared) {
    exec::Context bound;
    block.bind(bound);
    const u64 rank = offset >> exec::kRankShift;
    const u64 within = offset & exec::kOffsetMask;
    if (rank >= block.grid().launch.cluster.volume() || within + bytes > bound.shared_bytes)
      refuse("shared address {:#x} is beyond the block's {} bytes", offset, bound.shared_bytes);
    return block.cluster_shared() + rank * bound.shared_bytes + within;
  }
  exec::DynamicStack* dynamic = warp().dynamic_stack.get();
  if (dynamic != nullptr && offset - exec::DynamicStack::kBase < dynamic->bytes)
    return dynamic->memory.at(id_.lane(), offset - exec::DynamicStack::kBase);
  if (offset + bytes > warp().local_bytes())
    refuse("local address {:#x} is beyond the thread's {} bytes", offset, warp().local_bytes());
  return warp().local_memory.at(id_.lane(), offset);
}

exec::StoreLog* View::unseen_stores() const {
  if (!has_thread() || resident_->launch.model == nullptr) return nullptr;
  return resident_->launch.model->unseen_stores(resident_->block.sm());
}

std::string View::read(u64 address, u64 bytes) {
  std::string copy(bytes, '\0');
  exec::for_each_piece(address, bytes, kPiece, [&](u64 done, u32 length) {
    std::memcpy(&copy[done], locate(address + done, length), length);
  });
  if (const exec::StoreLog* log = unseen_stores())
    log->overlay(address, reinterpret_cast<std::byte*>(copy.data()), bytes);
  return copy;
}

void View::write(u64 address, std::string_view bytes) {
  const Space space = space_of(address);
  if (space == Space::kParameter) refuse("a kernel's parameters cannot be changed");
  read(address, bytes.size());
  if (space == Space::kGlobal && !target_.memory.pages().look_up(address, 1).is_writable)
    refuse("the memory at {:#x} can only be read", address);
  exec::for_each_piece(address, bytes.size(), kPiece, [&](u64 done, u32 length) {
    std::memcpy(locate(address + done, length), &bytes[done], length);
  });
  if (exec::StoreLog* log = unseen_stores(); log != nullptr && space == Space::kGlobal)
    log->write(address, reinterpret_cast<const std::byte*>(bytes.data()), bytes.size());
}

u64 View::generic_of(Space space, u64 address) {
  if (space == Space::kGlobal || space_of(address) != Space::kGlobal) return address;
  need_thread("shared memory, a stack and parameters");
  if (space == Space::kShared) return exec::generic_of_shared(resident_->block, address);
  return (space == Space::kLocal ? exec::kLocalWindow : exec::kParameterWindow) + address;
}

std::string View::place_of(u64 address) {
  const Space space = space_of(address);
  if (space == Space::kLocal) return "on the thread's stack";
  if (space == Space::kParameter) return "among the parameters";
  if (space == Space::kShared) {
    return has_thread() ? observe::shared_place(resident_->launch.grid, address & exec::kOffsetMask)
                        : "in shared memory";
  }
  // Allocations start on multiples of this, so one that ends nearby is the one that was meant.
  constexpr u64 kReach = exec::PageTable::kGranuleBytes;
  const std::vector<const device::Allocation*> near =
      target_.memory.overlapping(address - std::min(address, kReach), kReach + 1);
  if (near.empty()) return address == 0 ? "" : "in no allocation";
  return observe::Allocations::Entry{*std::ranges::max(near, {}, &device::Allocation::address)}
      .place_of(address);
}

}  // namespace warpsim::debugger
