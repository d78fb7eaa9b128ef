#include "lower/symbols.h"

#include "base/error.h"
#include "base/text.h"
#include "lower/layout.h"

namespace warpsim::lower {
namespace {

using exec::Symbols;
using Key = std::pair<u32, u32>;  // a register's declaration, and its number there

// Compilers declare most registers as plain bits, so only the instructions tell which are floats.
std::map<Key, std::string> floats_of(const ptx::Function& function) {
  std::map<Key, std::string> floats;
  for (const ptx::Instruction& instruction : function.code) {
    const std::vector<std::string> parts = split(instruction.opcode, '.');
    if (parts.size() < 2 || instruction.operands.empty() || parts[0].starts_with("set")) continue;
    const std::string& type = parts.rbegin()[parts[0] == "cvt" ? 1 : 0];
    if (type != "f16" && type != "bf16" && type != "f32" && type != "f64") continue;
    const ptx::Operand& first = instruction.operands[0];
    const bool is_vector = first.kind == ptx::Operand::Kind::kVector;
    for (const ptx::Operand& result : is_vector ? std::span(first.items) : std::span(&first, 1)) {
      const ptx::Symbol symbol = result.symbol;
      if (symbol.kind == ptx::Symbol::Kind::kRegister &&
          function.variables[symbol.index].scalar_bytes == ptx::type_bytes(type))
        floats[{symbol.index, symbol.element}] = type;
    }
  }
  return floats;
}

std::vector<Symbols::Register> registers_of(const ptx::Function& source, const Function& function) {
  const std::map<Key, std::string> floats = floats_of(source);
  std::map<Key, Symbols::Register> sorted;
  for (const auto& [symbol, reg] : function.named) {
    const ptx::Variable& variable = source.variables[symbol.index];
    const Key key{symbol.index, symbol.element};
    const Width width = function.registers[reg];
    Symbols::Register& named =
        sorted[key] = {std::string(variable.name),
                       floats.contains(key) ? floats.at(key) : std::string(variable.type),
                       {function.slots[reg] * register_bytes(width), static_cast<u8>(width), width},
                       variable.line};
    // What nvcc loads as bits, it still names after floats.
    if (named.name == "%f" || named.name == "%fd") named.type[0] = 'f';
    if (variable.range != 0) named.name += std::to_string(symbol.element / variable.vector_width);
    if (variable.vector_width > 1)
      named.name += fmt::format(".{}", "xyzw"[symbol.element % variable.vector_width % 4]);
  }
  std::vector<Symbols::Register> registers;
  registers.reserve(sorted.size());
  for (auto& [key, named] : sorted) registers.push_back(std::move(named));
  return registers;
}

// Those that have a place. `function` is null for the module's own.
Symbols::Variables variables_of(const ptx::Function* function, const Layout& layout,
                                const Request& request) {
  const std::vector<ptx::Variable>& all =
      function != nullptr ? function->variables : request.module.variables;
  Symbols::Variables variables;
  for (u32 index = 0; index < all.size(); ++index) {
    const ptx::Variable& variable = all[index];
    Symbols::Variable placed{std::string(variable.type), variable.bytes()};
    if (const auto offset = layout.offsets.find(&variable); offset != layout.offsets.end()) {
      const bool is_parameter = function == &request.kernel && index < function->parameter_count;
      placed.space = variable.space == ptx::Space::kShared ? Space::kShared
                     : is_parameter                        ? Space::kParameter
                                                           : Space::kLocal;
      placed.address = offset->second;
      placed.is_in_frame = placed.space == Space::kLocal && function != nullptr;
    } else if (variable.space == ptx::Space::kGlobal || variable.space == ptx::Space::kConstant) {
      try {
        placed.address = request.address_of(variable);
      } catch (const Error&) {
        continue;  // It is only declared.
      }
    } else {
      continue;
    }
    variables.emplace(variable.name, placed);
  }
  return variables;
}

}  // namespace

Symbols symbols_of(const Program& program, const Request& request) {
  const Layout layout(request);
  Symbols symbols{.variables = variables_of(nullptr, layout, request),
                  .is_as_written = program.functions[0].is_as_written};
  for (u32 index = 0; index < program.functions.size(); ++index) {
    const ptx::Function& source = request.module.functions[layout.functions[index]];
    symbols.functions.push_back(
        {.name = std::string(source.name), .variables = variables_of(&source, layout, request)});
    if (symbols.is_as_written)
      symbols.functions.back().registers = registers_of(source, program.functions[index]);
  }
  return symbols;
}

}  // namespace warpsim::lower
