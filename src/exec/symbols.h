// The names that a kernel's PTX gives to its functions, registers and variables, for a debugger.
#pragma once

#include "exec/kernel.h"

namespace warpsim::exec {

struct Symbols {
  struct Register {
    std::string name;
    std::string type;  // "f32"
    Operand operand;
    u32 line = 0;  // of its declaration, since nested scopes may use one name
  };

  struct Variable {
    std::string type;  // of its elements
    u64 bytes = 0;
    Space space = Space::kGlobal;  // or shared, local or parameter
    u64 address = 0;               // in that space
    bool is_in_frame = false;      // `address` then counts from the start of that
  };
  using Variables = std::map<std::string, Variable, std::less<>>;

  struct Function {
    std::string name;
    std::vector<Register> registers;  // none unless `is_as_written`
    Variables variables;
  };

  std::vector<Function> functions;  // as in Kernel::functions
  Variables variables;              // of the module
  // Each instruction has its micro-ops, in order, and each register a place of its own.
  bool is_as_written = false;
};

}  // namespace warpsim::exec
