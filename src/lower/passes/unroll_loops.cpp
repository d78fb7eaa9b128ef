// Unrolls short counted loops, so that the loads of several trips overlap. Like ptxas, it runs four
// trips at a time, then two, then one; with a known count, all or as many as fit.
#include <algorithm>

#include "lower/control_flow.h"
#include "lower/counted_loop.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

constexpr u32 kMostMicroOps = 3200;  // of all copies, which keeps the work linear

// A loop's body as ptxas weighs it. The names in brackets are experiments of bench/lowering.
struct Body {
  u32 size = 1;  // with the branch; work on 64 bits counts as one (unroll_wide)
  u32 steps = 0;
  u32 global_loads = 0;
  u32 shared_loads = 0;
  bool can_be_copied = true;
  bool needs_lanes_in_step = false;

  explicit Body(const Block& block) {
    for (const Instruction& instruction : std::span(block.code).first(block.code.size() - 1)) {
      const Effect effect = instruction.form->effect;
      const bool adds = instruction.is_integer_add() && !instruction.cost.is_free();
      // `charge_moves` has not run yet.
      const bool sets_number = instruction.is_copy() && instruction.sources[0].is_literal();
      const u32 issued = sets_number ? 1 : instruction.cost.instructions();
      const bool is_sequence =
          instruction.issues(Unit::kSpecial) || instruction.issues(Unit::kTensor);
      size += is_sequence ? issued : std::min(issued, 1U);
      if (adds && instruction.sources[1].is_literal() && is_counter(block, instruction)) ++steps;
      if (instruction.reads_global_memory()) {
        global_loads += instruction.results.empty() ? 0 : 1;  // no copies (unroll_with_copy)
      } else if (instruction.issues(Unit::kLoad)) {
        ++shared_loads;
      }
      // Not with a call, nor with a clock, which runs by the count of PTX instructions.
      const bool is_clock = instruction.is<"%">() && effect == Effect::kOrders;
      can_be_copied &= !instruction.issues(Unit::kBranch) && !is_clock;
      needs_lanes_in_step |= instruction.ptx_count_if_active != 0 ||
                             (effect > Effect::kWrites && !instruction.is<"cp.async">());
    }
    can_be_copied &= block.code.size() <= kMostMicroOps / 8;
  }

  static bool is_counter(const Block& block, const Instruction& add) {
    return std::ranges::any_of(block.code, [&add](const Instruction& other) {
      return (&other == &add || other.is_copy()) && other.results[0] == add.sources[0].reg;
    });
  }

  // Whether it runs four trips at a time (unroll_arithmetic, unroll_with_*, unroll_*loads).
  [[nodiscard]] bool is_short() const {
    if (global_loads != 0 && size + global_loads <= 50) return true;
    return size <= (shared_loads == 0 ? 21 : std::min(22 + 4 * shared_loads, 68U));
  }

  // What remains of a trip without the steps, the test and the branch. A load counts twice.
  [[nodiscard]] u64 work() const {
    return std::max<s64>(s64{size} - steps - 2, 1) + global_loads + shared_loads;
  }

  // The shorter the body, the more code ptxas spends to be rid of the loop (unroll_whole_*).
  [[nodiscard]] bool vanishes(u32 trips) const {
    return work() < 32 ? trips * work() * work() <= 20000 : trips * (work() - 16) <= 324;
  }

  // The trips at a time that fit, with those that are left over (unroll_1024_trips*).
  [[nodiscard]] u32 factor_for(u32 trips) const {
    const u32 room = work() <= 72 ? 350 / work() : 1;
    u32 factor = std::min(room, trips / 2);
    while (factor > 1 && factor + trips % factor > room) --factor;
    return factor;
  }
};

class Unroller {
 public:
  Unroller(Function& function, Forms& forms)
      : function_(function),
        forms_(forms),
        divergence_(function),
        predecessors_(function.predecessors()) {}

  // The blocks that replace a loop, if any. They name each other by their index, and the loop's
  // exit by their count.
  std::vector<Block> unroll(BlockId id) {
    const Block& block = function_.blocks[id];
    if (!block.may_unroll || block.targets != std::vector{id}) return {};
    const Body body(block);
    const std::optional<CountedLoop> loop =
        body.can_be_copied ? CountedLoop::find(function_, id) : std::nullopt;
    if (!loop) return {};
    origin_ = block.code.back().origin;
    if (const std::optional<u32> trips = known_trips(*loop, id)) {
      const auto fits = [&block](u64 copies) {
        return copies * block.code.size() <= kMostMicroOps;
      };
      if (body.vanishes(*trips) && fits(*trips)) return whole(*loop, *trips);
      const u32 factor = body.factor_for(*trips);
      if (factor > 1 && fits(factor + *trips % factor)) return in_parts(*loop, *trips, factor);
    }
    const bool lanes_agree =
        divergence_.is_uniform({loop->counter()}) && divergence_.is_uniform(loop->bound());
    if (!body.is_short() || (body.needs_lanes_in_step && !lanes_agree)) return {};
    return by_four(*loop, block);
  }

