// The few vector operations that a compiler does not find by itself, for vectors of `kWidth` words.
// They take references, since passing wide vectors by value would depend on the back end.
#pragma once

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

template <u32 kWidth>
struct Vectors {
  using Floats = Vector<f32, kWidth>;
  using Integers = Vector<s32, kWidth>;

  static void repeat(const Vector<f32, 4>& four, Floats& out) { out = four; }
  // For products that are exact, since it may or may not be fused.
  static void add_product(const Floats& a, const Floats& b, Floats& sum) { sum += a * b; }
  // Each word holds two signed 16-bit numbers.
  static void dot_pairs(const Integers& a, const Integers& b, Integers& out) {
    out = (a >> 16) * (b >> 16) + (a << 16 >> 16) * (b << 16 >> 16);
  }
};

#ifdef __x86_64__
// NOLINTNEXTLINE(*-macro-usage): a target cannot be a template's argument.
#define WARPSIM_VECTORS(kWidth, kTarget, kBroadcast)                                       \
  template <>                                                                              \
  struct Vectors<kWidth> {                                                                 \
    using Floats = Vector<f32, kWidth>;                                                    \
    using Integers = Vector<s32, kWidth>;                                                  \
    using Halves = Vector<u16, kWidth>;                                                    \
                                                                                           \
    [[gnu::target(kTarget)]] static void repeat(const Vector<f32, 4>& four, Floats& out) { \
      asm(kBroadcast " %1, %0" : "=v"(out) : "m"(four));                                   \
    }                                                                                      \
    [[gnu::target(kTarget)]] static void add_product(const Floats& a, const Floats& b,     \
                                                     Floats& sum) {                        \
      asm("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));                          \
    }                                                                                      \
    [[gnu::target(kTarget)]] static void dot_pairs(const Integers& a, const Integers& b,   \
                                                   Integers& out) {                        \
      asm("vpmaddwd %2, %1, %0" : "=v"(out) : "v"(a), "v"(b));                             \
    }                                                                                      \
    [[gnu::target(kTarget)]] static void widen(const Halves& halves, Floats& out) {        \
      asm("vcvtph2ps %1, %0" : "=v"(out) : "v"(halves));                                   \
    }                                                                                      \
    [[gnu::target(kTarget)]] static void narrow(const Floats& values, Halves& out) {       \
      asm("vcvtps2ph $0, %1, %0" : "=v"(out) : "v"(values));                               \
    }                                                                                      \
  }

// Every processor with AVX2 also converts halves.
WARPSIM_VECTORS(8, "avx2", "vbroadcastf128");
WARPSIM_VECTORS(16, "avx512f,avx512bw", "vbroadcastf32x4");
#undef WARPSIM_VECTORS
#endif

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
