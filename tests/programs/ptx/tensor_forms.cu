// Every matrix product on seeded random fragments, bit for bit. Each warp draws its numbers in
// another way: see `draw`.
#include "../support.h"

constexpr int kThreads = 16 * 32;
constexpr int kWords = 16;  // of one operand of one thread

// What an operand is filled with. The last three are the metadata of sparse matrices.
enum Pool { F16, BF16, F32, F64, E4M3, E5M2, BITS, S32, ORDERED, UNORDERED, PAIRED, kPools };

uint64_t draw(Random& random, int warp, int exponent_bits, int fraction_bits) {
  const uint64_t top = (1 << exponent_bits) - 1;
  const uint64_t sign = random.next() % 2;
  uint64_t fraction = random.next() >> (64 - fraction_bits);
  uint64_t exponent = top / 2 - random.next() % 4;
  const uint64_t chance = random.next() % 64;
  switch (warp % 8) {
    case 0:  // small numbers of few digits, whose sums are exact
      fraction &= 1ULL << (fraction_bits - 1);
      break;
    case 1:  // of different sizes
      exponent = top / 2 + 3 - random.next() % 10;
      break;
    case 2:  // of any size, among many zeros
      exponent = random.next() % top;
      if (chance < (warp < 8 ? 48 : 16)) exponent = fraction = 0;
      break;
    case 3:  // around the least normal number, or its root
      exponent =
          warp < 8 ? random.next() % 3 : top / 4 - random.next() % std::min<uint64_t>(top / 4, 12);
      if (exponent_bits > 5 && fraction_bits > 10 && chance < 32) exponent = 0, fraction >>= chance;
      break;
    case 4:  // a few that are not finite
      if (chance == 0) exponent = top, fraction *= random.next() % 4 == 0;
      if (chance > 56) exponent = fraction = 0;
      break;
    case 5:  // all large and of one sign
      exponent = warp < 8 ? top / 2 : top * 3 / 4 - random.next() % 3;
      return exponent << fraction_bits | fraction | 7ULL << fraction_bits >> 3;
    case 6:  // zeros of both signs, and a few subnormals
      if (chance > (warp < 8 ? 0 : 12)) exponent = fraction = 0;
      if (chance % 2 != 0) exponent = 0;
      break;
  }
  return (sign << exponent_bits | exponent) << fraction_bits | fraction;
}

uint64_t draw_words(Random& random, int warp, Pool pool) {
  static const int kFormats[][2] = {{5, 10}, {8, 7}, {8, 23}, {11, 52}, {4, 3}, {5, 2}};
  static const std::string kIndices[] = {"\x4\x8\x9\xC\xD\xE", "\x4\x9\xE\x1\x2\x3\x6\x7\xB",
                                         "\x4\xE"};
  if (pool == BITS) return random.next();
  // Near the limits, so that some sums overflow.
  if (pool == S32)
    return (random.next() & (warp % 2 ? 0xFF000000FF : 0xFFFF0000FFFF)) ^ 0x7FFFFFFF80000000;
  const int width = pool < BITS ? 1 + kFormats[pool][0] + kFormats[pool][1] : 4;
  uint64_t words = 0;
  for (int at = 0; at < 64; at += width) {
    const std::string& indices = kIndices[pool < BITS ? 0 : pool - ORDERED];
    const uint64_t element = pool < BITS ? draw(random, warp, kFormats[pool][0], kFormats[pool][1])
                                         : indices[random.next() % indices.size()];
    words |= element << at;
  }
  return words;
}

struct Operand {
  uint64_t pairs[kThreads][kWords / 2];
};

struct Sink {
  const Operand (*pools)[3];  // for A, B and C
  uint4* out;
  std::vector<std::string>* names;
};