 private:
  [[nodiscard]] std::optional<u32> known_trips(const CountedLoop& loop, BlockId id) const {
    constexpr u32 kMostTrips = 1 << 20;
    if (!loop.bound().is_literal() || predecessors_[id].size() != 2) return std::nullopt;
    const std::vector<Instruction>& before = function_.blocks[predecessors_[id][0]].code;
    const auto start = std::find_if(before.rbegin(), before.rend(), [&](const Instruction& i) {
      return std::ranges::count(i.results, loop.counter()) != 0;
    });
    if (start == before.rend() || !start->is_copy() || start->is_guarded() ||
        !start->sources[0].is_literal() || predecessors_[id][0] == id) {
      return std::nullopt;
    }
    const u32 trips = loop.trips_from(start->sources[0].constant.value);
    return trips > 1 && trips <= kMostTrips ? std::optional(trips) : std::nullopt;
  }

  Value append(Block& block, const std::string& name, std::vector<Value> sources, Cost cost,
               Register result) {
    Instruction& instruction = block.code.emplace_back(forms_[name], origin_);
    instruction.results = {result};
    instruction.sources = std::move(sources);
    instruction.cost = cost;
    return {result};
  }

  void branch_if(Block& block, const std::string& relation, Value value, u32 number,
                 BlockId target) {
    const Value condition =
        append(block, "setp." + relation + ".u32", {value, Value::literal(number)}, Unit::kInteger,
               function_.add_register(Width::kPredicate));
    block.code.emplace_back(forms_["bra"], origin_).guard = condition;
    block.targets = {target};
  }

  // The count of trips left is the model's own; the machine tests the loop's counter.
  void repeat_while_left(Block& block, const CountedLoop& loop, u32 factor, Register left,
                         BlockId self) {
    block.code = loop.repeat(factor, function_, forms_);
    append(block, "sub.u32", {{left}, Value::literal(factor)}, {}, left);
    branch_if(block, "ge", {left}, factor, self);
  }

  std::vector<Block> whole(const CountedLoop& loop, u32 trips) {
    std::vector<Block> blocks(1);
    blocks[0].code = loop.repeat(trips, function_, forms_);
    blocks[0].ptx_count = loop.ptx_count(trips);
    return blocks;
  }

  std::vector<Block> in_parts(const CountedLoop& loop, u32 trips, u32 factor) {
    std::vector<Block> blocks(2);
    const Register left = function_.add_register(Width::kWord);
    const u32 odd = trips % factor;
    if (odd != 0) blocks[0].code = loop.repeat(odd, function_, forms_);
    append(blocks[0], "sub.u32", {Value::literal(trips), Value::literal(odd)}, {}, left);
    blocks[0].ptx_count = loop.ptx_count(trips);
    repeat_while_left(blocks[1], loop, factor, left, 1);
    return blocks;
  }

  std::vector<Block> by_four(const CountedLoop& loop, const Block& original) {
    enum : u8 { kEntry, kFour, kTestTwo, kTwo, kTestOne, kOne, kExit };
    std::vector<Block> blocks(kExit);
    const Register left = function_.add_register(Width::kWord);
    blocks[kEntry].code = {loop.count_trips(left)};
    blocks[kEntry].code[0].cost =
        Cost(Unit::kAdd).beside(Unit::kInteger, loop.ends_on_equality() ? 3 : 2);
    branch_if(blocks[kEntry], "lt", {left}, 4, kTestTwo);
    repeat_while_left(blocks[kFour], loop, 4, left, kFour);
    const auto skip_unless_left = [&](BlockId test, u32 trips, Cost cost) {
      const Value bit = append(blocks[test], "and.b32", {{left}, Value::literal(trips)}, cost,
                               function_.add_register(Width::kWord));
      branch_if(blocks[test], "eq", bit, 0, test + 2);
    };
    skip_unless_left(kTestTwo, 2, Unit::kAdd);
    blocks[kTwo].code = loop.repeat(2, function_, forms_);
    skip_unless_left(kTestOne, 1, {});
    // The last trip keeps its branch, at no cost, for a counter that wraps around.
    blocks[kOne].code = original.code;
    blocks[kOne].code.back().cost = {};
    blocks[kOne].code.back().ptx_count_if_active = 0;
    blocks[kOne].targets = {kOne};
    return blocks;
  }

  Function& function_;
  Forms& forms_;
  Divergence divergence_;
  std::vector<std::vector<BlockId>> predecessors_;
  const ptx::Instruction* origin_ = nullptr;
};

void run(Function& function, const Target& target) {
  Unroller unroller(function, target.forms);
  std::vector<std::vector<Block>> replacements;
  std::vector<BlockId> new_id{0};
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    replacements.push_back(unroller.unroll(id));
    new_id.push_back(new_id.back() + std::max<u32>(replacements.back().size(), 1));
  }
  std::vector<Block> blocks;
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    Block& old = function.blocks[id];
    if (old.next != kNone) old.next = new_id[old.next];
    for (BlockId& successor : old.targets) successor = new_id[successor];
    const u32 count = replacements[id].size();
    const auto place = [&](u32 index) { return index == count ? old.next : new_id[id] + index; };
    for (u32 index = 0; index < count; ++index) {
      Block& block = blocks.emplace_back(std::move(replacements[id][index]));
      block.next = place(index + 1);
      for (BlockId& successor : block.targets) successor = place(successor);
    }
    if (count == 0) blocks.push_back(std::move(old));
  }
  function.blocks = std::move(blocks);
}

const Pass kPass{"lower.unroll_loops", "Unrolls short counted loops", run};

}  // namespace
}  // namespace warpsim::lower
