// Orders each stretch of straight code so that loads start early and their users come late, as far
// as the kernel's registers allow. A warp issues in order, so this decides what overlaps.
// While a pipe is busy, work for the others goes first.
#include <algorithm>
#include <array>
#include <limits>
#include <numeric>
#include <set>
#include <utility>

#include "lower/analysis.h"
#include "lower/pass.h"
#include "lower/reordering.h"

namespace warpsim::lower {
namespace {

using Needs = Dependences::Follower::Needs;

// These keep the work linear.
constexpr std::size_t kLongestStretch = 2048;
constexpr u32 kFurthestForLoad = 384;
constexpr u32 kFurthest = 96;

// The assembler's view, in cycles. It cannot know what will hit, and assumes that nothing does, so
// registers alone limit the loads in flight (`order_loads` and `order_registers` of
// bench/lowering). The other two are the H100's `sm.guard_latency` and `barrier.latency`.
constexpr s32 kGuardLatency = 9;
constexpr s32 kBarrierLatency = 14;
constexpr s32 kFarLatency = 400;
constexpr s32 kLongestLead = 96;  // of a product's operand (`order_operands`)

s32 assumed_latency(const Instruction& instruction) {
  s32 total = 0;
  for (const Cost::Part& part : instruction.cost.parts()) {
    s32 each = 4;
    if (part.unit == Unit::kFp64 || part.unit == Unit::kMultiplyWide) each = 8;
    if (part.unit == Unit::kSpecial || part.unit == Unit::kTensor || part.unit >= Unit::kConstant)
      each = 24;
    const bool is_far =
        (part.unit >= Unit::kLoad && part.unit <= Unit::kLoadPastL1) || part.unit == Unit::kAtomic;
    if (is_far && instruction.form->space != Space::kShared && !instruction.results.empty())
      each = kFarLatency;
    if (part.in_chain) total += each * part.count;
  }
  return total;
}

// Cycles from one issue on a unit's pipe to the next, as the stall counts of sm_90's code show them
// (`order_special` and `order_operands`). Adds have two pipes, and so never wait.
struct Rate {
  enum Pipe : u8 { kFree, kInteger, kMultiply, kDouble, kSpecial, kTensor, kMemory, kCount } pipe;
  s32 interval;
};

Rate rate_of(Unit unit) {
  if (unit == Unit::kInteger || unit == Unit::kCondition) return {Rate::kInteger, 2};
  if (unit == Unit::kMultiply) return {Rate::kMultiply, 2};
  if (unit == Unit::kMultiplyWide) return {Rate::kMultiply, 4};
  if (unit == Unit::kFp64) return {Rate::kDouble, 2};
  if (unit == Unit::kSpecial) return {Rate::kSpecial, 8};
  if (unit == Unit::kTensor) return {Rate::kTensor, 3};
  if (unit >= Unit::kShuffle && unit <= Unit::kAtomic) return {Rate::kMemory, 4};
  return {Rate::kFree, 0};
}

// The pipe that an instruction holds longest, and for how long.
Rate rate_of(const Instruction& instruction) {
  std::array<s32, Rate::kCount> busy{};
  for (const Cost::Part& part : instruction.cost.parts()) {
    const Rate rate = rate_of(part.unit);
    busy[rate.pipe] += rate.interval * part.count;
  }
  const auto* longest = std::ranges::max_element(busy);
  return {static_cast<Rate::Pipe>(longest - busy.data()), *longest};
}

class Stretch {
 public:
  Stretch(std::span<Instruction> code, const LiveSet& live_at_end)
      : code_(code),
        dependences_(code, live_at_end),
        order_(code.size()),
        heights_(code.size()),
        leads_to_load_(code.size()),
        released_(code.size()),
        issued_(code.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    for (const Instruction& instruction : code) {
      latencies_.push_back(assumed_latency(instruction));
      rates_.push_back(rate_of(instruction));
      has_products_ |= rates_.back().pipe == Rate::kTensor;
    }
  }

