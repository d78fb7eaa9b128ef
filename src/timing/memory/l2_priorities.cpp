// What eviction priorities do in a slice of L2, on top of its replacement policy. All of it is as
// calibrate/hints.cu shows.
#include <utility>

#include "config/gpu.h"
#include "timing/memory/l2_slice.h"

namespace warpsim::timing {
namespace {

using Priority = exec::Eviction;

const Counter kPersisted{"l2.persisted_lines", "lines",
                         "Made to persist by `evict_last` or an access policy window"};
const Counter kEvictedFirst{"l2.evicted_first_lines", "lines",
                            "Of l2.evictions, those that a hint had marked to go first"};

// Of the lines with this priority, the one that came first. One on its way has not come yet.
template <class Line>
Line* oldest_of(std::span<Line> lines, Priority eviction) {
  const auto arrival = [](const Line& line) { return line.pending != 0 ? kNever : line.ready; };
  Line* oldest = nullptr;
  for (Line& line : lines) {
    if (line.eviction == eviction && (oldest == nullptr || arrival(line) < arrival(*oldest)))
      oldest = &line;
  }
  return oldest;
}

}  // namespace

// One line of each set can persist even if nothing is set aside.
void L2Slice::set_aside(const exec::Persistence& persistence) {
  const u64 ways = tags_.lines() / tags_.sets();
  const u64 size = site.config[gpu::kL2Size].count;
  most_persisting_ = std::max<u64>((persistence.bytes * ways + size / 2) / size, 1);
  if (std::exchange(resets_, persistence.resets) == resets_ || !has_priorities_) return;
  tags_.for_each([](u32, Line& line) {
    if (line.eviction == Priority::kLast) line.eviction = Priority::kNormal;
  });
}

u32 L2Slice::victim_by_priority(u32 set) {
  const std::span<Line> lines = tags_.states_in(set);
  if (const Line* first = oldest_of(lines, Priority::kFirst);
      first != nullptr && first->pending == 0) {
    site.count(kEvictedFirst, site.request->grid);
    return first - lines.data();
  }
  // A line that persists counts as used whenever the policy picks it.
  Replacement& policy = tags_.replacement();
  u32 way = policy.victim(set);
  for (u32 tries = 0;
       tries < most_persisting_ && way < lines.size() && lines[way].eviction == Priority::kLast;
       ++tries) {
    policy.on_hit(set, way);
    way = policy.victim(set);
  }
  return way;
}

// A line persists only at its home, and a plain access does not end that.
void L2Slice::give_priority(const Request& request, const Place& place, Line& line) {
  has_priorities_ = true;
  const Priority asked = request.eviction;
  if (line.eviction == Priority::kLast && (asked == Priority::kNormal || asked == Priority::kLast))
    return;
  line.eviction = asked == Priority::kFirst ? asked : Priority::kNormal;
  if (asked != Priority::kLast || number_ != place.home) return;
  const std::span<Line> lines = tags_.states_in(place.set);
  for (u32 count = std::ranges::count_if(
           lines, [](const Line& other) { return other.eviction == Priority::kLast; });
       count >= most_persisting_; --count)
    oldest_of(lines, Priority::kLast)->eviction = Priority::kNormal;
  line.eviction = Priority::kLast;
  site.count(kPersisted, request.grid);
}

}  // namespace warpsim::timing
