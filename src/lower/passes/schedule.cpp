// Orders each stretch of straight code so that loads start early and their users come late, as far
// as the kernel's registers allow. A warp issues in order, so this decides what overlaps.
#include <algorithm>
#include <set>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "lower/analysis.h"
#include "lower/live_set.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// These keep the work linear. A cut is a store that no access of its space crosses.
constexpr std::size_t kLongestStretch = 1024;
constexpr u32 kWritesBetweenCuts = 32;

// The assembler's view, in cycles. It cannot know what will hit, and assumes that nothing does.
constexpr s32 kGuardLatency = 9;
constexpr s32 kBarrierLatency = 14;

s32 assumed_latency(const Instruction& instruction) {
  s32 total = 0;
  for (const Cost::Part& part : instruction.cost.parts()) {
    s32 each = 4;
    if (part.unit == Unit::kFp64 || part.unit == Unit::kMultiplyWide) each = 8;
    if (part.unit == Unit::kSpecial || part.unit == Unit::kTensor || part.unit >= Unit::kConstant)
      each = 24;
    const bool is_far = part.unit == Unit::kTexture || part.unit == Unit::kLoad ||
                        part.unit == Unit::kLoadPastL1 || part.unit == Unit::kAtomic;
    if (is_far && instruction.form->space != Space::kShared && !instruction.results.empty())
      each = 400;
    if (part.in_chain) total += each * part.count;
  }
  return total;
}

// One value that a register holds.
struct Holding {
  u32 producer = kNone;
  s32 weight = 0;
  std::vector<u32> readers{};
  u32 reads_left = 0;
  bool outlives = false;
};

struct Node {
  std::vector<std::pair<u32, s32>> followers;  // each with its delay
  std::vector<u32> reads;                      // holdings
  std::vector<u32> writes;
  u32 waiting_for = 0;
  s32 height = 0;
  s32 earliest = 0;
};

class Stretch {
 public:
  Stretch(const Function& function, std::span<Instruction> code)
      : function_(function), code_(code), nodes_(code.size()) {
    for (u32 i = 0; i < code.size(); ++i) {
      link_registers(i);
      link_effects(i);
    }
  }

  void note_live_at_end(const std::vector<bool>& is_live) {
    for (const auto& [reg, holding] : current_) holdings_[holding].outlives = is_live[reg];
  }

  // `pressure` is the registers in use at its start. `condition` guards what follows it.
  void reorder(s32 pressure, s32 budget, Register condition) {
    if (const auto found = current_.find(condition); found != current_.end()) {
      const u32 producer = holdings_[found->second].producer;
      if (producer != kNone)
        nodes_[producer].height = kGuardLatency + assumed_latency(code_[producer]);
    }
    std::vector<u32> ready;
    for (u32 i = nodes_.size(); i-- > 0;) {
      Node& node = nodes_[i];
      node.height = std::max(node.height, assumed_latency(code_[i]));
      for (const auto& [follower, delay] : node.followers)
        node.height = std::max(node.height, delay + nodes_[follower].height);
      if (node.waiting_for == 0) ready.push_back(i);
    }

    std::vector<Instruction> ordered;
    for (s32 now = 0; !ready.empty();) {
      const auto best = std::ranges::min_element(ready, {}, [&](u32 i) {
        const s32 growth = growth_of(nodes_[i]);
        // Out of registers, fall back on the order of the source.
        if (growth > 0 && pressure + growth > budget) return std::tuple(true, 0, 0, i);
        return std::tuple(false, std::max(now, nodes_[i].earliest), -nodes_[i].height, i);
      });
      const u32 chosen = *best;
      ready.erase(best);
      const Node& node = nodes_[chosen];
      now = std::max(now, node.earliest);
      pressure += growth_of(node);
      for (const u32 holding : node.reads) --holdings_[holding].reads_left;
      for (const auto& [follower, delay] : node.followers) {
        nodes_[follower].earliest = std::max(nodes_[follower].earliest, now + delay);
        if (--nodes_[follower].waiting_for == 0) ready.push_back(follower);
      }
      now += static_cast<s32>(code_[chosen].cost.instructions());
      if (code_[chosen].issues(Unit::kBarrier)) now += kBarrierLatency;
      ordered.push_back(std::move(code_[chosen]));
    }
    std::ranges::move(ordered, code_.begin());
  }

 private:
  void link(u32 before, u32 after, s32 delay = 0) {
    if (before == kNone || before == after) return;
    nodes_[before].followers.emplace_back(after, delay);
    ++nodes_[after].waiting_for;
  }

  u32 holding_of(Register reg) {
    const auto [found, is_new] = current_.emplace(reg, holdings_.size());
    if (is_new) holdings_.push_back({kNone, weight_of(function_.registers[reg])});
    return found->second;
  }

  void link_registers(u32 i) {
    const Instruction& instruction = code_[i];
    const auto read = [&](Register reg) {
      const u32 id = holding_of(reg);
      if (std::ranges::count(nodes_[i].reads, id) != 0) return;
      Holding& holding = holdings_[id];
      if (holding.producer != kNone) {
        link(holding.producer, i,
             assumed_latency(code_[holding.producer]) +
                 (reg == instruction.guard.reg ? kGuardLatency : 0));
      }
      holding.readers.push_back(i);
      ++holding.reads_left;
      nodes_[i].reads.push_back(id);
    };
    instruction.for_each_read(read);
    for (const Register reg : instruction.results) {
      if (!instruction.overwrites()) read(reg);
      const Holding& old = holdings_[holding_of(reg)];
      link(old.producer, i);
      for (const u32 reader : old.readers) link(reader, i);
      nodes_[i].writes.push_back(current_[reg] = holdings_.size());
      holdings_.push_back({i, weight_of(function_.registers[reg])});
    }
  }

