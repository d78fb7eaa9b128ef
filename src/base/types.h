// Short names for the machine's number types, and the units that the simulator counts in.
#pragma once

#include <chrono>
#include <compare>
#include <cstddef>
#include <cstdint>

namespace warpsim {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using s8 = std::int8_t;
using s16 = std::int16_t;
using s32 = std::int32_t;
using s64 = std::int64_t;
using f32 = float;
using f64 = double;
__extension__ using u128 = unsigned __int128;
__extension__ using s128 = __int128;

// A span of SM cycles.
struct Cycles {
  s64 count = 0;

  constexpr auto operator<=>(const Cycles&) const = default;
  constexpr Cycles operator+(Cycles other) const { return {count + other.count}; }
  constexpr Cycles operator-(Cycles other) const { return {count - other.count}; }
  constexpr Cycles operator*(s64 factor) const { return {count * factor}; }
};

// A moment on a device's SM clock.
struct Cycle {
  s64 number = 0;

  constexpr auto operator<=>(const Cycle&) const = default;
  constexpr Cycle operator+(Cycles span) const { return {number + span.count}; }
  constexpr Cycle operator-(Cycles span) const { return {number - span.count}; }
  constexpr Cycles operator-(Cycle other) const { return {number - other.number}; }
};

// Later than any real moment, with room to add to it.
constexpr Cycle kNever{s64{1} << 56};

// Simulated time since the program started. The host and all devices share it.
using Time = std::chrono::duration<s64, std::pico>;

struct Bytes {
  u64 count = 0;

  constexpr auto operator<=>(const Bytes&) const = default;
};

constexpr u64 kKiB = 1024;
constexpr u64 kMiB = 1024 * kKiB;
constexpr u64 kGiB = 1024 * kMiB;

struct Dim3 {
  u32 x = 1;
  u32 y = 1;
  u32 z = 1;

  constexpr bool operator==(const Dim3&) const = default;
  [[nodiscard]] constexpr u64 volume() const { return u64{x} * y * z; }
  // The coordinates of the `index`th point, x running fastest.
  [[nodiscard]] constexpr Dim3 point(u64 index) const {
    return {static_cast<u32>(index % x), static_cast<u32>(index / x % y),
            static_cast<u32>(index / x / y)};
  }
};

template <class T>
constexpr T divide_up(T value, std::type_identity_t<T> divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
constexpr T round_up(T value, std::type_identity_t<T> multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace warpsim
