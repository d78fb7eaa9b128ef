// The form in which the passes see a kernel: blocks of instructions on virtual registers.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "isa/semantics.h"
#include "lower/spelling.h"
#include "ptx/syntax.h"

namespace warpsim::lower {

using exec::Cost;
using exec::Flow;
using exec::Space;
using exec::Unit;
using exec::Width;
using isa::Effect;

using Register = u32;
using BlockId = u32;
constexpr u32 kNone = ~0U;

struct Value {
  Register reg = kNone;
  exec::Constant constant{};  // if it is not a register

  static Value literal(u64 bits, Width width = Width::kWord) {
    return {kNone,
            {.width = width, .value = width == Width::kWide ? bits : static_cast<u32>(bits)}};
  }

  [[nodiscard]] bool is_register() const { return reg != kNone; }
  [[nodiscard]] bool is_literal() const {
    return !is_register() && constant.source == exec::Constant::Source::kLiteral;
  }
  // A literal word is extended by its sign.
  [[nodiscard]] s64 number() const {
    return constant.width == Width::kWide ? static_cast<s64>(constant.value)
                                          : static_cast<s32>(constant.value);
  }
  auto operator<=>(const Value&) const = default;
};

// A row of the table of forms, bound to one spelling of an instruction.
struct Form : isa::Semantics {
  std::string name;
  u32 least_architecture = 0;
  exec::Consistency consistency{};
};

struct Instruction {
  explicit Instruction(const Form& form, const ptx::Instruction* origin = nullptr)
      : form(&form), cost(form.cost), mode(form.mode), origin(origin) {}

  // Changes the operation and its sources, and keeps the rest.
  void become(const Form& new_form, std::vector<Value> new_sources);

  // Charges machine instructions that come first and that its result does not wait for.
  void precede(Unit unit, u32 count);

  [[nodiscard]] const std::string& name() const { return form->name; }
  // Whether its name starts with one of these.
  template <Text... kStems>
  [[nodiscard]] bool is() const {
    return starts_with<kStems...>(name());
  }
  [[nodiscard]] bool is_integer_add() const {
    return is<"add.s32", "add.u32", "add.s64", "add.u64">();
  }
  [[nodiscard]] bool issues(Unit unit) const;
  [[nodiscard]] bool reads_global_memory() const;
  [[nodiscard]] bool is_guarded() const {
    return guard != Value::literal(1, Width::kPredicate) || guard_inverted;
  }
  [[nodiscard]] bool is_copy() const;
  // Whether it ends its block.
  [[nodiscard]] bool is_jump() const;
  // Whether nothing that its results held before is needed afterwards.
  [[nodiscard]] bool overwrites() const { return !is_guarded() || results_are_new; }

  template <class Visit>
  void for_each_read(Visit visit) const {
    for (const Value& value : sources) {
      if (value.is_register()) visit(value.reg);
    }
    if (guard.is_register()) visit(guard.reg);
  }

  const Form* form;
  Cost cost;
  u32 mode;
  const ptx::Instruction* origin;
  std::vector<Register> results;
  std::vector<Value> sources;
  s64 immediate = 0;
  Value guard = Value::literal(1, Width::kPredicate);
  bool guard_inverted = false;
  bool results_are_new = false;
  bool is_spill = false;
  u16 ptx_count_if_active = 0;
};

struct Block {
  std::vector<Instruction> code;
  std::vector<BlockId> targets;  // of the branch that ends it
  BlockId next = kNone;          // where the other lanes go
  u32 ptx_count = 0;
  bool may_unroll = true;

  [[nodiscard]] std::vector<BlockId> successors() const;
  [[nodiscard]] bool ends_in_jump() const { return !code.empty() && code.back().is_jump(); }
  [[nodiscard]] bool is_only_exit() const {
    return code.size() == 1 && code[0].form->flow == Flow::kExit && next == kNone;
  }
};

// An add has taken in the multiplication that made one of its operands.
struct Fusion {
  const ptx::Instruction* multiply;
  u32 operand;
  bool is_negated;
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  bool may_fuse = true;  // multiplies and adds
  // For a debugger: no instruction moves or goes, and the named registers keep their values.
  bool is_as_written = false;
  exec::Function layout;
  std::vector<Block> blocks;  // the first is the entry
  std::vector<Width> registers;
  std::vector<u32> slots;  // for each register, once they are allocated
  std::vector<std::pair<ptx::Symbol, Register>> named;  // those of the PTX
  std::map<const ptx::Instruction*, Fusion> fusions;    // by add

  Register add_register(Width width) {
    registers.push_back(width);
    return registers.size() - 1;
  }
  [[nodiscard]] Width width_of(const Value& value) const {
    return value.is_register() ? registers[value.reg] : value.constant.width;
  }
  [[nodiscard]] std::vector<std::vector<BlockId>> predecessors() const;
};

// Looks each spelling up once. Its forms live as long as it does.
class Forms {
 public:
  const std::vector<Form>& find(const std::string& name);
  // For an instruction that is known to be in the table.
  const Form& operator[](const std::string& name) { return find(name).at(0); }
  const Form& move(Width width);
  // The second micro-op of a form that has one.
  const Form& finish_of(const Form& form);

 private:
  std::map<std::string, std::vector<Form>> known_;
};

// Adds machine instructions that have no micro-op to the start of a block.
void charge(Block& block, Forms& forms, Unit unit, u32 count);

std::string to_text(const Function& function);

}  // namespace warpsim::lower
