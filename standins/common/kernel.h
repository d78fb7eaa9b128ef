// One of the files of kernels/, with the types and constants that it is compiled for.
#pragma once

#include <string>
#include <string_view>

#include "base/host_job.h"
#include "common/gpu.h"
#include "common/types.h"

namespace warpsim::standins {

class Kernel {
 public:
  // `name` is what users see after the library's, such as "gemm_f16_128x64".
  Kernel(std::string name, std::string_view file, int threads, int blocks_per_sm = 1);

  Kernel& type(std::string_view name, Type value);
  Kernel& constant(std::string_view name, Index value);
  Kernel& macro(std::string_view name, std::string_view value);

  // Compiles and loads it at its first use.
  [[nodiscard]] CUkernel load(std::string_view library, const Gpu& gpu) const;

  int threads;
  int shared_bytes = 0;
  int cluster = 1;
  HostRoutine host_routine;  // if it has one, it depends on nothing but the definitions

 private:
  std::string name_;
  std::string_view file_;
  std::string definitions_;
};

}  // namespace warpsim::standins
