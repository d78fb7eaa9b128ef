// A function as text, for `warpsim lower` and the tests of the passes.
#include <fmt/format.h>

#include "base/text.h"
#include "lower/ir.h"

namespace warpsim::lower {
namespace {

// %r is a word, %d a wide register, %p a predicate; allocated ones have no %.
std::string register_text(const Function& function, Register reg) {
  const char letter = "rdp"[static_cast<std::size_t>(function.registers[reg])];
  if (function.slots.empty()) return fmt::format("%{}{}", letter, reg);
  return fmt::format("{}{}", letter, function.slots[reg]);
}

std::string value_text(const Function& function, const Value& value) {
  if (value.is_register()) return register_text(function, value.reg);
  const u64 bits = value.constant.value;
  switch (value.constant.source) {
    case exec::Constant::Source::kParameter:
      return fmt::format("param[{}]", bits);
    case exec::Constant::Source::kLaunch:
      return std::string(exec::name_of(static_cast<exec::LaunchFact>(bits)));
    default:
      return bits < 65536 ? fmt::format("{}", bits) : fmt::format("{:#x}", bits);
  }
}

std::string instruction_text(const Function& function, const Block& block,
                             const Instruction& instruction) {
  std::vector<std::string> operands;
  operands.reserve(instruction.results.size());
  for (const Register reg : instruction.results) operands.push_back(register_text(function, reg));
  for (const Value& value : instruction.sources) operands.push_back(value_text(function, value));
  if (instruction.form->space != Space::kNone) {
    std::string& address = operands[instruction.results.size()];
    address = instruction.immediate == 0 ? fmt::format("[{}]", address)
                                         : fmt::format("[{}{:+}]", address, instruction.immediate);
  }
  if (instruction.mode != instruction.form->mode)
    operands.push_back(fmt::format("{}", instruction.mode));
  if (instruction.form->flow == Flow::kCall)
    operands.push_back(fmt::format("F{}", instruction.immediate));
  if (instruction.is_jump()) {
    for (const BlockId target : block.targets) operands.push_back(fmt::format("B{}", target));
  }
  const std::string guard = instruction.is_guarded()
                                ? fmt::format("@{}{} ", instruction.guard_inverted ? "!" : "",
                                              value_text(function, instruction.guard))
                                : "";
  return trimmed(fmt::format("{}{} {}", guard, instruction.name(), joined(operands, ", ")));
}

std::string_view name_of(Unit unit) {
  using enum Unit;
  // clang-format off
  switch (unit) {
    case kFp32: return "fp32";
    case kFp64: return "fp64";
    case kFp16: return "fp16";
    case kAdd: return "add";
    case kInteger: case kCondition: return "integer";
    case kMultiply: case kMultiplyWide: return "multiply";
    case kSpecial: return "special";
    case kTensor: case kWarpgroup: return "tensor";
    case kUniform: return "uniform";
    case kConstant: return "constant";
    case kSpecialRegister: return "special_register";
    case kShuffle: return "shuffle";
    case kLoad: case kLoadPastL1: return "load";
    case kTexture: case kSample: return "texture";
    case kCopy: case kCopyPastL1: case kBulk: return "copy";
    case kStore: return "store";
    case kAtomic: return "atomic";
    case kFork: case kJoin: case kBranch: return "branch";
    default: return "sync";
  }
  // clang-format on
}

// ": integer*2 load"
std::string units_text(const Cost& cost) {
  std::string text = cost.is_free() ? "" : ":";
  for (const Cost::Part& part : cost.parts()) {
    text += fmt::format(" {}", name_of(part.unit));
    if (part.count != 1) text += fmt::format("*{}", part.count);
  }
  return text;
}

}  // namespace

std::string to_text(const Function& function) {
  std::string text = fmt::format("{}:\n", function.name);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Block& block = function.blocks[id];
    text += fmt::format("B{}:\n", id);
    for (const Instruction& instruction : block.code) {
      text += fmt::format("  {:<60} // issues {}", instruction_text(function, block, instruction),
                          instruction.cost.instructions());
      if (instruction.origin != nullptr) text += fmt::format(", line {}", instruction.origin->line);
      text += units_text(instruction.cost) + '\n';
    }
    if (block.next != kNone && block.next != id + 1) text += fmt::format("  bra B{}\n", block.next);
  }
  return text;
}

}  // namespace warpsim::lower
