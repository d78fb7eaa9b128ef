// Integer arithmetic, logic, comparison and selection.
#include "forms.h"

// clang-format off
#define SIGNS(AS, op, bits, rest) AS(op ".u" bits rest) AS(op ".s" bits rest)
#define TWO(op) SIGNS(HALF, op, "16", " hd, ha, hb") SIGNS(WORD, op, "32", " d, a, b") SIGNS(WIDE, op, "64", " D, A, B")
#define THREE(op) SIGNS(HALF, op, "16", " hd, ha, hb, hc") SIGNS(WORD, op, "32", " d, a, b, c") SIGNS(WIDE, op, "64", " D, A, B, C")
#define SIGNED(op) HALF(op ".s16 hd, ha") WORD(op ".s32 d, a") WIDE(op ".s64 D, A")

GROUP(Arithmetic,
  TWO("add") TWO("sub") TWO("mul.lo") TWO("mul.hi") TWO("div") TWO("rem") TWO("min") TWO("max")
  THREE("mad.lo") THREE("mad.hi") THREE("sad") SIGNED("neg") SIGNED("abs")
  SIGNS(WORD, "mul.wide", "16", " d, ha, hb") SIGNS(WIDE, "mul.wide", "32", " D, a, b")
  SIGNS(WORD, "mad.wide", "16", " d, ha, hb, c") SIGNS(WIDE, "mad.wide", "32", " D, a, b, C")
  WORD("add.sat.s32 d, a, b") WORD("sub.sat.s32 d, a, b") WORD("mad.hi.sat.s32 d, a, b, c")
  SIGNS(WORD, "mul24.lo", "32", " d, a, b") SIGNS(WORD, "mul24.hi", "32", " d, a, b")
  SIGNS(WORD, "mad24.lo", "32", " d, a, b, c") SIGNS(WORD, "mad24.hi", "32", " d, a, b, c")
  WORD("mad24.hi.sat.s32 d, a, b, c")
  SIGNS(WORD, "dp4a.u32", "32", " d, a, b, c") SIGNS(WORD, "dp4a.s32", "32", " d, a, b, c")
  SIGNS(WORD, "dp2a.lo.u32", "32", " d, a, b, c") SIGNS(WORD, "dp2a.hi.s32", "32", " d, a, b, c")
  SIGNS(WORD, "add", "16x2", " d, x, y") SIGNS(WORD, "min", "16x2", " d, x, y") SIGNS(WORD, "max", "16x2", " d, x, y")
  WORD("min.relu.s32 d, a, b") WORD("max.relu.s32 d, a, b") WORD("max.relu.s16x2 d, x, y"))

#define CHAINS(AS, t, D, A, B, C) \
  AS("add.cc." t " " D "," A "," B "; addc." t " " D "," C ",0") \
  AS("sub.cc." t " " D "," A "," B "; subc." t " " D "," C ",0") \
  AS("add.cc." t " " D "," A "," B "; addc.cc." t " " D "," B "," C "; addc." t " " D ",0,0") \
  AS("sub.cc." t " " D "," A "," B "; subc.cc." t " " D "," B "," C "; subc." t " " D ",0,0") \
  AS("add.cc." t " " D "," A "," B "; subc." t " " D "," C ",0") \
  AS("mad.lo.cc." t " " D "," A "," B "," C "; madc.hi." t " " D "," A "," B "," C) \
  AS("mad.hi.cc." t " " D "," A "," B "," C "; madc.lo.cc." t " " D "," A "," B "," C "; addc." t " " D ",0,0")

GROUP(Carries,
  CHAINS(WORD, "u32", "d", "a", "b", "c") CHAINS(WORD, "s32", "d", "a", "b", "c")
  CHAINS(WIDE, "u64", "D", "A", "B", "C") CHAINS(WIDE, "s64", "D", "A", "B", "C"))

