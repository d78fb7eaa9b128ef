#include "exec/memory/store_log.h"

#include <algorithm>
#include <cstring>

#include "exec/memory/page_table.h"
#include "exec/memory/pieces.h"

namespace warpsim::exec {
namespace {

constexpr u64 kHostPageBytes = 4 * kKiB;

// Copies the bytes that `chosen` has a bit for.
inline void copy_bytes(std::byte* to, const std::byte* from, u32 chosen) {
  if (chosen == ~0U) {
    std::memcpy(to, from, kSectorBytes);
    return;
  }
  while (chosen != 0) {
    const u32 at = std::countr_zero(chosen);
    const u32 length = (chosen >> at) % 16 == 15 ? 4 : 1;
    if (length == 4) {
      std::memcpy(to + at, from + at, 4);
    } else {
      to[at] = from[at];
    }
    chosen &= ~(((1U << length) - 1) << at);
  }
}

}  // namespace

inline u32 StoreLog::find_slot(u64 sector_address) const {
  const u32 mask = index_.size() - 1;
  u32 slot = (sector_address * 0x9E3779B97F4A7C15 >> 40) & mask;
  while (index_[slot] != 0 && sectors_[index_[slot] - 1].address != sector_address) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

bool StoreLog::has_line_of(u64 address) const {
  for (u32 offset = 0; offset < kLineBytes; offset += kSectorBytes) {
    if (index_[find_slot(address / kLineBytes * kLineBytes + offset)] != 0) return true;
  }
  return false;
}

void StoreLog::grow() {
  index_.assign(std::max<std::size_t>(256, index_.size() * 2), 0);
  sectors_.make_room(index_.size() / 2 - sectors_.size());
  for (u32 i = 0; i < sectors_.size(); ++i) {
    sectors_[i].slot = find_slot(sectors_[i].address);
    index_[sectors_[i].slot] = i + 1;
  }
}

[[gnu::always_inline]] inline StoreLog::Sector& StoreLog::sector_at(u64 sector_address) {
  const u32 slot = find_slot(sector_address);
  if (index_[slot] != 0) return sectors_[index_[slot] - 1];
  Sector& sector = sectors_.append_in_room();
  sector.address = sector_address;
  sector.written = 0;
  sector.slot = slot;
  index_[slot] = sectors_.size();
  sector.before = std::exchange(newest_[sector_address / kHostPageBytes % kParts], index_[slot]);
  stored_lines_[bit_of(sector_address)] = true;
  return sector;
}

void StoreLog::write(u64 address, const std::byte* data, u32 bytes) {
  for_each_piece(address, bytes, kSectorBytes, [&](u32 done, u32 length) {
    make_room();
    const u32 offset = (address + done) % kSectorBytes;
    Sector& sector = sector_at(address + done - offset);
    sector.written |= ((u64{1} << length) - 1) << offset;
    if (length == kSectorBytes) [[likely]] {
      std::memcpy(sector.data.data(), data + done, kSectorBytes);
    } else {
      std::memcpy(sector.data.data() + offset, data + done, length);
    }
  });
}

void StoreLog::overlay(u64 address, std::byte* copy, u32 bytes) const {
  if (sectors_.empty()) return;
  const u64 end = address + bytes;
  for (u64 start = address / kSectorBytes * kSectorBytes; start < end; start += kSectorBytes) {
    const u32 found = may_hold(start) ? index_[find_slot(start)] : 0;
    if (found == 0) continue;
    const Sector& sector = sectors_[found - 1];
    for (const u32 offset : SetBits(sector.written)) {
      if (start + offset >= address && start + offset < end)
        copy[start + offset - address] = sector.data[offset];
    }
  }
}

void StoreLog::redirect_reads(Lanes<u64>& addresses, LaneMask lanes) {
  if (sectors_.empty()) return;
  u64 previous = 0;
  Sector* sector = nullptr;
  for (const u32 lane : SetBits(lanes)) {
    const u64 offset = addresses[lane] % kSectorBytes;
    if (const u64 start = addresses[lane] - offset; start != previous) {
      previous = start;
      const u32 found = may_hold(start) ? index_[find_slot(start)] : 0;
      sector = found == 0 ? nullptr : &sectors_[found - 1];
      if (sector != nullptr) copy_bytes(sector->data.data(), host_pointer(start), ~sector->written);
    }
    if (sector != nullptr) addresses[lane] = address_of(sector->data.data()) + offset;
  }
}

void StoreLog::redirect_writes(Lanes<u64>& addresses, LaneMask lanes, u32 bytes) {
  make_room();
  const u32 written = (u64{1} << bytes) - 1;
  Sector* sector = nullptr;
  for (const u32 lane : SetBits(lanes)) {
    const u64 offset = addresses[lane] % kSectorBytes;
    const u64 start = addresses[lane] - offset;
    if (sector == nullptr || sector->address != start) sector = &sector_at(start);
    sector->written |= written << offset;
    addresses[lane] = address_of(sector->data.data()) + offset;
  }
}

void StoreLog::commit_stores(u32 part) const {
  for (u32 next = newest_[part]; next != 0;) {
    const Sector& sector = sectors_[next - 1];
    copy_bytes(host_pointer(sector.address), sector.data.data(), sector.written);
    next = sector.before;
  }
}

void StoreLog::clear() {
  if (!sectors_.empty()) stored_lines_.reset();
  for (const Sector& sector : sectors_) index_[sector.slot] = 0;
  sectors_.clear();
  newest_ = {};
  if (updates_.empty()) return;
  updates_.clear();
  updated_lines_.reset();
  ++generation_;
}

}  // namespace warpsim::exec
