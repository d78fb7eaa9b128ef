// Pairs of instructions that the machine does as one. Only the cost is combined: both micro-ops
// stay, and one of them becomes free.
#include <algorithm>
#include <set>
#include <utility>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

bool is_logic(const Instruction& i) { return i.is<"and.b", "or.b", "xor.b", "not.b">(); }
bool is_predicate_logic(const Instruction& i) { return i.is<"and.pred", "or.pred", "xor.pred">(); }
bool is_sum(const Instruction& i) {
  return i.is_integer_add() ||
         i.is<"sub.s32", "sub.u32", "sub.s64", "sub.u64", "neg.s32", "neg.s64">();
}
bool has_number(const Instruction& i) { return i.sources.size() > 1 && i.sources[1].is_literal(); }

bool is_power_of_two_scale(const Instruction& multiply) {
  constexpr u32 kEighth = 0x3E00'0000;
  constexpr u32 kEight = 0x4100'0000;
  const u64 bits = multiply.sources[1].constant.value;
  return has_number(multiply) && bits >= kEighth && bits <= kEight && bits % (1 << 23) == 0;
}

class Combiner {
 public:
  Combiner(Function& function, const Target& target)
      : function_(function), architecture_(target.architecture), definitions_(function) {}

  void run() {
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) {
      for (Instruction& outer : function_.blocks[block_].code) {
        if (is_predicate_logic(outer)) {
          combine_predicates(outer);
        } else if (is_logic(outer)) {
          combine_logic(outer);
        } else if (outer.is<"mul.lo.s32", "mul.lo.u32", "mul.hi.u32">() && !outer.cost.is_free()) {
          combine_halves(outer);
        } else if (!outer.cost.is_free() && outer.form->effect == Effect::kNone) {
          combine_pair(outer);
        }
      }
      combined_.clear();
      inputs_.clear();
      halves_.clear();
    }
  }

 private:
  // The instruction in this block that makes `value`, if it still has a cost.
  [[nodiscard]] Instruction* producer(const Value& value, bool for_one_reader = true) const {
    Instruction* inner = definitions_.of(value);
    const bool fits = inner != nullptr && definitions_.position_of(value.reg).block == block_ &&
                      (!for_one_reader || definitions_.reads(value.reg) == 1);
    return fits && !inner->cost.is_free() ? inner : nullptr;
  }

  // Any function of three inputs is one instruction (LOP3), if at most one of them is a number.
  void combine_logic(Instruction& outer) {
    if (outer.cost.is_free()) return;
    std::set<Value> inputs(outer.sources.begin(), outer.sources.end());
    for (const Value& value : outer.sources) {
      Instruction* inner = producer(value);
      if (inner == nullptr || !inputs_.contains(inner)) continue;
      std::set<Value> all = inputs_[inner];
      all.insert(inputs.begin(), inputs.end());
      all.erase(value);
      if (all.size() > 3 || std::ranges::count_if(all, &Value::is_literal) > 1) continue;
      inner->cost = {};
      inputs = all;
    }
    inputs_[&outer] = inputs;
  }

  // Both halves of a product are one wide multiply.
  void combine_halves(Instruction& second) {
    const auto is_stable = [this](const Value& value) { return definitions_.is_stable(value); };
    if (second.is_guarded() || !std::ranges::all_of(second.sources, is_stable)) return;
    Instruction*& first = halves_[{second.sources[0], second.sources[1]}];
    if (first == nullptr || first->cost.is_free() ||
        first->is<"mul.hi">() == second.is<"mul.hi">()) {
      first = &second;
      return;
    }
    first->cost = Unit::kMultiplyWide;
    second.cost = {};
    combined_.insert(std::exchange(first, nullptr));
  }

  // A comparison can combine its outcome with one predicate. Otherwise that takes a PLOP3.
  void combine_predicates(Instruction& outer) {
    for (const Value& value : outer.sources) {
      const Instruction* inner = producer(value);
      if (inner != nullptr && inner->is<"setp.", "and.pred", "or.pred", "xor.pred">() &&
          combined_.insert(inner).second) {
        return;
      }
    }
    outer.cost = Unit::kInteger;
  }

  // Whether `outer` can do the work of `inner` too.
  [[nodiscard]] bool takes_in(const Instruction& outer, const Instruction& inner) const {
    if (is_sum(outer)) {
      return is_sum(inner) || inner.is<"mul.lo.s32", "mul.lo.u32">() ||  // IADD3, IMAD
             (has_number(inner) && inner.is<"shl.b32">()) ||
             (has_number(inner) && inner.is<"shr.u32", "shr.s32">() &&
              outer.is<"add.">());  // LEA.HI
    }
    if (architecture_ >= 90 && outer.is<"min.s32", "max.s32", "min.u32", "max.u32">())
      return inner.is_integer_add() || inner.name() == outer.name();  // VIADDMNMX, VIMNMX3
    return false;
  }

  // Whether `inner` can do the work of `outer` too.
  static bool finishes(const Instruction& inner, const Instruction& outer, u32 operand) {
    if (outer.is<"cvt.sat.f32.f32", "cvt.ftz.sat.f32.f32">()) return inner.issues(Unit::kFp32);
    if (outer.is<"mul.f32", "mul.ftz.f32">())
      return inner.name() == outer.name() && is_power_of_two_scale(outer);
    // Under a guard, it overwrites the other choice.
    return outer.is<"selp.">() && operand < 2 && outer.sources[1 - operand].is_register() &&
           outer.cost.instructions() == 1 && inner.form->effect == Effect::kNone &&
           inner.cost.instructions() == 1;
  }

  void combine_pair(Instruction& outer) {
    // Logic can also say whether its result is zero.
    if (outer.is<"setp.eq.", "setp.ne.">() && outer.sources.size() == 2 && has_number(outer) &&
        outer.sources[1].number() == 0 && outer.cost.instructions() == 1) {
      const Instruction* inner = producer(outer.sources[0], false);
      if (inner != nullptr && is_logic(*inner) && combined_.insert(inner).second) outer.cost = {};
      return;
    }
    for (u32 operand = 0; operand < outer.sources.size(); ++operand) {
      Instruction* inner = producer(outer.sources[operand]);
      if (inner == nullptr) continue;
      if (!combined_.contains(inner) && takes_in(outer, *inner)) {
        // IMAD cannot negate a factor, unless that is a number.
        if (outer.is<"sub.">() && operand == 1 && inner->is<"mul.">() && !has_number(*inner))
          continue;
        if (!is_sum(*inner)) outer.cost = inner->cost;
        inner->cost = {};
        combined_.insert(&outer);
        return;
      }
      if (finishes(*inner, outer, operand)) {
        outer.cost = {};
        return;
      }
    }
  }

  Function& function_;
  u32 architecture_;
  Definitions definitions_;
  BlockId block_ = 0;
  std::set<const Instruction*> combined_;                 // these have no room for more
  std::map<const Instruction*, std::set<Value>> inputs_;  // of logic
  std::map<std::set<Value>, Instruction*> halves_;        // by their factors
};

void run(Function& function, const Target& target) { Combiner(function, target).run(); }

const Pass kPass{"lower.combine_instructions",
                 "Charges one instruction for pairs that the machine does as one", run};

}  // namespace
}  // namespace warpsim::lower
