#include "observe/sanitizer/race/global_history.h"

namespace warpsim::observe::race {

void GlobalHistory::visit(u64 address, u64 bytes,
                          const std::function<void(u64, Line&, ByteMask)>& visit) {
  const u64 end = address + bytes;
  for (auto next = regions_.lower_bound(address / kRegionBytes);
       next != regions_.end() && next->first * kRegionBytes < end; ++next) {
    const u64 region_end = std::min(end, (next->first + 1) * kRegionBytes);
    for (u64 from = std::max(address, next->first * kRegionBytes), to = 0; from < region_end;
         from = to) {
      to = std::min(region_end, round_up(from + 1, kPageBytes));
      Page* const page = next->second[from % kRegionBytes / kPageBytes].get();
      if (page == nullptr) continue;
      for_each_line(from, to - from, [&](u64 line, ByteMask mask) {
        visit(line, page->lines[line % kPageBytes / kLineBytes], mask);
      });
    }
  }
}

void GlobalHistory::forget(u64 address, u64 bytes) {
  const u64 first = divide_up(address, kRegionBytes);
  const u64 end = (address + bytes) / kRegionBytes;
  if (first < end) {
    regions_.erase(regions_.lower_bound(first), regions_.lower_bound(end));
    recent_ = {};
  }
  visit(address, bytes, [](u64 /*address*/, Line& line, ByteMask freed) {
    for (Touch& touch : line.touches) touch.bytes &= ~freed;
    line.drop_empty_touches();
    line.settled &= ~freed;
  });
}

}  // namespace warpsim::observe::race
