#include "sampling/recent_chunks.h"

#include <bit>

namespace warpsim::sampling {

RecentChunks::Page& RecentChunks::page_of(u64 chunk) {
  const u64 number = chunk / kChunksInPage;
  if (last_page_.second == nullptr || last_page_.first != number)
    last_page_ = {number, &pages_[number]};
  return *last_page_.second;
}

Use RecentChunks::add(const Use& use) {
  Page& page = page_of(use.chunk);
  Node& node = page.nodes[use.chunk % kChunksInPage];
  Use& held = node.use;
  if (held.lines() == 0) {
    ++page.used;
  } else {
    order_.erase(order_.iterator_to(node));
  }
  order_.push_back(node);
  const Use before = held;
  held = {use.chunk, (held.read | use.read) & ~use.written, held.written | use.written};
  for (u32 side = 0; side < 2; ++side)
    held.by_side[side] = (before.by_side[side] & ~use.written) | use.by_side[side];
  lines_ += std::popcount(use.lines() & ~before.lines());
  while (lines_ > most_lines_) evict();
  return before;
}

Use RecentChunks::evict() {
  const Use use = std::exchange(order_.front().use, {});
  order_.pop_front();
  lines_ -= std::popcount(use.lines());
  if (const auto page = pages_.find(use.chunk / kChunksInPage); --page->second.used == 0) {
    pages_.erase(page);
    last_page_ = {};
  }
  return use;
}

std::vector<Use> RecentChunks::take() {
  std::vector<Use> all;
  while (!order_.empty()) all.push_back(evict());
  return all;
}

}  // namespace warpsim::sampling
