// An audit library for the dynamic loader. It sends a program to our runtime even if its RPATH
// names NVIDIA's, and unlike a preloaded library it adds nothing to programs that do not use CUDA.
#include <dlfcn.h>
#include <link.h>

#include <climits>
#include <cstdio>
#include <cstring>

namespace {

const char* file_name(const char* path) {
  const char* slash = std::strrchr(path, '/');
  return slash == nullptr ? path : slash + 1;
}

char* beside_this_library(const char* name) {
  static char path[PATH_MAX];
  Dl_info self{};
  dladdr(path, &self);
  std::snprintf(path, sizeof path, "%.*s%s",
                static_cast<int>(file_name(self.dli_fname) - self.dli_fname), self.dli_fname, name);
  return path;
}

}  // namespace

unsigned la_version(unsigned version) { return version; }

char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned flag) {
  static bool has_warned = false;
  if (flag == LA_SER_ORIG && std::strcmp(file_name(name), "libcudart.so.13") == 0)
    return beside_this_library("libcudart.so.13");
  if (flag == LA_SER_ORIG && std::strcmp(name, "libcuda.so.1") == 0 && !has_warned) {
    has_warned = true;
    std::fputs(
        "warpsim: warning: this program asks for NVIDIA's driver, so that part of it is not "
        "simulated. "
        "Build it with CUDA 13 and 'nvcc -cudart shared'.\n",
        stderr);
  }
  return const_cast<char*>(name);
}