#define LOGIC(op) HALF(op ".b16 hd, ha, hb") WORD(op ".b32 d, a, b") WIDE(op ".b64 D, A, B") TRUTH("setp.lt.s32 q, a, b;" op ".pred p, q, r")
#define UNARY(op) HALF(op ".b16 hd, ha") WORD(op ".b32 d, a") WIDE(op ".b64 D, A")
#define SHIFT(op) HALF(op "16 hd, ha, n") WORD(op "32 d, a, n") WIDE(op "64 D, A, n") WORD(op "32 d, a, b")
#define PERMUTE(mode) WORD("prmt.b32" mode " d, a, x, y")

GROUP(Bits,
  LOGIC("and") LOGIC("or") LOGIC("xor") UNARY("not") UNARY("cnot") TRUTH("not.pred p, r")
  WORD("lop3.b32 d, a, b, c, 0x96") WORD("lop3.b32 d, a, b, c, 0x1B") TRUTH("lop3.and.b32 d|p, a, b, c, 0x80, r")
  SHIFT("shl.b") SHIFT("shr.u") SHIFT("shr.s")
  WORD("shf.l.clamp.b32 d, a, b, n") WORD("shf.l.wrap.b32 d, a, b, n") WORD("shf.r.clamp.b32 d, a, b, n") WORD("shf.r.wrap.b32 d, a, b, n")
  WORD("popc.b32 d, a") WORD("popc.b64 d, A") WORD("clz.b32 d, a") WORD("clz.b64 d, A") WORD("brev.b32 d, a") WIDE("brev.b64 D, A")
  SIGNS(WORD, "bfind", "32", " d, a") SIGNS(WORD, "bfind", "64", " d, A")
  SIGNS(WORD, "bfind.shiftamt", "32", " d, a") SIGNS(WORD, "bfind.shiftamt", "64", " d, A")
  SIGNS(WORD, "bfe", "32", " d, a, n, m") SIGNS(WIDE, "bfe", "64", " D, A, n, m")
  WORD("bfi.b32 d, a, b, n, m") WIDE("bfi.b64 D, A, B, n, m")
  WORD("and.b32 e, n, 31; and.b32 d, m, 15; sub.s32 d, d, 8; fns.b32 d, x, e, d")
  WORD("bmsk.clamp.b32 d, n, m") WORD("bmsk.wrap.b32 d, n, m")
  SIGNS(WORD, "szext.clamp", "32", " d, a, n") SIGNS(WORD, "szext.wrap", "32", " d, a, n")
  PERMUTE("") PERMUTE(".f4e") PERMUTE(".b4e") PERMUTE(".rc8") PERMUTE(".ecl") PERMUTE(".ecr") PERMUTE(".rc16")
  WIDE("mov.b64 D, {a, b}") WORD("mov.b32 d, {ha, hb}") WIDE("mov.b64 D, {ha, hb, hc, ha}")
  WORD("mov.b64 {e, d}, A") HALF("mov.b32 {_, hd}, a") HALF("mov.b64 {_, _, hd, _}, A"))

#define COMPARE(op) SIGNS(TRUTH, "setp." op, "16", " p, ha, hb") SIGNS(TRUTH, "setp." op, "32", " p, a, b") SIGNS(TRUTH, "setp." op, "64", " p, A, B")

GROUP(Comparisons,
  COMPARE("eq") COMPARE("ne") COMPARE("lt") COMPARE("le") COMPARE("gt") COMPARE("ge")
  TRUTH("setp.lo.u32 p, a, b") TRUTH("setp.ls.u32 p, a, b") TRUTH("setp.hi.u64 p, A, B") TRUTH("setp.hs.u16 p, ha, hb")
  TRUTHS("setp.lt.s32 p|q, a, b") TRUTHS("setp.lt.and.s32 p|q, a, b, r") TRUTHS("setp.eq.or.b32 p|q, a, b, !r")
  TRUTHS("setp.ge.xor.u64 p|q, A, B, r") WORD("set.lt.u32.s32 d, a, b") WORD("set.gt.and.f32.u64 d, A, B, r")
  HALF("selp.b16 hd, ha, hb, r") WORD("selp.f32 d, a, 1.5, r") WIDE("selp.s64 D, -7, B, r")
  WORD("slct.b32.s32 d, a, b, c") WIDE("slct.u64.f32 D, A, B, c") HALF("slct.ftz.b16.f32 hd, ha, hb, c"))

