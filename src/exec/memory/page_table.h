// Which addresses a kernel may touch, and where caches and DRAM take them to be.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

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

// A bit for each allocation. There are only 64, so some allocations share theirs.
using AllocationSet = u64;

class PageTable {
 public:
  // As on hardware, an access that strays within a mapped page is not a fault.
  static constexpr u32 kPageShift = 21;
  static constexpr u64 kPageBytes = u64{1} << kPageShift;
  // Of each of the two levels, which together cover a process's addresses.
  static constexpr u64 kFanOut = 1 << 13;
  // Small allocations share a page, and start at multiples of this.
  static constexpr u64 kGranuleBytes = 512;

  struct Translation {
    u64 physical = 0;  // 0 if the address is not mapped
    AllocationSet allocation = 0;
    bool is_writable = false;
    bool is_in_whole_page = false;
  };

  // Physical pages are given in order of mapping. A range that is not whole pages is host memory
  // that the program registered, and is checked to the byte.
  void map(u64 address, u64 bytes);
  // The same, at the physical addresses that it had in another run.
  void map_at(u64 address, u64 bytes, u64 physical, bool is_host);
  void unmap(u64 address, u64 bytes);
  // For an allocation within what is mapped.
  void describe(u64 address, u64 bytes, u64 number, bool is_writable);

  // These make it a copy of `whole`: one page, which it may lack instead, and all but the pages.
  void mirror_page(const PageTable& whole, u64 address, bool is_visible);
  void mirror_rest(const PageTable& whole);

  // For pinned and managed memory, once it is mapped.
  void mark_as_host(u64 address, u64 bytes);
  [[nodiscard]] bool is_host(u64 physical) const {
    return physical >> kPageShift < host_pages_.size() && host_pages_[physical >> kPageShift];
  }

  // Only for whole mapped pages, which is quicker.
  [[nodiscard]] Translation look_up_page(u64 address) const {
    const Page* page = page_of(address);
    return page == nullptr ? Translation{} : page->translate(address);
  }
  // For `lowest`, if `highest` is in the same whole page and the same allocation.
  [[nodiscard]] Translation look_up_within_page(u64 lowest, u64 highest) const {
    const Page* page = page_of(lowest);
    if (page == nullptr || (lowest ^ highest) >= kPageBytes ||
        page->allocation_at(lowest) != page->allocation_at(highest))
      return {};
    return page->translate(lowest);
  }
  [[nodiscard]] Translation look_up(u64 address, u64 bytes) const {
    const Translation found = look_up_page(address);
    return found.physical != 0 ? found : look_up_range(address, bytes);
  }

  // What a few neighbouring pages have in common, for a warp's scattered access. It is in no whole
  // page if they are too many or one is missing. `physical` is that of `lowest`, or 0 if the pages
  // do not lie in a row.
  [[nodiscard]] Translation look_up_span(u64 lowest, u64 highest) const;

  [[nodiscard]] u64 translate_page(u64 address) const { return look_up_page(address).physical; }
  [[nodiscard]] u64 translate(u64 address, u64 bytes) const {
    return look_up(address, bytes).physical;
  }

  // Once it is, atomics and fences must be the host's own.
  bool is_shared_between_processes = false;

 private:
  struct Page {
    using Parts = std::array<u8, kPageBytes / kGranuleBytes>;

    [[nodiscard]] u8 allocation_at(u64 address) const {
      return parts ? (*parts)[address % kPageBytes / kGranuleBytes] : allocation;
    }
    [[nodiscard]] Translation translate(u64 address) const {
      return {u64{physical} << kPageShift | address % kPageBytes,
              AllocationSet{1} << allocation_at(address), is_writable, true};
    }

    u32 physical = 0;
    u8 allocation = 0;  // its bit
    bool is_writable = true;
    std::unique_ptr<Parts> parts{};  // the bit, by granule
  };
  using Leaf = std::array<Page, kFanOut>;

  struct Range {
    u64 bytes;
    Translation start;
  };

  // Null unless it is mapped whole.
  [[nodiscard]] const Page* page_of(u64 address) const {
    const u64 number = address >> kPageShift;
    const Leaf* leaf = number < kFanOut * kFanOut ? leaves_[number / kFanOut].get() : nullptr;
    if (leaf == nullptr) return nullptr;
    const Page& page = (*leaf)[number % kFanOut];
    return page.physical == 0 ? nullptr : &page;
  }
  [[nodiscard]] Translation look_up_range(u64 address, u64 bytes) const;
  Page& entry(u64 address);

  std::array<std::unique_ptr<Leaf>, kFanOut> leaves_;
  std::map<u64, Range> ranges_;
  std::vector<bool> host_pages_;  // by physical page
  u32 next_physical_ = 1;
};

}  // namespace warpsim::exec
