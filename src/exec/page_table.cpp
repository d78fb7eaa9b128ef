#include "exec/page_table.h"

namespace warpsim::exec {
namespace {

bool is_whole_pages(u64 address, u64 bytes) {
  return (address | bytes) % PageTable::kPageBytes == 0;
}

}  // namespace

u32& PageTable::entry(u64 address) {
  const u64 page = address >> kPageShift;
  std::unique_ptr<Leaf>& leaf = leaves_.at(page / kFanOut);
  if (!leaf) leaf = std::make_unique<Leaf>();
  return (*leaf)[page % kFanOut];
}

void PageTable::map(u64 address, u64 bytes) {
  if (is_whole_pages(address, bytes)) {
    for (u64 at = address; at < address + bytes; at += kPageBytes) entry(at) = next_physical_++;
    return;
  }
  constexpr u64 kHostPage = 4 * kKiB;
  ranges_[address] = {bytes, u64{next_physical_} * kPageBytes + address % kHostPage};
  next_physical_ += divide_up(bytes + kHostPage, kPageBytes);
}

void PageTable::unmap(u64 address, u64 bytes) {
  if (ranges_.erase(address) != 0) return;
  for (u64 at = address; at < address + bytes; at += kPageBytes) entry(at) = 0;
}

u64 PageTable::translate_range(u64 address, u64 bytes) const {
  auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return 0;
  const auto& [start, range] = *--after;
  const u64 offset = address - start;
  return offset < range.bytes && bytes <= range.bytes - offset ? range.physical + offset : 0;
}

}  // namespace warpsim::exec