#define BYTES ".reg .b8 e0, e1, e2, e3;"
#define QUAD ".reg .b128 Q, R; .reg .b64 E;"
#define SET(type, operands) WORD("set.le.u32" type " d, " operands) WORD("set.ne.xor.f32" type " d, " operands ", !r") HALF("set.gt.f16" type " hd, " operands)

GROUP(Moves,
  HALF(BYTES "mov.b32 {e0, e1, e2, e3}, a; mov.b16 hd, {e3, e1}") WORD(BYTES "mov.b16 {e0, e1}, ha; mov.b16 {e2, e3}, hb; mov.b32 d, {e1, e2, e0, e3}")
  WIDE(QUAD "mov.b128 Q, {A, B}; mov.b128 R, Q; mov.b128 {D, E}, R; sub.u64 D, D, E")
  WIDE(QUAD "mov.b128 Q, {a, b, c, x}; mov.b128 {D, E}, Q; sub.u64 D, D, E")
  WIDE(QUAD "mov.b128 Q, {A, B}; mov.b128 {_, d, e, _}, Q; mov.b64 D, {e, d}")
  WORD(".reg .v4 .u32 V, W; mov.v4.u32 V, {a, b, c, 7}; mov.v4.u32 W, V; sub.u32 d, W.y, W.z; mad.lo.u32 d, d, W.w, W.r")
  WIDE(".reg .v2 .u32 V; mov.v2.u32 V, {a, b}; mov.v2.u32 {V.x, V.y}, {V.y, V.x}; mov.b64 D, V")
  WIDE(".reg .v2 .f64 V; mov.v2.f64 V, {A, 1.5}; add.rn.f64 D, V.x, V.y")
  WORD(".reg .v2 .f32 V; mov.v2.f32 V, {1.5, a}; add.rn.f32 d, V.x, V.y")
  WIDE(".reg .v4 .b16 V; mov.b64 V, A; mov.b16 V.z, ha; mov.b64 D, V")
  WORD(".reg .v4 .u32 V; mov.v4.u32 V, %%ntid; mad.lo.u32 d, V.x, 3, V.y; add.u32 d, d, V.w")
  TRUTH("mov.pred p, r") TRUTH("mov.pred p, -1") TRUTH("xor.pred p, r, 1") TRUTH("and.pred p, !r, 1") WORD("mov.f32 d, -1.25") WIDE("mov.f64 D, A")
  TRUTH("lop3.or.b32 _|p, a, b, c, 0x40, r") WORD("lop3.or.b32 d|p, a, b, c, 0xE8, !r") WORD("fns.b32 d, a, n, m") WORD("fns.b32 d, x, n, b")
  SIGNS(WORD, "dp2a.hi.u32", "32", " d, a, b, c") SIGNS(WORD, "dp2a.lo.s32", "32", " d, a, b, c") WORD("min.relu.s16x2 d, x, y")
  SET(".u16", "ha, hb") SET(".s16", "ha, hb") SET(".u32", "a, b") SET(".s32", "a, b") SET(".u64", "A, B") SET(".s64", "A, B")
  HALF("slct.s16.s32 hd, ha, hb, c") WIDE("slct.f64.s32 D, A, B, c") WORD("slct.f32.f32 d, a, b, c"))
// clang-format on

int main() { return run_groups<Arithmetic, Carries, Bits, Comparisons, Moves>(); }
