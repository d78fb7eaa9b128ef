// A warp is a vector: one value for each of 32 lanes, and a mask that says which take part.
#pragma once

#include <array>
#include <bit>

#include "base/types.h"

namespace warpsim::exec {

constexpr u32 kWarpSize = 32;
constexpr u32 kOctet = 8;  // neighbouring lanes
constexpr u32 kOctets = kWarpSize / kOctet;

using LaneMask = u32;
constexpr LaneMask kAllLanes = ~LaneMask{0};

template <class T>
struct alignas(64) Lanes : std::array<T, kWarpSize> {};

// A table, because a look-up vectorises on every back end and a variable shift does not.
inline constexpr Lanes<u32> kLaneBit = [] {
  Lanes<u32> bits{};
  for (u32 lane = 0; lane < kWarpSize; ++lane) bits[lane] = 1U << lane;
  return bits;
}();

// The positions of the set bits, for a range-based loop.
template <class Mask>
class SetBits {
 public:
  explicit SetBits(Mask mask) : mask_(mask) {}

  [[nodiscard]] SetBits begin() const { return *this; }
  [[nodiscard]] SetBits end() const { return SetBits(0); }
  bool operator==(const SetBits&) const = default;
  u32 operator*() const { return std::countr_zero(mask_); }
  void operator++() { mask_ &= mask_ - 1; }

 private:
  Mask mask_;
};

// Copies the lanes of `mask`. It rewrites the others too, since masked stores are slow on AVX2.
template <class T>
inline void blend(T* __restrict to, const T* __restrict from, LaneMask mask) {
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const T chosen = (mask & static_cast<T>(kLaneBit[lane])) == 0 ? T{0} : ~T{0};
    to[lane] ^= (to[lane] ^ from[lane]) & chosen;
  }
}

}  // namespace warpsim::exec
