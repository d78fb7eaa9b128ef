// What the passes need to know of a function. Each is computed when made, and goes stale.
#pragma once

#include <vector>

#include "lower/ir.h"

namespace warpsim::lower {

class Dominators {
 public:
  explicit Dominators(const Function& function);

  // The reachable blocks, each before those that it leads to, other than by going back.
  [[nodiscard]] const std::vector<BlockId>& order() const { return order_; }
  [[nodiscard]] u32 rank(BlockId block) const { return rank_[block]; }  // kNone if unreachable
  [[nodiscard]] bool dominates(BlockId a, BlockId b) const {
    return enter_[a] <= enter_[b] && enter_[b] < enter_[a] + size_[a];
  }

 private:
  void search(const Function& function);

  std::vector<BlockId> order_;
  std::vector<u32> rank_;
  std::vector<u32> enter_;  // a block's subtree is a range of these numbers
  std::vector<u32> size_;
};

struct Position {
  BlockId block = 0;
  u32 index = 0;
};

// PTX is not in SSA form, but most of its registers are: written once, before every read.
class Definitions {
 public:
  explicit Definitions(Function& function);

  [[nodiscard]] u32 reads(Register reg) const { return facts_[reg].reads; }
  [[nodiscard]] bool is_stable(const Value& value) const {
    return !value.is_register() || facts_[value.reg].is_stable;
  }
  // The one instruction that writes a stable register; null for any other value.
  [[nodiscard]] Instruction* of(const Value& value) const;
  [[nodiscard]] Position position_of(Register reg) const { return facts_[reg].position; }
  // Whether the sources of the instruction that wrote `reg` still hold the same at `use`.
  [[nodiscard]] bool sources_survive(Register reg, Position use) const;

  // Keeps the counts of reads true when an instruction is rewritten.
  void rewrite(Instruction& instruction, const Form& form, std::vector<Value> sources);

 private:
  struct Facts {
    Position position;
    u32 writes = 0;
    u32 reads = 0;
    bool is_stable = false;
  };

  Function& function_;
  std::vector<Facts> facts_;
};

// The registers whose values are still needed at the start and at the end of each block.
struct Liveness {
  explicit Liveness(const Function& function);

  std::vector<std::vector<Register>> at_start;
  std::vector<std::vector<Register>> at_end;
};

}  // namespace warpsim::lower
