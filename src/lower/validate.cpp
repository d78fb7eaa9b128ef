#include "lower/validate.h"

#include <algorithm>

#include "base/error.h"
#include "isa/table.h"
#include "lower/ir.h"

namespace warpsim::lower {
namespace {

constexpr u64 kMostConstantBytes = 64 * kKiB;

// The version of PTX that brought each target, from the manual's notes on `.target`.
constexpr std::pair<u32, u32> kFirstVersions[] = {
    {20, 20}, {30, 30}, {35, 31}, {50, 40}, {52, 41}, {53, 42}, {60, 50},  {70, 60},  {72, 61},
    {75, 63}, {80, 70}, {86, 71}, {87, 74}, {89, 78}, {90, 78}, {100, 86}, {120, 87}, {121, 88}};

template <class... Arguments>
void require(bool holds, const ptx::Module& module, u32 line, fmt::format_string<Arguments...> form,
             Arguments&&... arguments) {
  if (!holds)
    fail(Status::kInvalidPtx, "{}: {}", module.place(line),
         fmt::format(form, std::forward<Arguments>(arguments)...));
}

void check_header(const ptx::Module& module, u32 architecture) {
  const u32 target = module.architecture();
  const bool is_specific = module.target.ends_with('a');
  require(is_specific ? target == architecture : target <= architecture, module, 1,
          "PTX for {} does not run on this sm_{} GPU", module.target, architecture);
  u32 least = is_specific ? 80 : 0;
  for (const auto& [known, version] : kFirstVersions)
    least = std::max(least, known <= target ? version : 0);
  require(module.version >= least, module, 1, "{} needs PTX {}.{}", module.target, least / 10,
          least % 10);
}

void check_constants(const ptx::Module& module) {
  u64 bytes = 0;
  for (const ptx::Variable& variable : module.variables) {
    if (variable.space != ptx::Space::kConstant || variable.linkage == ptx::Linkage::kInternal)
      continue;
    bytes += variable.bytes();
    require(bytes <= kMostConstantBytes, module, variable.line,
            "with '{}', the constants take more than {} bytes", variable.name, kMostConstantBytes);
  }
}

// Only loads, stores and conversions take a register of another size than their type's.
void check_sizes(const ptx::Module& module, const ptx::Function& function,
                 const ptx::Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (!has_opcode<"add", "addc", "sub", "subc", "mul", "mad", "madc", "fma", "div", "rem", "abs",
                  "neg", "min", "max", "and", "or", "xor", "not", "rcp", "sqrt", "selp", "setp">(
          opcode))
    return;
  const std::vector<std::string_view> types = isa::Modifiers(opcode).types();
  if (types.size() != 1 || contains<".wide">(opcode)) return;
  const u32 wanted = ptx::type_bytes(types[0]).value_or(0);
  for (const ptx::Operand& operand : instruction.operands) {
    if (operand.symbol.kind != ptx::Symbol::Kind::kRegister) continue;
    const u32 bytes = function.variables[operand.symbol.index].scalar_bytes;
    require(bytes == wanted || bytes == 0 || wanted == 0, module, instruction.line,
            "'{}' has {} bits, and '{}' needs {}", operand.name, 8 * bytes, opcode, 8 * wanted);
  }
}

void check_target(const ptx::Module& module, const ptx::Instruction& instruction, Forms& forms) {
  const std::string& opcode = instruction.opcode;
  const bool is_hoppers_own = starts_with<"wgmma", "setmaxnreg", "tensormap.replace">(opcode);
  require(!is_hoppers_own || module.target.ends_with("90a") ||
              (module.is_specific() && !starts_with<"wgmma">(opcode)),
          module, instruction.line, "'{}' needs the target sm_90a, not {}", opcode, module.target);
  const std::vector<Form>& known = forms.find(opcode);
  if (known.empty()) return;
  const u32 least =
      std::ranges::min_element(known, {}, &Form::least_architecture)->least_architecture;
  require(least <= module.architecture(), module, instruction.line,
          "'{}' needs the target sm_{}, not {}", opcode, least, module.target);
}

}  // namespace

void validate(const ptx::Module& module, u32 architecture) {
  check_header(module, architecture);
  check_constants(module);
  Forms forms;
  for (const ptx::Function& function : module.functions) {
    for (const ptx::Instruction& instruction : function.code) {
      check_target(module, instruction, forms);
      check_sizes(module, function, instruction);
    }
  }
}

}  // namespace warpsim::lower
