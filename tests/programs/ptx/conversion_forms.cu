// Conversions between every pair of types.
#include "forms.h"

// clang-format off
#define TO_INTEGERS(op, type, source) \
  WORD(op ".u8" type " d, " source) WORD(op ".s8" type " d, " source) HALF(op ".u16" type " hd, " source) \
  HALF(op ".s16" type " hd, " source) WORD(op ".u32" type " d, " source) WORD(op ".s32" type " d, " source) \
  WIDE(op ".u64" type " D, " source) WIDE(op ".s64" type " D, " source)
#define FROM_INTEGERS(EACH) EACH(".u8", "a") EACH(".s8", "a") EACH(".u16", "ha") EACH(".s16", "ha") \
  EACH(".u32", "a") EACH(".s32", "a") EACH(".u64", "A") EACH(".s64", "A")
#define RESIZE(type, source) TO_INTEGERS("cvt", type, source)

GROUP(Integers,
  FROM_INTEGERS(RESIZE) WIDE("cvt.s16.s32 D, a") WIDE("cvt.u16.s8 D, a") WORD("cvt.s32.s16 d, A")
  WORD("cvt.sat.u8.s32 d, a") WORD("cvt.sat.s8.u16 d, ha") HALF("cvt.sat.s16.s64 hd, A") HALF("cvt.sat.u16.s16 hd, ha")
  WORD("cvt.sat.u32.s32 d, a") WORD("cvt.sat.s32.u64 d, A") WIDE("cvt.sat.u64.s32 D, a") WIDE("cvt.sat.s64.u64 D, A")
  WORD("cvt.pack.sat.s16.s32 d, a, b") WORD("cvt.pack.sat.u8.s32.b32 d, a, b, c") WORD("cvt.pack.sat.s4.s32.b32 d, a, n, c"))

#define TRUNCATE(type, source) TO_INTEGERS("cvt.rzi", type, source) TO_INTEGERS("cvt.rni", type, source) \
  WORD("cvt.rmi.s32" type " d, " source) WIDE("cvt.rpi.u64" type " D, " source)

GROUP(ToIntegers,
  TRUNCATE(".f16", "ha") TRUNCATE(".f32", "a") TRUNCATE(".f64", "A") WORD("cvt.rpi.s32.f32 d, a")
  WORD("cvt.rpi.ftz.s32.f32 d, a") WORD("cvt.rzi.s32.bf16 d, ha") WIDE("cvt.rni.u64.bf16 D, ha"))

#define ROUND(AS, rest) AS("cvt.rn" rest) AS("cvt.rz" rest) AS("cvt.rm" rest) AS("cvt.rp" rest)
#define TO_FLOATS(type, source) \
  ROUND(HALF, ".f16" type " hd, " source) ROUND(WORD, ".f32" type " d, " source) ROUND(WIDE, ".f64" type " D, " source)

GROUP(FromIntegers, FROM_INTEGERS(TO_FLOATS) ROUND(HALF, ".bf16.s32 hd, a") HALF("cvt.rn.bf16.u64 hd, A") WORD("cvt.rn.sat.f32.s32 d, a"))

#define WHOLE(AS, rest) AS("cvt.rni" rest) AS("cvt.rzi" rest) AS("cvt.rmi" rest) AS("cvt.rpi" rest)

GROUP(Floats,
  ROUND(WORD, ".f32.f64 d, A") ROUND(WORD, ".ftz.f32.f64 d, A") ROUND(HALF, ".f16.f32 hd, a") ROUND(HALF, ".f16.f64 hd, A")
  ROUND(HALF, ".bf16.f32 hd, a") ROUND(HALF, ".bf16.f64 hd, A") HALF("cvt.rn.bf16.f16 hd, ha") HALF("cvt.rn.f16.bf16 hd, ha")
  WIDE("cvt.f64.f32 D, a") WIDE("cvt.ftz.f64.f32 D, a") WORD("cvt.f32.f16 d, ha") WIDE("cvt.f64.f16 D, ha")
  WORD("cvt.f32.bf16 d, ha") WIDE("cvt.f64.bf16 D, ha") WORD("cvt.ftz.f32.f32 d, a") WORD("cvt.sat.f32.f32 d, a")
  WIDE("cvt.sat.f64.f64 D, A") WORD("cvt.rn.sat.f32.f64 d, A") HALF("cvt.rn.sat.f16.f32 hd, a") HALF("cvt.rp.ftz.f16.f32 hd, a")
  WHOLE(WORD, ".f32.f32 d, a") WHOLE(WORD, ".ftz.f32.f32 d, a") WHOLE(WIDE, ".f64.f64 D, A") WHOLE(HALF, ".f16.f16 hd, ha")
  HALF("cvt.rn.relu.f16.f32 hd, a") HALF("cvt.rz.satfinite.bf16.f32 hd, a") HALF("cvt.rn.satfinite.f16.f32 hd, a")
  WORD("cvt.rn.f16x2.f32 d, a, b") WORD("cvt.rz.relu.bf16x2.f32 d, a, b")
  WORD("cvt.rna.tf32.f32 d, a") WORD("cvt.rna.satfinite.tf32.f32 d, a"))