// clang-format off
#define R1(r) "{" #r "0}"
#define R2(r) "{" #r "0, " #r "1}"
#define R4(r) "{" #r "0, " #r "1, " #r "2, " #r "3}"
#define R8(r) "{" #r "0, " #r "1, " #r "2, " #r "3, " #r "4, " #r "5, " #r "6, " #r "7}"
#define LOAD_WORDS(r, from) "ld.v4.b32 " R4(r) ", [" from "]; ld.v4.b32 {" #r "4, " #r "5, " #r "6, " #r "7}, [" from "+16];"
#define LOAD_WIDES(r, from) "ld.v2.b64 " R2(r) ", [" from "]; ld.v2.b64 {" #r "2, " #r "3}, [" from "+16];"
#define WORDS ".reg .b32 a<8>, b<8>, c<8>, d<8>, e; ld.b32 e, [%4];" LOAD_WORDS(a, "%1") LOAD_WORDS(b, "%2") LOAD_WORDS(c, "%3") LOAD_WORDS(d, "%0"), \
  "st.v4.b32 [%0], " R4(d) "; st.v4.b32 [%0+16], {d4, d5, d6, d7};"
#define WIDES ".reg .b64 a<8>, b<4>, c<4>, d<4>; ld.v2.b64 {a4, a5}, [%1+32]; ld.v2.b64 {a6, a7}, [%1+48];" \
  LOAD_WIDES(a, "%1") LOAD_WIDES(b, "%2") LOAD_WIDES(c, "%3") LOAD_WIDES(d, "%0"), "st.v2.b64 [%0], " R2(d) "; st.v2.b64 [%0+16], {d2, d3};"
// Each thread's row of shared memory holds its a, and ends in d4 to d7. S and G address another's.
#define ROWS ".reg .b32 a<8>, d<8>, own, S; .reg .b64 G; mov.u32 S, %%tid.x; mov.u32 own, rows; mad.lo.u32 own, S, 16, own; xor.b32 S, own, 0xD0;" \
  "cvt.u64.u32 G, S; cvta.shared.u64 G, G;" LOAD_WORDS(a, "%1") LOAD_WORDS(d, "%0") "st.shared.v4.b32 [own], {a4, a5, a6, a7}; bar.sync 0;", \
  "bar.sync 0; ld.shared.v4.b32 {d4, d5, d6, d7}, [own]; st.v4.b32 [%0], " R4(d) "; st.v4.b32 [%0+16], {d4, d5, d6, d7};"

#ifdef __CUDA_ARCH__
#define APPLY(load, store, name, operands, A, B, C, E) \
  asm volatile("{" load name " " operands ";" store "}" :: "l"(sink.out), "l"(sink.pools[A][0].pairs[threadIdx.x]), \
               "l"(sink.pools[B][1].pairs[threadIdx.x]), "l"(sink.pools[C][2].pairs[threadIdx.x]), "l"(sink.pools[E][0].pairs[threadIdx.x]) : "memory"); \
  sink.out += 2 * kThreads;
#else
#define APPLY(load, store, name, operands, A, B, C, E) sink.names->push_back(name);
#endif
#define FORM(...) APPLY(__VA_ARGS__)

// The digits are the numbers of registers in D, A, B and C.
#define OPERANDS(nd, na, nb, nc) R##nd(d) ", " R##na(a) ", " R##nb(b) ", " R##nc(c)
#define MMA(rest, n, na, nb, A, B, C) FORM(WORDS, "mma.sync.aligned" rest, OPERANDS(n, na, nb, n), A, B, C, BITS)
#define WMMA(rest, nd, na, nb, nc, A, C) FORM(WORDS, "wmma.mma.sync.aligned.row.col" rest, OPERANDS(nd, na, nb, nc), A, A, C, BITS)
#define DOUBLES(name, n, na, nb) FORM(WIDES, name ".f64.f64.f64.f64", OPERANDS(n, na, nb, n), F64, F64, F64, BITS)
#define SPARSE(rest, n, nab, A, B, C, E, selector) FORM(WORDS, "mma.sp" rest, OPERANDS(n, nab, nab, n) ", e, " #selector, A, B, C, E)
#define SORTED "::ordered_metadata.sync.aligned"

#define HALVES(shape, na, nb) MMA(shape ".row.col.f32.f16.f16.f32", 4, na, nb, F16, F16, F32) MMA(shape ".row.col.f16.f16.f16.f16", 2, na, nb, F16, F16, F16) \
  MMA(shape ".row.col.f32.bf16.bf16.f32", 4, na, nb, BF16, BF16, F32)
