// Puts races into words, once for each pair of places.
#pragma once

#include <map>
#include <set>

#include "device/address_space.h"
#include "observe/sanitizer/race/party.h"
#include "observe/sanitizer/race/touch.h"
#include "observe/sanitizer/reach.h"
#include "observe/sanitizer/verdict.h"

namespace warpsim::observe::race {

// One of the two accesses. A transfer has only a party and a kind.
struct Side {
  static Side of(const Party& party, const Touch& touch, u32 byte) {
    return {&party, touch.kind, touch.block, touch.thread_at(byte), touch.op};
  }

  const Party* party;
  Kind kind;
  u32 block = 0;
  u32 thread = 0;
  u32 op = 0;
};

struct Race {
  Side later;
  Side earlier;
  u64 address = 0;
  const exec::Grid* in_shared_of = nullptr;  // null in global memory
  bool lacks_acquire = false;  // The later thread has read a flag that the other has released.
  bool lacks_wait = false;     // for the earlier one, which is asynchronous
};

// The narrowest that holds both threads.
Scope scope_between(const Party& party, u32 block, const Party& other, u32 other_block);

class Findings {
 public:
  explicit Findings(const Setup& setup) : verdict(setup), memory_(setup.memory) {}

  void add(const Race& race);
  // Two writes that leave the same in either order.
  void add_same_value(const Race& race);
  // Its kernels may be gone from now on.
  void forget_parties() { seen_.clear(); }
  // Returns whether there was no race.
  bool conclude();

  Verdict verdict;

 private:
  using Op = std::pair<const exec::Kernel*, u32>;
  using Places = std::pair<std::string, std::string>;

  bool is_new(const Race& race, bool has_same_value);
  [[nodiscard]] std::string describe(const Race& race, std::string_view relation) const;

  const device::AddressSpace& memory_;
  std::set<std::tuple<Op, Op, bool>> seen_;
  std::set<Places> races_;
  std::map<Places, std::string> same_values_;
};

}  // namespace warpsim::observe::race
