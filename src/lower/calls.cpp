#include "lower/calls.h"

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace warpsim::lower {
namespace {

using isa::Type;
using SymbolKind = ptx::Symbol::Kind;

std::span<const ptx::Operand> take_list(std::span<const ptx::Operand>& rest) {
  if (rest.empty() || rest[0].kind != ptx::Operand::Kind::kList) return {};
  return std::exchange(rest, rest.subspan(1))[0].items;
}

}  // namespace

// On hardware these are registers, so they cost nothing.
void CallTranslator::load(Register to, Value address) {
  Instruction instruction = operands_.make(
      forms_[function_.registers[to] == Width::kWide ? "ld.local.b64" : "ld.local.b32"]);
  instruction.cost = {};
  instruction.results = {to};
  instruction.sources = {address};
  if (function_.registers[to] == Width::kPredicate)
    fail(Status::kNotSimulated, "predicates as arguments are not simulated");
  operands_.append(std::move(instruction));
}

void CallTranslator::store(Value address, Value value) {
  Instruction instruction = operands_.make(
      forms_[function_.width_of(value) == Width::kWide ? "st.local.b64" : "st.local.b32"]);
  instruction.cost = {};
  instruction.sources = {address, value};
  if (function_.width_of(value) == Width::kPredicate)
    fail(Status::kNotSimulated, "predicates as arguments are not simulated");
  operands_.append(std::move(instruction));
}

void CallTranslator::receive_parameters() {
  for (u32 i = source_.result_count; i < source_.result_count + source_.parameter_count; ++i) {
    if (source_.is_kernel || source_.variables[i].space != ptx::Space::kRegister) continue;
    load(operands_.register_of({SymbolKind::kRegister, i}),
         operands_.in_frame(layout_.offsets.at(&source_.variables[i])));
  }
}

void CallTranslator::deliver_results() {
  for (u32 i = 0; i < source_.result_count; ++i) {
    if (source_.variables[i].space != ptx::Space::kRegister) continue;
    store(operands_.in_frame(layout_.offsets.at(&source_.variables[i])),
          {operands_.register_of({SymbolKind::kRegister, i})});
  }
}

u32 CallTranslator::bytes_of(const ptx::Operand& operand) const {
  const ptx::Variable* variable = operands_.variable_of(operand);
  if (operand.kind == ptx::Operand::Kind::kVector)
    fail(Status::kNotSimulated, "vector registers as arguments are not simulated");
  if (variable == nullptr) return sizeof(u64);
  if (variable->space != ptx::Space::kParameter || operands_.is_kernel_parameter(variable) ||
      operand.bits != 0 || !operand.items.empty()) {
    fail(Status::kNotSimulated, "'{}' as an argument is not simulated", variable->name);
  }
  return variable->bytes();
}

u32 CallTranslator::pass(const ptx::Operand& operand, u32 offset, bool is_result,
                         const ptx::Variable* formal) {
  const Value slot = operands_.in_frame(offset);
  const u32 bytes = bytes_of(operand);
  if (operands_.variable_of(operand) != nullptr) {
    const Value own = operands_.read(operand, Type::kWide);
    Instruction copy = operands_.make(forms_["copy"]);
    copy.sources = is_result ? std::vector{own, slot} : std::vector{slot, own};
    copy.mode = bytes;
    operands_.append(std::move(copy));
  } else if (operand.symbol.kind != SymbolKind::kRegister) {
    if (operand.kind == ptx::Operand::Kind::kFloat64 && formal == nullptr)
      fail(Status::kNotSimulated,
           "a real number as an argument of a call through a pointer is not simulated");
    const bool is_single = operand.is_float() && formal != nullptr && formal->scalar_bytes == 4;
    store(slot, operands_.read(operand, is_single ? Type::kFloat : Type::kWide));
  } else if (is_result) {
    load(operands_.register_of(operand.symbol), slot);
  } else {
    store(slot, {operands_.register_of(operand.symbol)});
  }
  return offset + round_up(bytes, kArgumentAlignment);
}

void CallTranslator::call_service(std::string_view name, std::span<const ptx::Operand> results,
                                  std::span<const ptx::Operand> arguments) {
  const std::vector<Form>& forms = forms_.find(fmt::format("service.{}", name));
  // A program may declare one without its result.
  const u32 own_results =
      forms.empty()
          ? 0
          : std::ranges::count(forms[0].slots, isa::Slot::Role::kResult, &isa::Slot::role);
  if (forms.empty() || results.size() > own_results ||
      forms[0].slots.size() != own_results + arguments.size()) {
    fail(Status::kNotSimulated, "the function '{}' has no PTX here, and is not simulated", name);
  }
  Instruction service = operands_.make(forms[0]);
  for (const isa::Slot& slot : forms[0].slots) {
    const Register reg = function_.add_register(width_of(slot.type));
    if (slot.role == isa::Slot::Role::kResult) {
      service.results.push_back(reg);
      continue;
    }
    const ptx::Operand& argument = arguments[service.sources.size()];
    // A structure stays there, and the service gets its address.
    const bool is_in_memory =
        operands_.variable_of(argument) != nullptr && bytes_of(argument) <= sizeof(u64);
    if (is_in_memory) load(reg, operands_.read(argument, Type::kWide));
    service.sources.push_back(is_in_memory ? Value{reg} : operands_.read(argument, slot.type));
  }
  operands_.append(service);
  if (results.empty()) return;
  if (operands_.variable_of(results[0]) != nullptr) {
    store(operands_.read(results[0], Type::kWide), {service.results[0]});
  } else {
    operands_.write(results[0], {service.results[0]}, forms[0].slots[0].type);
  }
}

void CallTranslator::call(const ptx::Instruction& instruction, const Form& form) {
  std::span<const ptx::Operand> rest(instruction.operands);
  const std::span<const ptx::Operand> results = take_list(rest);
  if (rest.empty()) fail(Status::kInvalidPtx, "a call needs a function");
  const ptx::Operand& callee = std::exchange(rest, rest.subspan(1))[0];
  const std::span<const ptx::Operand> arguments = take_list(rest);

  const bool is_direct = callee.symbol.kind == SymbolKind::kFunction;
  Instruction call = operands_.make(is_direct ? form : forms_["call_by_address"]);
  if (is_direct) {
    const auto found = std::ranges::find(layout_.functions, callee.symbol.index);
    if (found == layout_.functions.end()) return call_service(callee.name, results, arguments);
    if (found == layout_.functions.begin()) fail(Status::kInvalidPtx, "a kernel cannot be called");
    call.immediate = found - layout_.functions.begin();
  } else {
    call.sources = {operands_.read(callee, Type::kWide)};
  }

  const u32 foot = function_.layout.frame_bytes;
  u32 offset = foot;
  for (const ptx::Operand& result : results)
    offset += round_up(bytes_of(result), kArgumentAlignment);
  for (u32 i = 0; i < arguments.size(); ++i)
    offset =
        pass(arguments[i], offset, false, is_direct ? operands_.parameter_of(callee, i) : nullptr);
  function_.layout.stack_bytes = std::max(function_.layout.stack_bytes, offset);
  operands_.append(std::move(call));
  offset = foot;
  for (const ptx::Operand& result : results) offset = pass(result, offset, true);
}

}  // namespace warpsim::lower
