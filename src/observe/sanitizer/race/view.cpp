#include "observe/sanitizer/race/view.h"

namespace warpsim::observe::race {

View::View(u32 block, u64 blocks, const Clock& clock) : node_(new Node(clock)) {
  for (u32 shift = 0; shift < 32 && (blocks - 1) >> shift != 0; shift += kBits) {
    Branches branches;
    branches[(block >> shift) % branches.size()] = std::move(node_);
    node_ = new Node(shift, std::move(branches));
  }
}

const Clock* View::of(u32 block) const {
  for (const Node* node = node_.get(); node != nullptr;) {
    const auto* branches = std::get_if<Branches>(&node->content);
    if (branches == nullptr) return &std::get<Clock>(node->content);
    node = (*branches)[(block >> node->shift) % branches->size()].get();
  }
  return nullptr;
}

View::Pointer View::joined(const Pointer& a, const Pointer& b) {
  if (!a || !b || a == b) return a ? a : b;
  if (std::ranges::count(a->covered, b->id) != 0) return a;
  if (std::ranges::count(b->covered, a->id) != 0) return b;
  Pointer both = joined_anew(a, b);
  for (const Pointer* part : {&a, &b}) {
    if (*part != both) both->covered = {(*part)->id, both->covered[0], both->covered[1]};
  }
  return both;
}

// Where one of them has it all, the result is that one, so that they stay shared.
View::Pointer View::joined_anew(const Pointer& a, const Pointer& b) {
  if (const auto* first = std::get_if<Clock>(&a->content)) {
    const auto& second = std::get<Clock>(b->content);
    Clock both = *first;
    merge(both, second);
    return both == second ? b : both == *first ? a : new Node(both);
  }
  const auto& first = std::get<Branches>(a->content);
  const auto& second = std::get<Branches>(b->content);
  Branches both;
  for (u32 i = 0; i < both.size(); ++i) both[i] = joined(first[i], second[i]);
  return both == second ? b : both == first ? a : new Node(a->shift, std::move(both));
}

}  // namespace warpsim::observe::race
