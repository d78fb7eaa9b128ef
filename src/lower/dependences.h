// What must stay in order within a stretch of straight code, and the values that it holds.
#pragma once

#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "lower/live_set.h"

namespace warpsim::lower {

class Dependences {
 public:
  // One value that a register holds.
  struct Holding {
    u32 producer = kNone;
    s32 weight = 0;
    std::vector<u32> readers{};
    bool outlives = false;
  };

  struct Follower {
    u32 node;
    enum class Needs : u8 { kOrder, kValue, kGuard } needs;
  };

  // An instruction, by its index.
  struct Node {
    std::vector<Follower> followers;
    u32 leaders = 0;
    std::vector<u32> reads;  // holdings
    std::vector<u32> writes;
  };

  Dependences(std::span<const Instruction> code, const LiveSet& live_at_end);

  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<Holding>& holdings() const { return holdings_; }
  // The instruction that writes it last, or kNone.
  [[nodiscard]] u32 producer_of(Register reg) const;

 private:
  void link(u32 before, u32 after, Follower::Needs needs = Follower::Needs::kOrder);
  u32 holding_of(Register reg, const LiveSet& live);
  void link_registers(u32 i, const LiveSet& live);
  [[nodiscard]] bool may_overlap(u32 first, u32 second) const;
  void link_accesses(u32 i);
  void link_effects(u32 i);

  std::span<const Instruction> code_;
  std::vector<Node> nodes_;
  std::vector<Holding> holdings_;
  std::unordered_map<Register, u32> current_;
  std::vector<std::pair<u32, bool>> accesses_;  // each with whether it is a cut
  u32 writes_ = 0;
  std::vector<u32> since_order_;
  u32 last_order_ = kNone;
  u32 order_before_last_ = kNone;
  u32 last_barrier_ = kNone;
  u32 last_collective_ = kNone;
};

}  // namespace warpsim::lower
