#include "device/command_order.h"

#include <algorithm>

namespace warpsim::device {

void Precedence::learn(Place place) {
  if (known_.size() <= place.chain) known_.resize(place.chain + 1);
  known_[place.chain] = std::max(known_[place.chain], place.position);
}

void Precedence::learn(const Precedence& other) {
  for (u32 chain = other.known_.size(); chain-- != 0;) learn({chain, other.known_[chain]});
}

Precedence::Place CommandOrder::place(Precedence& precedence) {
  auto end = std::ranges::find_if(ends_, [&](auto place) { return precedence.knows(place); });
  if (end == ends_.end()) end = ends_.insert(end, {.chain = static_cast<u32>(ends_.size())});
  ++end->position;
  precedence.learn(*end);
  return *end;
}

Precedence CommandOrder::everything() const {
  Precedence all;
  for (const Precedence::Place end : ends_) all.learn(end);
  return all;
}

bool CommandOrder::is_all_known_to(const Precedence& precedence) const {
  return std::ranges::all_of(ends_, [&](auto place) { return precedence.knows(place); });
}

void CommandOrder::note_idle() {
  if (is_all_known_to(host)) ++era_;
}

}  // namespace warpsim::device