#define EIGHTHS(shape, na, nb) MMA(shape ".row.col.f32.e4m3.e4m3.f32", 4, na, nb, E4M3, E4M3, F32) MMA(shape ".row.col.f32.e5m2.e4m3.f32", 4, na, nb, E5M2, E4M3, F32) \
  MMA(shape ".row.col.f16.e4m3.e5m2.f16", 2, na, nb, E4M3, E5M2, F16)
#define INTEGERS(shape, bits, n, na, nb) MMA(shape ".row.col.s32.s" bits ".u" bits ".s32", n, na, nb, BITS, BITS, S32) \
  MMA(shape ".row.col.satfinite.s32.s" bits ".s" bits ".s32", n, na, nb, BITS, BITS, S32)
#define COUNTS(shape, n, na, nb) MMA(shape ".row.col.s32.b1.b1.s32.xor.popc", n, na, nb, BITS, BITS, S32) MMA(shape ".row.col.s32.b1.b1.s32.and.popc", n, na, nb, BITS, BITS, S32)
#define QUADS(layouts) MMA(".m8n8k4" layouts ".f32.f16.f16.f32", 8, 2, 2, F16, F16, F32) MMA(".m8n8k4" layouts ".f16.f16.f16.f16", 4, 2, 2, F16, F16, F16)
#define MOVES(rest, n, place) FORM(ROWS, "ldmatrix.sync.aligned.m8n8" rest ".b16", R##n(d) ", " place, BITS, BITS, BITS, BITS) \
  FORM(ROWS, "stmatrix.sync.aligned.m8n8" rest ".b16", place ", " R##n(a), BITS, BITS, BITS, BITS)

__host__ __device__ __forceinline__ void forms(Sink sink) {
  HALVES(".m16n8k8", 2, 1) HALVES(".m16n8k16", 4, 2) EIGHTHS(".m16n8k16", 2, 1) EIGHTHS(".m16n8k32", 4, 2)
  MMA(".m16n8k4.row.col.f32.tf32.tf32.f32", 4, 2, 1, F32, F32, F32) MMA(".m16n8k8.row.col.f32.tf32.tf32.f32", 4, 4, 2, F32, F32, F32)
  INTEGERS(".m8n8k16", "8", 2, 1, 1) INTEGERS(".m16n8k16", "8", 4, 2, 1) INTEGERS(".m16n8k32", "8", 4, 4, 2)
  INTEGERS(".m8n8k32", "4", 2, 1, 1) INTEGERS(".m16n8k32", "4", 4, 2, 1) INTEGERS(".m16n8k64", "4", 4, 4, 2)
  COUNTS(".m8n8k128", 2, 1, 1) COUNTS(".m16n8k128", 4, 2, 1) COUNTS(".m16n8k256", 4, 4, 2)
  DOUBLES("mma.sync.aligned.m8n8k4.row.col", 2, 1, 1) DOUBLES("mma.sync.aligned.m8n8k4.row.col.rz", 2, 1, 1) DOUBLES("mma.sync.aligned.m16n8k4.row.col.rp", 4, 2, 1)
  DOUBLES("mma.sync.aligned.m16n8k8.row.col", 4, 4, 2) DOUBLES("mma.sync.aligned.m16n8k16.row.col", 4, 8, 4) DOUBLES("wmma.mma.sync.aligned.row.col.m8n8k4.rm", 2, 1, 1)
  QUADS(".row.col") QUADS(".col.row") FORM(WORDS, "mma.sync.aligned.m8n8k4.row.row.f32.f16.f16.f16", OPERANDS(8, 2, 2, 4), F16, F16, F16, BITS)

  SPARSE(SORTED ".m16n8k16.row.col.f32.f16.f16.f32", 4, 2, F16, F16, F32, ORDERED, 2) SPARSE(".sync.aligned.m16n8k16.row.col.f16.f16.f16.f16", 2, 2, F16, F16, F16, UNORDERED, 3)
  SPARSE(SORTED ".m16n8k32.row.col.f32.f16.f16.f32", 4, 4, F16, F16, F32, ORDERED, 0) SPARSE(SORTED ".m16n8k32.row.col.f16.f16.f16.f16", 2, 4, F16, F16, F16, ORDERED, 1)
  SPARSE(SORTED ".m16n8k16.row.col.f32.bf16.bf16.f32", 4, 2, BF16, BF16, F32, ORDERED, 1) SPARSE(".sync.aligned.m16n8k32.row.col.f32.bf16.bf16.f32", 4, 4, BF16, BF16, F32, UNORDERED, 1)
  SPARSE(SORTED ".m16n8k8.row.col.f32.tf32.tf32.f32", 4, 2, F32, F32, F32, PAIRED, 3) SPARSE(".sync.aligned.m16n8k16.row.col.f32.tf32.tf32.f32", 4, 4, F32, F32, F32, PAIRED, 1)
  SPARSE(SORTED ".m16n8k64.row.col.f32.e4m3.e5m2.f32", 4, 4, E4M3, E5M2, F32, ORDERED, 0)
  SPARSE(SORTED ".m16n8k32.row.col.s32.s8.u8.s32", 4, 2, BITS, BITS, S32, ORDERED, 1) SPARSE(".sync.aligned.m16n8k64.row.col.satfinite.s32.s8.s8.s32", 4, 4, BITS, BITS, S32, UNORDERED, 0)
  SPARSE(SORTED ".m16n8k64.row.col.s32.u4.s4.s32", 4, 2, BITS, BITS, S32, ORDERED, 1) SPARSE(SORTED ".m16n8k128.row.col.satfinite.s32.s4.s4.s32", 4, 4, BITS, BITS, S32, ORDERED, 0)

  WMMA(".m16n16k16.f32.f32", 8, 8, 8, 8, F16, F32) WMMA(".m32n8k16.f16.f16", 4, 8, 8, 4, F16, F16) WMMA(".m8n32k16.f32.f16", 8, 8, 8, 4, F16, F16)
  WMMA(".m16n16k16.f16.f32", 4, 8, 8, 8, F16, F32) WMMA(".m8n32k16.f32.bf16.bf16.f32", 8, 2, 8, 8, BF16, F32) WMMA(".m16n16k8.f32.tf32.tf32.f32", 8, 4, 4, 8, F32, F32)
  WMMA(".m32n8k16.s32.s8.s8.s32.satfinite", 8, 4, 1, 8, BITS, S32) 
  FORM(WORDS, "wmma.mma.and.popc.sync.aligned.row.col.m8n8k128.s32.b1.b1.s32", OPERANDS(2, 1, 1, 2), BITS, BITS, S32, BITS)

  MOVES(".x1.shared", 1, "[S]") MOVES(".x2", 2, "[G]") MOVES(".x4.shared::cta", 4, "[S]") MOVES(".x1.trans", 1, "[G]") MOVES(".x4.trans.shared", 4, "[S]")
}
// clang-format on

__global__ void __launch_bounds__(kThreads) multiply(Sink sink) {
  asm volatile(".shared .align 256 .b8 rows[8192];");
  sink.out += 2 * threadIdx.x;
  forms(sink);
}

int main() {
  auto* pools = shared_array<Operand[3]>(kPools);
  Random random;
  for (int i = 0; i < 3 * kPools; ++i) {
    for (int thread = 0; thread < kThreads; ++thread) {
      for (uint64_t& pair : pools[i / 3][i % 3].pairs[thread])
        pair = draw_words(random, thread / 32, static_cast<Pool>(i / 3));
    }
  }
  std::vector<std::string> names;
  forms({nullptr, nullptr, &names});
  uint4* out = shared_array<uint4>(names.size() * 2 * kThreads);
  multiply<<<1, kThreads>>>({pools, out, nullptr});
  finish();
  for (size_t i = 0; i < names.size(); ++i)
    show_digest(names[i], out + i * 2 * kThreads, 2 * kThreads);
}
