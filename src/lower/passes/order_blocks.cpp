// Puts the blocks in the order that makes lanes reconverge: each block after all that lead to it,
// and a loop's exits after its whole body. On the way it drops unreachable blocks and joins those
// that always run together.
#include <algorithm>
#include <set>
#include <utility>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

void invert_branch(Block& block) {
  std::swap(block.targets[0], block.next);
  block.code.back().guard_inverted = !block.code.back().guard_inverted;
}

bool ends_in_plain_branch(const Block& block) {
  return block.ends_in_jump() && block.code.back().form->flow == Flow::kBranch &&
         block.code.back().ptx_count_if_active == 0;
}

void join_blocks(Function& function) {
  const Dominators dominators(function);
  std::vector<u32> entrances(function.blocks.size());
  for (const BlockId id : dominators.order()) {
    for (const BlockId successor : function.blocks[id].successors()) ++entrances[successor];
  }
  for (const BlockId id : dominators.order()) {
    Block& block = function.blocks[id];
    while (block.next != kNone && entrances[block.next] == 1) {
      Block& next = function.blocks[block.next];
      if (ends_in_plain_branch(block) && next.code.empty() && next.ptx_count == 1) {
        // `@p bra A; bra B` is one branch to B.
        block.next = std::exchange(next, {}).next;
        invert_branch(block);
        block.code.back().ptx_count_if_active = 1;
      } else if (block.ends_in_jump()) {
        break;
      } else {
        Block joined = std::exchange(next, {});
        std::ranges::move(joined.code, std::back_inserter(block.code));
        block.ptx_count += joined.ptx_count;
        block.targets = joined.targets;
        block.next = joined.next;
      }
    }
  }
}

std::vector<BlockId> latches_of(BlockId header, const std::vector<BlockId>& predecessors,
                                const Dominators& dominators) {
  std::vector<BlockId> latches;
  std::ranges::copy_if(predecessors, std::back_inserter(latches), [&](BlockId before) {
    return dominators.rank(before) != kNone && dominators.dominates(header, before);
  });
  return latches;
}

// With one way back to the top, lanes that `continue` wait for the others.
void unify_latches(Function& function) {
  const Dominators dominators(function);
  const std::vector<std::vector<BlockId>> predecessors = function.predecessors();
  for (const BlockId header : dominators.order()) {
    const std::vector<BlockId> latches = latches_of(header, predecessors[header], dominators);
    if (latches.size() < 2) continue;
    const BlockId common = function.blocks.size();
    for (const BlockId latch : latches) {
      Block& block = function.blocks[latch];
      std::ranges::replace(block.targets, header, common);
      if (block.next == header) block.next = common;
    }
    function.blocks.emplace_back().next = header;
  }
}

struct Nesting {
  // The header of the innermost loop around each block. A header belongs to the loop around its
  // own.
  std::vector<BlockId> enclosing;
  std::vector<bool> is_header;
};

Nesting find_loops(const Function& function, const Dominators& dominators) {
  const std::vector<std::vector<BlockId>> predecessors = function.predecessors();
  Nesting loops{std::vector<BlockId>(function.blocks.size(), kNone),
                std::vector<bool>(function.blocks.size())};
  std::for_each(dominators.order().rbegin(), dominators.order().rend(), [&](BlockId header) {
    std::vector<BlockId> pending = latches_of(header, predecessors[header], dominators);
    loops.is_header[header] = !pending.empty();
    while (!pending.empty()) {
      BlockId id = pending.back();
      pending.pop_back();
      while (loops.enclosing[id] != kNone) id = loops.enclosing[id];
      if (id == header || dominators.rank(id) == kNone) continue;
      loops.enclosing[id] = header;
      pending.insert(pending.end(), predecessors[id].begin(), predecessors[id].end());
    }
  });
  return loops;
}

std::vector<BlockId> reconvergent_order(const Function& function, const Dominators& dominators,
                                        const Nesting& loops) {
  const auto for_each_forward = [&](BlockId id, auto visit) {
    for (const BlockId successor : function.blocks[id].successors()) {
      if (dominators.rank(successor) > dominators.rank(id)) visit(successor);
    }
  };
  std::vector<u32> waiting_for(function.blocks.size());
  for (const BlockId id : dominators.order())
    for_each_forward(id, [&](BlockId next) { ++waiting_for[next]; });

  std::vector<BlockId> order;
  std::map<BlockId, std::set<BlockId>> ready{{kNone, {0}}};  // by loop
  for (std::vector<BlockId> open{kNone}; !open.empty();) {
    std::set<BlockId>& candidates = ready[open.back()];
    if (candidates.empty()) {
      open.pop_back();
      continue;
    }
    const BlockId id = candidates.extract(candidates.begin()).value();
    order.push_back(id);
    if (loops.is_header[id]) open.push_back(id);
    for_each_forward(id, [&](BlockId next) {
      if (--waiting_for[next] == 0) ready[loops.enclosing[next]].insert(next);
    });
  }
  return order;
}

void run(Function& function, const Target& /*target*/) {
  join_blocks(function);
  unify_latches(function);
  const Dominators dominators(function);
  const Nesting loops = find_loops(function, dominators);
  const std::vector<BlockId> order = reconvergent_order(function, dominators, loops);
  std::vector<BlockId> new_id(function.blocks.size());
  for (BlockId id = 0; id < order.size(); ++id) new_id[order[id]] = id;
  std::vector<Block> blocks;
  for (const BlockId old : order) {
    Block& block = blocks.emplace_back(std::move(function.blocks[old]));
    for (BlockId& target : block.targets) target = new_id[target];
    if (block.next != kNone) block.next = new_id[block.next];
    // The way on needs no branch, and the way back should need only one.
    if (ends_in_plain_branch(block) &&
        (block.targets[0] == blocks.size() ||
         (block.next < blocks.size() && block.targets[0] > blocks.size())))
      invert_branch(block);
  }
  function.blocks = std::move(blocks);
}

const Pass kPass{"order_blocks", run};

}  // namespace
}  // namespace warpsim::lower
