// Atomics and reductions of every type. Each thread has 16 bytes of its own, at G in global memory,
// at S in shared memory and at the generic address T of the latter. A result mixes what the
// instruction returned with what it left.
#include "forms.h"

__device__ uint4 cells[kCases];

__host__ __device__ __forceinline__ void find_cells() {
#ifdef __CUDA_ARCH__
  __shared__ uint4 shared_cells[128];
  asm volatile(
      ".reg .b64 G, S, T, policy; cvta.to.global.u64 G, %0; mov.b64 T, %1; cvta.to.shared.u64 S, T;"
      "createpolicy.fractional.L2::evict_last.b64 policy, 0.5;" ::"l"(
          cells + blockIdx.x * blockDim.x + threadIdx.x),
      "l"(shared_cells + threadIdx.x));
#endif
}

// clang-format off
// Results go to hd, d, D, Q, or the vectors of h0 to h7 and of w0 to w3.
#define CELL(place, contents, text) PREPARED( \
  ".reg .b16 h<8>; .reg .b32 w<4>; .reg .b64 L, H, E; .reg .b128 Q, R, U; mov.b16 hd, 0; mov.b32 d, 0; mov.b64 D, 0;" \
  "mov.b128 Q, {D, D}; mov.b128 {w0, w1, w2, w3}, Q; mov.b64 {h0, h1, h2, h3}, D; mov.b64 {h4, h5, h6, h7}, D;" \
  "mov.b128 R, {B, C}; mov.b128 U, {C, A}; st.volatile" contents ";", text, \
  "ld.volatile.v2.b64 {L, H}, [" place "]; mad.lo.u64 L, L, 3, H; mad.lo.u64 L, L, 5, D; cvt.u32.u16 e, hd; mov.b64 E, {d, e}; mad.lo.u64 L, L, 7, E;" \
  "mov.b128 {H, E}, Q; mad.lo.u64 L, L, 3, H; mad.lo.u64 L, L, 3, E; mov.b64 H, {w0, w1}; mov.b64 E, {w2, w3}; mad.lo.u64 L, L, 3, H; mad.lo.u64 L, L, 3, E;" \
  "mov.b64 H, {h0, h1, h2, h3}; mov.b64 E, {h4, h5, h6, h7}; mad.lo.u64 L, L, 3, H; mad.lo.u64 %0, L, 3, E;")
#define WORDS(place, text) CELL(place, ".v4.b32 [" place "], {a, c, b, x}", text)
#define WIDES(place, text) CELL(place, ".v2.b64 [" place "], {A, C}", text)
#define HALVES(place, text) CELL(place, ".v4.b32 [" place "], {x, z, y, a}", text)

#define ATOM(IN, op, result, operands) IN("G", "atom.global" op " " result ", [G], " operands) IN("T", "atom.shared" op " " result ", [S], " operands)
#define BOTH(IN, op, result, operand) ATOM(IN, op, result, operand) IN("G", "red.global" op " [G], " operand)
#define SIZES(op, letter) BOTH(WORDS, op letter "32", "d", "b") BOTH(WIDES, op letter "64", "D", "B")

GROUP(Scalars, find_cells();
  SIZES(".add", ".u") SIZES(".and", ".b") SIZES(".or", ".b") SIZES(".xor", ".b") SIZES(".min", ".u") SIZES(".min", ".s")
  SIZES(".max", ".u") SIZES(".max", ".s") SIZES(".add", ".f") BOTH(WORDS, ".inc.u32", "d", "b") BOTH(WORDS, ".dec.u32", "d", "b")
  ATOM(WORDS, ".exch.b32", "d", "b") ATOM(WIDES, ".exch.b64", "D", "B") ATOM(WIDES, ".exch.b128", "Q", "R")
  ATOM(HALVES, ".cas.b16", "hd", "hb, hc") ATOM(WORDS, ".cas.b32", "d", "b, c") ATOM(WIDES, ".cas.b64", "D", "B, C") ATOM(WIDES, ".cas.b128", "Q", "R, U")
  BOTH(HALVES, ".add.noftz.f16", "hd", "hb") BOTH(HALVES, ".add.noftz.f16x2", "d", "y")
  BOTH(HALVES, ".add.noftz.bf16", "hd", "hb") BOTH(HALVES, ".add.noftz.bf16x2", "d", "y")
  WORDS("T", "atom.acq_rel.cta.add.s32 d, [T+4], b") WORDS("T", "red.release.cta.shared::cta.add.f32 [S], b") WORDS("T", "atom.add.f32 d, [T], b")
  WORDS("G", "atom.acquire.sys.global.max.s32 _, [G+8], b") WORDS("G", "atom.global.exch.b32 _, [G], b") WIDES("G", "atom.sys.cas.b128 Q, [G], R, U")
  WORDS("G", "atom.relaxed.cluster.global.add.L2::cache_hint.u32 d, [G], 1, policy") WIDES("G", "red.gpu.global.or.L2::cache_hint.b64 [G], B, policy"))

#define VECTOR(IN, op, results, operands) IN("G", "atom.global" op " {" results "}, [G], {" operands "}") IN("G", "red.global" op " [G], {" operands "}")
#define VECTORS(op, type) VECTOR(HALVES, op ".noftz.v2" type, "h0, h1", "hb, hc") VECTOR(HALVES, op ".noftz.v4" type "x2", "w0, w1, w2, w3", "y, x, z, b")
#define TYPES(op) VECTORS(op, ".f16") VECTORS(op, ".bf16")

GROUP(Vectors, find_cells();
  VECTOR(WORDS, ".add.v2.f32", "w0, w1", "b, a") VECTOR(WORDS, ".add.v4.f32", "w0, w1, w2, w3", "b, a, c, 0f3F800000") TYPES(".add") TYPES(".min") TYPES(".max")
  VECTOR(HALVES, ".add.noftz.v8.f16", "h0, h1, h2, h3, h4, h5, h6, h7", "hb, hc, ha, hb, ha, hc, hb, ha")
  VECTOR(HALVES, ".max.noftz.v4.bf16", "h0, h1, h2, h3", "hb, hc, ha, hb") VECTOR(HALVES, ".min.noftz.v2.f16x2", "w0, w1", "y, x")
  WORDS("G", "atom.sys.add.L2::cache_hint.v2.f32 {w0, w1}, [G+8], {a, c}, policy"))
// clang-format on

int main() { return run_groups<Scalars, Vectors>(); }
