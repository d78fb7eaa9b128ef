// The memory behind `malloc` and `free` in kernels. It is reserved at the first call.
#pragma once

#include <map>

#include "device/address_space.h"
#include "exec/grid.h"

namespace warpsim::device {

class Heap : public exec::Heap {
 public:
  Heap(AddressSpace& memory, u32 device) : memory_(memory), device_(device) {}

  u64 allocate(u64 bytes) override;
  void release(u64 address) override;

  [[nodiscard]] u64 size() const { return size_; }
  // Throws once the heap is in use.
  void resize(u64 bytes);

 private:
  AddressSpace& memory_;
  u32 device_;
  u64 size_ = 8 * kMiB;
  bool is_reserved_ = false;
  RangeAllocator free_;
  std::map<u64, u64> sizes_;
};

}  // namespace warpsim::device
