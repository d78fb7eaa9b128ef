// Floating-point arithmetic and comparison in every precision.
#include "forms.h"

// clang-format off
#define ROUND(AS, op, rest) AS(op ".rn" rest) AS(op ".rz" rest) AS(op ".rm" rest) AS(op ".rp" rest)
#define EXACT(op, words, wides) ROUND(WORD, op, ".f32 d, " words) ROUND(WORD, op, ".ftz.f32 d, " words) ROUND(WIDE, op, ".f64 D, " wides)
#define SATURATED(op, words, wides) EXACT(op, words, wides) WORD(op ".rn.sat.f32 d, " words) WORD(op ".rp.ftz.sat.f32 d, " words)
#define EXTREME(op) WORD(op ".f32 d, a, b") WORD(op ".ftz.f32 d, a, b") WORD(op ".NaN.f32 d, a, b") \
  WORD(op ".xorsign.abs.f32 d, a, b") WORD(op ".ftz.NaN.xorsign.abs.f32 d, a, b") WIDE(op ".f64 D, A, B")
#define TEST(what) TRUTH("testp." what ".f32 p, a") TRUTH("testp." what ".f64 p, A")

GROUP(Arithmetic,
  SATURATED("add", "a, b", "A, B") SATURATED("sub", "a, b", "A, B") SATURATED("mul", "a, b", "A, B")
  SATURATED("fma", "a, b, c", "A, B, C") WORD("mad.rz.f32 d, a, b, c")
  WORD("neg.f32 d, a") WORD("neg.ftz.f32 d, a") WIDE("neg.f64 D, A") WORD("abs.f32 d, a") WORD("abs.ftz.f32 d, a") WIDE("abs.f64 D, A")
  WORD("copysign.f32 d, a, b") WIDE("copysign.f64 D, A, B") EXTREME("min") EXTREME("max")
  TEST("finite") TEST("infinite") TEST("number") TEST("notanumber") TEST("normal") TEST("subnormal"))

GROUP(Iterated, EXACT("div", "a, b", "A, B") EXACT("rcp", "a", "A") EXACT("sqrt", "a", "A"))

// Each multiplies its own pair, so that the assembler cannot share a product between forms.
GROUP(Fusion,
  WORD("mul.f32 e, a, b; add.f32 d, e, c") WORD("mul.f32 e, a, c; sub.f32 d, b, e")
  WORD("mul.f32 e, b, c; neg.f32 e, e; add.f32 d, e, a") WORD("mul.f32 e, a, x; add.rn.f32 d, e, c")
  WORD(".reg .f32 s, t; mul.f32 s, a, y; mul.f32 t, b, z; add.f32 d, s, t")
  WORD(".reg .f32 s, t; mul.f32 s, b, x; add.f32 t, s, c; max.f32 d, s, t")
  WORD(".reg .f32 s, t; mul.f32 s, c, x; add.f32 t, s, a; sub.f32 d, t, s")
  WORD(".reg .b32 s; mul.f16x2 s, x, y; add.f16x2 d, s, z"))

#define COMPARE(op) TRUTH("setp." op ".f32 p, a, b") TRUTH("setp." op ".ftz.f32 p, a, b") TRUTH("setp." op ".f64 p, A, B") \
  TRUTH("setp." op ".f16 p, ha, hb") TRUTHS("setp." op ".bf16x2 p|q, x, y")

GROUP(Comparisons,
  COMPARE("eq") COMPARE("ne") COMPARE("lt") COMPARE("le") COMPARE("gt") COMPARE("ge") COMPARE("num")
  COMPARE("equ") COMPARE("neu") COMPARE("ltu") COMPARE("leu") COMPARE("gtu") COMPARE("geu") COMPARE("nan")
  WORD("set.lt.f32.f32 d, a, b") WORD("set.geu.or.s32.f64 d, A, B, r") HALF("set.lt.f16.f16 hd, ha, hb")
  WORD("set.le.ftz.f16x2.f16x2 d, x, y") WORD("set.ne.u32.f16x2 d, x, y") WORD("set.gt.bf16x2.bf16x2 d, x, y"))

