// Calls the library of CUDA 12 or 11 as their programs do, without needing their headers.
#pragma once

#include <dlfcn.h>

inline const char* soname;

// -1 if the library lacks the function.
template <class Result = int, class... Args>
Result call(const char* name, Args... args) {
  void* function = dlvsym(dlopen(soname, RTLD_NOW), name, soname);
  return function == nullptr ? Result(-1)
                             : reinterpret_cast<Result (*)(Args...)>(function)(args...);
}
