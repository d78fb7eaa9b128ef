#include "links/channel.h"

#include <algorithm>

namespace warpsim::links {
namespace {

constexpr std::size_t kMostSpans = 1 << 14;
// Beside a copy, packets get one part in so many of the link.
constexpr s64 kShareBesideCopy = 16;

}  // namespace

Time Channel::book(Time from, Time length) {
  auto next = taken_.upper_bound(from);
  const bool joins = next != taken_.begin() && std::prev(next)->second >= from;
  Time& end = (joins ? std::prev(next) : taken_.emplace_hint(next, from, from))->second;
  Time done = end += length;
  // What it runs into keeps its place, so the rest comes after that.
  for (; next != taken_.end() && next->first <= end; next = taken_.erase(next)) {
    const bool is_cut = next->first < end;
    end += next->second - next->first;
    if (is_cut) done = end;
  }
  if (taken_.size() > kMostSpans) taken_.erase(taken_.begin());
  return done;
}

Time Channel::book_copy(Time from, Time length) {
  const Time done = book(from, length);
  copies_end_ = std::max(copies_end_, done);
  return done;
}

Time Channel::book_packet(Time from, Time length) {
  const Time done = book(from, length);
  const Time slipped = std::max(from, slipped_until_) + length * kShareBesideCopy;
  if (slipped >= std::min(done, copies_end_)) return done;
  return slipped_until_ = slipped;
}

}  // namespace warpsim::links
