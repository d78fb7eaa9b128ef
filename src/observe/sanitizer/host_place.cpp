#include "observe/sanitizer/host_place.h"

#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include "base/text.h"

namespace warpsim::observe {
namespace {

// Only the program's own files are read; the standard search would also ask servers.
int find_no_other_file(Dwfl_Module* /*module*/, void** /*data*/, const char* /*name*/,
                       Dwarf_Addr /*base*/, const char* /*file*/, const char* /*link*/,
                       GElf_Word /*checksum*/, char** /*found*/) {
  return -1;
}

std::string place_of(Dwfl_Module* module, Dwarf_Addr address) {
  const char* const function = dwfl_module_addrname(module, address);
  const std::string within = function != nullptr ? "in " + demangled(function) : "in its own code";
  int number = 0;
  const char* const file = dwfl_lineinfo(dwfl_module_getsrc(module, address), nullptr, &number,
                                         nullptr, nullptr, nullptr);
  return file != nullptr ? fmt::format("{}, at {}:{}", within, file, number)
                         : within + " (build with -g to see the line)";
}

// A fault in memcpy or the like is put down to its caller.
bool is_system_library(Dwfl_Module* module) {
  const std::string_view name =
      dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  return name.find("/libc.so") != name.npos || name.find("/libstdc++.so") != name.npos;
}

}  // namespace

HostFault HostFault::of(const ucontext_t& state) {
  constexpr greg_t kWriteBit = 2;  // of x86's code for a page fault
  HostFault fault{"in its own code", (state.uc_mcontext.gregs[REG_ERR] & kWriteBit) != 0};
  static constexpr Dwfl_Callbacks kCallbacks{.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_other_file};
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> process(dwfl_begin(&kCallbacks), dwfl_end);
  dwfl_linux_proc_report(process.get(), getpid());
  dwfl_report_end(process.get(), nullptr, nullptr);

  std::array<void*, 32> stack{};
  const Dwarf_Addr faulting = state.uc_mcontext.gregs[REG_RIP];
  bool is_past_handler = false;
  for (void* frame : std::span(stack.data(), backtrace(stack.data(), stack.size()))) {
    auto address = reinterpret_cast<Dwarf_Addr>(frame);
    // A return address lies after its call.
    if (is_past_handler) --address;
    is_past_handler |= address == faulting;
    Dwfl_Module* const module = dwfl_addrmodule(process.get(), address);
    if (!is_past_handler || module == nullptr || is_system_library(module)) continue;
    fault.place = place_of(module, address);
    break;
  }
  return fault;
}

}  // namespace warpsim::observe
