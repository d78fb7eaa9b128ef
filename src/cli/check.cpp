// `warpsim check`: what a PTX file, a program or a library uses that cannot be simulated.
#include <set>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/command.h"
#include "config/gpu.h"
#include "device/bypass.h"
#include "device/code.h"
#include "lower/translate.h"
#include "ptx/elf.h"

namespace warpsim::cli {
namespace {

using Findings = std::vector<std::string>;

// No device holds the variables here, and where they lie does not matter.
u64 any_address(const ptx::Variable& variable) {
  if (variable.linkage == ptx::Linkage::kExtern)
    fail(Status::kNotSimulated, "'{}' is defined in no module of this file", variable.name);
  return kGiB;
}

// Returns how many kernels there are.
u32 check_kernels(const std::string& path, const config::Config& config, Findings& findings) {
  constexpr const char* kRemedy = "rebuild with -lineinfo, or with PTX (-arch=sm_90, not -real)";
  u32 without_ptx = 0;
  std::vector<device::Code> modules;
  try {
    modules = device::Code::all_in_file(path, gpu::architecture(config), without_ptx);
  } catch (const Error& error) {
    if (error.status() != Status::kNoPtx) throw;
    // A program may bring no kernels of its own.
    if (without_ptx == 0 && ptx::is_cubin(read_file(path))) without_ptx = 1;
  }
  if (without_ptx != 0)
    findings.push_back(
        fmt::format("modules with machine code but no PTX: {}; {}", without_ptx, kRemedy));
  u32 count = 0;
  for (const device::Code& code : modules) {
    for (const ptx::Function* kernel : code.kernels()) {
      ++count;
      try {
        lower::translate({code.syntax(), *kernel, config, any_address});
      } catch (const Error& error) {
        findings.push_back(
            fmt::format("kernel {}:\n  {}", demangled(std::string(kernel->name)), error.what()));
      }
    }
  }
  return count;
}

// The names that a file shares with others when it is linked or loaded.
std::set<std::string> linked_names(std::string_view file) {
  std::set<std::string> names;
  if (ptx::is_archive(file)) {
    for (const std::string_view member : ptx::members_of(file)) names.merge(linked_names(member));
  } else if (ptx::is_elf(file)) {
    const ptx::ElfFile elf(file);
    const std::vector<std::string> dynamic = split(elf.section(".dynstr").bytes, '\0');
    const std::vector<std::string>& found = dynamic.empty() ? elf.symbols() : dynamic;
    names.insert(found.begin(), found.end());
  }
  return names;
}

void check_imports(const std::string& path, Findings& findings) {
  const std::set<std::string> names = linked_names(read_file(path));
  if (names.empty()) return;
  for (const std::string& name : names) {
    if (std::string reason = device::why_library_cannot_run(name); !reason.empty())
      findings.push_back(std::move(reason));
  }
  for (const std::string& stub :
       split(read_file(installation_root() / "lib/warpsim-unsupported.txt"), '\n')) {
    if (names.contains(stub)) findings.push_back(fmt::format("function {} is not supported", stub));
  }
}

void run(const Arguments& arguments) {
  const std::string& path = arguments.operands[0];
  Findings findings;
  const u32 kernels = check_kernels(path, apply_gpu_options(arguments)[0], findings);
  check_imports(path, findings);
  for (const std::string& finding : findings) fmt::print("{}\n", finding);
  if (!findings.empty()) {
    std::fflush(stdout);
    fail(Status::kNotSimulated, "{} uses what cannot be simulated", path);
  }
  fmt::print("{}: nothing found in {} kernel{}\n", path, kernels, kernels == 1 ? "" : "s");
}

const Command kCheck{{"check", "FILE [options]",
                      "Lists what a PTX file, a program or a library uses that cannot be simulated",
                      1, false, add_gpu_options, run,
                      "warpsim check ./app\n"
                      "# Also finds instructions that this GPU lacks\n"
                      "warpsim check --gpu t4 kernels.ptx"}};

}  // namespace
}  // namespace warpsim::cli