#define FOUR(op, halves, pairs) HALF(op ".f16 hd, " halves) WORD(op ".f16x2 d, " pairs) HALF(op ".bf16 hd, " halves) WORD(op ".bf16x2 d, " pairs)
#define FLAGGED(op, halves, pairs) FOUR(op, halves, pairs) WORD(op ".ftz.f16x2 d, " pairs) HALF(op ".sat.f16 hd, " halves)

GROUP(Halves,
  FLAGGED("add.rn", "ha, hb", "x, y") FLAGGED("sub.rn", "ha, hb", "x, y") FLAGGED("mul.rn", "ha, hb", "x, y")
  FLAGGED("fma.rn", "ha, hb, hc", "x, y, z") FOUR("fma.rn.relu", "ha, hb, hc", "x, y, z")
  FOUR("neg", "ha", "x") FOUR("abs", "ha", "x") FOUR("min", "ha, hb", "x, y") FOUR("max", "ha, hb", "x, y")
  FOUR("min.NaN", "ha, hb", "x, y") FOUR("max.xorsign.abs", "ha, hb", "x, y"))

// Makes the NaN with which a tensor copy fills what is out of bounds, in either half of an operand.
#define OUT_OF_BOUNDS(text) WORD("and.b32 e, n, 7; shl.b32 e, e, 2; shl.b32 d, 1, e; xor.b32 d, d, 0x7FF77FF7; selp.b32 e, d, x, r;" text)
#define MARKED(type) OUT_OF_BOUNDS("fma.rn.oob" type " d, e, y, z") OUT_OF_BOUNDS("fma.rn.oob.relu" type " d, y, e, z") \
  OUT_OF_BOUNDS("fma.rn.oob" type " d, y, z, e") OUT_OF_BOUNDS("neg" type " d, y; xor.b32 e, e, 0x80008000; fma.rn.oob" type " d, e, d, z")
#define PICK(op) WORD(op ".ftz.f16x2 d, x, y") FOUR(op ".NaN.xorsign.abs", "ha, hb", "x, y")

GROUP(RareModifiers,
  FOUR("fma.rn.oob", "ha, hb, hc", "x, y, z") MARKED(".f16x2") MARKED(".bf16x2") PICK("min") PICK("max")
  FOUR("max.NaN", "ha, hb", "x, y") WORD("fma.rn.ftz.relu.f16x2 d, x, y, z") WORD("fma.rn.ftz.sat.f16x2 d, x, y, z")
  WORD("neg.ftz.f16x2 d, x") HALF("abs.ftz.f16 hd, ha") WIDE("mad.rm.f64 D, A, B, C")
  WORD("and.b32 e, x, 0x83FF83FF; fma.rn.bf16x2 d, e, y, e") WORD("or.b32 e, y, 0x38003800; and.b32 d, x, 0x87FF87FF; mul.ftz.f16x2 d, d, e")
  TRUTHS("setp.ltu.and.f16x2 p|q, x, y, !r") TRUTH("setp.ge.ftz.f16 p, ha, hb") TRUTH("setp.gt.or.bf16 p, ha, hb, r")
  HALF("set.lt.u16.f16 hd, ha, hb") WORD("set.lt.s32.f16 d, ha, hb") WORD("set.equ.u32.bf16 d, ha, hb") HALF("set.num.s16.bf16 hd, ha, hb")
  HALF("set.le.bf16.f32 hd, a, b") HALF("set.le.ftz.f16.f32 hd, a, b") HALF("set.gtu.f16.f64 hd, A, B") HALF("set.lt.bf16.f16 hd, ha, hb"))
// clang-format on

int main() {
  return run_groups<Arithmetic, Iterated, Fusion, Comparisons, Halves, RareModifiers>();
}
