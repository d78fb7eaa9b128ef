// Orders each stretch of straight code so that loads start early and their users come late, as far
// as the kernel's registers allow. A warp issues in order, so this decides what overlaps.
#include <algorithm>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

constexpr std::size_t kLongestStretch = 1024;  // keeps the work linear

// The assembler's view, in cycles. It cannot know what will hit, and assumes that nothing does.
constexpr s32 kGuardLatency = 9;

s32 assumed_latency(const Instruction& instruction) {
  s32 total = 0;
  for (const Cost::Part& part : instruction.cost.parts()) {
    s32 each = 4;
    if (part.unit == Unit::kFp64 || part.unit == Unit::kMultiplyWide) each = 8;
    if (part.unit == Unit::kSpecial || part.unit == Unit::kTensor || part.unit >= Unit::kConstant)
      each = 24;
    if (part.unit == Unit::kLoad || part.unit == Unit::kLoadPastL1) {
      each = instruction.form->space == Space::kShared ? 24 : 400;
    }
    if (part.in_chain) total += each * part.count;
  }
  return total;
}

s32 weight_of(Width width) { return width == Width::kWide ? 2 : width == Width::kWord ? 1 : 0; }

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
      link_memory(i);
    }
  }

  // `pressure` is the registers in use at its start. `condition` guards what follows it.
  void reorder(const std::vector<bool>& live_after, s32 pressure, s32 budget, Register condition) {
    for (const auto& [reg, holding] : current_) holdings_[holding].outlives = live_after[reg];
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

  // Whether the two could touch the same bytes, in one thread or in two of its warp.
  static bool may_overlap(const Instruction& a, const Instruction& b) {
    const Space first = a.form->space;
    const Space second = b.form->space;
    return first == second || first == Space::kGeneric || second == Space::kGeneric;
  }

  void link_memory(u32 i) {
    const Effect effect = code_[i].form->effect;
    if (effect == Effect::kUsesLanes && code_[i].form->flow == Flow::kCollective)
      link(std::exchange(last_collective_, i), i);
    if (effect != Effect::kReads && effect != Effect::kWrites) return;
    // Back to the last write of its own space, which already follows all that came before.
    for (u32 j = accesses_.size(); j-- > 0;) {
      const Instruction& earlier = code_[accesses_[j]];
      const bool earlier_writes = earlier.form->effect == Effect::kWrites;
      if ((earlier_writes || effect == Effect::kWrites) && may_overlap(earlier, code_[i]))
        link(accesses_[j], i);
      if (earlier_writes && earlier.form->space == code_[i].form->space) break;
    }
    accesses_.push_back(i);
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
  std::vector<u32> accesses_;
  u32 last_collective_ = kNone;
};

// The registers in use at a point, as a walk back through a block changes them.
class LiveSet {
 public:
  explicit LiveSet(const Function& function)
      : function_(function), live_(function.registers.size()) {}

  void set(Register reg, bool live) {
    if (live_[reg] != live) pressure_ += (live ? 1 : -1) * weight_of(function_.registers[reg]);
    live_[reg] = live;
  }
  void step_back(const Instruction& instruction) {
    for (const Register reg : instruction.results)
      set(reg, !instruction.overwrites() && live_[reg]);
    instruction.for_each_read([this](Register reg) { set(reg, true); });
  }

  [[nodiscard]] const std::vector<bool>& members() const { return live_; }
  [[nodiscard]] s32 pressure() const { return pressure_; }

 private:
  const Function& function_;
  std::vector<bool> live_;
  s32 pressure_ = 0;
};

void run(Function& function, const Target& target) {
  constexpr s32 kReserved = 2;  // the stack pointer, and one that is never given out
  const Liveness liveness(function);
  LiveSet live(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    std::vector<Instruction>& code = function.blocks[id].code;
    for (const Register reg : liveness.at_end[id]) live.set(reg, true);
    for (std::size_t end = code.size(); end != 0;) {
      std::size_t start = end;
      while (start != 0 && end - start < kLongestStretch &&
             code[start - 1].form->effect != Effect::kOrders)
        --start;
      if (start == end) {
        live.step_back(code[--end]);
        continue;
      }
      const std::vector<bool> live_after = live.members();
      for (std::size_t i = end; i-- > start;) live.step_back(code[i]);
      Stretch(function, std::span(code).subspan(start, end - start))
          .reorder(live_after, live.pressure(),
                   static_cast<s32>(target.register_budget) - kReserved,
                   end < code.size() ? code[end].guard.reg : kNone);
      end = start;
    }
    for (const Register reg : liveness.at_start[id]) live.set(reg, false);
  }
}

const Pass kPass{"lower.schedule", "Hoists loads and interleaves independent work", run};

}  // namespace
}  // namespace warpsim::lower
