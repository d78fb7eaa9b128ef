// Whose memory each physical page is. Every request of a kernel is checked against this.
#pragma once

#include <vector>

#include "exec/memory/page_table.h"
#include "links/node.h"

namespace warpsim::links {

// Managed memory moves in chunks, and a page has 32 of them.
constexpr u64 kPageBytes = exec::PageTable::kPageBytes;
constexpr u32 kChunksInPage = 32;
constexpr u64 kChunkBytes = kPageBytes / kChunksInPage;
using ChunkMask = u32;
constexpr ChunkMask kAllChunks = ~ChunkMask{0};

// The home of a page whose chunks move.
constexpr Node kManaged = -2;

class Homes {
 public:
  // What of a page one GPU cannot simply reach in its own memory.
  struct Far {
    ChunkMask for_reads = 0;
    ChunkMask for_writes = 0;
  };

  explicit Homes(u32 devices) : far_(devices) {}

  // Pages are counted by physical address. One without a home is every GPU's own.
  void note(u64 page);
  void set(u64 page, Node home);
  void set_far(Node gpu, u64 page, Far far);

  [[nodiscard]] Node of(u64 page) const { return page < homes_.size() ? homes_[page] : kManaged; }
  [[nodiscard]] bool is_far(Node gpu, u64 physical, bool writes) const {
    const std::vector<Far>& pages = far_[gpu];
    if (physical / kPageBytes >= pages.size()) return false;
    const Far& far = pages[physical / kPageBytes];
    return ((writes ? far.for_writes : far.for_reads) >> physical / kChunkBytes % kChunksInPage &
            1) != 0;
  }
  // All that have ever had a home.
  [[nodiscard]] u64 bytes() const { return homes_.size() * kPageBytes; }

 private:
  std::vector<s8> homes_;
  std::vector<std::vector<Far>> far_;  // by GPU; each ends with its last far page
};

}  // namespace warpsim::links
