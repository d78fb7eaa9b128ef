// Turns one function's PTX operands into values, and writes instructions into its blocks.
#pragma once

#include <unordered_map>

#include "lower/layout.h"
#include "lower/translate.h"

namespace warpsim::lower {

// Its methods throw an Error that gives the cause but not the place.
class OperandTranslator {
 public:
  OperandTranslator(const Request& request, const Layout& layout, Forms& forms,
                    const ptx::Function& source, Function& function);

  // What follows goes at the end of `block`, and comes from `origin`, whose guard it takes.
  void begin(BlockId block, const ptx::Instruction* origin);
  [[nodiscard]] Instruction make(const Form& form) const;
  void append(Instruction instruction);

  // Whether the origin's operands have the shape that the form wants.
  [[nodiscard]] bool fits(const Form& form) const;
  // Appends the origin as `form`, with the conversions that its operands need.
  void bind(const Form& form, const Cost& cost);

  Value read(const ptx::Operand& operand, isa::Type type);
  // Appends a move.
  void write(const ptx::Operand& operand, Value value, isa::Type type);
  // Appends `name`, and returns its new result.
  Value compute(const std::string& name, std::vector<Value> sources, bool is_free = true);
  // The local address of a place in this function's frame.
  Value in_frame(u32 offset);

  [[nodiscard]] const ptx::Variable* variable_of(const ptx::Operand& operand) const;
  // Null if the function has fewer.
  [[nodiscard]] const ptx::Variable* parameter_of(const ptx::Operand& function, u32 index) const;
  [[nodiscard]] bool is_kernel_parameter(const ptx::Variable* variable) const;
  Register register_of(ptx::Symbol symbol);

 private:
  struct Extension {
    Register from;
    Register to;
    isa::Type type;
  };

  Value read_name(const ptx::Operand& operand);
  Value read_special(const ptx::Operand& operand);
  Value address_of(const ptx::Variable& variable, u64 offset);
  Value resized(Value value, Width width);
  void bind_address(const ptx::Operand& operand, isa::Type type, Instruction& instruction);
  Register destination(const ptx::Operand& operand, isa::Type type);
  void extend_results();
  Register carry();

  const Request& request_;
  const Layout& layout_;
  Forms& forms_;
  const ptx::Function& source_;
  Function& function_;

  BlockId block_ = 0;
  const ptx::Instruction* origin_ = nullptr;
  Value frame_;
  std::optional<Value> shared_base_;  // if the kernel has cluster addresses
  Register carry_ = kNone;
  std::unordered_map<u64, Register> registers_;
  std::vector<Extension> extensions_;
  Value guard_;
};

}  // namespace warpsim::lower