#define EIGHT_BITS(relu, type) HALF("cvt.rn.satfinite" relu type ".f32 hd, a, b") HALF("cvt.rn.satfinite" relu type ".f16x2 hd, x") \
  WORD("cvt.rn" relu ".f16x2" type " d, ha") HALF("cvt.f32.f16 d, ha; cvt.f32.f16 e, hb; cvt.rn.satfinite" relu type ".f32 hd, d, e")
#define CLAMPED(AS, op, rest) AS(op rest) AS(op ".relu" rest) AS(op ".satfinite" rest) AS(op ".relu.satfinite" rest)
#define NARROW(AS, rest) CLAMPED(AS, "cvt.rn", rest) CLAMPED(AS, "cvt.rz", rest)
#define PACK(type) WORD("cvt.pack.sat" type ".s32.b32 d, n, b, c")

GROUP(Narrow,
  EIGHT_BITS("", ".e4m3x2") EIGHT_BITS(".relu", ".e4m3x2") EIGHT_BITS("", ".e5m2x2") EIGHT_BITS(".relu", ".e5m2x2")
  WORD("cvt.rn.tf32.f32 d, a") WORD("cvt.rz.tf32.f32 d, a") WORD("cvt.rn.relu.tf32.f32 d, a") WORD("cvt.rz.relu.tf32.f32 d, a")
  NARROW(WORD, ".f16x2.f32 d, a, b") NARROW(WORD, ".bf16x2.f32 d, a, b") HALF("cvt.rn.relu.bf16.f32 hd, a")
  WORD("cvt.pack.sat.u16.s32 d, a, b") PACK(".s8") PACK(".u4") PACK(".u2") PACK(".s2")
  WHOLE(HALF, ".bf16.bf16 hd, ha") HALF("cvt.rz.bf16.f16 hd, ha") HALF("cvt.rp.f16.bf16 hd, ha") HALF("cvt.bf16.f16 hd, ha") HALF("cvt.f16.bf16 hd, ha")
  HALF("cvt.f16.f16 hd, ha") HALF("cvt.sat.f16.f16 hd, ha") HALF("cvt.bf16.bf16 hd, ha") WORD("cvt.f32.f32 d, a") WIDE("cvt.f64.f64 D, A")
  WORD("cvt.ftz.f32.f16 d, ha") WORD("cvt.ftz.f32.bf16 d, ha") WORD("cvt.sat.f32.f16 d, ha") WIDE("cvt.sat.f64.f32 D, a") WIDE("cvt.sat.f64.f16 D, ha")
  HALF("cvt.rn.ftz.bf16.f32 hd, a") HALF("cvt.rp.ftz.bf16.f32 hd, a") HALF("cvt.rn.ftz.f16.f32 hd, a") HALF("cvt.rm.sat.f16.f64 hd, A") WORD("cvt.rni.sat.f32.f32 d, a")
  HALF("cvt.rmi.s16.bf16 hd, ha") HALF("cvt.rpi.u16.bf16 hd, ha") WORD("cvt.rni.u32.bf16 d, ha") WIDE("cvt.rzi.s64.bf16 D, ha")
  HALF("cvt.rz.bf16.s16 hd, ha") HALF("cvt.rp.bf16.u32 hd, a") HALF("cvt.rm.bf16.s64 hd, A") HALF("cvt.rn.sat.f16.s32 hd, a") WIDE("cvt.rz.sat.f64.s64 D, A")
  WORD("cvt.rzi.ftz.s32.f32 d, a") WORD("cvt.rmi.ftz.u32.f32 d, a") WIDE("cvt.rmi.ftz.s64.f32 D, a") WORD("cvt.rni.sat.s8.f32 d, a") WORD("cvt.rn.ftz.f32.s32 d, a"))
// clang-format on

int main() { return run_groups<Integers, ToIntegers, FromIntegers, Floats, Narrow>(); }
