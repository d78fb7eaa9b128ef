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

// A structure that is passed by value is read through its address, which is a number by now.
std::optional<Value> parameter_in(const Instruction& load, u32 result, const Target& target) {
  if (load.form->space != Space::kParameter || !load.is<"ld.">() || !load.sources[0].is_literal())
    return std::nullopt;
  const u64 offset = load.sources[0].constant.value + load.immediate;
  const u32 whole = load.form->access_bytes;
  if (offset % whole != 0 || offset >= target.parameter_bytes ||
      offset + whole > target.parameter_bytes) {
    return std::nullopt;
  }
  const isa::Slot slot = load.form->slots[0];
  const u8 bytes = whole / slot.count;
  return Value{kNone,
               {exec::Constant::Source::kParameter, width_of(slot.type), bytes,
                slot.type == isa::Type::kSigned, offset + u64{result} * bytes}};
}

void forward_originals(Function& function, const Target& target) {
  const Definitions definitions(function);
  std::vector<std::optional<Value>> originals(function.registers.size());
  const auto replace = [&originals](Value& value) {
    if (value.is_register()) value = originals[value.reg].value_or(value);
  };
  for (Block& block : function.blocks) {
    for (Instruction& instruction : block.code) {
      std::ranges::for_each(instruction.sources, replace);
      replace(instruction.guard);
      for (u32 i = 0; i < instruction.results.size(); ++i) {
        if (definitions.is_stable({instruction.results[i]}))
          originals[instruction.results[i]] = parameter_in(instruction, i, target);
      }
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

// Variables often start as copies of another that has just been given a number.
void forward_numbers(Block& block) {
  std::map<Register, Value> numbers;
  for (Instruction& instruction : block.code) {
    const bool is_copy = instruction.is_copy();
    if (is_copy) {
      const auto known = numbers.find(instruction.sources[0].reg);
      if (known != numbers.end()) instruction.sources[0] = known->second;
    }
    for (const Register reg : instruction.results) numbers.erase(reg);
    if (is_copy && !instruction.is_guarded() && instruction.sources[0].is_literal())
      numbers[instruction.results[0]] = instruction.sources[0];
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

void run(Function& function, const Target& target) {
  forward_originals(function, target);
  for (Block& block : function.blocks) forward_numbers(block);
  write_in_place(function);
}

const Pass kPass{"lower.propagate_copies",
                 "Replaces copies, parameters and constants by their values", run,
                 Pass::Accesses::kKept};

}  // namespace
}  // namespace warpsim::lower
