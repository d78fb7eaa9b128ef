#include "device/bypass.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <set>

#include "base/error.h"
#include "base/log.h"
#include "base/system.h"
#include "ptx/elf.h"

namespace warpsim::device {
namespace {

namespace fs = std::filesystem;

// These only look for a cache there, and work without.
constexpr std::string_view kCompilers[] = {"libnvrtc", "libnvJitLink", "libnvvm", "libnvfatbin"};

constexpr std::string_view kClosedLibraries[] = {
    "libcublas", "libcudnn",  "libcufft",    "libcurand",    "libcusolver", "libcusparse",
    "libcupti",  "libcufile", "libcutensor", "libnvinfer",   "libnccl",     "libnpp",
    "libnvblas", "libnvjpeg", "libcudss",    "libcustatevec"};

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

void explain_bypass(const void* caller) {
  const fs::path file = file_holding(caller);
  const std::string name = file.filename();
  const auto starts_name = [&name](std::string_view start) { return name.starts_with(start); };
  if (std::ranges::any_of(kCompilers, starts_name) || !is_first_time(file)) return;
  // This message stands in for the one about a run that never reached the simulator.
  note_simulator_reached();
  if (std::ranges::any_of(kClosedLibraries, starts_name)) {
    log::error(name + " is one of NVIDIA's closed libraries, which warpsim cannot run");
  } else if (starts_name("libcudart")) {
    log::error(fmt::format(
        "{} is NVIDIA's own runtime, which an RPATH or a full path leads to; start the program "
        "with 'warpsim run'",
        file.string()));
  } else {
    log::error(fmt::format("{} {}", file.string(), cause_in(file)));
  }
}

}  // namespace warpsim::device
