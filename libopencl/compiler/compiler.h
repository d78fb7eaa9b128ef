// OpenCL C to PTX, by NVIDIA's compiler or by clang. These functions use nothing of the simulated
// machine, so they run without its lock.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/types.h"

namespace warpsim::opencl {

struct Source {
  std::string text;
  std::string options;
  u32 architecture = 0;                        // 90 for sm_90
  std::map<std::string, std::string> headers;  // by the names that include them
};

struct Product {
  enum class Status : u8 { kDone, kFailed, kBadOptions };

  // For a fault of the tools rather than of the source. It is also printed, since few programs
  // show their log.
  static Product of_missing_tool(const std::string& message);

  Status status = Status::kDone;
  std::string log;
  // An executable is PTX with notes (see wrapper/job.h). An object or a library is LLVM's IR as
  // text, after one of the lines below.
  std::string binary;
};

constexpr std::string_view kObjectLine = "; OpenCL compiled object\n";
constexpr std::string_view kLibraryLine = "; OpenCL library\n";

// With the compiler that the user chose, and through the cache.
Product build_executable(const Source& source);

// NVIDIA's objects are not PTX, so these two always use clang.
Product compile_object(const Source& source);
Product link_objects(const std::vector<std::string>& objects, const std::string& options,
                     u32 architecture);

}  // namespace warpsim::opencl
