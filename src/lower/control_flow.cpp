#include "lower/control_flow.h"

#include <algorithm>

#include "lower/counted_loop.h"

namespace warpsim::lower {

Loops::Loops(const Function& function)
    : innermost_(function.blocks.size(), kNone),
      last_(innermost_),
      outer_(innermost_),
      entrance_(innermost_.size(), 0) {
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    for (const BlockId successor : function.blocks[id].successors())
      (successor <= id ? last_ : entrance_)[successor] = id;
  }
  BlockId open = kNone;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    while (open != kNone && last_[open] < id) open = outer_[open];
    if (last_[id] != kNone) {
      outer_[id] = open;
      open = id;
    }
    innermost_[id] = open;
  }
}

BlockId Loops::outermost(BlockId block, BlockId limit) const {
  BlockId found = kNone;
  for (BlockId header = innermost_[block]; header != kNone && last_[header] < limit;
       header = outer_[header]) {
    found = header;
  }
  return found;
}

u32 Loops::depth(BlockId block) const {
  u32 depth = 0;
  for (BlockId header = innermost_[block]; header != kNone; header = outer_[header]) ++depth;
  return depth;
}

BlockId Loops::start_of(BlockId block, BlockId limit) const {
  return std::min(block, outermost(block, limit));
}

BlockId Loops::before(BlockId block, BlockId limit) const {
  const BlockId header = outermost(block, limit);
  return header == kNone ? block : entrance_[header];
}

Divergence::Divergence(Function& function)
    : function_(function),
      loops_(function),
      has_two_ways_(function.blocks.size()),
      split_until_(function.blocks.size()),
      is_split_(function.blocks.size()),
      varies_(function.registers.size()) {
  constexpr u32 kMostSweeps = 12;  // keeps the work linear
  find_joins();
  if (!function.is_kernel) split_until_[0] = function.blocks.size();
  const Definitions definitions(function);
  for (u32 sweeps = 0; sweep(definitions); ++sweeps) {
    if (sweeps == kMostSweeps) varies_.assign(varies_.size(), true);
  }
}

// Post-dominators, with each loop taken to end after its last block. A side exit joins nothing.
void Divergence::find_joins() {
  const BlockId end = function_.blocks.size();
  const std::vector<std::vector<BlockId>> predecessors = function_.predecessors();
  join_.assign(end, end);
  for (BlockId id = end; id-- > 0;) {
    std::vector<BlockId> ways = function_.blocks[id].successors();
    const bool goes_back = std::ranges::any_of(ways, [id](BlockId way) { return way <= id; });
    if (ways.size() > 1 && !goes_back) {
      std::erase_if(ways, [&](BlockId way) {
        return way + 1 != end && predecessors[way].size() == 1 &&
               function_.blocks[way].successors().empty();
      });
    }
    has_two_ways_[id] = ways.size() > 1;
    std::erase_if(ways, [id](BlockId way) { return way <= id; });
    if (ways.empty() && goes_back) ways = {id + 1};
    if (ways.empty()) continue;
    BlockId join = ways[0];
    for (BlockId other : ways) {
      while (join != other) join < other ? join = join_[join] : other = join_[other];
    }
    join_[id] = join;
  }
}

bool Divergence::lanes_part(BlockId block) const {
  if (!has_two_ways_[block]) return false;
  bool varies = false;
  function_.blocks[block].code.back().for_each_read([&](Register reg) { varies |= varies_[reg]; });
  return varies;
}

BlockId Divergence::join_of(BlockId block) const {
  return lanes_part(block) && join_[block] != function_.blocks.size() ? join_[block] : kNone;
}

bool Divergence::gives_uniform(const Instruction& instruction) const {
  if (!is_uniform(instruction.guard) && !instruction.results_are_new) return false;
  if (instruction.is<"vote.", "redux.", "activemask.">())
    return is_uniform(instruction.sources.empty() ? Value{} : instruction.sources.back());
  if (instruction.is<"shfl.sync.idx">()) {
    const Value& segments = instruction.sources[2];
    return is_uniform(instruction.sources[1]) && segments.is_literal() && segments.number() == 31;
  }
  const Form& form = *instruction.form;
  const bool is_common_load = instruction.is<"ld.", "ldu.">() && form.effect != Effect::kOrders &&
                              form.space != Space::kLocal && form.space != Space::kGeneric;
  if (form.effect != Effect::kNone && !is_common_load &&
      !CountedLoop::is_count_of_trips(instruction))
    return false;
  return !instruction.is<"%tid", "%lane">() &&
         std::ranges::all_of(instruction.sources,
                             [this](auto& value) { return is_uniform(value); });
}

// Returns whether it learnt anything.
bool Divergence::sweep(const Definitions& definitions) {
  bool changed = false;
  BlockId split_until = 0;
  for (BlockId id = 0; id < function_.blocks.size(); ++id) {
    split_until = std::max(split_until, split_until_[id]);
    is_split_[id] = id < split_until;
    for (const Instruction& instruction : function_.blocks[id].code) {
      for (const Register reg : instruction.results) {
        if (varies_[reg]) continue;
        // What some lanes write, or read at another time than the rest, differs once they meet.
        const bool is_partial =
            is_split_[id] &&
            (!definitions.is_stable({reg}) || instruction.form->effect > Effect::kReadsConstants);
        if (is_partial || !gives_uniform(instruction)) changed = varies_[reg] = true;
      }
    }
    if (!lanes_part(id)) continue;
    split_until = std::max(split_until, join_[id]);
    const BlockId start = loops_.start_of(id, join_[id]);
    if (loops_.before(id, join_[id]) != id && split_until_[start] < join_[id]) {
      split_until_[start] = join_[id];
      changed = true;
    }
  }
  return changed;
}

}  // namespace warpsim::lower
