#include "ptx/names.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "ptx/vocabulary.h"

namespace warpsim::ptx {
namespace {

using SymbolKind = Symbol::Kind;
using Names = std::unordered_map<std::string_view, Symbol>;

constexpr std::size_t kMostDigits = 20;  // of a register's number

// The names of one { }. A range such as %r<10> is kept under its stem.
struct Scope {
  Names names;
  Names ranges;
};

class Resolver {
 public:
  explicit Resolver(Module& module) : module_(module), globals_(module.symbols) {}

  void declare_module(const std::vector<std::pair<std::string_view, std::string_view>>& aliases) {
    for (u32 i = 0; i < module_.variables.size(); ++i) {
      const Variable& variable = module_.variables[i];
      declare_global(variable.name, {SymbolKind::kModuleVariable, i}, variable.line);
    }
    for (u32 i = 0; i < module_.functions.size(); ++i) {
      const Function& function = module_.functions[i];
      declare_global(function.name, {SymbolKind::kFunction, i}, function.line);
    }
    for (const auto& [alias, original] : aliases) {
      if (!globals_.contains(original)) reject(1, original, "is not declared");
      globals_[alias] = globals_[original];
    }
    resolve_initialisers(module_.variables);
  }

  void resolve(Function& function) {
    function_ = &function;
    scopes_.assign(function.enclosing_scope.size(), {});
    for (u32 i = 0; i < function.variables.size(); ++i) {
      const Variable& variable = function.variables[i];
      Scope& scope = scopes_[variable.scope];
      const SymbolKind kind =
          variable.space == Space::kRegister ? SymbolKind::kRegister : SymbolKind::kVariable;
      declare(variable.range == 0 ? scope.names : scope.ranges, variable, {kind, i});
    }
    for (u32 i = 0; i < function.labels.size(); ++i) {
      declare(scopes_[function.labels[i].scope].names, function.labels[i], {SymbolKind::kLabel, i});
    }
    resolve_initialisers(function.variables);
    for (Label& label : function.labels) {
      for (Operand& target : label.targets) resolve(target, label.scope, label.line);
    }
    for (Instruction& instruction : function.code) {
      if (instruction.guard) resolve(*instruction.guard, instruction.scope, instruction.line);
      for (Operand& operand : instruction.operands) {
        resolve(operand, instruction.scope, instruction.line);
        // Only these two take an element's address; the others go there.
        if (operand.kind == Operand::Kind::kElement && !instruction.opcode.starts_with("mov.") &&
            !instruction.opcode.starts_with("cvta."))
          operand = {.kind = Operand::Kind::kAddress, .items = {operand}};
      }
    }
  }

 private:
  [[noreturn]] void reject(u32 line, std::string_view name, std::string_view cause) const {
    fail(Status::kInvalidPtx, "{}: '{:.1000}' {}", module_.place(line), name, cause);
  }

  [[nodiscard]] bool is_definition(Symbol symbol) const {
    return symbol.kind == SymbolKind::kFunction
               ? module_.functions[symbol.index].has_body
               : module_.variables[symbol.index].linkage != Linkage::kExtern;
  }

  void declare_global(std::string_view name, Symbol symbol, u32 line) {
    const auto [known, is_new] = globals_.emplace(name, symbol);
    if (is_new || !is_definition(symbol)) return;
    if (is_definition(known->second)) reject(line, name, "is defined twice");
    known->second = symbol;
  }

  template <class Declaration>
  void declare(Names& names, const Declaration& declaration, Symbol symbol) const {
    if (declaration.name != "_" && !names.emplace(declaration.name, symbol).second) {
      reject(declaration.line, declaration.name, "is declared twice");
    }
  }

  void resolve_initialisers(std::vector<Variable>& variables) {
    for (Variable& variable : variables) {
      if (variable.initialiser) resolve(*variable.initialiser, variable.scope, variable.line);
    }
  }

  [[nodiscard]] std::optional<Symbol> find_in(const Scope& scope, std::string_view name) const {
    if (const auto found = scope.names.find(name); found != scope.names.end()) return found->second;
    // %r12 may be number 12 of %r, or number 2 of %r1.
    const std::size_t first = std::max(name.find_last_not_of("0123456789") + 1,
                                       name.size() - std::min(name.size(), kMostDigits));
    for (std::size_t stem = first; stem < name.size(); ++stem) {
      const auto found = scope.ranges.find(name.substr(0, stem));
      if (found == scope.ranges.end()) continue;
      const Variable& variable = function_->variables[found->second.index];
      const u64 number = parse_number<u64>(name.substr(stem)).value_or(variable.range);
      if (number < variable.range) {
        return Symbol{found->second.kind, found->second.index,
                      static_cast<u32>(number * variable.vector_width)};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<Symbol> find(std::string_view name, u32 scope) const {
    while (function_ != nullptr) {
      if (std::optional<Symbol> symbol = find_in(scopes_[scope], name)) return symbol;
      if (scope == 0) break;
      scope = function_->enclosing_scope[scope];
    }
    if (const auto found = globals_.find(name); found != globals_.end()) return found->second;
    if (is_special_register(name)) return Symbol{SymbolKind::kSpecialRegister};
    return std::nullopt;
  }

  // Makes `v.y` a scalar register, and a bare `v` the vector of its components.
  void select_components(Operand& operand, std::string_view stem, u32 width, u32 line) const {
    const std::string_view name = std::exchange(operand.name, stem);
    if (name != stem) {
      const std::size_t component = std::string_view("xyzwrgba").find(name.back());
      if (name.size() != stem.size() + 2 || component >= 8 || component % 4 >= width)
        reject(line, name, "is not a component of that vector");
      operand.symbol.element += component % 4;
      return;
    }
    const Operand first = operand;
    operand.kind = Operand::Kind::kVector;
    operand.items.assign(width, first);
    for (u32 i = 0; i < width; ++i) operand.items[i].symbol.element += i;
  }

  void resolve(Operand& operand, u32 scope, u32 line) {
    for (Operand& item : operand.items) resolve(item, scope, line);
    if (operand.name.empty() || operand.is_integer()) return;
    const std::string_view stem = operand.name.substr(0, operand.name.find('.'));
    const std::optional<Symbol> symbol = find(stem, scope);
    if (!symbol) reject(line, stem, "is not declared");
    operand.symbol = *symbol;
    if (symbol->kind == SymbolKind::kRegister) {
      const u32 width = function_->variables[symbol->index].vector_width;
      if (width > 1) select_components(operand, stem, width, line);
    } else if (const auto components = components_of(operand.name);
               symbol->kind == SymbolKind::kSpecialRegister && !components.empty()) {
      operand.kind = Operand::Kind::kVector;
      for (const std::string_view name : components)
        operand.items.push_back({.kind = Operand::Kind::kName, .symbol = *symbol, .name = name});
      operand.items.emplace_back();  // the fourth is zero
    }
  }

  Module& module_;
  Names& globals_;
  const Function* function_ = nullptr;
  std::vector<Scope> scopes_;
};

}  // namespace

void resolve_names(Module& module,
                   const std::vector<std::pair<std::string_view, std::string_view>>& aliases) {
  Resolver resolver(module);
  resolver.declare_module(aliases);
  for (Function& function : module.functions) {
    if (function.has_body) resolver.resolve(function);
  }
}

void resolve_names(Module& module, Function& function) { Resolver(module).resolve(function); }

}  // namespace warpsim::ptx
