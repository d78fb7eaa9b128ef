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
  kCondition,  // a comparison whose outcome guards the next instruction
  kFork,       // names the place where lanes will meet again
  kJoin,       // waits for them there
  kConstant,
  kSpecialRegister,
  kShuffle,
  kLoad,
  kTexture,
  kSample,  // a texture fetch by coordinates
  kLoadPastL1,
  kCopy,  // from global to shared memory, in the background
  kCopyPastL1,
  kStore,
  kAtomic,
  kBranch,
  kBarrier,
  kFence,
  kSleep,
  kAllowGrid,  // lets the next grid of the stream start
  kAwaitGrid,  // waits for the end of the grid before
  kMbarrier,
  kBulk,       // hands a transfer to the SM's copy engine
  kWarpgroup,  // hands work to the tensor core
  kCommit,     // closes a group of background work
  kAwait,      // waits for all groups but the newest few
};
constexpr std::size_t kUnitCount = static_cast<std::size_t>(Unit::kAwait) + 1;

// Which part of the SM does a unit's work.
enum class UnitClass : u8 {
  kArithmetic,  // a pipe with a fixed latency
  kControl,     // branches, barriers, fences and sleep
  kLookUp,      // the constant cache and the special registers
  kShuffle,     // the load/store unit's data path, but no memory
  kLoad,
  kCopy,
  kStore,
  kAtomic,
  kBackground,
};

// It has no default, so that a new unit does not compile until it has a class.
constexpr UnitClass class_of(Unit unit) {
  using enum Unit;
  switch (unit) {
    case kFp32:
    case kFp64:
    case kFp16:
    case kAdd:
    case kInteger:
    case kMultiply:
    case kMultiplyWide:
    case kSpecial:
    case kTensor:
    case kUniform:
    case kCondition:
    case kFork:
    case kJoin:
      return UnitClass::kArithmetic;
    case kBranch:
    case kBarrier:
    case kFence:
    case kSleep:
    case kAllowGrid:
    case kAwaitGrid:
      return UnitClass::kControl;
    case kConstant:
    case kSpecialRegister:
      return UnitClass::kLookUp;
    case kShuffle:
      return UnitClass::kShuffle;
    case kLoad:
    case kTexture:
    case kSample:
    case kLoadPastL1:
      return UnitClass::kLoad;
    case kCopy:
    case kCopyPastL1:
      return UnitClass::kCopy;
    case kStore:
      return UnitClass::kStore;
    case kAtomic:
      return UnitClass::kAtomic;
    case kMbarrier:
    case kBulk:
    case kWarpgroup:
    case kCommit:
    case kAwait:
      break;
  }
  return UnitClass::kBackground;
}

constexpr bool reaches_memory(UnitClass kind) {
  return kind == UnitClass::kLoad || kind == UnitClass::kCopy || kind == UnitClass::kStore ||
         kind == UnitClass::kAtomic;
}

// The kinds of work that a warp leaves in the background. Each has its own groups.
enum class Queue : u8 { kCopies, kBulk, kBulkReads, kWarpgroup };
constexpr std::size_t kQueueCount = 4;

// What a product on the tensor cores sums in. Some GPUs are slower at the wide types.
enum class TensorSums : u8 { kNarrow, kSingle, kDouble };
// What it multiplies, which decides its energy. kByte is also for narrower types.
enum class TensorFactors : u8 { kHalf, kTf32, kByte, kDouble };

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
    Cost cost = on(rest.queue_, rest.work_);
    cost.sums = rest.sums;
    cost.factors = rest.factors;
    cost.right_factor = rest.right_factor;
    cost.is_smallest_shape = rest.is_smallest_shape;
    for (const Part& part : rest.parts()) cost = cost.with(part);
    return cost;
  }
  [[nodiscard]] Cost beside(Unit unit, u8 count = 1) const { return with({unit, count, false}); }

  // For the units from kWarpgroup on. `work` is in units of kTensor.
  [[nodiscard]] Cost on(Queue queue, u16 work = 0) const {
    Cost cost = *this;
    cost.queue_ = queue;
    cost.work_ = work;
    return cost;
  }

  [[nodiscard]] Queue queue() const { return queue_; }
  [[nodiscard]] u16 work() const { return work_; }
  [[nodiscard]] std::span<const Part> parts() const { return {parts_.data(), size_}; }
  [[nodiscard]] bool is_free() const { return size_ == 0; }
  [[nodiscard]] u32 instructions() const {
    u32 total = 0;
    for (const Part& part : parts()) total += part.count;
    return total;
  }

  [[nodiscard]] u32 count_of(Unit unit) const {
    u32 total = 0;
    for (const Part& part : parts()) total += part.unit == unit ? part.count : 0;
    return total;
  }

  // For kTensor and kWarpgroup.
  TensorSums sums = TensorSums::kNarrow;
  TensorFactors factors = TensorFactors::kHalf;
  u8 right_factor = 0;  // the source at which it starts, after those of the left one
  bool is_smallest_shape = false;

 private:
  [[nodiscard]] Cost with(Part part) const {
    Cost cost = *this;
    if (part.count != 0) cost.parts_.at(cost.size_++) = part;
    return cost;
  }

  std::array<Part, 21> parts_{};
  u8 size_ = 0;
  Queue queue_ = Queue::kCopies;
  u16 work_ = 0;
};

}  // namespace warpsim::exec
