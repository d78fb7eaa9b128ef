#include "observe/trace/api_names.h"

#include <dlfcn.h>
#include <elf.h>
#include <execinfo.h>

#include <array>

#include "base/system.h"
#include "exec/memory/page_table.h"
#include "ptx/elf.h"

namespace warpsim::observe {
namespace {

std::map<u64, std::string> functions_of(const std::string& library) {
  const std::string file = read_file(library);
  const ptx::ElfFile elf(file);
  std::string_view table = elf.section(".symtab").bytes;
  std::map<u64, std::string> functions;
  for (const std::string& name : elf.symbols()) {
    const auto symbol = ptx::take<Elf64_Sym>(table);
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) functions[symbol.st_value] = name;
  }
  return functions;
}

}  // namespace

ApiNames::Caller ApiNames::look_up(const void* address) try {
  Dl_info place;
  if (dladdr(address, &place) == 0) return {};
  const std::string file = std::filesystem::path(place.dli_fname).filename();
  if (!file.starts_with(libraries_)) return {};
  const auto [known, is_new] = functions_.try_emplace(file);
  if (is_new) known->second = functions_of(place.dli_fname);
  const auto next =
      known->second.lower_bound(exec::address_of(address) - exec::address_of(place.dli_fbase));
  if (next == known->second.begin()) return {true};
  const std::string_view name = std::prev(next)->second;
  if (name == "__cudaLaunchKernel") return {true, "cudaLaunchKernel"};
  if (!name.starts_with("cu") && !name.starts_with("cl") && !name.starts_with("nvml"))
    return {true};
  return {true, name.substr(0, name.find('.'))};
} catch (const std::exception&) {
  return {true};
}

std::string_view ApiNames::current() {
  std::array<void*, 40> stack{};
  std::string_view name;
  // One entry point may call another; the outermost is the program's.
  for (const void* address : std::span(stack.data(), backtrace(stack.data(), stack.size()))) {
    const auto [known, is_new] = callers_.try_emplace(address);
    if (is_new) known->second = look_up(address);
    if (!known->second.name.empty()) name = known->second.name;
    if (known->second.is_in_api && name.empty()) name = "API call";
  }
  return name;
}

}  // namespace warpsim::observe
