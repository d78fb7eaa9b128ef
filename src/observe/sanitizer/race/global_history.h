// The lines of global memory that kernels have touched. Nothing is kept for the others.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "base/huge_pages.h"
#include "observe/sanitizer/race/touch.h"

namespace warpsim::observe::race {

class GlobalHistory {
 public:
  Line& at(u64 address) {
    Recent& recent = recent_[address / kRegionBytes % recent_.size()];
    if (recent.number != address / kRegionBytes) [[unlikely]]
      recent = {address / kRegionBytes, &regions_[address / kRegionBytes]};
    std::unique_ptr<Page>& page = (*recent.region)[address % kRegionBytes / kPageBytes];
    if (!page) [[unlikely]]
      page = std::make_unique_for_overwrite<Page>();
    return page->lines[address % kPageBytes / kLineBytes];
  }

  // Calls `visit(address, line, bytes)` for the lines of a range that are kept.
  void visit(u64 address, u64 bytes, const std::function<void(u64, Line&, ByteMask)>& visit);
  // The range has been freed.
  void forget(u64 address, u64 bytes);

 private:
  static constexpr u64 kPageBytes = 4 * kKiB;
  static constexpr u64 kRegionBytes = 2 * kMiB;

  struct Page : InHugePages {
    std::array<Line, kPageBytes / kLineBytes> lines;
  };
  using Region = std::array<std::unique_ptr<Page>, kRegionBytes / kPageBytes>;

  struct Recent {
    u64 number = ~u64{0};
    Region* region = nullptr;
  };

  std::map<u64, Region> regions_;  // by number
  std::array<Recent, 509> recent_;
};

}  // namespace warpsim::observe::race
