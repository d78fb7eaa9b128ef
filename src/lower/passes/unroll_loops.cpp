// Unrolls short counted loops, so that the loads of several trips overlap. Like ptxas, it runs four
// trips at a time, then two, then one; with a known count, as many as fit.
#include <algorithm>

#include "lower/control_flow.h"
#include "lower/counted_loop.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// The limits of ptxas, in machine instructions.
constexpr u32 kLongestBody = 22;
constexpr u32 kLongestBodyWithLoads = 50;
constexpr u32 kMostGlobalLoads = 15;
constexpr u32 kLongestWhole = 400;  // of all trips of a loop that vanishes
constexpr u32 kLongestPart = 260;

struct Body {
  u32 size = 0;
  u32 global_loads = 0;
  u32 shared_loads = 0;
  bool can_be_copied = true;
  bool needs_lanes_in_step = false;

  explicit Body(const Block& block) {
    for (const Instruction& instruction : std::span(block.code).first(block.code.size() - 1)) {
      const Effect effect = instruction.form->effect;
      size += instruction.cost.instructions();
      global_loads += instruction.reads_global_memory() ? 1 : 0;
      shared_loads += instruction.issues(Unit::kLoad) ? 1 : 0;
      // Not with a call, nor with a clock, which runs by the count of PTX instructions.
      const bool is_clock = instruction.is<"%">() && effect == Effect::kOrders;
      can_be_copied &= !instruction.issues(Unit::kBranch) && !is_clock;
      needs_lanes_in_step |= instruction.ptx_count_if_active != 0 ||
                             (effect > Effect::kWrites && !instruction.is<"cp.async">());
    }
    can_be_copied &= block.code.size() <= kLongestWhole;
    size += 1;
  }

  [[nodiscard]] bool is_short() const {
    if (global_loads != 0) return size <= kLongestBodyWithLoads && global_loads <= kMostGlobalLoads;
    return size <= std::min(kLongestBodyWithLoads, kLongestBody + 2 * shared_loads);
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
      const u32 work = std::max<u32>(body.size, kControl + 1) - kControl;
      if (u64{*trips} * work <= kLongestWhole && *trips * block.code.size() <= 8 * kLongestWhole)
        return whole(*loop, *trips);
      for (u32 factor = kLongestPart / std::max<u32>(work, block.code.size() / 2); factor >= 2;
           --factor) {
        if (*trips % factor == 0) return in_parts(*loop, *trips, factor);
      }
    }
    const bool lanes_agree =
        divergence_.is_uniform({loop->counter()}) && divergence_.is_uniform(loop->bound());
    if (!body.is_short() || (body.needs_lanes_in_step && !lanes_agree)) return {};
    return by_four(*loop, block);
  }

 private:
  static constexpr u32 kControl = 3;  // a step, a test and a branch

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
    append(blocks[0], "sub.u32", {Value::literal(trips), Value::literal(0)}, {}, left);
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
