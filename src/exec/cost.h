// The machine instructions that a micro-op stands for. `exec` does one operation; `timing` charges
// the sequence.
#pragma once

#include <array>
#include <span>

#include "base/types.h"

namespace warpsim::exec {

// A class of machine instructions with one pipe, rate and latency.
enum class Unit : u8 {
  kFp32,
  kFp64,
  kFp16,
  kAdd,  // integer adds and moves, which the assembler spreads over two pipes
  kInteger,
  kMultiply,
  kMultiplyWide,
  kSpecial,  // transcendentals, conversions and bit counts
  kTensor,   // 1024 fp16 multiply-adds, or their like in another type
  kUniform,
  kConstant,
  kSpecialRegister,
  kShuffle,
  kLoad,
  kLoadPastL1,
  kStore,
  kAtomic,
  kBranch,
  kBarrier,
  kFence,
  kSleep,
};
constexpr std::size_t kUnitCount = static_cast<std::size_t>(Unit::kSleep) + 1;

class Cost {
 public:
  struct Part {
    Unit unit;
    u8 count;
    bool in_chain;  // each waits for the one before, and so adds its latency
  };

  // Free: the assembler folds it into a neighbour.
  Cost() = default;
  Cost(Unit unit, u8 count = 1) { *this = then(unit, count); }  // NOLINT(*-explicit-*)

  [[nodiscard]] Cost then(Unit unit, u8 count = 1) const { return with({unit, count, true}); }
  [[nodiscard]] Cost then(const Cost& rest) const {
    Cost cost = *this;
    for (const Part& part : rest.parts()) cost = cost.with(part);
    return cost;
  }
  [[nodiscard]] Cost beside(Unit unit, u8 count = 1) const { return with({unit, count, false}); }

  [[nodiscard]] std::span<const Part> parts() const { return {parts_.data(), size_}; }
  [[nodiscard]] bool is_free() const { return size_ == 0; }
  [[nodiscard]] u32 instructions() const {
    u32 total = 0;
    for (const Part& part : parts()) total += part.count;
    return total;
  }

 private:
  [[nodiscard]] Cost with(Part part) const {
    Cost cost = *this;
    if (part.count != 0) cost.parts_.at(cost.size_++) = part;
    return cost;
  }

  std::array<Part, 10> parts_{};
  u8 size_ = 0;
};

}  // namespace warpsim::exec
