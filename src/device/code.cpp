#include "device/code.h"

#include "base/error.h"
#include "base/log.h"

namespace warpsim::device {

Code Code::from(const ptx::Fatbinary& fatbinary, u32 architecture, const std::string& name) {
  const ptx::FatbinaryEntry* entry = fatbinary.choose_ptx(architecture);
  if (entry == nullptr) {
    fail(Status::kNoPtx, "{} holds no PTX, which is what warpsim runs; build it with -arch=sm_{}",
         name, architecture);
  }
  if (entry->architecture > architecture) {
    log::warning_once(fmt::format("the PTX is for sm_{}, which a real sm_{} GPU would refuse",
                                  entry->architecture, architecture));
  }
  Code code(entry->contents(), "the PTX of " + name);
  if (const ptx::FatbinaryEntry* cubin = fatbinary.choose_cubin(architecture)) {
    code.in_cubin_ = ptx::resources_in_cubin(cubin->contents());
  }
  return code;
}

Code::KnownResources Code::resources_of(const ptx::Function& kernel, u32 architecture) const {
  if (const auto found = in_cubin_.find(std::string(kernel.name)); found != in_cubin_.end())
    return {found->second, "cubin"};
  const std::optional<ptx::Resources> assembled =
      ptx::resources_from_ptxas(syntax_, kernel.name, architecture);
  return {assembled, assembled ? "ptxas" : "estimate"};
}

}  // namespace warpsim::device
