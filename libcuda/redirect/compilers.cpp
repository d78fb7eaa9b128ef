// Adds -lineinfo to the options of NVRTC and nvJitLink, for which no variable can.
#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <span>

#include "redirect/redirect.h"

namespace warpsim::redirect {
namespace {

// nvrtcCompileProgram and nvJitLinkCreate are both of this form.
using Function = int (*)(void* handle, int count, const char* const* options);

bool lacks_ptx_in_cubin(std::span<const char* const> options) {
  bool makes_cubin = false;
  for (const char* text : options) {
    const std::string_view option = text == nullptr ? "" : text;
    for (const std::string_view enough :
         {"-lineinfo", "--generate-line-info", "-G", "--device-debug", "-g", "-ptx"}) {
      if (option == enough) return false;
    }
    makes_cubin |= option.find("sm_") != std::string_view::npos;
  }
  return makes_cubin;
}

int call_with_line_information(Function real, void* handle, int count, const char* const* options) {
  if (count <= 0 || options == nullptr || !lacks_ptx_in_cubin({options, options + count}))
    return real(handle, count, options);
  auto* extended = static_cast<const char**>(std::calloc(count + 1, sizeof(const char*)));
  *std::copy_n(options, count, extended) = "-lineinfo";
  const int result = real(handle, count + 1, extended);
  std::free(static_cast<void*>(extended));
  return result;
}

// A process may hold several versions of each library, so each function gets a wrapper of its own.
constexpr std::size_t kWrappers = 16;
std::atomic<Function> wrapped[kWrappers];

template <std::size_t kIndex>
int wrapper(void* handle, int count, const char* const* options) {
  return call_with_line_information(wrapped[kIndex], handle, count, options);
}

template <std::size_t... kIndices>
constexpr std::array<Function, kWrappers> wrappers(std::index_sequence<kIndices...> /*all*/) {
  return {wrapper<kIndices>...};
}

}  // namespace

bool is_compiler(std::string_view file_name) {
  return file_name.starts_with("libnvrtc") || file_name.starts_with("libnvJitLink");
}

std::uintptr_t asking_for_line_information(std::string_view name, std::uintptr_t address) {
  if (name != "nvrtcCompileProgram" && name != "nvJitLinkCreate" &&
      !name.starts_with("__nvJitLinkCreate_"))
    return address;
  const auto real = reinterpret_cast<Function>(address);  // NOLINT(performance-no-int-to-ptr)
  for (std::size_t i = 0; i < kWrappers; ++i) {
    Function holder = nullptr;
    if (wrapped[i].compare_exchange_strong(holder, real) || holder == real)
      return reinterpret_cast<std::uintptr_t>(wrappers(std::make_index_sequence<kWrappers>{})[i]);
  }
  return address;
}

}  // namespace warpsim::redirect
