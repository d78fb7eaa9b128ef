// What NVIDIA's assembler gave a kernel. PTX does not say: its registers are virtual.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "ptx/syntax.h"

namespace warpsim::ptx {

struct Resources {
  u32 registers = 0;
  u32 local_bytes = 0;
};

// By the name of the kernel.
std::map<std::string, Resources> resources_in_cubin(std::string_view cubin);

// Nothing if there is no ptxas on PATH, or it cannot build this kernel for `architecture`.
// Its answers are kept on disk.
std::optional<Resources> resources_from_ptxas(const Module& module, const Function& kernel,
                                              u32 architecture);

// Throws Status::kInvalidPtx with the first mistake that ptxas finds, if there is a ptxas.
void check_with_ptxas(const Module& module, u32 architecture);

}  // namespace warpsim::ptx
