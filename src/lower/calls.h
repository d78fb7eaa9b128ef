// The calling convention: arguments and results pass through the foot of the callee's frame.
#pragma once

#include "lower/operands.h"

namespace warpsim::lower {

class CallTranslator {
 public:
  CallTranslator(const Layout& layout, Forms& forms, const ptx::Function& source,
                 Function& function, OperandTranslator& operands)
      : layout_(layout), forms_(forms), source_(source), function_(function), operands_(operands) {}

  void call(const ptx::Instruction& instruction, const Form& form);

  // For parameters and results that are declared as registers.
  void receive_parameters();
  void deliver_results();

 private:
  void call_service(std::string_view name, std::span<const ptx::Operand> results,
                    std::span<const ptx::Operand> arguments);
  // Returns the offset of the next argument.
  u32 pass(const ptx::Operand& operand, u32 offset, bool is_result,
           const ptx::Variable* formal = nullptr);
  [[nodiscard]] u32 bytes_of(const ptx::Operand& operand) const;
  void load(Register to, Value address);
  void store(Value address, Value value);

  const Layout& layout_;
  Forms& forms_;
  const ptx::Function& source_;
  Function& function_;
  OperandTranslator& operands_;
};

}  // namespace warpsim::lower
