// From a variable of the source to its value, by the expressions that DWARF gives for its place.
#include <dwarf.h>

#include "debugger/target/view.h"

namespace warpsim::debugger {
namespace {

using exec::Space;

// "PTX Writer's Guide to Interoperability", CUDA-specific DWARF.
Space space_of_class(u64 address_class) {
  return address_class == 6 ? Space::kLocal : address_class == 8 ? Space::kShared : Space::kGlobal;
}

// The same low bytes.
Value as(const Type& type, Value value) {
  value.type = &type;
  value.bytes.resize(type.bytes);
  return value;
}

[[noreturn]] void reject_location(const Variable& variable, const Dwarf_Op& step) {
  refuse("the place of {} needs the DWARF operation {:#x}, which is not supported", variable.name,
         step.atom);
}

}  // namespace

Value View::value_of(const Variable& variable) {
  if (variable.constant && variable.locations.empty())
    return as(*variable.type, Value::of_integer(builtin("u64"), *variable.constant));
  if (variable.locations.empty()) throw NoValue(variable.name, NoValue::kOptimisedOut);
  if (variable.locations.size() == 1 && variable.locations[0].lines.first == 0)
    return evaluate_in_pieces(variable, variable.locations[0].steps);

  need_thread("this variable");
  // Where paths have joined, a thread has the value in the register of the one that it took.
  std::vector<Value> values;
  const char* reason = NoValue::kNotSet;
  for (const Variable::Location* location : code().locations_at(variable, frame().op)) {
    try {
      values.push_back(evaluate_in_pieces(variable, location->steps));
    } catch (const NoValue& absence) {
      reason = absence.reason;
    }
  }
  if (values.empty()) throw NoValue(variable.name, reason);
  const auto differs = [&](const Value& value) {
    return contents_of(value) != contents_of(values[0]);
  };
  const u32 line = code().places[frame().op].ptx_line;
  const auto holds_here = [line](const Variable::Location& each) { return each.lines.hold(line); };
  if (std::ranges::any_of(values, differs) || std::ranges::none_of(variable.locations, holds_here))
    throw NoValue(variable.name, NoValue::kOptimisedOut);
  if (values.size() > 1) values[0].store = nullptr;
  return values[0];
}

Value View::evaluate_in_pieces(const Variable& variable, std::span<const Dwarf_Op> steps) {
  if (std::ranges::count(steps, DW_OP_piece, &Dwarf_Op::atom) == 0)
    return evaluate(variable, steps, *variable.type);
  Value whole{variable.type};
  for (auto piece = steps.begin();
       (piece = std::ranges::find(steps, DW_OP_piece, &Dwarf_Op::atom)) != steps.end();
       steps = {piece + 1, steps.end()})
    whole.bytes +=
        contents_of(evaluate(variable, {steps.begin(), piece}, builtin("u8").array(piece->number)));
  if (whole.bytes.size() != variable.type->bytes)
    throw NoValue(variable.name, NoValue::kOptimisedOut);
  return whole;
}

Value View::register_of(const Variable& variable, u64 number) {
  need_thread("registers");
  const exec::Symbols::Register* named = code().find_register(register_name_of(number), frame().op);
  if (named == nullptr) throw NoValue(variable.name, NoValue::kOptimisedOut);
  try {
    return value_of(*named);
  } catch (const NoValue& absence) {
    throw NoValue(variable.name, absence.reason);
  }
}

u64 View::address_of(const Variable& variable, u64 in_dwarf) {
  const auto [name, offset] = debug_info().sections.variable_at(in_dwarf);
  const exec::Symbols::Variable* placed =
      find_in_ptx([name = name](const std::string& symbol) { return symbol == name; });
  if (placed == nullptr) throw NoValue(variable.name, NoValue::kOptimisedOut);
  return value_of(*placed).address.value_or(0) + offset;
}

Value View::evaluate(const Variable& variable, std::span<const Dwarf_Op> steps, const Type& type) {
  if (steps.empty()) throw NoValue(variable.name, NoValue::kOptimisedOut);
  Space space = space_of_class(variable.address_class);
  std::vector<u64> stack;
  for (const Dwarf_Op& step : steps) {
    const auto pop = [&] {
      if (stack.empty()) reject_location(variable, step);
      const u64 top = stack.back();
      stack.pop_back();
      return top;
    };
    switch (step.atom) {
      case DW_OP_regx:
        if (steps.size() == 1) return as(type, register_of(variable, step.number));
        [[fallthrough]];
      case DW_OP_bregx:
        stack.push_back(integer_of(as(builtin("u64"), register_of(variable, step.number))) +
                        step.number2);
        break;
      case DW_OP_addr:
        stack.push_back(address_of(variable, step.number));
        break;
      case DW_OP_constu:
      case DW_OP_consts:
        stack.push_back(step.number);
        break;
      case DW_OP_plus_uconst:
        stack.push_back(pop() + step.number);
        break;
      case DW_OP_plus:
        stack.push_back(pop() + pop());
        break;
      case DW_OP_deref:
        stack.push_back(integer_of(Value::at(builtin("u64"), generic_of(space, pop()))));
        space = Space::kGlobal;
        break;
      case DW_OP_stack_value:
        return as(type, Value::of_integer(builtin("u64"), pop()));
      default:
        if (step.atom < DW_OP_lit0 || step.atom > DW_OP_lit31) reject_location(variable, step);
        stack.push_back(step.atom - DW_OP_lit0);
    }
  }
  return Value::at(type, generic_of(space, stack.back()));
}

}  // namespace warpsim::debugger
