#include "observe/sanitizer/allocations.h"

#include "observe/sanitizer/reach.h"

namespace warpsim::observe {
namespace {

using device::MemoryKind;

constexpr std::size_t kFreedRemembered = 4096;
constexpr u64 kFarthest = 128 * kMiB;

template <class Map>
Map::mapped_type* nearest_in(Map& map, u64 address) {
  const auto above = map.upper_bound(address);
  const u64 to_above = above == map.end() ? kFarthest : above->first - address;
  if (above != map.begin()) {
    auto& [start, below] = *std::prev(above);
    if (address - start < below.allocation.bytes + std::min(to_above, kFarthest)) return &below;
  }
  return to_above < kFarthest ? &above->second : nullptr;
}

}  // namespace

std::string Allocations::Entry::place_of(u64 address) const {
  static constexpr const char* kKinds[] = {
      "device allocation", "mapping",          "variable or array",           "managed allocation",
      "pinned allocation", "registered range", "block from a kernel's malloc"};
  return fmt::format("{} the {}{} of {} bytes at {:#x}",
                     position_in(address, allocation.address, allocation.bytes),
                     is_freed ? "freed " : "",
                     is_heap ? "heap" : kKinds[static_cast<std::size_t>(allocation.kind)],
                     allocation.bytes, allocation.address);
}

Allocations::Map& Allocations::map_for(const device::Allocation& allocation) {
  return allocation.kind == MemoryKind::kHeapBlock ? heap_blocks_ : entries_;
}

void Allocations::add(const device::Allocation& allocation) {
  last_ = nullptr;
  Map& map = map_for(allocation);
  // What it overlaps was freed.
  auto first = map.lower_bound(allocation.address);
  if (first != map.begin() && std::prev(first)->second.holds(allocation.address, 1)) --first;
  map.erase(first, map.lower_bound(allocation.address + allocation.bytes));

  Entry& entry = map.insert_or_assign(allocation.address, Entry{allocation}).first->second;
  if (allocation.kind == MemoryKind::kDevice || allocation.kind == MemoryKind::kHeapBlock)
    entry.written.emplace(allocation.bytes);
  if (allocation.kind == MemoryKind::kHeapBlock)
    nearest_in(entries_, allocation.address)->is_heap = true;
}

void Allocations::release(const device::Allocation& allocation) {
  last_ = nullptr;
  const auto found = map_for(allocation).find(allocation.address);
  if (found == map_for(allocation).end()) return;
  found->second.is_freed = true;
  found->second.written.reset();
  if (found->second.is_heap) {
    heap_blocks_.erase(heap_blocks_.lower_bound(allocation.address),
                       heap_blocks_.lower_bound(allocation.address + allocation.bytes));
  }
  freed_.push_back(allocation);
  if (freed_.size() <= kFreedRemembered) return;
  Map& map = map_for(freed_.front());
  const auto oldest = map.find(freed_.front().address);
  if (oldest != map.end() && oldest->second.is_freed) map.erase(oldest);
  freed_.pop_front();
}

void Allocations::write(const Write& write) {
  Entry* const to = near(write.to);
  if (to == nullptr || !to->written || !to->holds(write.to, write.bytes)) return;
  const Entry* const from = near(write.from);
  std::vector<std::pair<u64, u32>> gaps;
  if (from != nullptr && from->written && from->holds(write.from, write.bytes)) {
    for (u64 done = 0; done < write.bytes; done += 32) {
      const u32 missing = from->written->missing(write.from - from->allocation.address + done,
                                                 std::min<u64>(write.bytes - done, 32));
      if (missing != 0) gaps.emplace_back(done, missing);
    }
  }
  const u64 offset = write.to - to->allocation.address;
  to->written->set(offset, write.bytes);
  for (const auto& [done, missing] : gaps) {
    for (const u32 byte : SetBits(missing)) to->written->clear(offset + done + byte);
  }
}

Allocations::Entry* Allocations::near(u64 address) {
  if (last_ != nullptr && !last_->is_heap && last_->holds(address, 1)) return last_;
  last_ = nearest_in(entries_, address);
  if (last_ == nullptr || !last_->is_heap) return last_;
  Entry* const block = nearest_in(heap_blocks_, address);
  return block != nullptr ? last_ = block : last_;
}

}  // namespace warpsim::observe
