// Reads of a copy become reads of its original: a register, a number or a kernel parameter.
// Arithmetic on numbers alone is done here. The copies stay, for remove_dead_code.
#include <algorithm>

#include "exec/context.h"
#include "lower/analysis.h"
#include "lower/pass.h"

namespace warpsim::lower {
namespace {

bool is_foldable(const Instruction& instruction) {
  return instruction.form->effect == Effect::kNone && instruction.form->flow == Flow::kNext &&
         instruction.results.size() == 1 && !instruction.sources.empty() &&
         std::ranges::all_of(instruction.sources, &Value::is_literal);
}

// Runs the instruction itself, in one lane.
Value evaluate(const Instruction& instruction, Width result_width) {
  std::vector<exec::Lanes<u64>> registers(1 + instruction.sources.size());
  std::vector<exec::Operand> operands{{0, 0, result_width}};
  for (const Value& source : instruction.sources) {
    const exec::Constant& constant = source.constant;
    registers[operands.size()][0] =
        constant.width == Width::kPredicate ? u64{constant.value != 0} : constant.value;
    operands.push_back(
        {static_cast<u32>(operands.size() * sizeof registers[0]), 0, constant.width});
  }
  exec::Context context;
  context.banks[0] = reinterpret_cast<std::byte*>(registers.data());
  const exec::MicroOp op{.operands = operands.data(),
                         .mode = instruction.mode,
                         .result_count = 1,
                         .source_count = static_cast<u8>(instruction.sources.size())};
  instruction.form->handlers[0](context, op, 1);
  return Value::literal(registers[0][0], result_width);
}

void forward_originals(Function& function) {
  const Definitions definitions(function);
  std::vector<std::optional<Value>> originals(function.registers.size());
  const auto replace = [&originals](Value& value) {
    if (value.is_register()) value = originals[value.reg].value_or(value);
  };
  for (Block& block : function.blocks) {
    for (Instruction& instruction : block.code) {
      std::ranges::for_each(instruction.sources, replace);
      replace(instruction.guard);
      if (instruction.results.empty() || !definitions.is_stable({instruction.results[0]})) continue;
      const Register result = instruction.results[0];
      if (instruction.is_copy() && definitions.is_stable(instruction.sources[0])) {
        originals[result] = instruction.sources[0];
      } else if (is_foldable(instruction)) {
        originals[result] = evaluate(instruction, function.registers[result]);
      }
    }
  }
}

bool touches(const Instruction& instruction, Register reg) {
  bool found = std::ranges::count(instruction.results, reg) != 0;
  instruction.for_each_read([&](Register read) { found |= read == reg; });
  return found;
}

// `t = ...; x = t` becomes `x = ...`. Loops carry their variables through such copies.
void write_in_place(Function& function) {
  constexpr u32 kFurthest = 256;
  const Definitions definitions(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    std::vector<Instruction>& code = function.blocks[id].code;
    for (u32 index = 0; index < code.size(); ++index) {
      Instruction& copy = code[index];
      Instruction* producer =
          copy.is_copy() && !copy.is_guarded() ? definitions.of(copy.sources[0]) : nullptr;
      if (producer == nullptr) continue;
      const Register temporary = copy.sources[0].reg;
      const Register target = copy.results[0];
      const Position from = definitions.position_of(temporary);
      if (definitions.reads(temporary) != 1 || from.block != id || index - from.index > kFurthest ||
          definitions.is_stable({target}) || std::ranges::count(producer->results, target) != 0 ||
          std::any_of(producer + 1, &copy,
                      [target](const Instruction& i) { return touches(i, target); })) {
        continue;
      }
      std::ranges::replace(producer->results, temporary, target);
      copy.results = {temporary};
      copy.sources = {{target}};
    }
  }
}

void run(Function& function, const Target& /*target*/) {
  forward_originals(function);
  write_in_place(function);
}

const Pass kPass{"lower.propagate_copies",
                 "Replaces copies, parameters and constants by their values", run,
                 Pass::Accesses::kKept};

}  // namespace
}  // namespace warpsim::lower