  // `pressure` is the registers in use at its start. `condition` guards what follows it.
  void reorder(s32 pressure, s32 budget, Register condition) {
    budget_ = budget;
    measure_paths(dependences_.producer_of(condition));
    if (peak_of(pressure) > budget_) {
      rearrange(pressure, &Stretch::to_free_registers);
      // ptxas made it fit, so what is still over is values that it holds elsewhere or makes again.
      budget_ = std::max(budget_, peak_of(pressure));
    }
    if (std::ranges::count(leads_to_load_, true) != 0)
      rearrange(pressure, &Stretch::to_hoist_loads);
    rearrange(pressure, &Stretch::to_fill_gaps);
    if (has_products_ && hold_back_operands()) rearrange(pressure, &Stretch::to_fill_gaps);
    std::vector<Instruction> ordered;
    ordered.reserve(order_.size());
    for (const u32 node : order_) ordered.push_back(std::move(code_[node]));
    std::ranges::move(ordered, code_.begin());
  }

 private:
  [[nodiscard]] s32 delay(u32 node, Needs needs) const {
    return needs == Needs::kOrder ? 0
                                  : latencies_[node] + (needs == Needs::kGuard ? kGuardLatency : 0);
  }

  [[nodiscard]] s32 issue_of(u32 node) const {
    return std::max({now_, earliest_[node], free_at_[rates_[node].pipe]});
  }

  // A path also leads to the next instruction on a slow pipe, so that what feeds the busiest of
  // them comes first.
  void measure_paths(u32 condition) {
    std::array<s32, Rate::kCount> after{};
    for (u32 node = code_.size(); node-- > 0;) {
      heights_[node] = delay(node, node == condition ? Needs::kGuard : Needs::kValue);
      bool leads = latencies_[node] >= kFarLatency;
      for (const auto& [follower, needs] : dependences_.nodes()[node].followers) {
        heights_[node] = std::max(heights_[node], delay(node, needs) + heights_[follower]);
        leads |= needs != Needs::kOrder && leads_to_load_[follower];
      }
      leads_to_load_[node] = leads;
      const auto [pipe, interval] = rates_[node];
      if (pipe == Rate::kTensor || pipe == Rate::kSpecial)
        after[pipe] = heights_[node] = std::max(heights_[node], after[pipe] + interval);
    }
  }

  [[nodiscard]] s32 peak_of(s32 pressure) const {
    const Reordering rest(dependences_, order_, pressure);
    s32 peak = 0;
    for (u32 place = 0; place < rest.left(); ++place)
      peak = std::max(peak, rest.pressure_before(place));
    return peak;
  }

  void rearrange(s32 pressure, u32 (Stretch::*choose)(const Reordering&) const) {
    Reordering rest(dependences_, order_, pressure);
    earliest_ = released_;
    loaded_at_.assign(code_.size(), 0);
    free_at_ = {};
    for (now_ = 0; rest.left() != 0;) {
      const u32 place = (this->*choose)(rest);
      const u32 node = rest.at(place);
      rest.take(place);
      now_ = issue_of(node);
      issued_[node] = now_;
      free_at_[rates_[node].pipe] = now_ + rates_[node].interval;
      for (const auto& [follower, needs] : dependences_.nodes()[node].followers) {
        const s32 wait = delay(node, needs);
        earliest_[follower] = std::max(earliest_[follower], now_ + wait);
        if (wait >= kFarLatency) loaded_at_[follower] = now_ + wait;
      }
      const bool is_product = rates_[node].pipe == Rate::kTensor;  // its count is of work
      now_ += is_product ? 1 : static_cast<s32>(code_[node].cost.instructions());
      if (code_[node].issues(Unit::kBarrier)) now_ += kBarrierLatency;
    }
    order_ = rest.order();
  }

  // ptxas loads a product's operands from shared memory shortly before it, and not all at the
  // start. Returns whether the last order had any sooner.
  bool hold_back_operands() {
    bool holds = false;
    for (u32 node = 0; node < code_.size(); ++node) {
      if (code_[node].form->space != Space::kShared || code_[node].results.empty()) continue;
      s32 needed = std::numeric_limits<s32>::max();
      bool feeds_product = false;
      for (const auto& [follower, needs] : dependences_.nodes()[node].followers) {
        needed = std::min(needed, issued_[follower]);
        feeds_product |= needs != Needs::kOrder && rates_[follower].pipe == Rate::kTensor;
      }
      if (!feeds_product || needed - kLongestLead <= issued_[node]) continue;
      released_[node] = needed - kLongestLead;
      holds = true;
    }
    return holds;
  }

