// What a name means. A variable of the source comes first, then CUDA's and the debugger's own
// names, then a register, and last a variable of the PTX.
#include <cstring>

#include "base/text.h"
#include "debugger/target/view.h"

namespace warpsim::debugger {
namespace {

using exec::Symbols;

Value value_of_point(Dim3 point) {
  return {&builtin("uint3"), std::string(reinterpret_cast<const char*>(&point), sizeof point)};
}

const Type& type_of(std::string_view in_ptx) {
  const Type* type = find_builtin(in_ptx);
  return type != nullptr ? *type : builtin("b64");
}

}  // namespace

std::vector<const Variable*> View::variables() {
  std::vector<const Variable*> all;
  for (const Scope* scope = frame().scope; scope != nullptr;
       scope = scope->function.empty() ? scope->parent : nullptr) {
    for (const Variable& variable : scope->variables) all.push_back(&variable);
  }
  return all;
}

DebugInfo& View::debug_info() {
  return code().text.debug_info(code().places[has_thread() ? frame().op : 0].ptx_line);
}

Value View::find(const std::string& name) {
  if (name == "$" || (name.starts_with('$') && parse_number<u64>(name.substr(1))))
    return Environment::find(name);
  if (has_thread()) {
    // These need no look at the stack, which makes the usual conditions quick.
    if (const std::optional<Value> special = find_special(name)) return *special;
    const std::vector<const Variable*> locals = variables();
    for (const Variable* variable : locals) {
      if (variable->name == name) return value_of(*variable);
    }
    if (const std::optional<Value> named = find_register(name)) return *named;
    // A method's members, and what a lambda has captured.
    for (const Variable* variable : locals) {
      if (variable->name != "this" || variable->type->element == nullptr) continue;
      const Type& owner = *variable->type->element;
      const auto member = std::ranges::find(owner.members, name, &Type::Member::name);
      if (member != owner.members.end())
        return member_of(Value::at(owner, integer_of(value_of(*variable))), *member);
    }
  }
  if (const std::optional<Variable> global = debug_info().find_global(name))
    return value_of(*global);
  const Symbols::Variable* in_ptx = find_in_ptx([&name](const std::string& symbol) {
    return symbol == name || (name.starts_with("param_") && symbol.ends_with('_' + name)) ||
           (symbol.starts_with("_Z") && ("::" + demangled(symbol)).ends_with("::" + name));
  });
  if (in_ptx == nullptr) reject(name);
  return value_of(*in_ptx);
}

void View::reject(const std::string& name) {
  if (!has_thread()) refuse("no thread is in focus, and the module has no variable '{}'", name);
  if (name.starts_with('%') || name.starts_with('$')) {
    refuse("this function has no register {}; 'info registers' lists them{}", name,
           code().symbols.is_as_written ? "" : ", by the names that --timing leaves them");
  }
  if (frame().scope == nullptr)
    refuse("'{}' is not known here; variables have names only with nvcc -G", name);
  std::vector<std::string_view> names;
  for (const Variable* variable : variables()) names.emplace_back(variable->name);
  if (names.empty()) refuse("no variable '{}' is in scope here", name);
  refuse("no variable '{}' is in scope here; the nearest is '{}'", name, nearest(name, names));
}

const Type& View::find_type(const std::string& name) {
  const Type* own =
      find_builtin(name) == nullptr && target_.last_kernel ? debug_info().find_type(name) : nullptr;
  return own != nullptr ? *own : Environment::find_type(name);
}

std::optional<Value> View::find_special(std::string_view name) {
  const exec::Launch& launch = resident_->launch.grid.launch;
  const auto number = [](u64 value) { return Value::of_integer(builtin("long"), value); };
  if (name == "threadIdx" || name == "%tid") return value_of_point(launch.block.point(id_.thread));
  if (name == "blockIdx" || name == "%ctaid") return value_of_point(resident_->block.id());
  if (name == "blockDim" || name == "%ntid") return value_of_point(launch.block);
  if (name == "gridDim" || name == "%nctaid") return value_of_point(launch.grid);
  if (name == "warpSize") return Value::of_integer(builtin("int"), kWarpSize);
  if (name == "$lane" || name == "%laneid") return number(id_.lane());
  if (name == "$warp") return number(id_.warp());
  if (name == "$sm" || name == "%smid") return number(resident_->block.sm());
  if (name == "$launch") return number(id_.launch);
  if (name == "$cycle") return number(cycle().count);
  return std::nullopt;
}

std::optional<Value> View::find_register(const std::string& name) {
  const Symbols::Register* named = code().find_register(name, frame().op);
  // gdb writes a register with a dollar.
  if (named == nullptr && name.starts_with('$'))
    named = code().find_register('%' + name.substr(1), frame().op);
  return named == nullptr ? std::nullopt : std::optional(value_of(*named));
}

Value View::value_of(const Symbols::Register& named) {
  const exec::Operand operand = named.operand;
  const u32 lane = id_.lane();
  if (companions() == 0) throw NoValue(named.name, NoValue::kGone);
  if ((resident_->warps[id_.warp()].written(frame().call, operand) >> lane) % 2 == 0)
    throw NoValue(named.name, NoValue::kNotSet);
  std::byte* lanes = warp().banks_of(frame().call)[operand.bank] + operand.offset;
  if (const exec::StoreLog* log = unseen_stores();
      log != nullptr &&
      std::ranges::count(log->updates(), lanes, &exec::OrderedUpdate::results) != 0)
    throw NoValue(named.name, NoValue::kAwaited);
  if (operand.width == exec::Width::kPredicate) {
    auto* mask = reinterpret_cast<LaneMask*>(lanes);
    Value value = Value::of_integer(builtin("bool"), (*mask >> lane) % 2);
    value.store = [mask, bit = 1U << lane](std::string_view bytes) {
      *mask = bytes[0] != 0 ? *mask | bit : *mask & ~bit;
    };
    return value;
  }
  const std::size_t size = exec::register_bytes(operand.width) / kWarpSize;
  std::byte* own = lanes + lane * size;
  const Type& type = type_of(named.type);
  Value value{&type, std::string(reinterpret_cast<const char*>(own), size)};
  value.bytes.resize(type.bytes);
  value.store = [own, size](std::string_view bytes) {
    std::memset(own, 0, size);
    std::memcpy(own, bytes.data(), std::min(size, bytes.size()));
  };
  return value;
}

// A shared variable of the kernel can be seen from the functions that it calls.
const Symbols::Variable* View::find_in_ptx(
    const std::function<bool(const std::string&)>& is_wanted) {
  const Symbols& symbols = code().symbols;
  std::vector<const Symbols::Variables*> lists{&symbols.variables};
  if (has_thread())
    lists.insert(lists.begin(), &symbols.functions[code().places[frame().op].function].variables);
  const std::size_t own = lists.size();
  for (const Symbols::Function& function : symbols.functions) lists.push_back(&function.variables);
  for (std::size_t index = 0; index < lists.size(); ++index) {
    for (const auto& [symbol, variable] : *lists[index]) {
      if ((index < own || !variable.is_in_frame) && is_wanted(symbol)) return &variable;
    }
  }
  return nullptr;
}

Value View::value_of(const Symbols::Variable& variable) {
  const Type& element = type_of(variable.type);
  const u64 base = variable.is_in_frame && frame().call != nullptr ? frame().call->stack_base : 0;
  u64 address = variable.address + base;
  if (variable.space == exec::Space::kShared && has_thread())
    address = resident_->block.address_in(resident_->block.rank(), address);
  return Value::at(
      variable.bytes == element.bytes ? element : element.array(variable.bytes / element.bytes),
      generic_of(variable.space, address));
}

}  // namespace warpsim::debugger
