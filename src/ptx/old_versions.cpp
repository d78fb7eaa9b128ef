#include "ptx/old_versions.h"

#include <algorithm>

#include "base/text.h"

namespace warpsim::ptx {
namespace {

// Before PTX 1.4, a kernel declared its parameters in its body.
void take_parameters_from_body(Function& kernel) {
  const auto is_parameter = [](const Variable& each) { return each.space == Space::kParameter; };
  const auto others = std::ranges::stable_partition(kernel.variables, is_parameter);
  kernel.parameter_count = others.begin() - kernel.variables.begin();
}

// Single precision on sm_1x always flushed subnormals. Before PTX 1.4, the roundings and `.approx`
// that are now required were implied.
void spell_out_floating_point(const Module& module, std::string& opcode) {
  std::vector<std::string> words = split(opcode, '.');
  const auto has = [&words](std::initializer_list<std::string_view> any) {
    return std::ranges::find_first_of(words, any) != words.end();
  };
  if (!has({"f32", "f64"})) return;
  const bool is_function = has({"div", "rcp", "sqrt", "rsqrt", "sin", "cos", "lg2", "ex2"});
  if ((is_function || has({"mad"})) && !has({"approx", "full", "rn", "rz", "rm", "rp"}))
    words.insert(words.begin() + 1, is_function && (has({"f32", "rsqrt"})) ? "approx" : "rn");

  const bool computes = is_function || has({"add", "sub", "mul", "mad", "abs", "neg", "min", "max",
                                            "set", "setp", "slct", "cvt"});
  const bool widens =
      module.version <= 14 && has({"cvt"}) && words[words.size() - 2].ends_with("64");
  const bool only_selects = has({"set", "slct"}) && words.back() != "f32";
  const bool is_exact = has({"cvt"}) && words.back()[0] != 'f';
  if (computes && has({"f32"}) && !has({"ftz", "atom", "red"}) && !widens && !only_selects &&
      !is_exact)
    words.insert(words.begin() + 1, "ftz");
  opcode = joined(words, ".");
}

}  // namespace

void modernise(Module& module) {
  if (module.architecture() >= 20) return;
  for (Function& function : module.functions) {
    if (module.version < 14 && function.is_kernel) take_parameters_from_body(function);
    for (Instruction& instruction : function.code)
      spell_out_floating_point(module, instruction.opcode);
  }
}

}  // namespace warpsim::ptx
