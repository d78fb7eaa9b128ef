#include "lower/ir.h"

#include "isa/table.h"

namespace warpsim::lower {

void Instruction::become(const Form& new_form, std::vector<Value> new_sources) {
  form = &new_form;
  cost = new_form.cost;
  mode = new_form.mode;
  sources = std::move(new_sources);
}

bool Instruction::is_copy() const {
  if (results.size() != 1 || sources.size() != 1) return false;
  const std::string& text = name();
  return text.starts_with("mov.") || (text.starts_with("cvta.") && (text.ends_with(".global.u64") ||
                                                                    text.ends_with(".const.u64")));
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
      entry->second.push_back({std::move(match.semantics), name, match.least_architecture});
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

}  // namespace warpsim::lower
