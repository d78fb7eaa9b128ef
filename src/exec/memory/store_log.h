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
  // False if none of the logged stores is in the page of `address`.
  [[nodiscard]] bool may_hold(u64 address) const { return (pages_ & page_bit(address)) != 0; }

  // These turn addresses into places that the lanes may read or write until the next call.
  void redirect_reads(Lanes<u64>& addresses, LaneMask lanes);
  void redirect_writes(Lanes<u64>& addresses, LaneMask lanes, u32 bytes);

  OrderedUpdate& add_update() { return updates_.emplace_back(); }
  void mark_updated(u32 line) { updated_lines_.set(line % updated_lines_.size()); }
  [[nodiscard]] bool may_be_updated(u32 line) const {
    return updated_lines_.test(line % updated_lines_.size());
  }
  [[nodiscard]] const std::vector<OrderedUpdate>& updates() const { return updates_; }

  // Counts the windows that ended with updates.
  [[nodiscard]] u64 generation() const { return generation_; }

  // At the end of a window: the plain stores of all SMs go to memory, then their updates.
  // Threads can each commit one of several `parts`, which have no page in common.
  void commit_stores(u32 part = 0, u32 parts = 1) const;
  [[nodiscard]] bool has_stores() const { return !sectors_.empty(); }
  // Before the next window.
  void clear();

 private:
  struct Sector {
    alignas(kSectorBytes / 2) std::array<std::byte, kSectorBytes> data;
    u64 address;
    u32 written;  // a bit for each byte
    u32 slot;     // in `index_`
  };

  static u64 page_bit(u64 address) { return u64{1} << (address >> 21) % 64; }
  [[nodiscard]] u32 find_slot(u64 sector_address) const;
  void make_room();

  std::vector<Sector> sectors_;
  std::vector<u32> index_;  // open addressing; a position in `sectors_` plus one
  u64 pages_ = 0;

  std::vector<OrderedUpdate> updates_;
  std::bitset<4093> updated_lines_;
  u64 generation_ = 1;
};

}  // namespace warpsim::exec
