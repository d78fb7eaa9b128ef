// Folds integer and address arithmetic into the forms that the machine has: an address with an
// offset, multiply-add, shift-add, a three-way add, and three-input logic.
#include <algorithm>
#include <set>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

bool is_one_of(const Instruction* instruction, std::initializer_list<std::string_view> names) {
  return instruction != nullptr && std::ranges::count(names, instruction->name()) != 0;
}

bool is_add(const Instruction* instruction) {
  return is_one_of(instruction, {"add.s32", "add.u32", "add.s64", "add.u64"});
}

bool is_logic(const Instruction* instruction) {
  return is_one_of(instruction, {"and.b32", "or.b32", "xor.b32", "not.b32", "and.b64", "or.b64",
                                 "xor.b64", "not.b64"});
}

class Folder {
 public:
  Folder(Function& function, Forms& forms)
      : function_(function), forms_(forms), definitions_(function) {}

  template <class Visit>
  void for_each_instruction(Visit visit) {
    for (at_.block = 0; at_.block < function_.blocks.size(); ++at_.block) {
      std::vector<Instruction>& code = function_.blocks[at_.block].code;
      for (at_.index = 0; at_.index < code.size(); ++at_.index) (this->*visit)(code[at_.index]);
    }
  }

  void fold_offset(Instruction& access) {
    while (access.form->space != Space::kNone) {
      const Instruction* add = producer(access.sources[0]);
      if (!is_add(add) || !add->sources[1].is_literal()) return;
      const exec::Constant& offset = add->sources[1].constant;
      access.immediate += offset.width == Width::kWide ? static_cast<s64>(offset.value)
                                                       : static_cast<s32>(offset.value);
      std::vector<Value> sources = access.sources;
      sources[0] = add->sources[0];
      const Cost cost = access.cost;  // the arguments of calls are free
      definitions_.rewrite(access, *access.form, std::move(sources));
      access.cost = cost;
    }
  }

  void fold_arithmetic(Instruction& instruction) {
    if (is_add(&instruction) && definitions_.reads(instruction.results[0]) != 0 &&
        !instruction.cost.is_free()) {
      if (!fold_into_add(instruction, 1)) fold_into_add(instruction, 0);
    } else if (is_logic(&instruction)) {
      fold_logic(instruction);
    }
  }

 private:
  // The instruction that made `value`, if it could be done again here.
  [[nodiscard]] Instruction* producer(const Value& value) const {
    Instruction* found = definitions_.of(value);
    return found != nullptr && definitions_.sources_survive(value.reg, at_) ? found : nullptr;
  }

  // add(other, extend(x) << shift) is one wide multiply-add.
  bool fold_extension(Instruction& add, const Value& other, const Instruction* extension,
                      u32 shift) {
    if (shift > 30 || !is_one_of(extension, {"cvt.s64.s32", "cvt.u64.u32"})) return false;
    definitions_.rewrite(add, forms_["mad.wide" + extension->name().substr(7)],
                         {extension->sources[0], Value::literal(1U << shift), other});
    return true;
  }

  bool fold_into_add(Instruction& add, u32 operand) {
    const Value value = add.sources[operand];
    const Value other = add.sources[1 - operand];
    const Instruction* inner = producer(value);
    if (inner == nullptr) return false;
    const std::string bits = function_.width_of(value) == Width::kWide ? "64" : "32";
    const bool is_only_use = definitions_.reads(value.reg) == 1 &&
                             definitions_.position_of(value.reg).block == at_.block;
    const std::vector<Value>& parts = inner->sources;
    if (is_one_of(inner, {"mul.wide.s32", "mul.wide.u32", "mul.wide.s16", "mul.wide.u16"}) ||
        (is_only_use && is_one_of(inner, {"mul.lo.s32", "mul.lo.s64"}))) {
      definitions_.rewrite(add, forms_["mad" + inner->name().substr(3)],
                           {parts[0], parts[1], other});
    } else if (inner->name() == "shl.b" + bits && parts[1].is_literal() &&
               parts[1].constant.value < 32) {
      const u32 shift = parts[1].constant.value;
      if (fold_extension(add, other, producer(parts[0]), shift)) return true;
      definitions_.rewrite(add, forms_["lea.b" + bits], {parts[0], other});
      add.mode = shift;
    } else if (is_only_use && is_add(inner)) {
      definitions_.rewrite(add, forms_["add3.b" + bits], {parts[0], parts[1], other});
    } else {
      return fold_extension(add, other, inner, 0);
    }
    return true;
  }

  // Only the cost is folded: the pair issues as one instruction.
  void fold_logic(const Instruction& outer) {
    for (const Value& value : outer.sources) {
      Instruction* inner = definitions_.of(value);
      if (!is_logic(inner) || definitions_.reads(value.reg) != 1 || folded_.contains(inner))
        continue;
      inner->cost = {};
      folded_.insert(&outer);
      return;
    }
  }

  Function& function_;
  Forms& forms_;
  Definitions definitions_;
  Position at_;
  std::set<const Instruction*> folded_;  // logic that already has three inputs
};

void run(Function& function, const Target& target) {
  Folder folder(function, target.forms);
  folder.for_each_instruction(&Folder::fold_offset);
  folder.for_each_instruction(&Folder::fold_arithmetic);
}

const Pass kPass{"lower.fold_integers",
                 "Folds integer and address arithmetic into the machine's forms", run};

}  // namespace
}  // namespace warpsim::lower
