// Integer and floating-point helpers that several families share.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "isa/lanewise.h"

namespace warpsim::isa {

template <class T>
constexpr u32 kBits = 8 * sizeof(T);

// Twice as wide as T, with its signedness.
template <class T>
using Doubled = std::conditional_t<
    std::is_signed_v<T>,
    std::conditional_t<sizeof(T) == 2, s32, std::conditional_t<sizeof(T) == 4, s64, s128>>,
    std::conditional_t<sizeof(T) == 2, u32, std::conditional_t<sizeof(T) == 4, u64, u128>>>;

template <class T>
T high_product(T a, T b) {
  return static_cast<T>(Doubled<T>{a} * b >> kBits<T>);
}

template <class T, class Wider>
T saturate(Wider value) {
  return static_cast<T>(
      std::clamp<Wider>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

// Single-precision arithmetic makes this one NaN, whatever went in.
constexpr u32 kCanonicalNan = 0x7FFFFFFF;

inline f32 canonical(f32 value) {
  return std::isnan(value) ? std::bit_cast<f32>(kCanonicalNan) : value;
}

inline f32 flushed(f32 value) {
  const auto bits = std::bit_cast<u32>(value);
  return std::bit_cast<f32>((bits & 0x7F800000) == 0 ? bits & 0x80000000 : bits);
}

// `.sat` on a floating-point result; a NaN becomes 0.
template <class T>
T to_unit_interval(T value) {
  return value > 0 ? std::min<T>(value, 1) : 0;
}

// The smaller or larger number, with -0 below +0. A NaN loses to a number.
template <class T>
T extreme(T a, T b, bool larger) {
  const bool a_is_less = a < b || (a == b && std::signbit(a));
  const T ordered = a_is_less != larger ? a : b;
  return std::isnan(a) ? b : std::isnan(b) ? a : ordered;
}

// The rare modifiers of min and max, as bits of a Mode.
struct Extreme {
  static constexpr u32 kLarger = 1 << 8;
  static constexpr u32 kKeepNan = 1 << 9;
  static constexpr u32 kXorSign = 1 << 10;

  static u32 mode(const Modifiers& modifiers, bool larger) {
    return (larger ? kLarger : 0) | (modifiers.has("NaN") ? kKeepNan : 0) |
           (modifiers.has("xorsign") ? kXorSign : 0);
  }

  template <class T>
  static T of(Mode mode, T a, T b) {
    if (mode.has(kKeepNan) && (std::isnan(a) || std::isnan(b))) return a + b;
    if (!mode.has(kXorSign)) return extreme(a, b, mode.has(kLarger));
    const T magnitude = extreme(std::abs(a), std::abs(b), mode.has(kLarger));
    return std::signbit(a) != std::signbit(b) ? -magnitude : magnitude;
  }
};

// `F` with `.ftz`. A result is subnormal if it would be with no bound on the exponent, so one that
// was rounded up to the least normal number may be too. Where that can happen, F::doubled tells.
template <class F, class... Args>
f32 without_subnormals(Args... args) {
  constexpr f32 kLeast = std::numeric_limits<f32>::min();
  const f32 value = F{}(flushed(args)...);
  if constexpr (requires { F::doubled(args...); }) {
    const bool is_least = std::abs(value) == kLeast;
    const bool is_small = std::abs(F::doubled(flushed(args)...)) < 2 * kLeast;
    const bool was_tiny = is_least & is_small;
    return flushed(std::bit_cast<f32>(std::bit_cast<u32>(value) - (was_tiny ? 1 : 0)));
  }
  return flushed(value);
}

// An fp32 function of `Args`, in a fast version with `.ftz` and one without.
template <class F, class... Args>
Semantics single_precision(const Modifiers& modifiers) {
  if (modifiers.has("ftz")) {
    return lanewise([](Args... args) { return canonical(without_subnormals<F>(args...)); });
  }
  return lanewise([](Args... args) { return canonical(F{}(args...)); });
}

}  // namespace warpsim::isa
