// The chunks of memory that were used last, up to a number of lines: a coarse cache with LRU.
#pragma once

#include <boost/intrusive/list.hpp>
#include <unordered_map>

#include "exec/memory/footprint.h"

namespace warpsim::sampling {

// Lines within one chunk of physical memory.
struct Use {
  [[nodiscard]] u32 lines() const { return read | written; }

  u64 chunk = 0;  // its number
  u32 read = 0;
  u32 written = 0;
  std::array<u32, 2>
      by_side{};  // those that its SMs have used since the last write; none for a copy
};

class RecentChunks {
 public:
  explicit RecentChunks(u64 most_lines) : most_lines_(most_lines) {}

  // Returns what it held of the chunk before. A line counts as read until it is written again.
  Use add(const Use& use);
  [[nodiscard]] u64 lines() const { return lines_; }
  // Empties it. Each chunk comes once, the one unused for longest first.
  std::vector<Use> take();

 private:
  static constexpr u32 kChunksInPage = 64;

  struct Node : boost::intrusive::list_base_hook<
                    boost::intrusive::link_mode<boost::intrusive::normal_link>> {
    Use use;
  };
  struct Page {
    std::array<Node, kChunksInPage> nodes;
    u32 used = 0;
  };

  Page& page_of(u64 chunk);
  Use evict();

  const u64 most_lines_;
  u64 lines_ = 0;
  std::unordered_map<u64, Page> pages_;
  std::pair<u64, Page*> last_page_{};
  boost::intrusive::list<Node> order_;  // the oldest first
};

}  // namespace warpsim::sampling
