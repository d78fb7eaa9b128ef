// The execution pipes of a sub-core.
#pragma once

#include "timing/stall.h"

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

const Counter& counter_of(Pipe pipe);

// What a warp that is ready waits for while its pipe is busy.
constexpr Stall stall_at(Pipe busy) {
  return busy == Pipe::kMemory ? Stall::kMemoryQueue : Stall::kPipeBusy;
}

}  // namespace warpsim::timing
