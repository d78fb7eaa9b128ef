#include "exec/memory/store_log.h"

#include <algorithm>
#include <cstring>

#include "exec/memory/page_table.h"

namespace warpsim::exec {
namespace {

// Copies the bytes that `chosen` has a bit for.
void copy_bytes(std::byte* to, const std::byte* from, u32 chosen) {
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

u32 StoreLog::find_slot(u64 sector_address) const {
  const u32 mask = index_.size() - 1;
  u32 slot = (sector_address * 0x9E3779B97F4A7C15 >> 40) & mask;
  while (index_[slot] != 0 && sectors_[index_[slot] - 1].address != sector_address) {
    slot = (slot + 1) & mask;
  }
  return slot;
}

// Room for a whole warp, so that no sector moves while its lanes hold pointers.
void StoreLog::make_room() {
  if (sectors_.size() + kWarpSize <= index_.size() / 2) return;
  index_.assign(std::max<std::size_t>(256, index_.size() * 2), 0);
  sectors_.reserve(index_.size() / 2);
  for (u32 i = 0; i < sectors_.size(); ++i) {
    sectors_[i].slot = find_slot(sectors_[i].address);
    index_[sectors_[i].slot] = i + 1;
  }
}

void StoreLog::redirect_reads(Lanes<u64>& addresses, LaneMask lanes) {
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
    if (sector == nullptr || sector->address != start) {
      const u32 slot = find_slot(start);
      if (index_[slot] == 0) {
        sectors_.push_back({{}, start, 0, slot});
        index_[slot] = sectors_.size();
        pages_ |= page_bit(start);
      }
      sector = &sectors_[index_[slot] - 1];
    }
    sector->written |= written << offset;
    addresses[lane] = address_of(sector->data.data()) + offset;
  }
}

void StoreLog::commit_stores(u32 part, u32 parts) const {
  constexpr u32 kHostPageShift = 12;
  for (const Sector& sector : sectors_) {
    if (parts == 1 || static_cast<u32>(sector.address >> kHostPageShift) % parts == part)
      copy_bytes(host_pointer(sector.address), sector.data.data(), sector.written);
  }
}

void StoreLog::clear() {
  for (const Sector& sector : sectors_) index_[sector.slot] = 0;
  sectors_.clear();
  pages_ = 0;
  if (updates_.empty()) return;
  updates_.clear();
  updated_lines_.reset();
  ++generation_;
}

}  // namespace warpsim::exec
