#include "lower/ir.h"

#include <algorithm>

#include "isa/memory/consistency.h"
#include "isa/table.h"

namespace warpsim::lower {

void Instruction::become(const Form& new_form, std::vector<Value> new_sources) {
  form = &new_form;
  cost = new_form.cost;
  mode = new_form.mode;
  sources = std::move(new_sources);
}

void Instruction::precede(Unit unit, u32 count) {
  constexpr u32 kMostInPart = 255;
  cost = Cost().beside(unit, std::min(count, kMostInPart)).then(cost);
}

bool Instruction::issues(Unit unit) const {
  return std::ranges::count(cost.parts(), unit, &Cost::Part::unit) != 0;
}

bool Instruction::reads_global_memory() const {
  if (issues(Unit::kTexture) || issues(Unit::kSample) || issues(Unit::kCopy) ||
      issues(Unit::kCopyPastL1))
    return true;
  return (issues(Unit::kLoad) || issues(Unit::kLoadPastL1)) && form->space != Space::kShared;
}

bool Instruction::is_copy() const {
  if (results.size() != 1 || sources.size() != 1) return false;
  return is<"mov.">() || (is<"cvta.">() && ends_with<".global.u64", ".const.u64">(name()));
}

bool Instruction::is_jump() const {
  const Flow flow = form->flow;
  return flow == Flow::kBranch || flow == Flow::kTableBranch || flow == Flow::kReturn ||
         flow == Flow::kExit;
}

std::vector<BlockId> Block::successors() const {
  std::vector<BlockId> all = targets;
  if (next != kNone) all.push_back(next);
  return all;
}

std::vector<std::vector<BlockId>> Function::predecessors() const {
  std::vector<std::vector<BlockId>> all(blocks.size());
  for (BlockId id = 0; id < blocks.size(); ++id) {
    for (const BlockId successor : blocks[id].successors()) all[successor].push_back(id);
  }
  return all;
}

const std::vector<Form>& Forms::find(const std::string& name) {
  const auto [entry, is_new] = known_.try_emplace(name);
  if (is_new) {
    for (isa::Match& match : isa::Table::instance().find(name)) {
      entry->second.push_back(
          {std::move(match.semantics), name, match.least_architecture, isa::consistency_of(name)});
    }
  }
  return entry->second;
}

const Form& Forms::finish_of(const Form& form) {
  const std::string name = "result." + form.name;
  std::vector<Form>& entry = known_[name];
  if (entry.empty())
    entry.push_back({{.handlers = exec::scalar(form.finish), .effect = Effect::kOrders}, name});
  return entry[0];
}

const Form& Forms::move(Width width) {
  return (*this)[width == Width::kWord   ? "mov.u32"
                 : width == Width::kWide ? "mov.u64"
                                         : "mov.pred"];
}

void charge(Block& block, Forms& forms, Unit unit, u32 count) {
  if (count == 0) return;
  const auto first = std::ranges::find_if(
      block.code, [](const Instruction& instruction) { return !instruction.cost.is_free(); });
  if (first != block.code.end()) return first->precede(unit, count);
  block.code.insert(block.code.begin(), Instruction(forms["nothing"]))->precede(unit, count);
}

}  // namespace warpsim::lower
