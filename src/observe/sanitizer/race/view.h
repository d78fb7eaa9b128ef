// Vector clocks: for each warp, the time before which all its accesses are known.
#pragma once

#include <algorithm>
#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <utility>
#include <variant>

#include "exec/lanes.h"

namespace warpsim::observe::race {

// Of one block's warps, or of one warp's lanes.
using Clock = std::array<u32, exec::kWarpSize>;

inline void merge(Clock& into, const Clock& from) {
  for (u32 i = 0; i < into.size(); ++i) into[i] = std::max(into[i], from[i]);
}

// Of a whole grid. Most views differ from another in a few blocks, so a view is a tree that never
// changes and shares its branches. To copy one, or to join two that are alike, then costs little.
class View {
 public:
  View() = default;
  // It knows only of one of so many blocks.
  View(u32 block, u64 blocks, const Clock& clock);

  [[nodiscard]] bool is_empty() const { return !node_; }
  // Null if it knows nothing of that block.
  [[nodiscard]] const Clock* of(u32 block) const;
  [[nodiscard]] bool knows(u32 block, u32 warp, u32 time) const {
    const Clock* clock = node_ ? of(block) : nullptr;
    return clock != nullptr && time < (*clock)[warp];
  }
  void learn(const View& other) {
    if (other.node_ && other.node_ != node_) node_ = joined(node_, other.node_);
  }
  // Whether they are the same tree.
  bool operator==(const View&) const = default;

 private:
  static constexpr u32 kBits = 3;

  struct Node;
  using Pointer = boost::intrusive_ptr<const Node>;
  using Branches = std::array<Pointer, 1 << kBits>;

  struct Node : boost::intrusive_ref_counter<Node, boost::thread_unsafe_counter> {
    explicit Node(const Clock& clock) : content(clock) {}
    Node(u32 shift, Branches branches) : shift(shift), content(std::move(branches)) {}

    u32 shift = 0;  // of the bits of a block's number that choose a branch
    u64 id = ++nodes_made;
    // The last few that were found to know no more than this one. Many warps ask the same.
    mutable std::array<u64, 3> covered{};
    std::variant<Clock, Branches> content;
  };

  static Pointer joined(const Pointer& a, const Pointer& b);
  static Pointer joined_anew(const Pointer& a, const Pointer& b);

  static inline u64 nodes_made = 0;  // The simulator's lock guards it.

  Pointer node_;
};

}  // namespace warpsim::observe::race
