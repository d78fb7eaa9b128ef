// The execution pipes of a sub-core.
#pragma once

#include "base/types.h"

namespace warpsim::timing {

enum class Pipe : u8 {
  kFp32,
  kFp64,
  kFp16,
  kAdd,
  kInteger,
  kMultiply,
  kSpecial,
  kTensor,
  kUniform,
  kConstant,
  kMemory,
  kBranch
};
constexpr std::size_t kPipeCount = static_cast<std::size_t>(Pipe::kBranch) + 1;

}  // namespace warpsim::timing
