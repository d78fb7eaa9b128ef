// Folds integer and address arithmetic into the forms that the machine has: wide multiplies,
// multiply-add, shift-add and a three-way add.
#include <set>

#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

template <Text... kNames>
bool is_one_of(const Instruction* instruction) {
  return instruction != nullptr && equals<kNames...>(instruction->name());
}

class Folder {
 public:
  Folder(Function& function, Forms& forms)
      : function_(function), forms_(forms), definitions_(function) {}

  void run() {
    for (at_.block = 0; at_.block < function_.blocks.size(); ++at_.block) {
      std::vector<Instruction>& code = function_.blocks[at_.block].code;
      for (at_.index = 0; at_.index < code.size(); ++at_.index) {
        Instruction& add = code[at_.index];
        if (is_one_of<"mul.lo.s64", "mad.lo.s64">(&add)) narrow_multiply(add);
        if (!add.is_integer_add() || definitions_.reads(add.results[0]) == 0 || add.cost.is_free())
          continue;
        if (!fold_into_add(add, 1)) fold_into_add(add, 0);
      }
    }
  }

 private:
  // The instruction that made `value`, if it could be done again here.
  [[nodiscard]] Instruction* producer(const Value& value) const {
    Instruction* found = definitions_.of(value);
    return found != nullptr && definitions_.sources_survive(value.reg, at_) ? found : nullptr;
  }

  // The word whose extension `value` is, if there is one.
  [[nodiscard]] std::optional<Value> word_of(const Value& value, bool is_signed) const {
    if (value.is_literal()) {
      const u64 bits = value.constant.value;
      const u64 extended =
          is_signed ? static_cast<u64>(static_cast<s32>(bits)) : u64{static_cast<u32>(bits)};
      return extended == bits ? std::optional(Value::literal(static_cast<u32>(bits)))
                              : std::nullopt;
    }
    const Instruction* extension = producer(value);
    const bool extends =
        is_signed ? is_one_of<"cvt.s64.s32">(extension) : is_one_of<"cvt.u64.u32">(extension);
    if (!extends || function_.width_of(extension->sources[0]) != Width::kWord) return std::nullopt;
    return extension->sources[0];
  }

  void narrow_multiply(Instruction& multiply) {
    for (const bool is_signed : {false, true}) {
      const std::optional<Value> left = word_of(multiply.sources[0], is_signed);
      const std::optional<Value> right = word_of(multiply.sources[1], is_signed);
      if (!left || !right) continue;
      std::vector<Value> sources = multiply.sources;
      sources[0] = *left;
      sources[1] = *right;
      const std::string form =
          multiply.name().substr(0, 3) + (is_signed ? ".wide.s32" : ".wide.u32");
      return definitions_.rewrite(multiply, forms_[form], std::move(sources));
    }
  }

  // add(other, extend(x) << shift) runs as one wide multiply-add. The machine has one shift-add for
  // each half, and before those one shift to extend the sign.
  bool fold_extension(Instruction& add, const Value& other, const Instruction* extension,
                      u32 shift) {
    if (shift > 30 || !is_one_of<"cvt.s64.s32", "cvt.u64.u32">(extension)) return false;
    definitions_.rewrite(add, forms_["mad.wide" + extension->name().substr(7)],
                         {extension->sources[0], Value::literal(1U << shift), other});
    const bool extends = shift != 0 && is_one_of<"cvt.s64.s32">(extension) &&
                         extended_.insert(extension->results[0]).second;
    add.cost = Cost(Unit::kInteger, 2).beside(Unit::kInteger, extends ? 1 : 0);
    return true;
  }

  bool fold_into_add(Instruction& add, u32 operand) {
    const Value value = add.sources[operand];
    const Value other = add.sources[1 - operand];
    const Instruction* inner = producer(value);
    if (inner == nullptr) return false;
    const bool is_wide = function_.width_of(value) == Width::kWide;
    const std::string bits = is_wide ? "64" : "32";
    const bool is_shift = is_wide ? is_one_of<"shl.b64">(inner) : is_one_of<"shl.b32">(inner);
    const bool is_only_use = definitions_.reads(value.reg) == 1 &&
                             definitions_.position_of(value.reg).block == at_.block;
    const std::vector<Value>& parts = inner->sources;
    if (is_one_of<"mul.wide.s32", "mul.wide.u32", "mul.wide.s16", "mul.wide.u16">(inner) ||
        (is_only_use && is_one_of<"mul.lo.s32", "mul.lo.s64">(inner))) {
      definitions_.rewrite(add, forms_["mad" + inner->name().substr(3)],
                           {parts[0], parts[1], other});
    } else if (is_shift && parts[1].is_literal() && parts[1].constant.value < 32) {
      const u32 shift = parts[1].constant.value;
      if (fold_extension(add, other, producer(parts[0]), shift)) return true;
      definitions_.rewrite(add, forms_["lea.b" + bits], {parts[0], other});
      add.mode = shift;
    } else if (is_only_use && inner->is_integer_add()) {
      definitions_.rewrite(add, forms_["add3.b" + bits], {parts[0], parts[1], other});
    } else {
      return fold_extension(add, other, inner, 0);
    }
    return true;
  }

  Function& function_;
  Forms& forms_;
  Definitions definitions_;
  Position at_;
  std::set<Register> extended_;  // whose upper half has been made
};

void run(Function& function, const Target& target) { Folder(function, target.forms).run(); }

const Pass kPass{"lower.fold_integers",
                 "Folds integer and address arithmetic into the machine's forms", run,
                 Pass::Accesses::kKept};

}  // namespace
}  // namespace warpsim::lower
