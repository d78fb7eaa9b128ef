// The memory behind `malloc` and `free` in kernels. It is reserved at the first call.
#pragma once

#include <map>

#include "captures/saved_launch.h"
#include "device/address_space.h"
#include "exec/grid.h"

namespace warpsim::device {

class Heap : public exec::Heap {
 public:
  Heap(AddressSpace& memory, u32 device, u64 size = 8 * kMiB)
      : memory_(memory), device_(device), size_(size) {}
  // As a capture has it, in memory that has been restored.
  Heap(AddressSpace& memory, u32 device, const captures::SavedHeap& saved);

  u64 allocate(u64 bytes) override;
  void release(u64 address) override;

  [[nodiscard]] u64 size() const { return size_; }
  // Only before its first use. Throws if it would not fit.
  void resize(u64 bytes);
  void release_all();
  // It is reserved by then.
  captures::SavedHeap saved();
  void reserve();

 private:
  AddressSpace& memory_;
  u32 device_;
  u64 size_;
  u64 start_ = 0;  // once it is reserved
  RangeAllocator free_;
  std::map<u64, u64> sizes_;
};

}  // namespace warpsim::device
