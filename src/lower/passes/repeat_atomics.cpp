// Shared memory has no atomics on floats or 64-bit numbers, so ptxas makes a loop that loads, adds
// and swaps. One lane on each bank wins a trip. This puts the trips that fail before the atomic, as
// costs alone. It leaves out those that fail because of another warp.
#include <algorithm>
#include <array>

#include "exec/context.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

// The most lanes on one bank, less one. `mode` is the bytes of an element.
void count_rivals(exec::Context& context, const exec::MicroOp& op, exec::LaneMask mask) {
  constexpr u32 kRowBytes = 128;
  const u32* addresses = context.lanes<u32>(op.source(0));
  std::array<u8, kRowBytes> lanes_on{};
  u32 most = 0;
  for (const u32 lane : exec::SetBits(mask))
    most = std::max<u32>(most, lanes_on[addresses[lane] % kRowBytes & -op.mode]++);
  u32* result = context.lanes<u32>(op.result());
  for (const u32 lane : exec::SetBits(mask)) result[lane] = most;
}

const Form& rivals_form() {
  static const auto& form =
      *new Form{{.handlers = exec::scalar(count_rivals), .effect = Effect::kUsesLanes}, "rivals"};
  return form;
}

bool is_loop(const Instruction& instruction, const Function& function) {
  return instruction.issues(Unit::kAtomic) && instruction.issues(Unit::kBranch) &&
         !instruction.is_guarded() && function.width_of(instruction.sources[0]) == Width::kWord;
}

// The block ends before the atomic at `index`. The loop and the rest become the last blocks.
void insert_loop(Function& function, Forms& forms, BlockId id, u32 index) {
  const BlockId loop_id = function.blocks.size();
  function.blocks.resize(loop_id + 2);
  Block& before = function.blocks[id];
  Block& loop = function.blocks[loop_id];
  Block& rest = function.blocks[loop_id + 1];
  rest.code.assign(before.code.begin() + index, before.code.end());
  before.code.erase(before.code.begin() + index, before.code.end());
  rest.targets = std::exchange(before.targets, {loop_id + 1});
  rest.next = std::exchange(before.next, loop_id);
  loop.targets = {loop_id};
  loop.next = loop_id + 1;

  const Instruction& atomic = rest.code[0];
  const auto append = [&atomic](Block& block, const Form& form, Register result,
                                std::vector<Value> sources, Cost cost) -> Instruction& {
    Instruction& added = block.code.emplace_back(form, atomic.origin);
    if (result != kNone) added.results = {result};
    added.sources = std::move(sources);
    added.cost = cost;
    return added;
  };
  const Register left = function.add_register(Width::kWord);
  const auto branch_if = [&](Block& block, const std::string& test, bool is_free) {
    const Register condition = function.add_register(Width::kPredicate);
    append(block, forms[test], condition, {{left}, Value::literal(0)},
           is_free ? Cost() : Unit::kInteger);
    append(block, forms["bra"], kNone, {}, is_free ? Cost() : Unit::kBranch).guard = {condition};
  };
  append(before, rivals_form(), left, {atomic.sources[0]}, {}).mode =
      std::max<u32>(atomic.form->access_bytes, 4);
  branch_if(before, "setp.eq.u32", true);
  append(loop, forms["sub.u32"], left, {{left}, Value::literal(1)},
         Cost(Unit::kShuffle).then(Unit::kFp32).then(Unit::kShuffle));
  branch_if(loop, "setp.ne.u32", false);
}

void run(Function& function, const Target& target) {
  for (BlockId id = function.blocks.size(); id-- > 0;) {
    for (u32 index = function.blocks[id].code.size(); index-- > 0;) {
      if (is_loop(function.blocks[id].code[index], function))
        insert_loop(function, target.forms, id, index);
    }
  }
}

const Pass kPass{"lower.repeat_atomics",
                 "Charges the failed trips of an atomic that is a loop in shared memory", run};

}  // namespace
}  // namespace warpsim::lower
