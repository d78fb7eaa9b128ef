// NVTX ranges as the GPU sees them: each lasts from the start of the first kernel that was launched
// within it to the end of the last.
#pragma once

#include <functional>
#include <map>

#include "exec/grid.h"

namespace warpsim::observe {

class RangeStacks {
 public:
  struct Range {
    u64 id;
    std::string name;
    Time start;
    Time end;
  };
  // Of a stream: its process in the trace, and its number.
  using Queue = std::pair<u64, u64>;
  using Write = std::function<void(Queue, u32 depth, const Range&)>;

  explicit RangeStacks(Write write) : write_(std::move(write)) {}

  void add(Queue queue, const exec::Launch& launch, Time start, Time end) {
    std::vector<Range>& open = open_[queue];
    std::size_t depth = 0;
    while (depth < std::min(open.size(), launch.range_ids.size()) &&
           open[depth].id == launch.range_ids[depth])
      ++depth;
    close(queue, depth);
    for (; depth < launch.range_ids.size(); ++depth)
      open.push_back({launch.range_ids[depth], launch.ranges[depth], start, end});
    for (Range& range : open) {
      range.start = std::min(range.start, start);
      range.end = std::max(range.end, end);
    }
  }

  void close_all() {
    for (const auto& [queue, open] : open_) close(queue, 0);
  }

 private:
  void close(Queue queue, std::size_t kept) {
    for (std::vector<Range>& open = open_[queue]; open.size() > kept; open.pop_back())
      write_(queue, open.size() - 1, open.back());
  }

  const Write write_;
  std::map<Queue, std::vector<Range>> open_;
};

}  // namespace warpsim::observe
