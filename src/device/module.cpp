#include "device/module.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/text.h"
#include "config/gpu.h"
#include "device/textures.h"
#include "ptx/constant.h"

namespace warpsim::device {
namespace {

using Kind = ptx::Operand::Kind;

bool has_storage(const ptx::Variable& variable) {
  return (variable.space == ptx::Space::kGlobal || variable.space == ptx::Space::kConstant) &&
         variable.linkage != ptx::Linkage::kExtern;
}

// Of a texture, a sampler or a surface.
bool is_reference(const ptx::Variable& variable) { return variable.type.ends_with("ref"); }

// Calls `store(index, operand)` for each scalar. A short list leaves the rest of its row zero.
template <class Store>
void for_each_scalar(const ptx::Operand& operand, std::span<const u64> extents, u64 first,
                     Store store) {
  if (operand.kind != Kind::kVector) return store(first, operand);
  u64 row = 1;
  for (const u64 extent : extents.subspan(std::min<std::size_t>(1, extents.size()))) row *= extent;
  for (const ptx::Operand& item : operand.items) {
    for_each_scalar(item, extents.subspan(std::min<std::size_t>(1, extents.size())), first, store);
    first += item.kind == Kind::kVector ? row : 1;
  }
}

}  // namespace

Module::Module(Code code, const Home& home, ManagedVariables& managed)
    : code_(std::move(code)), home_(home) {
  place_variables(managed);
}

void Module::place_variables(ManagedVariables& managed) {
  std::vector<std::pair<const ptx::Variable*, const ptx::Function*>> fresh;
  const auto place_all = [&](const std::vector<ptx::Variable>& variables,
                             const ptx::Function* scope) {
    for (const ptx::Variable& variable : variables) {
      if (has_storage(variable) && !addresses_.contains(&variable) && place(variable, managed))
        fresh.emplace_back(&variable, scope);
    }
  };
  place_all(code_.syntax().variables, nullptr);
  for (const ptx::Function& function : code_.syntax().functions)
    place_all(function.variables, &function);
  for (const auto& [variable, scope] : fresh) initialise(*variable, scope);
}

bool Module::place(const ptx::Variable& variable, ManagedVariables& managed) {
  if (const auto known = managed.find(variable.name);
      variable.is_managed && known != managed.end()) {
    addresses_[&variable] = known->second;
    return false;
  }
  const u64 bytes = is_reference(variable) ? sizeof(exec::Descriptor) : variable.bytes();
  // Allocations are aligned to 256 bytes at least.
  const u64 padding = variable.alignment() > 256 ? variable.alignment() : 0;
  const u64 start = home_.memory.allocate(
      {.bytes = std::max<u64>(bytes, 1) + padding,
       .kind = variable.is_managed ? MemoryKind::kManaged : MemoryKind::kInternal,
       .device = home_.device,
       .survives_reset = variable.is_managed});
  const u64 address = addresses_[&variable] = round_up(start, variable.alignment());
  if (variable.is_managed) managed.emplace(variable.name, address);
  // Small allocations may have been used before; large ones are fresh from the host.
  if (bytes < exec::PageTable::kPageBytes) std::memset(exec::host_pointer(address), 0, bytes);
  return true;
}

void Module::unload() {
  for (const auto& [variable, address] : std::exchange(addresses_, {})) {
    if (!variable->is_managed) home_.memory.release(home_.memory.find(address)->address);
  }
}

u64 Module::address_of(const ptx::Variable& variable) const {
  const auto found = addresses_.find(&variable);
  if (found == addresses_.end()) {
    fail(Status::kInvalidPtx, "'{}' is declared .extern, and no linked PTX defines it",
         variable.name);
  }
  return found->second;
}

u64 Module::value_of(const ptx::Operand& operand, std::string_view type,
                     const ptx::Function* scope) const {
  if (operand.is_integer() || operand.is_float()) return ptx::encode_constant(operand, type);
  if (operand.kind == Kind::kGeneric) return value_of(operand.items[0], type, scope) + operand.bits;
  if (operand.kind == Kind::kMasked && operand.bits != 0) {
    return (value_of(operand.items[0], type, scope) & operand.bits) >>
           std::countr_zero(operand.bits);
  }
  const u32 index = operand.symbol.index;
  switch (operand.symbol.kind) {
    case ptx::Symbol::Kind::kFunction:
      return lower::function_address(home_.shared.number, index);
    case ptx::Symbol::Kind::kModuleVariable:
      return address_of(code_.syntax().variables[index]) + operand.bits;
    case ptx::Symbol::Kind::kVariable:
      return address_of(scope->variables[index]) + operand.bits;
    default:
      fail(Status::kInvalidPtx, "expected a number or an address");
  }
}

void Module::initialise(const ptx::Variable& variable, const ptx::Function* scope) const {
  if (is_reference(variable)) return initialise_reference(variable, address_of(variable));
  if (!variable.initialiser) return;
  std::vector<u64> extents = variable.dimensions;
  if (variable.vector_width > 1) extents.push_back(variable.vector_width);
  try {
    for_each_scalar(*variable.initialiser, extents, 0, [&](u64 index, const ptx::Operand& operand) {
      const u64 offset = index * variable.scalar_bytes;
      if (offset >= variable.bytes()) fail(Status::kInvalidPtx, "there are too many values");
      const u128 value = value_of(operand, variable.type, scope);
      std::memcpy(exec::host_pointer(address_of(variable) + offset), &value, variable.scalar_bytes);
    });
  } catch (const Error& error) {
    fail(error.status(), "{}: in the value of '{}': {}", code_.syntax().place(variable.line),
         variable.name, error.what());
  }
}

Module::Variable Module::variable(std::string_view name) const {
  for (const ptx::Variable& variable : code_.syntax().variables) {
    if (variable.name == name && has_storage(variable))
      return {address_of(variable), variable.bytes()};
  }
  fail(Status::kNotFound, "{} has no variable '{}'", code_.syntax().name, name);
}

std::optional<std::string> Module::kernel_at(u64 address) const {
  const std::vector<ptx::Function>& functions = code_.syntax().functions;
  const auto [module, index] = lower::function_at(address);
  if (exec::Function::is_module_number(module) && module != home_.shared.number) {
    fail(Status::kNotSimulated,
         "a launch through a pointer to another module's kernel is not simulated; link the two");
  }
  if (index >= functions.size() || address != lower::function_address(home_.shared.number, index) ||
      !functions[index].is_kernel)
    return std::nullopt;
  return std::string(functions[index].name);
}

Module::Function& Module::function(const std::string& symbol) {
  if (const auto found = functions_.find(symbol); found != functions_.end()) return found->second;
  if (const auto found = refusals_.find(symbol); found != refusals_.end()) throw found->second;
  const ptx::Function* source = code_.syntax().find_kernel(symbol);
  if (source == nullptr)
    fail(Status::kNoPtx,
         "{} has no kernel '{}'; if its source was built without PTX, add -lineinfo",
         code_.syntax().name, demangled(symbol));
  try {
    code_.prepare(*source, gpu::architecture(home_.config));
    ManagedVariables none;  // a body cannot declare one
    place_variables(none);
    const Code::KnownResources known = code_.resources_of(*source, gpu::architecture(home_.config));
    std::unique_ptr<exec::Kernel> kernel =
        code_.lower(*source, known, home_.config, std::bind_front(&Module::address_of, this),
                    home_.simd, home_.shared.number);
    const u32 limit =
        std::min(gpu::kDefaultSharedPerBlock, gpu::most_shared_per_block(home_.config));
    std::shared_ptr<Settings>& settings = home_.shared.settings[symbol];
    if (!settings)
      settings = std::make_shared<Settings>(
          Settings{limit - std::min(limit, kernel->static_shared_bytes)});
    u64 constant_bytes = 0;
    for (const ptx::Variable& variable : code_.syntax().variables) {
      if (variable.space == ptx::Space::kConstant) constant_bytes += variable.bytes();
    }
    return functions_[symbol] = {std::move(kernel), settings, code_.syntax().architecture(),
                                 constant_bytes, this};
  } catch (const Error& error) {
    const std::string message =
        fmt::format("kernel {} cannot run:\n  {}", demangled(symbol), error.what());
    throw refusals_.emplace(symbol, Error(error.status(), message)).first->second;
  }
}

}  // namespace warpsim::device
