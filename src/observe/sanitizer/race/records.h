// What the race sanitizer keeps of global memory, for all kernels and copies together.
#pragma once

#include "observe/sanitizer/race/copies.h"
#include "observe/sanitizer/race/findings.h"
#include "observe/sanitizer/race/global_history.h"

namespace warpsim::observe::race {

struct Records {
  explicit Records(const Setup& setup) : findings(setup) {}

  // One side of a row of the newest party, which is a transfer.
  void add_copy(u64 address, u64 bytes, bool writes);
  // The host has waited for them all.
  void forget_parties();

  Parties parties;
  std::map<u32, device::Precedence::Place> newest_kernels;  // by chain
  GlobalHistory global;
  Copies copies;
  Findings findings;
};

// Flags that a kernel and a copy pass to each other are no race.
inline bool may_meet_copy(const exec::Kernel& kernel, const Maker& maker) {
  return maker.kind.is_strong() &&
         (!maker.kind.is_update || kernel.ops[maker.op].flow == exec::Flow::kPoll);
}

}  // namespace warpsim::observe::race
