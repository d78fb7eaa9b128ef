#include "lower/operands.h"

#include <utility>

#include "base/error.h"
#include "exec/sync/cluster.h"
#include "isa/integer/video.h"
#include "ptx/constant.h"

namespace warpsim::lower {
namespace {

using isa::Type;
using Role = isa::Slot::Role;
using Kind = ptx::Operand::Kind;
using SymbolKind = ptx::Symbol::Kind;

// The scalars of an operand that may stand in { }.
std::span<const ptx::Operand> elements(const ptx::Operand& operand) {
  return operand.kind == Kind::kVector ? std::span(operand.items) : std::span(&operand, 1);
}

const ptx::Operand& first_result(const ptx::Operand& operand) {
  return operand.kind == Kind::kPair
             ? operand.items[0]
             : operand;  // NOLINT(*-const-ref-from-parameter): it is in the module
}

bool is_written(Role role) {
  return role != Role::kSecondResult && role != Role::kCoordinates && role != Role::kCarryIn &&
         role != Role::kCarryOut;
}

// Takes the selectors and signs off a video instruction's operands, and returns their literal.
u64 strip_selectors(std::string_view instruction, std::vector<ptx::Operand>& operands) {
  u64 selectors = 0;
  for (u32 position = 0; position < operands.size(); ++position) {
    ptx::Operand& operand = operands[position];
    std::string_view suffix;
    const std::size_t dot = operand.name.find('.');
    if (operand.symbol.kind == SymbolKind::kRegister && dot != std::string_view::npos) {
      suffix = operand.name.substr(dot + 1);
      operand.name = operand.name.substr(0, dot);
    }
    selectors |=
        isa::video_selector(instruction, position, suffix, std::exchange(operand.negated, false));
  }
  return selectors;
}

}  // namespace

OperandTranslator::OperandTranslator(const Request& request, const Layout& layout, Forms& forms,
                                     const ptx::Function& source, Function& function)
    : request_(request), layout_(layout), forms_(forms), source_(source), function_(function) {
  begin(0, nullptr);
  frame_ = source.is_kernel ? Value::literal(0, Width::kWide) : compute("frame", {}, false);
  // What that costs is charged with the constants.
  if (layout.interface.has_cluster_addresses)
    shared_base_ =
        compute("shl.b32", {compute("%cluster_ctarank", {}), Value::literal(exec::kRankShift)});
}

void OperandTranslator::begin(BlockId block, const ptx::Instruction* origin) {
  block_ = block;
  origin_ = origin;
  extensions_.clear();
  guard_ = Value::literal(1, Width::kPredicate);
  if (origin != nullptr && origin->guard)
    guard_ = resized(read_name(*origin->guard), Width::kPredicate);
}

Instruction OperandTranslator::make(const Form& form) const {
  Instruction instruction(form, origin_);
  instruction.guard = guard_;
  instruction.guard_inverted = origin_ != nullptr && origin_->guard && origin_->guard->negated;
  return instruction;
}

void OperandTranslator::append(Instruction instruction) {
  function_.blocks[block_].code.push_back(std::move(instruction));
}

Value OperandTranslator::compute(const std::string& name, std::vector<Value> sources,
                                 bool is_free) {
  Instruction instruction(forms_[name], origin_);
  const Register result = function_.add_register(width_of(instruction.form->slots[0].type));
  instruction.results = {result};
  instruction.sources = std::move(sources);
  if (is_free) instruction.cost = {};
  append(std::move(instruction));
  return {result};
}

Register OperandTranslator::register_of(ptx::Symbol symbol) {
  const auto [known, is_new] = registers_.try_emplace(u64{symbol.index} << 32 | symbol.element);
  if (is_new) {
    const u32 bytes = source_.variables[symbol.index].scalar_bytes;
    known->second = function_.add_register(bytes == 0   ? Width::kPredicate
                                           : bytes == 8 ? Width::kWide
                                                        : Width::kWord);
    if (function_.is_as_written) function_.named.emplace_back(symbol, known->second);
  }
  return known->second;
}

Register OperandTranslator::carry() {
  if (carry_ == kNone) carry_ = function_.add_register(Width::kPredicate);
  return carry_;
}

const ptx::Variable* OperandTranslator::variable_of(const ptx::Operand& operand) const {
  if (operand.symbol.kind == SymbolKind::kVariable) return &source_.variables[operand.symbol.index];
  if (operand.symbol.kind == SymbolKind::kModuleVariable)
    return &request_.module.variables[operand.symbol.index];
  return nullptr;
}

const ptx::Variable* OperandTranslator::parameter_of(const ptx::Operand& function,
                                                     u32 index) const {
  const ptx::Function& callee = request_.module.functions[function.symbol.index];
  return index < callee.parameter_count ? &callee.variables[callee.result_count + index] : nullptr;
}

bool OperandTranslator::is_kernel_parameter(const ptx::Variable* variable) const {
  const ptx::Variable* first = source_.variables.data();
  return source_.is_kernel && !std::less()(variable, first) &&
         std::less()(variable, first + source_.parameter_count);
}

Value OperandTranslator::in_frame(u32 offset) {
  if (frame_.is_literal()) return Value::literal(offset, Width::kWide);
  return compute("add.s64", {frame_, Value::literal(offset, Width::kWide)});
}

Value OperandTranslator::address_of(const ptx::Variable& variable, u64 offset) {
  // The name of a texture, sampler or surface parameter stands for the handle that it holds.
  if (variable.type.ends_with("ref") && is_kernel_parameter(&variable)) {
    return {kNone,
            {exec::Constant::Source::kParameter, Width::kWide, 8, false,
             layout_.offsets.at(&variable)}};
  }
  if (variable.space == ptx::Space::kGlobal || variable.space == ptx::Space::kConstant) {
    return Value::literal(request_.address_of(variable) + offset, Width::kWide);
  }
  const auto placed = layout_.offsets.find(&variable);
  if (placed == layout_.offsets.end()) {
    fail(Status::kNotSimulated, "'{}', a .{} variable outside any function, is not simulated",
         variable.name, space_name(variable.space));
  }
  if (variable.space == ptx::Space::kShared && shared_base_)
    return compute("add.s32", {*shared_base_, Value::literal(placed->second + offset)});
  // Local variables outside any function lie in the kernel's frame, which starts at 0.
  const bool is_outside =
      variable.space == ptx::Space::kLocal && layout_.outer_locals.contains(&variable);
  if (variable.space == ptx::Space::kShared || is_outside || is_kernel_parameter(&variable)) {
    return Value::literal(placed->second + offset, Width::kWide);
  }
  return in_frame(placed->second + offset);
}

Value OperandTranslator::read_special(const ptx::Operand& operand) {
  const std::string name(operand.name);
  const std::vector<Form>& forms = forms_.find(name);
  if (forms.empty()) fail(Status::kNotSimulated, "the special register {} is not simulated", name);
  if (forms[0].constant) return {kNone, *forms[0].constant};
  return compute(name, {}, false);
}

// Without its offset or its negation.
Value OperandTranslator::read_name(const ptx::Operand& operand) {
  if (const ptx::Variable* variable = variable_of(operand)) {
    if (operand.kind != Kind::kElement) return address_of(*variable, 0);
    const ptx::Operand& index = operand.items[0];
    const u64 size = u64{variable->scalar_bytes} * variable->vector_width;
    if (index.is_integer()) return address_of(*variable, index.bits * size);
    return compute("mad.lo.u64",
                   {read(index, Type::kWide), Value::literal(size, Width::kWide),
                    resized(address_of(*variable, 0), Width::kWide)},
                   false);
  }
  switch (operand.symbol.kind) {
    case SymbolKind::kRegister:
      if (operand.name.find('.') != std::string_view::npos) {
        fail(Status::kInvalidPtx, "'{}' has a selector, which only video instructions take",
             operand.name);
      }
      return {register_of(operand.symbol)};
    case SymbolKind::kSpecialRegister:
      return read_special(operand);
    case SymbolKind::kFunction:
      return Value::literal(function_address(request_.module_number, operand.symbol.index),
                            Width::kWide);
    default:
      fail(Status::kInvalidPtx, "expected a register, a variable or a number");
  }
}

Value OperandTranslator::resized(Value value, Width width) {
  const Width own = function_.width_of(value);
  if (own == width) return value;
  if (own == Width::kPredicate || width == Width::kPredicate) {
    fail(Status::kInvalidPtx, "a predicate and a number cannot stand for each other");
  }
  if (value.is_register())
    return compute(width == Width::kWord ? "cvt.u32.u64" : "cvt.u64.u32", {value});
  if (value.is_literal()) return Value::literal(value.constant.value, width);
  value.constant.width = width;
  return value;
}

Value OperandTranslator::read(const ptx::Operand& operand, Type type) {
  const Width width = width_of(type);
  if (operand.is_integer() || operand.is_float()) {
    const char* encoding = type == Type::kFloat    ? "f32"
                           : type == Type::kDouble ? "f64"
                           : type == Type::kWide   ? "b64"
                                                   : "b32";
    return Value::literal(ptx::encode_constant(operand, encoding), width);
  }
  const Value value = resized(read_name(operand), width);
  if (operand.negated) {
    if (width != Width::kPredicate)
      fail(Status::kNotSimulated, "a negated number is not simulated here");
    return compute("not.pred", {value});
  }
  if (operand.bits == 0) return value;
  if (value.is_literal()) return Value::literal(value.constant.value + operand.bits, width);
  return compute(width == Width::kWide ? "add.s64" : "add.s32",
                 {value, Value::literal(operand.bits, width)});
}

Register OperandTranslator::destination(const ptx::Operand& operand, Type type) {
  const Width width = width_of(type);
  if (operand.kind == Kind::kSink) return function_.add_register(width);
  if (operand.symbol.kind != SymbolKind::kRegister)
    fail(Status::kInvalidPtx, "a result must go to a register");
  const Register named = read_name(operand).reg;
  if (function_.registers[named] == width) return named;
  if (width != Width::kWord || function_.registers[named] != Width::kWide) {
    fail(Status::kInvalidPtx, "'{}' has the wrong type for this result", operand.name);
  }
  extensions_.push_back({function_.add_register(width), named, type});
  return extensions_.back().from;
}

// A load or a conversion may name a register that is wider than its type.
void OperandTranslator::extend_results() {
  for (const Extension& extension : std::exchange(extensions_, {})) {
    Instruction instruction =
        make(forms_[extension.type == Type::kSigned ? "cvt.s64.s32" : "cvt.u64.u32"]);
    instruction.results = {extension.to};
    instruction.sources = {{extension.from}};
    append(std::move(instruction));
  }
}

void OperandTranslator::write(const ptx::Operand& operand, Value value, Type type) {
  Instruction move = make(forms_.move(width_of(type)));
  move.results = {destination(operand, type)};
  move.sources = {value};
  append(std::move(move));
  extend_results();
}

void OperandTranslator::bind_address(const ptx::Operand& operand, Type type,
                                     Instruction& instruction) {
  ptx::Operand base = operand.items[0];
  if (!base.is_integer() && instruction.sources.empty()) {
    instruction.immediate = static_cast<s64>(std::exchange(base.bits, 0));
  }
  Value value = read(base, type);
  const ptx::Variable* variable = variable_of(base);
  if (variable != nullptr && type == Type::kWide && instruction.form->space == Space::kGeneric) {
    const bool is_local =
        variable->space == ptx::Space::kParameter && !is_kernel_parameter(variable);
    value = compute(fmt::format("cvta.{}.u64", is_local ? "local" : space_name(variable->space)),
                    {value});
  }
  instruction.sources.push_back(value);
}

bool OperandTranslator::fits(const Form& form) const {
  std::span<const ptx::Operand> rest(origin_->operands);
  bool needs_second = false;
  std::size_t coordinates = 0;  // that no slot has taken
  for (const isa::Slot& slot : form.slots) {
    if (slot.role == Role::kSecondResult) needs_second = false;
    if (slot.role == Role::kCoordinates && std::exchange(coordinates, 0) != slot.count)
      return false;
    if (!is_written(slot.role)) continue;
    if (rest.empty()) {
      if (slot.role == Role::kHint || slot.role == Role::kPolicy || slot.default_bits) continue;
      return false;
    }
    const ptx::Operand& operand = slot.role == Role::kResult ? first_result(rest[0]) : rest[0];
    needs_second |= rest[0].kind == Kind::kPair;
    rest = rest.subspan(1);
    const bool is_address = operand.kind == Kind::kAddress && operand.items.size() <= 2;
    // An atomic's result may be `_`, however many registers it has.
    if (operand.kind == Kind::kSink && slot.role == Role::kResult && form.space != Space::kNone)
      continue;
    if (is_address != (slot.role == Role::kAddress) || elements(operand).size() != slot.count)
      return false;
    if (is_address && operand.items.size() == 2) coordinates = elements(operand.items[1]).size();
    if (slot.role == Role::kSource && slot.count == 1 &&
        operand.symbol.kind == SymbolKind::kRegister &&
        (source_.variables[operand.symbol.index].scalar_bytes == 0) !=
            (slot.type == Type::kPredicate)) {
      return false;
    }
  }
  return rest.empty() && !needs_second && coordinates == 0;
}

void OperandTranslator::bind(const Form& form, const Cost& cost) {
  Instruction instruction = make(form);
  instruction.cost = cost;
  const bool is_video = isa::is_video(form.name);
  std::vector<ptx::Operand> stripped;
  if (is_video) stripped = origin_->operands;
  const u64 selectors = strip_selectors(form.name, stripped);
  const std::vector<ptx::Operand>& operands = is_video ? stripped : origin_->operands;
  std::size_t next = 0;
  for (const isa::Slot& slot : form.slots) {
    const ptx::Operand* operand =
        is_written(slot.role) && next < operands.size() ? &operands[next++] : nullptr;
    if (slot.role == Role::kSecondResult && operands[next - 1].kind == Kind::kPair) {
      instruction.results.push_back(destination(operands[next - 1].items[1], slot.type));
    } else if (slot.role == Role::kCarryIn) {
      instruction.sources.push_back({carry()});
    } else if (slot.role == Role::kCarryOut) {
      instruction.results.push_back(carry());
    } else if (slot.role == Role::kCoordinates) {
      for (const ptx::Operand& element : elements(operands[next - 1].items[1]))
        instruction.sources.push_back(read(element, slot.type));
    } else if (slot.role == Role::kPolicy) {
      instruction.sources.push_back(operand == nullptr ? Value::literal(0, Width::kWide)
                                                       : read(*operand, slot.type));
    } else if (operand == nullptr) {
      if (slot.default_bits)
        instruction.sources.push_back(Value::literal(*slot.default_bits, width_of(slot.type)));
    } else if (slot.role == Role::kAddress) {
      bind_address(*operand, slot.type, instruction);
    } else if (slot.role == Role::kResult) {
      const std::span<const ptx::Operand> places = elements(first_result(*operand));
      for (u32 i = 0; i < slot.count; ++i)
        instruction.results.push_back(destination(places[i % places.size()], slot.type));
    } else if (slot.role == Role::kAccumulator) {
      for (const ptx::Operand& element : elements(*operand)) {
        instruction.sources.push_back(read(element, slot.type));
        instruction.results.push_back(destination(element, slot.type));
      }
    } else if (slot.role == Role::kSource) {
      for (const ptx::Operand& element : elements(*operand))
        instruction.sources.push_back(read(element, slot.type));
    }
  }
  if (is_video) instruction.sources.push_back(Value::literal(selectors, Width::kWide));
  if (form.finish != nullptr) {
    Instruction finish = make(forms_.finish_of(form));
    finish.results = std::exchange(instruction.results, {});
    append(std::exchange(instruction, std::move(finish)));
  }
  append(std::move(instruction));
  extend_results();
}

}  // namespace warpsim::lower
