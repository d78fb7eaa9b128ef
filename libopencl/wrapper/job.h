// One request to NVIDIA's compiler, and its answer.
#pragma once

#include <string>

namespace warpsim::opencl {

// The wrapper's exit status.
enum class Verdict : unsigned char {
  kDone,
  kBuildFailed,
  kBadUsage,
  kNoPlatform,
  kUnreachable,
  kBadOptions,
};

// Comment lines after the PTX say what only the compiler knew:
//   COMPILER text
//   KERNEL name attributes
//   ARGUMENT address-qualifier access-qualifier type-qualifiers name type, with OpenCL's numbers
constexpr const char* kCompilerNote = "// opencl-compiler ";
constexpr const char* kKernelNote = "// opencl-kernel ";
constexpr const char* kArgumentNote = "// opencl-argument ";

struct Job {
  bool only_identifies = false;
  std::string source;
  std::string options;
};

struct Answer {
  Verdict verdict = Verdict::kDone;
  std::string output;  // the PTX, or the compiler's name
  std::string log;
};

Answer run_here(const Job& job);

Answer run_remotely(const Job& job, const std::string& host);
// The far end of run_remotely. `parcel` is the file that it sent.
void serve(const std::string& parcel);

}  // namespace warpsim::opencl
