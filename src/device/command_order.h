// Which commands the program has put in order, by streams, events, graphs and waits. Others may
// happen to run one after the other, but need not.
#pragma once

#include <vector>

#include "base/types.h"

namespace warpsim::device {

// A vector clock. Kernels and copies lie on chains, in which each follows the one before it.
class Precedence {
 public:
  struct Place {
    u32 chain = 0;
    u64 position = 0;  // from 1
  };

  [[nodiscard]] bool knows(Place place) const {
    return place.chain < known_.size() && place.position <= known_[place.chain];
  }
  void learn(Place place);
  void learn(const Precedence& other);

 private:
  std::vector<u64> known_;  // by chain
};

class CommandOrder {
 public:
  // Puts a command that starts on a chain, and adds that place to what it follows.
  Precedence::Place place(Precedence& precedence);
  // All that has started.
  [[nodiscard]] Precedence everything() const;
  [[nodiscard]] bool is_all_known_to(const Precedence& precedence) const;
  // No command is queued. If the host has also waited for them all, none can race any more.
  void note_idle();
  // It goes up whenever that has been so.
  [[nodiscard]] u64 era() const { return era_; }

  bool is_kept = false;  // an observer asks for it
  Precedence host;       // what new commands follow
  Precedence orphans;    // the work of streams that have been destroyed

 private:
  std::vector<Precedence::Place> ends_;  // by chain
  u64 era_ = 0;
};

}  // namespace warpsim::device
