#include "exec/memory/footprint.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "base/atomic_bounds.h"
#include "exec/memory/page_table.h"

namespace warpsim::exec {

void Footprint::start(Keeper keeper) {
  keeper_ = std::move(keeper);
  for (const auto& [address, entry] : touched_) std::construct_at(entry);
  touched_.clear();
  copies_used_ = 0;
  keeps_reads_ = is_undone_ = false;
}

Footprint::Page& Footprint::add_page(u64 number) {
  const std::scoped_lock lock(mutex_);
  std::atomic<Leaf*>& leaf = leaves_[number / kFanOut % kFanOut];
  if (leaf == nullptr) leaf = &own_leaves_.emplace_back();
  std::atomic<Page*>& page = (*leaf)[number % kFanOut];
  if (page == nullptr) page = &own_pages_.emplace_back();
  return *page;
}

void Footprint::add(Entry& entry, u64 address, u32 lines, bool writes, Seat seat) {
  raise_atomically(entry.wave, seat.wave);
  std::atomic<u32>& known = entry.masks[writes][seat.side];
  // Other threads wait here until the chunk is listed and its old bytes are safe.
  std::unique_lock lock(mutex_, std::defer_lock);
  if (known == 0) {
    lock.lock();
    const u64 chunk = address / kChunkBytes * kChunkBytes;
    const bool is_new = (entry.lines(false) | entry.lines(true)) == 0;
    if (keeper_ && (keeps_reads_ ? is_new : writes && entry.lines(true) == 0)) keep(entry, chunk);
    if (is_new) touched_.emplace_back(chunk, &entry);
  }
  known |= lines;
}

void Footprint::keep(Entry& entry, u64 chunk) {
  const Keep keep = keeper_(chunk);
  if (copies_used_ == copies_.size()) copies_.emplace_back();
  entry.copy = copies_used_;
  entry.keeps_bytes = keep == Keep::kWrittenBytes;
  Copy& copy = copies_[copies_used_++];
  copy.address = chunk;
  copy.written = entry.keeps_bytes ? std::make_unique<ByteFlags>() : nullptr;
  std::memcpy(copy.bytes.data(), host_pointer(chunk), kChunkBytes);
}

void Footprint::add_bytes(const Entry& entry, u64 address, u32 bytes) {
  const std::scoped_lock lock(mutex_);
  std::fill_n(&(*copies_[entry.copy].written)[address % kChunkBytes], bytes, true);
}

std::vector<Footprint::Chunk> Footprint::chunks() const {
  std::vector<Chunk> all;
  all.reserve(touched_.size());
  for (const auto& [address, entry] : touched_) {
    const u32 written = entry->lines(true);
    const auto by_side = [written, &masks = entry->masks](u32 side) {
      return masks[1][side] | (masks[0][side] & ~written);
    };
    all.push_back({address, entry->lines(false), written, {by_side(0), by_side(1)}, entry->wave});
  }
  std::ranges::sort(all, {}, [](const Chunk& each) { return std::pair(each.wave, each.address); });
  return all;
}

std::map<u64, const std::byte*> Footprint::kept() const {
  std::map<u64, const std::byte*> all;
  for (u32 i = 0; i < copies_used_; ++i) all.emplace(copies_[i].address, copies_[i].bytes.data());
  return all;
}

bool Footprint::was_changed_by_others() const {
  for (const auto& [address, entry] : touched_) {
    if (!entry->keeps_bytes) continue;
    const Copy& copy = copies_[entry->copy];
    for (const u32 line : SetBits(entry->lines(false))) {
      for (u32 byte = line * kLineBytes; byte < (line + 1) * kLineBytes; ++byte) {
        if (!(*copy.written)[byte] && copy.bytes[byte] != *host_pointer(address + byte))
          return true;
      }
    }
  }
  return false;
}

// Two addresses may be mapped to the same bytes, so the order is the reverse of the last one.
void Footprint::exchange() {
  for (u32 i = 0; i < copies_used_; ++i) {
    Copy& copy = copies_[is_undone_ ? i : copies_used_ - 1 - i];
    std::byte* const memory = host_pointer(copy.address);
    if (!copy.written) {
      std::ranges::swap_ranges(copy.bytes, std::span(memory, kChunkBytes));
      continue;
    }
    for (u32 byte = 0; byte < kChunkBytes; ++byte) {
      if ((*copy.written)[byte]) std::swap(copy.bytes[byte], memory[byte]);
    }
  }
  is_undone_ = !is_undone_;
}

}  // namespace warpsim::exec
