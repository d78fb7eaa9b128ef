// Reads and adjusts the text of LLVM's IR, between clang's front end and its back end.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace warpsim::opencl::ir {

// The comments that follow the PTX: the compiler, and each kernel with its arguments.
std::string notes(std::string_view ir);

std::set<std::string> called_kernels(std::string_view ir);

// C99 leaves an `inline` function undefined wherever it is not inlined, and OpenCL programs do not
// expect that.
std::string with_inline_definitions(std::string_view ir);
// Only the kernels stay visible, so all else can be inlined and dropped. It also defines printf.
std::string as_whole_program(std::string_view ir);

}  // namespace warpsim::opencl::ir
