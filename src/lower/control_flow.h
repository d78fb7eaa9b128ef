// Loops and divergence, for a function whose blocks are in order: a loop is then a range of blocks,
// and so is the code between a branch and the place where its lanes meet again.
#pragma once

#include <vector>

#include "lower/analysis.h"

namespace warpsim::lower {

class Loops {
 public:
  explicit Loops(const Function& function);

  // The header of the outermost loop that holds `block` and ends before `limit`, or else `block`.
  [[nodiscard]] BlockId start_of(BlockId block, BlockId limit = kNone) const;
  // The block that runs before that loop, or else `block`.
  [[nodiscard]] BlockId before(BlockId block, BlockId limit = kNone) const;
  [[nodiscard]] BlockId innermost(BlockId block) const { return innermost_[block]; }  // or kNone
  // For a header: that of the loop around its own, or kNone; and the block that runs before it.
  [[nodiscard]] BlockId around(BlockId header) const { return outer_[header]; }
  [[nodiscard]] BlockId entrance(BlockId header) const { return entrance_[header]; }
  [[nodiscard]] u32 depth(BlockId block) const;

 private:
  [[nodiscard]] BlockId outermost(BlockId block, BlockId limit) const;

  std::vector<BlockId> innermost_;
  // By header.
  std::vector<BlockId> last_;
  std::vector<BlockId> outer_;
  std::vector<BlockId> entrance_;
};

// What can differ between the lanes of a warp. Lanes that have exited do not count.
class Divergence {
 public:
  explicit Divergence(Function& function);

  [[nodiscard]] bool is_uniform(const Value& value) const {
    return !value.is_register() || !varies_[value.reg];
  }
  // Whether all lanes run the block together.
  [[nodiscard]] bool is_convergent(BlockId block) const { return !is_split_[block]; }
  // Where the lanes that part at the end of `block` meet again; kNone if they never do either.
  [[nodiscard]] BlockId join_of(BlockId block) const;
  [[nodiscard]] const Loops& loops() const { return loops_; }

 private:
  void find_joins();
  bool sweep(const Definitions& definitions);
  [[nodiscard]] bool lanes_part(BlockId block) const;
  [[nodiscard]] bool gives_uniform(const Instruction& instruction) const;

  const Function& function_;
  Loops loops_;
  std::vector<BlockId> join_;  // the number of blocks if the paths end apart
  std::vector<bool> has_two_ways_;
  std::vector<BlockId> split_until_;
  std::vector<bool> is_split_;
  std::vector<bool> varies_;
};

}  // namespace warpsim::lower
