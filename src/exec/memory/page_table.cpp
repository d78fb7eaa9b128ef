#include "exec/memory/page_table.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace warpsim::exec {
namespace {

bool is_whole_pages(u64 address, u64 bytes) {
  return (address | bytes) % PageTable::kPageBytes == 0;
}

}  // namespace

PageTable::Page& PageTable::entry(u64 address) {
  const u64 page = address >> kPageShift;
  std::unique_ptr<Leaf>& leaf = leaves_.at(page / kFanOut);
  if (!leaf) leaf = std::make_unique<Leaf>();
  return (*leaf)[page % kFanOut];
}

void PageTable::map(u64 address, u64 bytes) {
  if (is_whole_pages(address, bytes)) {
    for (u64 at = address; at < address + bytes; at += kPageBytes) entry(at) = {next_physical_++};
    return;
  }
  constexpr u64 kHostPage = 4 * kKiB;
  ranges_[address] = {bytes, {u64{next_physical_} * kPageBytes + address % kHostPage, 1, true}};
  next_physical_ += divide_up(bytes + kHostPage, kPageBytes);
}

void PageTable::map_at(u64 address, u64 bytes, u64 physical, bool is_host) {
  const u32 first = physical >> kPageShift;
  const u32 before = std::exchange(next_physical_, first);
  map(address, bytes);
  const u32 end = std::exchange(next_physical_, std::max(next_physical_, before));
  host_pages_.resize(next_physical_);
  std::fill(host_pages_.begin() + first, host_pages_.begin() + end, is_host);
}

void PageTable::unmap(u64 address, u64 bytes) {
  if (ranges_.erase(address) != 0) return;
  for (u64 at = address; at < address + bytes; at += kPageBytes) entry(at) = {};
}

void PageTable::mirror_page(const PageTable& whole, u64 address, bool is_visible) {
  const Page* page = is_visible ? whole.page_of(address) : nullptr;
  if (page == nullptr && page_of(address) == nullptr) return;
  entry(address) = page == nullptr
                       ? Page{}
                       : Page{page->physical, page->allocation, page->is_writable,
                              page->parts ? std::make_unique<Page::Parts>(*page->parts) : nullptr};
}

void PageTable::mirror_rest(const PageTable& whole) {
  ranges_ = whole.ranges_;
  is_shared_between_processes = whole.is_shared_between_processes;
}

void PageTable::mark_as_host(u64 address, u64 bytes) {
  if (bytes == 0) return;
  host_pages_.resize(next_physical_);
  for (u64 done = 0; done < bytes + kPageBytes; done += kPageBytes) {
    const u64 physical = translate(address + std::min(done, bytes - 1), 1);
    if (physical != 0) host_pages_[physical >> kPageShift] = true;
  }
}

void PageTable::describe(u64 address, u64 bytes, u64 number, bool is_writable) {
  const u8 bit = number % std::numeric_limits<AllocationSet>::digits;
  if (const auto range = ranges_.find(address); range != ranges_.end()) {
    range->second.start = {range->second.start.physical, AllocationSet{1} << bit, is_writable};
    return;
  }
  for (u64 at = address; at < address + bytes; at += kPageBytes) {
    Page& page = entry(at);
    page.allocation = bit;
    page.is_writable = is_writable;
    if (bytes >= kPageBytes) continue;
    if (!page.parts) page.parts = std::make_unique<Page::Parts>();
    std::fill_n(&(*page.parts)[address % kPageBytes / kGranuleBytes],
                divide_up(bytes, kGranuleBytes), bit);
  }
}

PageTable::Translation PageTable::look_up_span(u64 lowest, u64 highest) const {
  constexpr u64 kMostPages = 8;
  if (highest - lowest >= kMostPages * kPageBytes) return {};
  Translation all = look_up_page(highest);
  all.physical -= highest - lowest;
  for (u64 at = lowest; all.is_in_whole_page && at < highest; at += kPageBytes) {
    const Translation page = look_up_page(at);
    if (page.physical != all.physical + (at - lowest)) all.physical = 0;
    all.allocation |= page.allocation;
    all.is_writable &= page.is_writable;
    all.is_in_whole_page = page.is_in_whole_page;
  }
  return all;
}

PageTable::Translation PageTable::look_up_range(u64 address, u64 bytes) const {
  auto after = ranges_.upper_bound(address);
  if (after == ranges_.begin()) return {};
  const auto& [start, range] = *--after;
  const u64 offset = address - start;
  if (offset >= range.bytes || bytes > range.bytes - offset) return {};
  return {range.start.physical + offset, range.start.allocation, range.start.is_writable};
}

}  // namespace warpsim::exec
