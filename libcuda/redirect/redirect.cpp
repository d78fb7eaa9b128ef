// An audit library for the dynamic loader. It sends a program to our libraries even if its RPATH
// names NVIDIA's, and unlike a preloaded library it adds nothing to programs that do not use a GPU.
#include "redirect/redirect.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>

#include <cstdio>
#include <cstring>

namespace warpsim::redirect {
namespace {

struct Replacement {
  std::string_view name;  // also stands for the names that add version numbers to it
  const char* ours;
};

constexpr Replacement kReplacements[] = {
    {"libcudart.so.13", "libcudart.so.13"},   {"libcudart.so.12", "libcudart.so.12"},
    {"libcudart.so.11", "libcudart.so.11.0"}, {"libcuda.so", "libcuda.so.1"},
    {"libnvidia-ml.so", "libnvidia-ml.so.1"}, {"libOpenCL.so", "libOpenCL.so.1"}};

// Each is replaced by the file of the same soname, if the build has made one.
constexpr std::string_view kStandIns[] = {"libcublas.so", "libcublasLt.so", "libcudnn.so",
                                          "libcufft.so",  "libcupti.so",    "libcurand.so"};

const char* file_name(const char* path) {
  const char* slash = std::strrchr(path, '/');
  return slash == nullptr ? path : slash + 1;
}

// The name of our file for it; empty if there is none.
std::string_view replacement_for(std::string_view file) {
  const auto is_version_of = [file](std::string_view name) {
    return file.starts_with(name) && (file == name || file[name.size()] == '.');
  };
  if (file == "libcudart.so") return kReplacements[0].ours;
  for (const auto& [name, ours] : kReplacements) {
    if (is_version_of(name)) return ours;
  }
  for (const std::string_view name : kStandIns) {
    if (!is_version_of(name)) continue;
    // A soname ends with the major version.
    file.remove_suffix(file.size() - std::min(file.find('.', name.size() + 1), file.size()));
    return file;
  }
  return {};
}

}  // namespace

Path our_library(std::string_view name) {
  Dl_info self{};
  dladdr(kReplacements, &self);
  Path path;
  std::snprintf(path.data(), path.size(), "%.*s%.*s",
                static_cast<int>(file_name(self.dli_fname) - self.dli_fname), self.dli_fname,
                static_cast<int>(name.size()), name.data());
  return path;
}

}  // namespace warpsim::redirect

using namespace warpsim::redirect;

// The loader calls these as rtld-audit(7) describes.

[[gnu::visibility("default")]] unsigned la_version(unsigned version) { return version; }

[[gnu::visibility("default")]] char* la_objsearch(const char* name, uintptr_t* /*cookie*/,
                                                  unsigned flag) {
  const std::string_view ours = flag == LA_SER_ORIG ? replacement_for(file_name(name)) : "";
  if (ours.empty()) return const_cast<char*>(name);
  static Path path;  // the loader holds its lock
  path = our_library(ours);
  return access(path.data(), F_OK) == 0 ? path.data() : const_cast<char*>(name);
}

// It runs before the object's constructors, which register its kernels.
[[gnu::visibility("default")]] unsigned la_objopen(link_map* map, Lmid_t /*lmid*/,
                                                   uintptr_t* /*cookie*/) {
  const std::string_view file = file_name(map->l_name);
  if (is_compiler(file)) return LA_FLG_BINDTO;
  const bool is_ours = file.starts_with("libwarpsim") || !replacement_for(file).empty();
  if (!is_ours) take_over_static_runtime(*map);
  return LA_FLG_BINDFROM;
}

[[gnu::visibility("default")]] uintptr_t la_symbind64(Elf64_Sym* sym, unsigned /*ndx*/,
                                                      uintptr_t* /*refcook*/,
                                                      uintptr_t* /*defcook*/, unsigned* flags,
                                                      const char* symname) {
  *flags |= LA_SYMB_NOPLTENTER | LA_SYMB_NOPLTEXIT;
  return asking_for_line_information(symname, sym->st_value);
}
