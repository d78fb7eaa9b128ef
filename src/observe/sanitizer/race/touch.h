// What the sanitizer remembers of an access: one record for the lanes of a warp that lie evenly
// within one line of memory. Most instructions make just one.
#pragma once

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <span>

#include "base/huge_pages.h"
#include "exec/consistency.h"
#include "exec/trace.h"

namespace warpsim::observe::race {

using exec::kLineBytes;
using exec::LaneMask;
using exec::Scope;

// A bit for each byte of a line.
using ByteMask = u128;

constexpr ByteMask bytes_from(u32 first, u32 count) {
  return (count >= kLineBytes ? ~u128{0} : (u128{1} << count) - 1) << first;
}

inline u32 first_of(ByteMask bytes) {
  const auto low = static_cast<u64>(bytes);
  return low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(static_cast<u64>(bytes >> 64));
}

// Calls `visit(line, bytes)` with the address of each line of a range.
template <class Visit>
void for_each_line(u64 address, u64 bytes, Visit visit) {
  for (const u64 end = address + bytes; address < end;) {
    const u32 first = address % kLineBytes;
    const u32 count = std::min<u64>(kLineBytes - first, end - address);
    visit(address - first, bytes_from(first, count));
    address += count;
  }
}

struct Kind {
  Scope scope = Scope::kWeak;
  bool writes = false;
  bool is_update = false;
  bool observes = false;  // It is strong, and the thread gets the value.
  bool is_asynchronous = false;
  // It stands for many threads and names one: those of a block if it is a plain write, and else
  // those of a grid.
  bool is_crowd = false;

  bool operator==(const Kind&) const = default;
  [[nodiscard]] bool is_strong() const { return scope != Scope::kWeak; }
  [[nodiscard]] bool is_plain_write() const { return writes && !is_strong(); }
  // Whatever could race with the other could race with this.
  [[nodiscard]] bool covers(Kind other) const {
    return (writes || !other.writes) && scope <= other.scope;
  }
};

// Neighbouring lanes, each `step` bytes after the one before.
struct Run {
  u8 first = 0;
  u8 count = 1;
  u8 step = 0;
  u8 origin = 0;  // the byte of the first; 0 if there is no step

  bool operator==(const Run&) const = default;
  // The first, if they share it.
  [[nodiscard]] u32 lane_at(u32 byte) const {
    return first + (step == 0 ? 0 : (byte - origin) / step);
  }
  [[nodiscard]] LaneMask lanes_at(u32 byte) const {
    return ((u64{1} << (step == 0 ? count : 1)) - 1) << lane_at(byte);
  }
  // Whether each byte that both have is one lane's alone.
  [[nodiscard]] bool is_aligned_with(Run other) const {
    if (step != other.step) return false;
    return step != 0 ? origin - first * step == other.origin - other.first * step
                     : first == other.first && count == 1 && other.count == 1;
  }
};

struct Maker {
  u32 op = 0;
  u32 block = 0;
  u32 party = 0;
  u32 time = 0;  // of its warp, or the ticket of an asynchronous one
  u16 sm = 0;
  u8 warp = 0;
  Kind kind{};
  Run run{};

  bool operator==(const Maker&) const = default;
};

struct Touch : Maker {
  ByteMask bytes = 0;

  [[nodiscard]] bool has_in_crowd(const Maker& other) const {
    return kind.is_crowd && party == other.party &&
           (block == other.block || !kind.is_plain_write());
  }
  [[nodiscard]] u32 thread_at(u32 byte) const {
    return warp * exec::kWarpSize + (kind.is_crowd ? run.first : run.lane_at(byte));
  }
};

// The accesses to one line that a later one could still race with.
struct Line {
  void clear() {
    touches.clear();
    touched = written = 0;
    settled_for = 0;
  }
  // It is merged with one of the last few if it can be. The crowds of a grid stay in front.
  void record(const Touch& touch) {
    constexpr std::size_t kReach = 8;
    const bool is_in_front = touch.kind.is_crowd && !touch.kind.is_plain_write();
    const std::size_t count = std::min(touches.size(), kReach);
    for (Touch& other :
         std::span(touches.data() + (is_in_front ? 0 : touches.size() - count), count)) {
      if (other.op != touch.op || other.kind != touch.kind) continue;
      if (touch.kind.is_crowd ? other.has_in_crowd(touch) : static_cast<Maker&>(other) == touch) {
        other.bytes |= touch.bytes;
        return;
      }
    }
    touches.push_back(touch);
    if (is_in_front) std::rotate(touches.begin(), touches.end() - 1, touches.end());
  }
  void drop_empty_touches() {
    touches.erase(std::remove_if(touches.begin(), touches.end(),
                                 [](const Touch& each) { return each.bytes == 0; }),
                  touches.end());
  }

  // At these bytes, accesses with that tag are no race and no news. No access has the tag 0.
  ByteMask settled = 0;
  u32 settled_for = 0;
  u32 newest_party = 0;
  ByteMask touched = 0;  // These two may keep bytes that no touch has any more.
  ByteMask written = 0;
  boost::container::small_vector<Touch, 1, HugePageAllocator<Touch>> touches;
};

}  // namespace warpsim::observe::race
