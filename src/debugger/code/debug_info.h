// The scopes, variables and types of one module that was compiled with -G, read by libdw.
#pragma once

#include <list>

#include "debugger/code/dwarf_types.h"
#include "debugger/code/sections.h"

namespace warpsim::debugger {

// Of the PTX.
struct Lines {
  [[nodiscard]] bool hold(u64 line) const { return line >= first && line < end; }

  u64 first = 0;
  u64 end = 0;
};

struct Variable {
  struct Location {
    // Empty unless the whole value is in one register of the PTX.
    [[nodiscard]] std::string register_name() const;

    Lines lines;
    std::vector<Dwarf_Op> steps;
  };

  std::string name;
  const Type* type = nullptr;
  bool is_parameter = false;
  u64 address_class = 0;  // as NVIDIA numbers the spaces
  std::vector<Location> locations{};
  std::optional<u64> constant{};
};

// NVIDIA's number for a register is the letters of its name.
std::string register_name_of(u64 number);

// A function, an inlined call or a block.
struct Scope {
  const Scope* parent = nullptr;
  std::string function{};   // empty for a block
  std::string call_file{};  // these two if it is inlined
  u32 call_line = 0;
  u32 inline_depth = 0;
  std::vector<Lines> lines{};
  std::vector<Variable> variables{};
  std::list<Scope> children{};
};

class DebugInfo {
 public:
  // Without DWARF, it knows nothing.
  DebugInfo(std::string_view text, u32 first_line);
  DebugInfo(const DebugInfo&) = delete;
  ~DebugInfo();

  // The innermost, or null.
  const Scope* scope_at(u32 line);
  // These take a name with or without its namespaces. An enumerator is a constant.
  std::optional<Variable> find_global(const std::string& name);
  const Type* find_type(const std::string& name);

  const Sections sections;

 private:
  struct Function {
    Dwarf_Die entry;
    Lines lines;
    std::optional<Scope> scope{};  // once it has been asked for
  };

  void index(Dwarf_Die parent, const std::string& prefix);
  void fill(Scope& scope, Dwarf_Die entry);
  Variable variable_of(Dwarf_Die entry);

  const int file_;
  Dwarf* const dwarf_;
  DwarfTypes types_;
  std::map<u64, Function> functions_;  // by the end of their lines
  std::map<std::string, Dwarf_Die> globals_;
  std::map<std::string, std::pair<Dwarf_Die, Dwarf_Die>> enumerators_;  // each with its type
  std::map<std::string, Dwarf_Die> named_types_;
};

}  // namespace warpsim::debugger
