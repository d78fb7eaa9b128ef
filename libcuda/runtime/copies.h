// The runtime's ways to describe a copy, which its calls and its graph nodes share.
#pragma once

#include "common/copy.h"
#include "runtime/call.h"

namespace warpsim::cudart {

Copy copy_of(Call& call, const cudaMemcpy3DParms& parameters);
cudaMemcpy3DParms parameters_of(Call& call, const Copy& request);

struct SymbolCopy {
  const void* symbol;
  const void* other;
  size_t bytes;
  size_t offset;
  cudaMemcpyKind kind;
  bool is_to_symbol;
};
Copy copy_of(Call& call, const SymbolCopy& request);

}  // namespace warpsim::cudart