  // Visits the places of those that can go next, until `visit` returns false.
  template <class Wanted, class Visit>
  void for_each_that_fits(const Reordering& rest, u32 furthest, Wanted is_wanted,
                          Visit visit) const {
    s32 peak = 0;
    for (u32 place = 0; place < std::min(furthest, rest.left()); ++place) {
      peak = std::max(peak, rest.pressure_before(place));
      if (!rest.is_ready(place) || !is_wanted(rest.at(place))) continue;
      const bool fits = place == 0 || rest.growth(place) <= std::max(budget_ - peak, 0);
      if (fits && !visit(place)) return;
    }
  }

  // The three steps. Each returns the place of the next instruction.
  [[nodiscard]] u32 to_free_registers(const Reordering& rest) const {
    for (u32 place = 0; place < std::min(kFurthestForLoad, rest.left()); ++place) {
      if (rest.is_ready(place) && code_[rest.at(place)].form->effect == Effect::kNone &&
          rest.growth(place) <= 0)
        return place;
    }
    return 0;
  }

  // In the order of the source, with their addresses, unless those wait for other loads.
  [[nodiscard]] u32 to_hoist_loads(const Reordering& rest) const {
    u32 chosen = 0;
    for_each_that_fits(
        rest, kFurthestForLoad,
        [this](u32 node) { return leads_to_load_[node] && loaded_at_[node] <= now_; },
        [&chosen](u32 place) {
          chosen = place;
          return false;
        });
    return chosen;
  }

  // Of those that can issue soonest, the one with the longest way to go.
  [[nodiscard]] u32 to_fill_gaps(const Reordering& rest) const {
    const auto rank = [&](u32 place) {
      const u32 node = rest.at(place);
      return std::pair(issue_of(node), -heights_[node]);
    };
    u32 chosen = 0;
    for_each_that_fits(
        rest, has_products_ ? kFurthestForLoad : kFurthest, [](u32) { return true; },
        [&](u32 place) {
          if (rank(place) < rank(chosen)) chosen = place;
          return true;
        });
    return chosen;
  }

  std::span<Instruction> code_;
  Dependences dependences_;
  std::vector<u32> order_;
  s32 budget_ = 0;
  s32 now_ = 0;
  bool has_products_ = false;
  std::array<s32, Rate::kCount> free_at_{};
  // By node.
  std::vector<Rate> rates_;
  std::vector<s32> latencies_;
  std::vector<s32> heights_;
  std::vector<bool> leads_to_load_;
  std::vector<s32> released_;
  std::vector<s32> issued_;
  std::vector<s32> earliest_;
  std::vector<s32> loaded_at_;
};

// The call of a slow path, as in a division, ends a block of the machine's code.
bool ends_stretch(const Instruction& instruction) {
  if (instruction.issues(Unit::kBranch)) return true;
  return instruction.form->effect == Effect::kOrders &&
         !instruction.is<"bar.sync", "barrier.sync", "atom.", "red.", "ld.", "st.", "cp.async.c">();
}

// From sm_90 on, the pointers that a block indexes take registers of their own.
s32 registers_for_parameters(const Block& block, const Target& target) {
  std::set<Value> pointers;
  for (const Instruction& instruction : block.code) {
    if (target.architecture >= 90 && instruction.is<"mad.wide.">() &&
        !instruction.sources[2].is_register())
      pointers.insert(instruction.sources[2]);
  }
  return 2 * std::min<s32>(std::ssize(pointers), 2);
}

void run(Function& function, const Target& target) {
  constexpr s32 kReserved = 3;  // the stack pointer, and two that ptxas counts but never gives out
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
      Stretch stretch({code.data() + start, end - start}, live);
      for (std::size_t i = end; i-- > start;) live.step_back(code[i]);
      stretch.reorder(live.pressure(), budget, end < code.size() ? code[end].guard.reg : kNone);
      end = start;
    }
    for (const Register reg : liveness.at_start[id]) live.set(reg, false);
  }
}

const Pass kPass{"lower.schedule", "Hoists loads and interleaves independent work", run};

}  // namespace
}  // namespace warpsim::lower
