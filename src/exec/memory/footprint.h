// The lines of global memory that a launch has touched. It can also keep what the launch
// overwrote, so that the launch can be undone. Host threads may note accesses side by side.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "exec/memory/page_table.h"
#include "exec/trace.h"
#include "exec/work.h"

namespace warpsim::exec {

class Footprint {
 public:
  // A mask has a bit for each line of a chunk. No chunk crosses a page of the host.
  static constexpr u32 kChunkBytes = 32 * kLineBytes;

  // What to keep of a chunk before its first write.
  enum class Keep : u8 {
    kChunk,
    kWrittenBytes,  // since the host may write the others meanwhile
  };
  // It may throw, to stop the launch before the write.
  using Keeper = std::function<Keep(u64 address)>;

  struct Chunk {
    u64 address;
    u32 read;
    u32 written;
    std::array<u32, 2> by_side;  // those that it wrote, and those that it read and nobody wrote
    u32 wave;                    // the last whose blocks touched it
  };

  // Forgets the launch before. Without a keeper, it keeps nothing.
  void start(Keeper keeper = {});
  // For this launch, it keeps a chunk before any first access.
  void keep_reads_too() { keeps_reads_ = true; }

  // These come before the access. This one takes a range within one chunk.
  void note(u64 address, u32 bytes, bool writes, Seat seat) {
    const u32 lines = (2U << line_of(address + bytes - 1)) - (1U << line_of(address));
    Entry& entry = entry_in(page_at(address), address);
    mark(entry, address, lines, writes, seat);
    if (writes && entry.keeps_bytes) add_bytes(entry, address, bytes);
  }
  // Each lane's bytes are aligned. One that takes no part repeats the address of one that does.
  void note(const Lanes<u64>& addresses, u32 bytes, bool writes, Seat seat) {
    u64 spread = 0;
    u32 lines = 0;
    for (const u64 address : addresses) spread |= address ^ addresses[0];
    for (const u64 address : addresses) lines |= 1U << line_of(address);
    Page& page = page_at(addresses[0]);
    if (spread < kChunkBytes) {
      Entry& entry = entry_in(page, addresses[0]);
      mark(entry, addresses[0], lines, writes, seat);
      if (!writes || !entry.keeps_bytes) return;
    }
    if (writes || spread >> kPageShift != 0) {
      for (const u64 address : addresses) note(address, bytes, writes, seat);
    } else {
      for (const u64 address : addresses)
        mark(entry_in(page, address), address, 1U << line_of(address), false, seat);
    }
  }

  // By wave and then by address, which does not depend on the host's threads.
  [[nodiscard]] std::vector<Chunk> chunks() const;
  // By address.
  [[nodiscard]] std::map<u64, const std::byte*> kept() const;
  // Whether a line that it read has changed by other writes than its own. That is known only where
  // it keeps written bytes.
  [[nodiscard]] bool was_changed_by_others() const;
  // Exchanges what it has kept with what memory holds. That undoes the launch, or does it again.
  void exchange();

 private:
  static constexpr u32 kPageShift = PageTable::kPageShift;
  static constexpr u32 kChunksInPage = PageTable::kPageBytes / kChunkBytes;
  static constexpr u64 kFanOut = PageTable::kFanOut;

  struct Entry {
    [[nodiscard]] u32 lines(bool are_written) const {
      return masks[are_written][0] | masks[are_written][1];
    }

    std::atomic<u32> masks[2][2]{};  // of those read and those written, by side
    u32 wave = 0;
    u32 copy : 31 = 0;
    bool keeps_bytes : 1 = false;
  };
  using Page = std::array<Entry, kChunksInPage>;
  using Leaf = std::array<std::atomic<Page*>, kFanOut>;

  using ByteFlags = std::array<bool, kChunkBytes>;
  struct Copy {
    std::array<std::byte, kChunkBytes> bytes;
    u64 address;
    std::unique_ptr<ByteFlags> written;  // null if all bytes count
  };

  static u32 line_of(u64 address) { return static_cast<u32>(address) % kChunkBytes / kLineBytes; }
  static Entry& entry_in(Page& page, u64 address) {
    return page[address / kChunkBytes % kChunksInPage];
  }
  Page& page_at(u64 address) {
    const u64 number = address >> kPageShift;
    const Leaf* leaf = leaves_[number / kFanOut % kFanOut];
    Page* page = leaf == nullptr ? nullptr : (*leaf)[number % kFanOut].load();
    return page != nullptr ? *page : add_page(number);
  }
  void mark(Entry& entry, u64 address, u32 lines, bool writes, Seat seat) {
    if ((lines & ~entry.masks[writes][seat.side]) != 0 || seat.wave > std::atomic_ref(entry.wave))
      add(entry, address, lines, writes, seat);
  }
  [[gnu::noinline]] Page& add_page(u64 number);
  [[gnu::noinline]] void add(Entry& entry, u64 address, u32 lines, bool writes, Seat seat);
  void keep(Entry& entry, u64 chunk);
  [[gnu::noinline]] void add_bytes(const Entry& entry, u64 address, u32 bytes);

  std::array<std::atomic<Leaf*>, kFanOut> leaves_{};

  std::mutex mutex_;  // for all below
  std::deque<Leaf> own_leaves_;
  std::deque<Page> own_pages_;
  Keeper keeper_;
  std::vector<std::pair<u64, Entry*>> touched_;
  // The next launch uses them again, which saves the host's page faults.
  std::deque<Copy> copies_;
  u32 copies_used_ = 0;
  bool keeps_reads_ = false;
  bool is_undone_ = false;
};

}  // namespace warpsim::exec
