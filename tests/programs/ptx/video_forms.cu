// The video instructions, with their operand selectors.
#include "forms.h"

// clang-format off
#define SIGNS(op, rest) WORD(op ".u32.u32.u32" rest) WORD(op ".s32.s32.s32" rest) WORD(op ".u32.s32.u32" rest) WORD(op ".s32.u32.s32" rest)
#define SCALAR(op) SIGNS(op, ".sat d, a, b") SIGNS(op, ".min d, a, b, c") SIGNS(op, ".sat d.h1, x.h0, y.b2, c") \
  WORD(op ".s32.s32.u32 d, x.b3, y.h1") WORD(op ".s32.u32.u32.sat.add d, a, b, c") WORD(op ".u32.s32.s32.max d, x.h1, y.b0, c") \
  WORD(op ".s32.s32.s32.sat.max d, a, y.h0, c") WORD(op ".u32.u32.s32 d.b1, a, b, c") WORD(op ".s32.s32.u32.sat d.b3, x.b1, b, c") \
  WORD(op ".u32.s32.s32.sat d.b0, a, b, c") WORD(op ".s32.s32.s32.sat d.h0, a, b, c")
#define SHIFTS(op, rest) WORD(op ".u32.u32.u32" rest) WORD(op ".s32.s32.u32" rest) WORD(op ".u32.s32.u32" rest) WORD(op ".s32.u32.u32" rest)
#define SHIFT(op) SHIFTS(op, ".clamp d, a, n") SHIFTS(op, ".sat.clamp d, a, n") SHIFTS(op, ".sat.wrap d.h0, x.h1, n.b0, c") SHIFTS(op, ".wrap.max d, a, n, c") \
  WORD(op ".s32.s32.u32.sat.wrap.add d, x.b2, b, c") WORD(op ".u32.u32.u32.clamp.min d, x.h0, b.h1, c") WORD(op ".s32.s32.u32.wrap d.b2, a, n, c")
#define SET(op, relation, rest) WORD(op ".u32.u32" relation rest) WORD(op ".s32.u32" relation rest) WORD(op ".s32.s32" relation rest)

GROUP(Scalar,
  SCALAR("vadd") SCALAR("vsub") SCALAR("vabsdiff") SCALAR("vmin") SCALAR("vmax") SHIFT("vshl") SHIFT("vshr")
  SIGNS("vmad", " d, a, b, c") SIGNS("vmad", ".sat d, a, b, c") SIGNS("vmad", ".sat.shr15 d, -a, y.h1, c") SIGNS("vmad", ".sat d, x.h0, y.b1, -c")
  SIGNS("vmad", ".po.shr7 d, a, b, c") SIGNS("vmad", ".shr15 d, -x.h1, -y.h0, c") SIGNS("vmad", ".po.sat d, x.h1, y.h0, c") SIGNS("vmad", ".shr7 d, a, b, -c")
  SET("vset", ".lt", " d, a, b") SET("vset", ".eq", ".add d, x.b0, y.b0, c") SET("vset", ".ge", ".max d, a, y.h1, c")
  SET("vset", ".ne", " d.b2, a, b, c") SET("vset", ".le", ".min d, a, b, c") SET("vset", ".gt", " d.h1, x.h0, y.h0, c"))

#define PACKED(op, mask, first, second) WORD(op ".u32.u32.u32 d, x, y, c") WORD(op ".s32.s32.s32.sat d, x, y, c") WORD(op ".u32.s32.u32.sat d, x, y, c") \
  WORD(op ".s32.u32.s32.add d, x, y, c") WORD(op ".u32.s32.s32.add d" mask ", x" first ", y, c") WORD(op ".s32.u32.u32.sat d" mask ", x" first ", y" second ", c")
#define BOTH(op) PACKED(op "2", ".h1", ".h03", ".h21") PACKED(op "4", ".b310", ".b7025", ".b1164")

GROUP(Packed,
  BOTH("vadd") BOTH("vsub") BOTH("vavrg") BOTH("vabsdiff") BOTH("vmin") BOTH("vmax")
  SET("vset2", ".lt", " d, x, y, c") SET("vset2", ".eq", ".add d, x, y, c") SET("vset2", ".ge", " d.h0, x.h12, y.h30, c")
  SET("vset4", ".gt", " d, x, y, c") SET("vset4", ".ne", ".add d.b21, x, y, c") SET("vset4", ".le", " d.b30, x.b0123, y.b4477, c"))
// clang-format on

int main() { return run_groups<Scalar, Packed>(); }
