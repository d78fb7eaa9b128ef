#include "device/code.h"

#include <algorithm>
#include <system_error>

#include "base/error.h"
#include "base/log.h"
#include "base/system.h"
#include "device/wrong_target.h"

namespace warpsim::device {
namespace {

bool calls_through_pointer(const ptx::Function& function) {
  return std::ranges::any_of(function.code, [](const ptx::Instruction& instruction) {
    return instruction.opcode.starts_with("call") &&
           std::ranges::any_of(instruction.operands, [](const ptx::Operand& operand) {
             return operand.symbol.kind == ptx::Symbol::Kind::kRegister;
           });
  });
}

}  // namespace

Code Code::from(ptx::Source source, bool is_text, u32 architecture, const std::string& name,
                ptx::Bodies bodies) {
  if (source.text.empty() && !is_text) ptx::refuse_without_ptx(name, architecture);
  Code code(std::move(source.text), is_text ? name : "the PTX of " + name,
            is_text ? ptx::Bodies::kAtOnce : bodies);

  const u32 target = code.syntax_.architecture();
  if (!is_text &&
      (target > architecture || (code.syntax_.is_specific() && target / 10 != architecture / 10))) {
    log::warning_once(fmt::format("the PTX is for sm_{}, which a real sm_{} GPU would refuse",
                                  target, architecture));
  }
  if (!source.cubin.empty()) code.in_cubin_ = ptx::resources_in_cubin(source.cubin);
  return code;
}

Code Code::from_image(std::string_view image, u32 architecture, const std::string& name) {
  return from(ptx::source_of(image, architecture), ptx::is_text(image), architecture, name,
              ptx::Bodies::kOnDemand);
}

Code Code::from_memory(const void* image, u32 architecture, const std::string& name) {
  return from(ptx::source_at(image, architecture), ptx::is_text(ptx::image_at(image)), architecture,
              name, ptx::Bodies::kOnDemand);
}

std::vector<Code> Code::all_in_file(const std::string& path, u32 architecture, u32& without_ptx) {
  std::string file;
  try {
    file = read_file(path);
  } catch (const std::system_error& error) {
    fail(Status::kBadSetting, "cannot read {}: {}", path, error.code().message());
  }
  std::vector<Code> modules;
  without_ptx = 0;
  for (ptx::Source& source : ptx::sources_in(file, architecture)) {
    if (source.text.empty()) {
      without_ptx += source.cubin.empty() || !ptx::resources_in_cubin(source.cubin).empty() ? 1 : 0;
    } else {
      modules.push_back(
          from(std::move(source), ptx::is_text(file), architecture, path, ptx::Bodies::kAtOnce));
    }
  }
  if (modules.empty()) ptx::refuse_without_ptx(path, architecture);
  return modules;
}

std::vector<const ptx::Function*> Code::kernels() const {
  std::vector<const ptx::Function*> kernels;
  for (const ptx::Function& function : syntax_.functions) {
    if (function.is_kernel && function.has_body) kernels.push_back(&function);
  }
  return kernels;
}

void Code::prepare(const ptx::Function& kernel, u32 architecture) {
  ptx::read_body(syntax_, kernel);
  refuse_if_left_out(syntax_, kernel, architecture);
  const auto may_call_any = [&kernel](const ptx::Function& function) {
    return (!function.is_kernel || &function == &kernel) && calls_through_pointer(function);
  };
  // Any other kernel may have made the pointer.
  if (std::ranges::any_of(syntax_.functions, may_call_any)) {
    for (const ptx::Function& other : syntax_.functions) ptx::read_body(syntax_, other);
  }
}

Code::KnownResources Code::resources_of(const ptx::Function& kernel, u32 architecture) const {
  if (const auto found = in_cubin_.find(std::string(kernel.name)); found != in_cubin_.end())
    return {found->second, "cubin"};
  const std::optional<ptx::Resources> assembled =
      ptx::resources_from_ptxas(syntax_, kernel, architecture);
  return {assembled, assembled ? "ptxas" : "estimate"};
}

std::string Code::key_of(const ptx::Variable& variable) {
  return fmt::format("{}:{}", variable.line, variable.name);
}

std::unique_ptr<exec::Kernel> Code::lower(const ptx::Function& source, const KnownResources& known,
                                          const config::Config& config, const AddressOf& address_of,
                                          exec::Simd simd, u32 module_number) const {
  const auto [registers, local_bytes] = known.resources.value_or(ptx::Resources{});
  exec::KernelOrigin origin{syntax_.name, module_number, bodies_ == ptx::Bodies::kOnDemand,
                            registers, local_bytes};
  const auto noted_address_of = [&](const ptx::Variable& variable) {
    return origin.variables[key_of(variable)] = address_of(variable);
  };
  std::unique_ptr<exec::Kernel> kernel = lower::lower(
      {syntax_, source, config, noted_address_of, known.resources, simd, module_number});
  kernel->origin = std::move(origin);
  kernel->registers_source = known.source;
  kernel->ptx = syntax_.text;
  return kernel;
}

}  // namespace warpsim::device
