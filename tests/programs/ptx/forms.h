// Applies PTX instructions to edge values and to seeded random ones, and prints a digest of each.
//
// Sources are a b c (32 bits), A B C (64), ha hb hc (16), x y z (two halves), n m (small counts)
// and the predicate r. A form names its result: d, D, hd, or the predicates p and q.
#pragma once

#include "../support.h"

constexpr int kEdges = 40;
constexpr int kCases = 2560;

struct Case {
  uint64_t wide[3];
  uint32_t word[3];
  uint32_t pair[3];
  uint32_t count[2];
};

inline Case* make_cases() {
  const uint64_t wide[kEdges] = {0,
                                 1,
                                 2,
                                 3,
                                 ~0ULL,
                                 ~1ULL,
                                 0xFFFFFFFF,
                                 0x100000000,
                                 0x7FFFFFFF,
                                 0x80000000,
                                 1ULL << 63,
                                 ~0ULL >> 1,
                                 0x3FF0000000000000,
                                 0xBFF0000000000000,
                                 0x3FE0000000000000,
                                 0x3FF8000000000000,
                                 0x4004000000000000,
                                 0xC004000000000000,
                                 0x3FF0000000000001,
                                 0x3FEFFFFFFFFFFFFF,
                                 0x7FF0000000000000,
                                 0xFFF0000000000000,
                                 0x7FF8000000000123,
                                 0xFFF8000040000456,
                                 0x7FF0000080000789,
                                 0x7FEFFFFFFFFFFFFF,
                                 0x0010000000000000,
                                 0x000FFFFFFFFFFFFF,
                                 0x8000000000000001,
                                 0x41DFFFFFFFE00000,
                                 0x41E0000000000000,
                                 0xC1E0000000100000,
                                 0x43E0000000000000,
                                 0x43F0000000000000,
                                 0x47EFFFFFF0000000,
                                 0x380FFFFFF0000000,
                                 0x36A0000000000000,
                                 0x40EFFE0000000000,
                                 0x3E60000000000001,
                                 0x0020000020000001};
  const uint32_t word[kEdges] = {
      0,          1,          2,          7,          31,         32,         255,
      0x8000,     0xFFFF,     0x800000,   0x7FFFFF,   0x1000001,  ~0U,        ~1U,
      0x80000000, 0x7FFFFFFF, 0x80000001, 0x3F800000, 0xBF800000, 0x3F000000, 0x3FC00000,
      0x40200000, 0xC0200000, 0x3F800001, 0x3F7FFFFF, 0x7F800000, 0xFF800000, 0x7FC00123,
      0xFF800456, 0x7F7FFFFF, 0x80800000, 0x4F000000, 0xCF000001, 0x4F800000, 0x5F000000,
      0x477FF000, 0x33000001, 0x387FF000, 0x437F8000, 0x3F808000};
  const uint16_t half[kEdges] = {0,      1,      2,      0x7F,   0x80,   0xFF,   0x100,  0x3FF,
                                 0x400,  0x8000, 0x8001, 0x8400, 0x3C00, 0xBC00, 0x3800, 0x3E00,
                                 0x4100, 0xC100, 0x3C01, 0x3BFF, 0x7BFF, 0xFBFF, 0x7C00, 0xFC00,
                                 0x7E01, 0xFC02, 0x3F80, 0xBF80, 0x3F00, 0x3F81, 0x7F7F, 0x7F80,
                                 0xFF80, 0x7FC1, 0x7FFF, 0xFFFF, 0x5BFC, 0x4F00, 0x1400, 0xD800};
  Case* cases = shared_array<Case>(kCases);
  Random random;
  for (int i = 0; i < kCases; ++i) {
    Case& one = cases[i];
    for (int k = 0; k < 3; ++k) {
      const int edge = (k == 0 ? i : k == 1 ? i / kEdges : random.next() % kEdges) % kEdges;
      // Half of the random numbers are near one, so that their sums round in interesting ways.
      const uint64_t bits = random.next();
      const bool is_edge = i < kEdges * kEdges;
      one.wide[k] = is_edge ? wide[edge]
                    : i % 2 ? bits
                            : (bits & 0x80FFFFFFFFFFFFFF) | 0x40ULL << 56;
      one.word[k] = is_edge ? word[edge] : i % 2 ? bits : (bits & 0x87FFFFFF) | 0x3CU << 24;
      one.pair[k] = is_edge ? half[edge] | half[(edge * 7 + 3) % kEdges] << 16 : bits >> 20;
    }
    for (uint32_t& count : one.count) count = random.next() % (i % 16 == 0 ? 600 : 70);
  }
  return cases;
}

// On the device it takes the results, and on the host the names.
struct Sink {
  uint64_t* out;
  std::vector<std::string>* names;
};

#ifdef __CUDA_ARCH__
#define PREPARED(prepare, text, collect)                                                   \
  asm volatile("{.reg .b16 hd; .reg .b32 d, e; .reg .b64 D; .reg .pred p, q;" prepare text \
               ";" collect "}"                                                             \
               : "=l"(*sink.out));                                                         \
  sink.out += kCases;
#else
#define PREPARED(prepare, text, collect) sink.names->push_back(text);
#endif

#define FORM(text, collect) PREPARED("", text, collect)
#define HALF(text) FORM(text, "cvt.u64.u16 %0, hd;")
#define WORD(text) FORM(text, "cvt.u64.u32 %0, d;")
#define WIDE(text) FORM(text, "mov.b64 %0, D;")
#define TRUTH(text) FORM(text, "selp.u64 %0, 1, 0, p;")
#define TRUTHS(text) FORM(text, "selp.u32 d, 1, 0, p; selp.u32 e, 1, 0, q; mov.b64 %0, {d, e};")

template <class Group>
__global__ void apply_forms(const Case* cases, uint64_t* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const Case one = cases[i];
  asm volatile(
      ".reg .b16 ha, hb, hc; .reg .b32 a, b, c, x, y, z, n, m; .reg .b64 A, B, C; .reg .pred r;"
      "mov.b64 A, %0; mov.b64 B, %1; mov.b64 C, %2; mov.b32 a, %3; mov.b32 b, %4; mov.b32 c, %5;"
      "mov.b32 x, %6; mov.b32 y, %7; mov.b32 z, %8; mov.b32 n, %9; mov.b32 m, %10;"
      "cvt.u16.u32 ha, x; cvt.u16.u32 hb, y; cvt.u16.u32 hc, z; setp.lt.u32 r, n, 35;" ::"l"(
          one.wide[0]),
      "l"(one.wide[1]), "l"(one.wide[2]), "r"(one.word[0]), "r"(one.word[1]), "r"(one.word[2]),
      "r"(one.pair[0]), "r"(one.pair[1]), "r"(one.pair[2]), "r"(one.count[0]), "r"(one.count[1]));
  Group::forms({out + i, nullptr});
}

template <class... Groups>
int run_groups() {
  const Case* cases = make_cases();
  const auto run = [cases](auto group) {
    std::vector<std::string> names;
    group.forms({nullptr, &names});
    uint64_t* out = shared_array<uint64_t>(names.size() * kCases);
    apply_forms<decltype(group)><<<kCases / 128, 128>>>(cases, out);
    finish();
    for (size_t i = 0; i < names.size(); ++i) show_digest(names[i], out + i * kCases, kCases);
  };
  show_digest("the cases", cases, kCases);
  (run(Groups{}), ...);
  return 0;
}

#define GROUP(Name, ...)                                                             \
  struct Name {                                                                      \
    __host__ __device__ __forceinline__ static void forms(Sink sink) { __VA_ARGS__ } \
  };
