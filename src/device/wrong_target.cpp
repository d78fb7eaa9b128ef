#include "device/wrong_target.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "config/gpu.h"
#include "config/reader.h"

namespace warpsim::device {
namespace {

// Whether it can change memory that the program sees. A kernel that `__CUDA_ARCH__` has emptied at
// most traps, or fails an assertion.
bool has_effect(const ptx::Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  const std::string_view stem = opcode.substr(0, opcode.find('.'));
  if (stem == "call")
    return std::ranges::count(instruction.operands, "__assertfail", &ptx::Operand::name) == 0;
  if (stem == "st") return !opcode.starts_with("st.param") && !opcode.starts_with("st.local");
  constexpr std::string_view kWriters[] = {"atom",  "red",  "cp",       "sust",
                                           "sured", "wmma", "multimem", "tensormap"};
  return std::ranges::count(kWriters, stem) != 0;
}

std::string choices_for(u32 architecture) {
  std::vector<std::string> options;
  for (const std::string& name : config::shipped_gpus()) {
    if (gpu::architecture(config::read_gpu(name)) == architecture)
      options.push_back("--gpu " + name);
  }
  return options.empty() ? fmt::format("a GPU of sm_{}", architecture) : joined(options, " or ");
}

}  // namespace

void refuse_if_left_out(const ptx::Module& module, const ptx::Function& kernel, u32 architecture) {
  // A kernel without parameters may be empty on purpose: libraries ask such a one for its version.
  if (module.architecture() <= architecture || kernel.parameter_count == 0 ||
      std::ranges::any_of(kernel.code, has_effect))
    return;
  fail(Status::kNoPtx,
       "the program chose it for this sm_{} GPU, but the only PTX is for sm_{}, in which it does "
       "nothing; choose {}",
       architecture, module.architecture(), choices_for(module.architecture()));
}

}  // namespace warpsim::device
