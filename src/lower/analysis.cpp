#include "lower/analysis.h"

#include <algorithm>
#include <utility>

namespace warpsim::lower {

void Dominators::search(const Function& function) {
  struct Visit {
    BlockId block;
    std::vector<BlockId> left;
  };
  std::vector<bool> seen(function.blocks.size());
  std::vector<Visit> path{{0, function.blocks[0].successors()}};
  seen[0] = true;
  while (!path.empty()) {
    if (path.back().left.empty()) {
      order_.push_back(path.back().block);
      path.pop_back();
      continue;
    }
    const BlockId next = path.back().left.back();
    path.back().left.pop_back();
    if (!seen[next]) path.push_back({next, function.blocks[next].successors()});
    seen[next] = true;
  }
  std::ranges::reverse(order_);
  for (u32 i = 0; i < order_.size(); ++i) rank_[order_[i]] = i;
}

// Cooper, Harvey and Kennedy's iteration, on ranks.
Dominators::Dominators(const Function& function)
    : rank_(function.blocks.size(), kNone), enter_(rank_), size_(rank_.size(), 1) {
  search(function);
  const std::vector<std::vector<BlockId>> predecessors = function.predecessors();
  std::vector<u32> parent(order_.size(), kNone);
  parent[0] = 0;
  const auto common = [&parent](u32 a, u32 b) {
    while (a != b) a > b ? a = parent[a] : b = parent[b];
    return a;
  };
  for (bool changed = true; std::exchange(changed, false);) {
    for (u32 i = 1; i < order_.size(); ++i) {
      u32 nearest = kNone;
      for (const BlockId predecessor : predecessors[order_[i]]) {
        const u32 other = rank_[predecessor];
        if (other != kNone && parent[other] != kNone)
          nearest = nearest == kNone ? other : common(nearest, other);
      }
      changed |= std::exchange(parent[i], nearest) != nearest;
    }
  }
  for (u32 i = order_.size(); i-- > 1;) size_[order_[parent[i]]] += size_[order_[i]];
  std::vector<u32> next_free(order_.size(), 1);
  enter_[0] = 0;
  for (u32 i = 1; i < order_.size(); ++i) {
    enter_[order_[i]] = next_free[parent[i]];
    next_free[parent[i]] += size_[order_[i]];
    next_free[i] = enter_[order_[i]] + 1;
  }
}

Definitions::Definitions(Function& function)
    : function_(function), facts_(function.registers.size()) {
  const auto for_each_instruction = [&function](auto visit) {
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      const std::vector<Instruction>& code = function.blocks[id].code;
      for (u32 i = 0; i < code.size(); ++i) visit(code[i], Position{id, i});
    }
  };
  for_each_instruction([this](const Instruction& instruction, Position at) {
    for (const Register reg : instruction.results) {
      Facts& facts = facts_[reg];
      facts.position = at;
      facts.is_stable = ++facts.writes == 1 && !instruction.is_guarded();
    }
  });
  const Dominators dominators(function);
  for_each_instruction([&](const Instruction& instruction, Position at) {
    instruction.for_each_read([&](Register reg) {
      Facts& facts = facts_[reg];
      ++facts.reads;
      const Position write = facts.position;
      facts.is_stable &= write.block == at.block ? write.index < at.index
                                                 : dominators.dominates(write.block, at.block);
    });
  });
}

Instruction* Definitions::of(const Value& value) const {
  if (!value.is_register() || !is_stable(value)) return nullptr;
  const Position at = position_of(value.reg);
  return &function_.blocks[at.block].code[at.index];
}

bool Definitions::sources_survive(Register reg, Position use) const {
  constexpr u32 kFurthest = 512;  // keeps the search linear
  const Position write = position_of(reg);
  const std::vector<Instruction>& code = function_.blocks[write.block].code;
  return std::ranges::all_of(code[write.index].sources, [&](const Value& source) {
    if (is_stable(source)) return true;
    if (write.block != use.block || use.index - write.index > kFurthest) return false;
    return std::none_of(code.begin() + write.index, code.begin() + use.index,
                        [&](const Instruction& between) {
                          return std::ranges::count(between.results, source.reg) != 0;
                        });
  });
}

void Definitions::rewrite(Instruction& instruction, const Form& form, std::vector<Value> sources) {
  instruction.for_each_read([this](Register reg) { --facts_[reg].reads; });
  instruction.become(form, std::move(sources));
  instruction.for_each_read([this](Register reg) { ++facts_[reg].reads; });
}

// Follows each register back from its reads, so the work is the size of the answer.
Liveness::Liveness(const Function& function) : at_start(function.blocks.size()), at_end(at_start) {
  std::vector<std::vector<BlockId>> read_first(function.registers.size());
  std::vector<std::vector<BlockId>> overwritten(function.registers.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const Instruction& instruction : function.blocks[id].code) {
      instruction.for_each_read([&](Register reg) {
        if (overwritten[reg].empty() || overwritten[reg].back() != id)
          read_first[reg].push_back(id);
      });
      if (!instruction.overwrites()) continue;
      for (const Register reg : instruction.results) overwritten[reg].push_back(id);
    }
  }
  const std::vector<std::vector<BlockId>> predecessors = function.predecessors();
  for (Register reg = 0; reg < function.registers.size(); ++reg) {
    const auto add = [reg](std::vector<Register>& set) {
      if (!set.empty() && set.back() == reg) return false;
      set.push_back(reg);
      return true;
    };
    for (std::vector<BlockId>& pending = read_first[reg]; !pending.empty();) {
      const BlockId id = pending.back();
      pending.pop_back();
      if (!add(at_start[id])) continue;
      for (const BlockId before : predecessors[id]) {
        if (add(at_end[before]) && !std::ranges::binary_search(overwritten[reg], before))
          pending.push_back(before);
      }
    }
  }
}

}  // namespace warpsim::lower
