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
template <class T>
inline constexpr Lanes<T> kLaneBits = [] {
  Lanes<T> bits{};
  for (u32 lane = 0; lane < kWarpSize; ++lane) bits[lane] = T{1} << lane;
  return bits;
}();
inline constexpr const Lanes<u32>& kLaneBit = kLaneBits<u32>;

// All ones if the lane is in `mask`, and else zero.
template <class T>
T ones_if_in(LaneMask mask, u32 lane) {
  const T bit = kLaneBits<T>[lane];
  return -T{(mask & bit) == bit};
}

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
  for (u32 lane = 0; lane < kWarpSize; ++lane)
    to[lane] ^= (to[lane] ^ from[lane]) & ones_if_in<T>(mask, lane);
}

// The lanes that take no part get the value of the first that does.
template <class T>
Lanes<T> filled(const Lanes<T>& values, LaneMask lanes) {
  const T first = values[std::countr_zero(lanes)];
  Lanes<T> all;
  for (u32 lane = 0; lane < kWarpSize; ++lane)
    all[lane] = first ^ ((values[lane] ^ first) & ones_if_in<T>(lanes, lane));
  return all;
}

}  // namespace warpsim::exec
