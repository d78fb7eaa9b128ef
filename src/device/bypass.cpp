#include "device/bypass.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>
#include <span>

#include "base/error.h"
#include "base/log.h"
#include "base/system.h"
#include "ptx/elf.h"

namespace warpsim::device {
namespace {

namespace fs = std::filesystem;

// These only look for a cache there, and work without.
constexpr std::string_view kCompilers[] = {"libnvrtc", "libnvJitLink", "libnvvm", "libnvfatbin"};

constexpr std::string_view kReplacedLibraries[] = {"libcublas", "libcudnn", "libcufft", "libcupti",
                                                   "libcurand"};
constexpr std::string_view kClosedLibraries[] = {
    "libcusolver", "libcusparse", "libcufile", "libcutensor", "libnvinfer",   "libnccl",
    "libnpp",      "libnvblas",   "libnvjpeg", "libcudss",    "libcustatevec"};

// Empty if the name starts with none of them.
std::string_view start_of(std::string_view name, std::span<const std::string_view> starts) {
  const auto found = std::ranges::find_if(
      starts, [name](std::string_view start) { return name.starts_with(start); });
  return found == starts.end() ? "" : *found;
}

fs::path file_holding(const void* code) {
  Dl_info ignored{};
  link_map* object = nullptr;
  dladdr1(code, &ignored, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  if (object != nullptr && object->l_name[0] != '\0') return object->l_name;
  std::error_code no_proc;
  return fs::read_symlink("/proc/self/exe", no_proc);
}

bool is_first_time(const fs::path& file) {
  // Never destroyed: static destructors may still call the API.
  static auto* const seen = new std::set<fs::path>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return seen->insert(file).second;
}

bool is_redirected() {
  const char* auditors = std::getenv("LD_AUDIT");
  return auditors != nullptr && std::strstr(auditors, "libwarpsim-redirect") != nullptr;
}

// What follows the file's name in the message.
std::string_view cause_in(const fs::path& file) {
  try {
    const std::string bytes = read_file(file);
    // A text of the runtime's own, which outlasts stripping.
    if (bytes.find("cudaErrorInsufficientDriver") != std::string::npos) {
      if (!is_redirected() &&
          std::ranges::count(ptx::ElfFile(bytes).symbols(), "__cudaRegisterFatBinary") != 0) {
        return "has the static CUDA runtime, which LD_LIBRARY_PATH cannot replace; start it with "
               "'warpsim run', or build it with -cudart shared";
      }
      return "has the static CUDA runtime and is stripped, so warpsim cannot take its calls; build "
             "it with -cudart shared, or do not strip it";
    }
  } catch (const std::runtime_error& error) {
    log::warning_once(fmt::format("cannot read {}: {}", file.string(), error.what()));
  }
  return "uses the private interface of NVIDIA's driver, which is not simulated";
}

}  // namespace

void note_simulator_reached() {
  if (const char* folder = std::getenv(kUnreachedVariable)) rmdir(folder);
}

std::string why_library_cannot_run(std::string_view name) {
  if (!start_of(name, kClosedLibraries).empty())
    return fmt::format("{} is one of NVIDIA's closed libraries, which warpsim cannot run", name);
  const std::string_view library = start_of(name, kReplacedLibraries);
  if (library.empty() || fs::exists(installation_root() / fmt::format("lib/{}.so", library)))
    return "";
  return fmt::format(
      "{} is one of NVIDIA's closed libraries, and this warpsim has no stand-in for it; install {} "
      "with its headers, and build warpsim again",
      name, library);
}

void explain_bypass(const void* caller) {
  const fs::path file = file_holding(caller);
  const std::string name = file.filename();
  if (!start_of(name, kCompilers).empty() || !is_first_time(file)) return;
  // This message stands in for the one about a run that never reached the simulator.
  note_simulator_reached();
  const bool is_replaced = !start_of(name, kReplacedLibraries).empty();
  if (const std::string reason = why_library_cannot_run(name); !reason.empty()) {
    log::error(reason);
  } else if (is_replaced && is_redirected()) {
    log::error(name + " is one of NVIDIA's closed libraries, in a version that has no stand-in");
  } else if (is_replaced || name.starts_with("libcudart")) {
    log::error(fmt::format(
        "{} is NVIDIA's own {}, which an RPATH or a full path leads to; start the program "
        "with 'warpsim run'",
        file.string(), is_replaced ? "library" : "runtime"));
  } else {
    log::error(fmt::format("{} {}", file.string(), cause_in(file)));
  }
}

}  // namespace warpsim::device
