// The ranges that copies and fills have read and written. One may be vast, so they are kept apart
// from the lines that kernels touch.
#pragma once

#include <functional>
#include <memory>

#include "observe/sanitizer/race/party.h"

namespace warpsim::observe::race {

class Copies {
 public:
  struct Overlap {
    u32 party;
    u64 address;
    u64 bytes;
    bool writes;
  };

  Copies();
  ~Copies();

  void add(const Party& party, u64 address, u64 bytes, bool writes);
  [[nodiscard]] bool are_all_before(const Party& party) const {
    return std::ranges::all_of(newest_, [&](auto place) { return party.precedence.knows(place); });
  }
  // The parts of a range at which an access could race with a copy.
  [[nodiscard]] std::vector<Overlap> rivals(const Party& party, u64 address, u64 bytes,
                                            bool writes) const;
  void forget(u64 address, u64 bytes);
  void forget_all();

 private:
  struct Chain;

  // A copy hides those before it on its chain: what does not follow them does not follow it.
  std::vector<device::Precedence::Place> newest_;
  std::vector<Chain> chains_;  // in the same order
};

}  // namespace warpsim::observe::race
