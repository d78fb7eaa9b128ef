// One SM's writes to global memory during a window, in which the memory itself is read-only.
#pragma once

#include <bitset>
#include <vector>

#include "exec/trace.h"

namespace warpsim::exec {

// One warp's atomic, strong store or call of the heap: it takes effect in an order across SMs.
struct OrderedUpdate {
  Lanes<u64> addresses;
  Lanes<u64> operands;
  Lanes<u64> comparands;
  void (*apply)(const OrderedUpdate&) = nullptr;
  void* results = nullptr;  // a register, or null
  void* service = nullptr;  // what `apply` works on, if that is not memory
  LaneMask lanes = 0;
  bool is_shared_with_host = false;
  Cycle cycle;
};

class StoreLog {
 public:
  // Whether any of the logged stores is to the line of `address`.
  [[nodiscard]] bool holds(u64 address) const { return may_hold(address) && has_line_of(address); }

  // These turn addresses into places that the lanes may read or write until the next call.
  void redirect_reads(Lanes<u64>& addresses, LaneMask lanes);
  void redirect_writes(Lanes<u64>& addresses, LaneMask lanes, u32 bytes);

  void write(u64 address, const std::byte* data, u32 bytes);
  // Brings a copy of memory up to date with the logged stores.
  void overlay(u64 address, std::byte* copy, u32 bytes) const;

  OrderedUpdate& add_update() { return updates_.emplace_back(); }
  void mark_updated(u32 line) { updated_lines_.set(line % updated_lines_.size()); }
  [[nodiscard]] bool may_be_updated(u32 line) const {
    return updated_lines_.test(line % updated_lines_.size());
  }
  [[nodiscard]] const std::vector<OrderedUpdate>& updates() const { return updates_; }

  // Counts the windows that ended with updates.
  [[nodiscard]] u64 generation() const { return generation_; }

  // At the end of a window: the plain stores of all SMs go to memory, then their updates.
  // Threads can each commit one of the parts, which have no page in common.
  static constexpr u32 kParts = 8;
  void commit_stores(u32 part) const;
  [[nodiscard]] bool has_stores() const { return !sectors_.empty(); }
  // Before the next window.
  void clear();

 private:
  struct Sector {
    alignas(kSectorBytes / 2) std::array<std::byte, kSectorBytes> data;
    u64 address;
    u32 written;  // a bit for each byte
    u32 slot;     // in `index_`
    u32 before;   // the sector before it in its part, as `index_` has them
  };

  static constexpr u32 kLineBits = 11;

  static u32 bit_of(u64 address) {
    return static_cast<u32>(address / kLineBytes) * 0x9E3779B1U >> (32 - kLineBits);
  }
  [[nodiscard]] bool may_hold(u64 address) const { return stored_lines_[bit_of(address)]; }
  [[nodiscard]] bool has_line_of(u64 address) const;
  Sector& sector_at(u64 sector_address);
  [[nodiscard]] u32 find_slot(u64 sector_address) const;
  // Room for a whole warp, so that no sector moves while its lanes hold pointers.
  void make_room() {
    if (sectors_.size() + kWarpSize > index_.size() / 2) [[unlikely]]
      grow();
  }
  void grow();

  AppendList<Sector> sectors_;
  HugeVector<u32> index_;             // open addressing; a position in `sectors_` plus one
  std::array<u32, kParts> newest_{};  // of each part, likewise
  std::bitset<1 << kLineBits> stored_lines_;

  std::vector<OrderedUpdate> updates_;
  std::bitset<4093> updated_lines_;
  u64 generation_ = 1;
};

}  // namespace warpsim::exec
