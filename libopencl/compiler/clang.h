// The offline compiler: clang and libclc, with our prelude for what libclc lacks. It runs as a
// subprocess, because some valid kernels crash it. All throw std::runtime_error if a tool is
// missing.
#pragma once

#include "compiler/compiler.h"

namespace warpsim::opencl::clang {

// Changes whenever clang, libclc or our use of them does.
std::string fingerprint();

Product build(const Source& source);
Product compile(const Source& source);
Product link(const std::vector<std::string>& objects, const std::string& options, u32 architecture);

// The source of prelude/, which the build puts into the library.
extern const char* const kPrelude;

}  // namespace warpsim::opencl::clang
