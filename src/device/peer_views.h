// With several GPUs, each has a page table of its own, which lacks the memory that it may not
// reach. So an access to a peer without permission faults as any other bad address does.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "exec/memory/page_table.h"

namespace warpsim::device {

class PeerViews {
 public:
  PeerViews(const exec::PageTable& whole, u32 devices) : whole_(whole) {
    while (devices > 1 && views_.size() < devices)
      views_.push_back(std::make_unique<exec::PageTable>());
  }

  [[nodiscard]] const exec::PageTable& of(u32 device) const {
    return views_.empty() ? whole_ : *views_[device];
  }

  // The range has changed. `accessors(page)` gives a bit for each GPU that may reach that page.
  void refresh(u64 address, u64 bytes, const std::function<u64(u64)>& accessors) {
    constexpr u64 kPage = exec::PageTable::kPageBytes;
    for (u64 page = address / kPage * kPage; !views_.empty() && page < address + bytes;
         page += kPage) {
      const u64 allowed = accessors(page);
      for (u32 device = 0; device < views_.size(); ++device)
        views_[device]->mirror_page(whole_, page, (allowed >> device & 1) != 0);
    }
    for (const auto& view : views_) view->mirror_rest(whole_);
  }

 private:
  const exec::PageTable& whole_;
  std::vector<std::unique_ptr<exec::PageTable>> views_;
};

}  // namespace warpsim::device
