// The few vector operations that a compiler does not find by itself, for vectors of `kWidth` words.
// They take references, since passing wide vectors by value would depend on the back end.
#pragma once

#include <utility>

#include "exec/simd.h"
#include "isa/float/formats.h"

namespace warpsim::isa {

template <class T, u32 kCount>
struct VectorOf {
  using Type [[gnu::vector_size(kCount * sizeof(T))]] = T;
};

template <class T, u32 kCount>
using Vector = VectorOf<T, kCount>::Type;

// The vector that starts at `first`.
template <u32 kCount, class T>
Vector<T, kCount>& vector_at(T& first) {
  return *reinterpret_cast<Vector<T, kCount>*>(&first);
}

template <u32 kCount, class T>
const Vector<T, kCount>& vector_at(const T& first) {
  return *reinterpret_cast<const Vector<T, kCount>*>(&first);
}

// Whether any bit is set.
template <class V>
bool is_any_set(const V& bits) {
  if constexpr (sizeof(V) == 16) {
    const auto halves = reinterpret_cast<Vector<u64, 2>>(bits);
    return (halves[0] | halves[1]) != 0;
  } else {
    constexpr u32 kHalf = sizeof(V) / 16;
    const auto parts = reinterpret_cast<Vector<u64, 2 * kHalf>>(bits);
    return [&]<std::size_t... kPart>(std::index_sequence<kPart...>) {
      return is_any_set(__builtin_shufflevector(parts, parts, kPart...) |
                        __builtin_shufflevector(parts, parts, (kHalf + kPart)...));
    }
    (std::make_index_sequence<kHalf>());
  }
}

template <u32 kWidth>
struct Vectors {
  using Floats = Vector<f32, kWidth>;
  using Integers = Vector<s32, kWidth>;
  using Doubles = Vector<f64, 4>;

  static void multiply_add(const Doubles& a, const Doubles& b, Doubles& sum) {
    for (u32 i = 0; i < 4; ++i) sum[i] = std::fma(a[i], b[i], sum[i]);
  }
  // It stays in its loop, where the compiler would move it out and spill the result.
  static void repeat(const Vector<f32, 4>& four, Floats& out) { out = four; }
  // The value is in a register at this point. The compiler would reorder a long sum, and spill.
  template <class V>
  static void pin(V& /*value*/) {}
  // Each word holds two signed 16-bit numbers.
  static void dot_pairs(const Integers& a, const Integers& b, Integers& out) {
    out = (a >> 16) * (b >> 16) + (a << 16 >> 16) * (b << 16 >> 16);
  }
};

#ifdef __x86_64__
// NOLINTNEXTLINE(*-macro-usage): a target cannot be a template's argument.
#define WARPSIM_VECTORS(kWidth, kTarget, kBroadcast)                                              \
  template <>                                                                                     \
  struct Vectors<kWidth> {                                                                        \
    using Floats = Vector<f32, kWidth>;                                                           \
    using Integers = Vector<s32, kWidth>;                                                         \
    using Halves = Vector<u16, kWidth>;                                                           \
    using Doubles = Vector<f64, (kWidth) / 2>;                                                    \
                                                                                                  \
    [[gnu::target(kTarget)]] static void multiply_add(const Doubles& a, const Doubles& b,         \
                                                      Doubles& sum) {                             \
      asm("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));                                 \
    }                                                                                             \
    [[gnu::target(kTarget)]] static void repeat(const Vector<f32, 4>& four, Floats& out) {        \
      asm volatile(kBroadcast " %1, %0" : "=v"(out) : "m"(four));                                 \
    }                                                                                             \
    template <class V>                                                                            \
    [[gnu::target(kTarget)]] static void pin(V& value) {                                          \
      asm volatile("" : "+v"(value));                                                             \
    }                                                                                             \
    [[gnu::target(kTarget)]] static void dot_pairs(const Integers& a, const Integers& b,          \
                                                   Integers& out) {                               \
      asm("vpmaddwd %2, %1, %0" : "=v"(out) : "v"(a), "v"(b));                                    \
    }                                                                                             \
    [[gnu::target(kTarget)]] static void permute(const Integers& values, const Integers& indices, \
                                                 Integers& out) {                                 \
      asm("vpermd %2, %1, %0" : "=v"(out) : "v"(indices), "v"(values));                           \
    }                                                                                             \
    [[gnu::target(kTarget)]] static void widen(const Halves& halves, Floats& out) {               \
      asm("vcvtph2ps %1, %0" : "=v"(out) : "v"(halves));                                          \
    }                                                                                             \
    [[gnu::target(kTarget)]] static void narrow(const Floats& values, Halves& out) {              \
      asm("vcvtps2ph $0, %1, %0" : "=v"(out) : "v"(values));                                      \
    }                                                                                             \
  }

// Every processor with AVX2 also converts halves.
WARPSIM_VECTORS(8, "avx2", "vbroadcastf128");
WARPSIM_VECTORS(16, "avx512f,avx512bw", "vbroadcastf32x4");
#undef WARPSIM_VECTORS
#endif

// Sets `out` to `values[indices[lane]]` for each lane.
template <u32 kWidth>
void permute(const exec::Lanes<u32>& values, const exec::Lanes<u32>& indices,
             exec::Lanes<u32>& out) {
  if constexpr (kWidth == 4) {
    for (u32 lane = 0; lane < exec::kWarpSize; ++lane) out[lane] = values[indices[lane]];
  } else {
    using Integers = Vector<s32, kWidth>;
    for (u32 first = 0; first < exec::kWarpSize; first += kWidth) {
      const auto wanted = reinterpret_cast<Integers>(vector_at<kWidth>(indices[first]));
      Integers found{};
      for (s32 part = 0; part < s32{exec::kWarpSize}; part += kWidth) {
        Integers some;
        Vectors<kWidth>::permute(reinterpret_cast<Integers>(vector_at<kWidth>(values[part])),
                                 wanted, some);
        found = part == 0 ? some : wanted > part - 1 ? some : found;
      }
      vector_at<kWidth>(out[first]) = reinterpret_cast<Vector<u32, kWidth>>(found);
    }
  }
}

// The back end that by_width() runs with vectors of this width.
constexpr exec::Simd simd_of(u32 width) { return static_cast<exec::Simd>(width / 8); }

// The handlers of `Kernel<kWidth>::run`, each with the width of its back end.
template <template <u32> class Kernel>
constexpr exec::Handlers by_width() {
#ifdef __x86_64__
  return {exec::Backends<Kernel<4>::run>::portable, exec::Backends<Kernel<8>::run>::avx2,
          exec::Backends<Kernel<16>::run>::avx512};
#else
  return exec::vectorised<Kernel<4>::run>();
#endif
}

}  // namespace warpsim::isa