  // Like ptxas, it tells accesses apart only by their offsets from one address. In shared memory
  // it keeps their order even so, for code that counts on a warp's lanes running in step.
  [[nodiscard]] bool may_overlap(u32 first, u32 second) const {
    const Instruction& a = code_[first];
    const Instruction& b = code_[second];
    const Space space = a.form->space;
    if (space != b.form->space) return space == Space::kGeneric || b.form->space == Space::kGeneric;
    const bool have_one_base =
        (space == Space::kGlobal || space == Space::kLocal) && a.is({"ld.", "st."}) &&
        b.is({"ld.", "st."}) && a.sources[0] == b.sources[0] &&
        (!a.sources[0].is_register() || nodes_[first].reads[0] == nodes_[second].reads[0]);
    return !have_one_base || (a.immediate < b.immediate + b.form->access_bytes &&
                              b.immediate < a.immediate + a.form->access_bytes);
  }

  void link_accesses(u32 i) {
    const bool writes = code_[i].form->effect == Effect::kWrites;
    const bool is_cut = writes && ++writes_ % kWritesBetweenCuts == 0;
    for (u32 j = accesses_.size(); j-- > 0;) {
      const auto [earlier, was_cut] = accesses_[j];
      const bool earlier_writes = code_[earlier].form->effect == Effect::kWrites;
      if (!writes && !earlier_writes) continue;
      const bool is_alike = code_[earlier].form->space == code_[i].form->space;
      if ((is_alike && (is_cut || was_cut || (writes && earlier_writes))) ||
          may_overlap(earlier, i))
        link(earlier, i);
      if (is_alike && was_cut) break;
    }
    accesses_.emplace_back(i, is_cut);
  }

  // Arithmetic can cross a barrier or an atomic, and a read of constants can cross an atomic.
  void link_effects(u32 i) {
    const Form& form = *code_[i].form;
    if (form.effect == Effect::kNone) return link(order_before_last_, i);
    link(form.effect == Effect::kReadsConstants ? last_barrier_ : last_order_, i);
    if (form.effect == Effect::kOrders) {
      for (const u32 earlier : std::exchange(since_order_, {})) link(earlier, i);
      accesses_.clear();
      order_before_last_ = std::exchange(last_order_, i);
      if (!code_[i].is({"atom.", "red."})) last_barrier_ = i;
      return;
    }
    since_order_.push_back(i);
    if (form.flow == Flow::kCollective) link(std::exchange(last_collective_, i), i);
    if (form.effect == Effect::kReads || form.effect == Effect::kWrites) link_accesses(i);
  }

  [[nodiscard]] s32 growth_of(const Node& node) const {
    s32 growth = 0;
    for (const u32 id : node.writes)
      growth += holdings_[id].reads_left != 0 || holdings_[id].outlives ? holdings_[id].weight : 0;
    for (const u32 id : node.reads)
      growth -= holdings_[id].reads_left == 1 && !holdings_[id].outlives ? holdings_[id].weight : 0;
    return growth;
  }

  const Function& function_;
  std::span<Instruction> code_;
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

// The call of a slow path, as in a division, ends a block of the machine's code.
bool ends_stretch(const Instruction& instruction) {
  if (instruction.issues(Unit::kBranch)) return true;
  return instruction.form->effect == Effect::kOrders &&
         !instruction.is({"bar.sync", "barrier.sync", "atom.", "red.", "ld.", "st.", "cp.async.c"});
}

// From sm_90 on, the pointers that a block indexes take registers of their own.
s32 registers_for_parameters(const Block& block, const Target& target) {
  std::set<Value> pointers;
  for (const Instruction& instruction : block.code) {
    if (target.architecture >= 90 && instruction.is({"mad.wide."}) &&
        !instruction.sources[2].is_register())
      pointers.insert(instruction.sources[2]);
  }
  return 2 * std::min<s32>(std::ssize(pointers), 2);
}

void run(Function& function, const Target& target) {
  constexpr s32 kReserved = 2;  // the stack pointer, and one that is never given out
  const Liveness liveness(function);
  LiveSet live(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    std::vector<Instruction>& code = function.blocks[id].code;
    const s32 budget = static_cast<s32>(target.register_budget) - kReserved -
                       registers_for_parameters(function.blocks[id], target);
    for (const Register reg : liveness.at_end[id]) live.set(reg, true);
    for (std::size_t end = code.size(); end != 0;) {
      std::size_t start = end;
      while (start != 0 && end - start < kLongestStretch && !ends_stretch(code[start - 1])) --start;
      if (start == end) {
        live.step_back(code[--end]);
        continue;
      }
      Stretch stretch(function, std::span(code).subspan(start, end - start));
      stretch.note_live_at_end(live.members());
      for (std::size_t i = end; i-- > start;) live.step_back(code[i]);
      stretch.reorder(live.pressure(), budget, end < code.size() ? code[end].guard.reg : kNone);
      end = start;
    }
    for (const Register reg : liveness.at_start[id]) live.set(reg, false);
  }
}

const Pass kPass{"lower.schedule", "Hoists loads and interleaves independent work", run,
                 Pass::Accesses::kMoved};

}  // namespace
}  // namespace warpsim::lower
