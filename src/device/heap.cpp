#include "device/heap.h"

#include "base/log.h"

namespace warpsim::device {

Heap::Heap(AddressSpace& memory, u32 device, const captures::SavedHeap& saved)
    : memory_(memory),
      device_(device),
      size_(saved.bytes),
      start_(saved.start),
      sizes_(saved.blocks) {
  u64 next = start_;
  for (const auto& [address, bytes] : sizes_) {
    if (address > next) free_.add(next, address - next);
    next = address + bytes;
  }
  if (next < start_ + size_) free_.add(next, start_ + size_ - next);
}

void Heap::reserve() {
  if (start_ != 0) return;
  start_ = memory_.allocate({.bytes = size_, .kind = MemoryKind::kInternal, .device = device_});
  free_.add(start_, size_);
}

captures::SavedHeap Heap::saved() {
  if (size_ != 0) reserve();
  return {start_, size_, sizes_};
}

u64 Heap::allocate(u64 bytes) {
  if (bytes > size_) return 0;
  reserve();
  const u64 gap = memory_.keeps_apart ? 64 : 0;
  const u64 size = round_up(std::max<u64>(bytes, 1), 16) + gap;
  const u64 address = free_.take(size).value_or(0);
  if (address == 0) return 0;
  sizes_[address] = size;
  if (memory_.observer != nullptr)
    memory_.observer->on_allocate({address, bytes, MemoryKind::kHeapBlock, device_});
  return address;
}

void Heap::release(u64 address) {
  // An aligned allocation starts inside its block.
  const auto after = sizes_.upper_bound(address);
  const auto block = after == sizes_.begin() ? sizes_.end() : std::prev(after);
  if (block != sizes_.end() && address - block->first < block->second) {
    if (memory_.observer != nullptr)
      memory_.observer->on_release({block->first, block->second, MemoryKind::kHeapBlock, device_});
    free_.add(block->first, block->second);
    sizes_.erase(block);
  } else if (address != 0) {
    log::warning_once("a kernel freed a pointer that its malloc did not give, or freed one twice");
  }
}

void Heap::release_all() {
  if (start_ != 0) memory_.release(std::exchange(start_, 0));
}

void Heap::resize(u64 bytes) {
  if (bytes > memory_.free_bytes(device_)) fail(Status::kOutOfMemory, "the heap would not fit");
  size_ = bytes;
}

}  // namespace warpsim::device
