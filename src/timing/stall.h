// Why a resident warp does not issue in a cycle. Every such cycle has exactly one reason.
#pragma once

#include <array>

#include "base/counter.h"

namespace warpsim::timing {

enum class Stall : u8 {
  kDependency,
  kSharedMemory,
  kGlobalMemory,
  kBranch,
  kBarrier,
  kFence,
  kSleep,
  kFetch,
  kPipeBusy,
  kMemoryQueue,
  kNotSelected,
  kDrain,
};
constexpr std::size_t kStallCount = static_cast<std::size_t>(Stall::kDrain) + 1;

const Counter& counter_of(Stall stall);

// When a warp may go on, and what holds it until then. The later of two is the greater.
class Wait {
 public:
  constexpr Wait() = default;
  constexpr Wait(Cycle until, Stall reason)
      : packed_(until.number * kReasons + static_cast<s64>(reason)) {}

  [[nodiscard]] constexpr Cycle until() const { return {packed_ >> kReasonBits}; }
  [[nodiscard]] constexpr Stall reason() const {
    return static_cast<Stall>(packed_ & (kReasons - 1));
  }
  constexpr Wait operator+(Cycles more) const {
    Wait later = *this;
    later.packed_ += more.count * kReasons;
    return later;
  }
  // std::max would take references and branch, and this is the hottest line of the model.
  [[nodiscard]] constexpr Wait or_later(Wait other) const {
    other.packed_ = packed_ > other.packed_ ? packed_ : other.packed_;
    return other;
  }
  constexpr auto operator<=>(const Wait&) const = default;

 private:
  static constexpr s64 kReasonBits = 4;
  static constexpr s64 kReasons = 1 << kReasonBits;

  s64 packed_ = 0;
};

}  // namespace warpsim::timing
