// Element types and their conversions. The toolkit's headers for them would take NVRTC longer than
// a kernel does, and need not be installed.
#pragma once

#include "arguments.h"

using namespace warpsim::kernels;

using s8 = signed char;
using u8 = unsigned char;
using u16 = unsigned short;
using s32 = int;
using u32 = unsigned;
using u64 = unsigned long long;
using f32 = float;
using f64 = double;

struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};
struct e4m3 {
  u8 bits;
};
struct e5m2 {
  u8 bits;
};

template <class T>
struct alignas(2 * sizeof(T)) Complex {
  T real;
  T imaginary;
};
using c32 = Complex<f32>;
using c64 = Complex<f64>;

template <class T, class U>
constexpr bool kSame = false;
template <class T>
constexpr bool kSame<T, T> = true;

template <class T>
constexpr bool kIsComplex = kSame<T, c32> || kSame<T, c64>;

template <class T>
Complex<T> operator+(Complex<T> a, Complex<T> b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}
template <class T>
Complex<T> operator-(Complex<T> a, Complex<T> b) {
  return {a.real - b.real, a.imaginary - b.imaginary};
}
template <class T>
Complex<T> operator*(Complex<T> a, Complex<T> b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}
template <class T>
Complex<T> operator*(T a, Complex<T> b) {
  return {a * b.real, a * b.imaginary};
}
// Scaled, so that squaring the divisor cannot overflow.
template <class T>
Complex<T> operator/(Complex<T> a, Complex<T> b) {
  const T scale = 1 / (fabs(b.real) + fabs(b.imaginary));
  b = scale * b;
  return 1 / (b.real * b.real + b.imaginary * b.imaginary) *
         (scale * a * Complex<T>{b.real, -b.imaginary});
}

template <class T>
T multiply_add(T a, T b, T c) {
  if constexpr (kIsComplex<T>) {
    return {a.real * b.real + (c.real - a.imaginary * b.imaginary),
            a.real * b.imaginary + (c.imaginary + a.imaginary * b.real)};
  } else {
    return a * b + c;
  }
}

template <bool kConjugates = true, class T>
T conjugate(T value) {
  if constexpr (kConjugates && kIsComplex<T>) value.imaginary = -value.imaginary;
  return value;
}

template <class T>
bool is_zero(T value) {
  if constexpr (kIsComplex<T>) {
    return value.real == 0 && value.imaginary == 0;
  } else {
    return value == 0;
  }
}

// To the type in which arithmetic is done.
template <class T>
T widened(T value) {
  return value;
}

inline f32 widened(f16 value) {
  f32 wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
}

inline f32 widened(bf16 value) { return __uint_as_float(u32{value.bits} << 16); }
inline f32 widened(e5m2 value) { return widened(f16{u16(value.bits << 8)}); }

inline f32 widened(e4m3 value) {
  u32 pair;
  asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(u16{value.bits}));
  return widened(f16{u16(pair)});
}

// Rounds to nearest. The types of eight bits saturate.
template <class To, class From>
To convert(From from) {
  if constexpr (kSame<To, From>) {
    return from;
  } else if constexpr (kIsComplex<From>) {
    return To{decltype(To::real)(from.real), decltype(To::real)(from.imaginary)};
  } else if constexpr (kIsComplex<To>) {
    return To{decltype(To::real)(widened(from)), 0};
  } else if constexpr (kSame<To, f16> || kSame<To, bf16> || kSame<To, e4m3> || kSame<To, e5m2>) {
    const f32 value = widened(from);
    u16 bits;
    if constexpr (kSame<To, f16>) {
      asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    } else if constexpr (kSame<To, e4m3>) {
      asm("cvt.rn.satfinite.e4m3x2.f32 %0, 0f00000000, %1;" : "=h"(bits) : "f"(value));
    } else if constexpr (kSame<To, e5m2>) {
      asm("cvt.rn.satfinite.e5m2x2.f32 %0, 0f00000000, %1;" : "=h"(bits) : "f"(value));
    } else if constexpr (__CUDA_ARCH__ >= 800) {
      asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(bits) : "f"(value));
    } else {
      const u32 word = __float_as_uint(value);
      bits = value != value ? 0x7FFF : (word + 0x7FFF + (word >> 16 & 1)) >> 16;
    }
    return To{decltype(To::bits)(bits)};
  } else if constexpr (kSame<To, s8>) {
    return max(-128, min(127, __float2int_rn(widened(from))));
  } else {
    return To(widened(from));
  }
}

// `Stored` is its type if it is on the device.
template <class T, class Stored = T>
T value_of(const Scalar& scalar) {
  if (scalar.device != nullptr) return convert<T>(*static_cast<const Stored*>(scalar.device));
  return *reinterpret_cast<const T*>(scalar.value);
}

template <class T>
T shuffled(T value, int lane_mask) {
  if constexpr (kIsComplex<T>) {
    return {shuffled(value.real, lane_mask), shuffled(value.imaginary, lane_mask)};
  } else {
    return __shfl_xor_sync(~0U, value, lane_mask);
  }
}

// The sum over the lanes that differ in the bits from kFirst up to below kEnd.
template <int kFirst = 1, int kEnd = 32, class T>
T sum_of_lanes(T value) {
#pragma unroll
  for (int bit = kFirst; bit < kEnd; bit *= 2) value = value + shuffled(value, bit);
  return value;
}
