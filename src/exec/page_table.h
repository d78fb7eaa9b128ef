// Which addresses a kernel may touch, and where caches and DRAM take them to be.
#pragma once

#include <array>
#include <map>
#include <memory>

#include "base/types.h"

namespace warpsim::exec {

// A device address is the host address of the same byte.
inline std::byte* host_pointer(u64 address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline u64 address_of(const void* pointer) { return reinterpret_cast<u64>(pointer); }

// Generic addresses in these 4 GiB windows reach the other spaces. Linux maps nothing there.
constexpr u64 kSharedWindow = 0x0FF0'0000'0000;
constexpr u64 kLocalWindow = 0x0FF1'0000'0000;
constexpr u64 kParameterWindow = 0x0FF2'0000'0000;
constexpr u64 window_of(u64 address) { return address >> 32 << 32; }

class PageTable {
 public:
  // As on hardware, an access that strays within a mapped page is not a fault.
  static constexpr u32 kPageShift = 21;
  static constexpr u64 kPageBytes = u64{1} << kPageShift;

  // Physical pages are given in order of mapping. A range that is not whole pages is host memory
  // that the program registered, and is checked to the byte.
  void map(u64 address, u64 bytes);
  void unmap(u64 address, u64 bytes);

  // The physical address, or 0 if `address` is not in a whole mapped page.
  [[nodiscard]] u64 translate_page(u64 address) const {
    const u64 page = address >> kPageShift;
    if (page >= kFanOut * kFanOut) return 0;
    const Leaf* leaf = leaves_[page / kFanOut].get();
    const u64 physical = leaf == nullptr ? 0 : (*leaf)[page % kFanOut];
    return physical == 0 ? 0 : physical << kPageShift | address % kPageBytes;
  }

  // The physical address, or 0 if the access is a fault.
  [[nodiscard]] u64 translate(u64 address, u64 bytes) const {
    const u64 physical = translate_page(address);
    return physical != 0 ? physical : translate_range(address, bytes);
  }

 private:
  static constexpr u64 kFanOut = 1 << 13;
  using Leaf = std::array<u32, kFanOut>;

  struct Range {
    u64 bytes;
    u64 physical;
  };

  [[nodiscard]] u64 translate_range(u64 address, u64 bytes) const;
  u32& entry(u64 address);

  std::array<std::unique_ptr<Leaf>, kFanOut> leaves_;
  std::map<u64, Range> ranges_;
  u32 next_physical_ = 1;
};

}  // namespace warpsim::exec
