#include "common/compiler.h"

#include <dlfcn.h>
#include <nvrtc.h>

#include <filesystem>
#include <memory>
#include <set>

#include "base/disk_cache.h"
#include "base/system.h"
#include "common/status.h"

namespace warpsim::standins {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestTarget = 75;

// It is opened only when a kernel is needed, so that a program can load the libraries without it.
void* nvrtc_function(const char* name) {
  static void* const library = [] {
    void* newer = dlopen("libnvrtc.so.13", RTLD_LAZY);
    return newer != nullptr ? newer : dlopen("libnvrtc.so.12", RTLD_LAZY);
  }();
  if (library == nullptr) {
    throw Failure{Failure::Cause::kNoGpu,
                  "its kernels are compiled by NVRTC, which was not found; add the folder of "
                  "libnvrtc.so.13 or libnvrtc.so.12 to LD_LIBRARY_PATH"};
  }
  return dlsym(library, name);
}

#define NVRTC(name) reinterpret_cast<decltype(&nvrtc##name)>(nvrtc_function("nvrtc" #name))

struct Sources {
  std::string folder;
  std::string fingerprint;  // all that a result depends on besides the source and the target
};

Sources read_sources() {
  const fs::path folder = own_folder() / "kernels";
  int major = 0;
  int minor = 0;
  NVRTC(Version)(&major, &minor);
  std::string all;
  for (const fs::path& file : std::set<fs::path>(fs::recursive_directory_iterator(folder), {})) {
    if (fs::is_regular_file(file)) all += read_file(file);
  }
  return {folder,
          fmt::format("{}.{} {} {}", major, minor, folder.string(), std::hash<std::string>()(all))};
}

std::string run_nvrtc(const std::string& source, int architecture, const std::string& folder) {
  const bool is_known = architecture >= kOldestTarget;
  const std::string target =
      is_known ? fmt::format("-arch=sm_{}{}", architecture, architecture == 90 ? "a" : "")
               : fmt::format("-arch=compute_{}", kOldestTarget);
  const std::string include = "-I" + folder;
  const char* options[] = {target.c_str(),    include.c_str(), "-std=c++17",
                           "-default-device", "-lineinfo",     "-w"};
  nvrtcProgram program = nullptr;
  NVRTC(CreateProgram)(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            NVRTC(DestroyProgram));
  const auto text_of = [program](auto size_of, auto get) {
    std::size_t size = 0;
    size_of(program, &size);
    std::string text(size, '\0');
    get(program, text.data());
    return text;
  };
  if (NVRTC(CompileProgram)(program, std::size(options), options) != NVRTC_SUCCESS) {
    throw Failure{Failure::Cause::kInternal,
                  fmt::format("NVRTC could not compile a kernel:\n{}\n{}", source,
                              text_of(NVRTC(GetProgramLogSize), NVRTC(GetProgramLog)).c_str())};
  }
  if (is_known) return text_of(NVRTC(GetCUBINSize), NVRTC(GetCUBIN));
  // What is chosen for such a GPU uses no newer instruction.
  std::string ptx = text_of(NVRTC(GetPTXSize), NVRTC(GetPTX));
  const std::string directive = fmt::format(".target sm_{}", kOldestTarget);
  return ptx.replace(ptx.find(directive), directive.size(),
                     fmt::format(".target sm_{}", architecture));
}

}  // namespace

fs::path own_folder() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&read_sources), &self);
  return fs::canonical(self.dli_fname).parent_path();
}

std::string compile(const std::string& source, int architecture) {
  // Never destroyed: static destructors may still call the libraries.
  static const auto* const sources = new Sources(read_sources());
  const DiskCache cache("standins");
  const std::string key = fmt::format("{} sm_{}\n{}", sources->fingerprint, architecture, source);
  if (std::optional<std::string> known = cache.find(key)) return *known;
  std::string image = run_nvrtc(source, architecture, sources->folder);
  cache.store(key, image);
  return image;
}

}  // namespace warpsim::standins
