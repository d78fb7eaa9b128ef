// Each pass: PTX in, text out.
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

TEST(OrderBlocks, PutsAJoinAfterBothSidesAndAnExitAfterItsLoop) {
  const std::string text = lowered(
      "@%p1 bra loop; st.u32 [%out], 1; join: st.u32 [%out], 4; ret;"
      "loop: @%p2 bra more; st.u32 [%out], 3; bra join; more: st.u32 [%out], 2; bra loop;",
      "split_registers");
  EXPECT_THAT(text, testing::MatchesRegex(".*, 1\n.*, 2\n.*, 3\n.*, 4\n.*"));
}

TEST(PropagateCopies, LeavesParametersAndFoldedNumbersAsOperands) {
  EXPECT_EQ(lowered("cvta.to.global.u64 %rd1, %out; mov.u32 %r1, 6; mul.lo.s32 %r2, %r1, 7; "
                    "st.global.u32 [%rd1], %r2;",
                    "remove_dead_code"),
            "st.global.u32 [param[0]], 42\nexit\n");
}

TEST(RemoveDeadCode, MakesAReductionOfAnAtomicWhoseResultIsUnused) {
  EXPECT_EQ(lowered("atom.global.add.u32 %r1, [%out], 1; add.u32 %r2, %r1, 1;", "remove_dead_code"),
            "red.global.add.u32 [param[0]], 1\nexit\n");
}

TEST(FuseMultiplyAdd, FusesOnlyWhatPtxasWould) {
  const auto fuses = [](const std::string& middle) {
    return lowered("ld.v2.f32 {%f1, %f2}, [%out];" + middle + "st.v2.f32 [%out], {%f4, %f5};",
                   "fuse_multiply_add")
               .find("fma.rn") != std::string::npos;
  };
  EXPECT_TRUE(fuses("mul.f32 %f3, %f1, %f2; sub.f32 %f4, %f1, %f3; add.f32 %f5, %f3, %f2;"));
  EXPECT_FALSE(fuses("mul.rn.f32 %f3, %f1, %f2; add.f32 %f4, %f1, %f3;"));
  EXPECT_FALSE(fuses("mul.ftz.f32 %f3, %f1, %f2; add.f32 %f4, %f1, %f3;"));
  EXPECT_FALSE(fuses("mul.f32 %f5, %f1, %f2; add.f32 %f4, %f1, %f5;"));
}

TEST(FoldIntegers, MakesOneInstructionOfAnArrayIndex) {
  EXPECT_EQ(lowered("cvt.s64.s32 %rd1, %t; shl.b64 %rd2, %rd1, 2; add.s64 %rd3, %out, %rd2; "
                    "add.s64 %rd4, %rd3, 16; st.global.u32 [%rd4+4], 0;",
                    "allocate_registers"),
            "%tid.x r0\nmad.wide.s32 d0, r0, 4, param[0]\nst.global.u32 [d0+20], 0\nexit\n");
}

TEST(PredicateBranches, GuardsAShortSideAndExitsEarly) {
  EXPECT_EQ(lowered("setp.eq.u32 %p1, %t, 0; @%p1 bra skip; st.global.u32 [%out], 1; skip: @!%p1 "
                    "bra end; bar.sync 0; end: ret;",
                    "allocate_registers"),
            "%tid.x r0\nsetp.eq.u32 p0, r0, 0\n@!p0 st.global.u32 [param[0]], 1\n@!p0 "
            "exit\nB1:\nbar.sync 0, 0\nexit\n");
}

TEST(MergeSharedLoads, MergesOnlyWhatIsAlignedAndUndisturbed) {
  const auto merged = [](int shift, const std::string& between) {
    return lowered("shl.b32 %r1, %t, " + std::to_string(shift) +
                       "; ld.shared.u32 %r2, [%r1]; ld.shared.u32 %r3, [%r1+4];" + between +
                       "ld.shared.u32 %r4, [%r1+12]; ld.shared.u32 %r5, [%r1+8]; st.global.v4.u32 "
                       "[%out], {%r2, %r3, %r4, %r5};",
                   "merge_shared_loads");
  };
  EXPECT_THAT(merged(4, ""), HasSubstr("ld.shared.v4"));
  EXPECT_THAT(merged(3, ""),
              testing::AllOf(HasSubstr("ld.shared.v2"), Not(HasSubstr("ld.shared.v4"))));
  EXPECT_THAT(merged(4, "st.shared.u32 [%t], 0;"), Not(HasSubstr("ld.shared.v4")));
  EXPECT_THAT(merged(2, ""), Not(HasSubstr("ld.shared.v")));
}

TEST(Schedule, HoistsALoadOverASharedStoreButNotOverAGlobalOne) {
  const auto order = [](const std::string& space) {
    return lowered("ld.global.u32 %r1, [%out]; st." + space +
                       ".u32 [8], %r1; ld.global.u32 %r2, [%out+4]; st.global.u32 [%out], %r2;",
                   "allocate_registers");
  };
  EXPECT_THAT(order("shared"), testing::MatchesRegex("ld[^\n]*\nld[^\n]*\nst.*"));
  EXPECT_THAT(order("global"), testing::MatchesRegex("ld[^\n]*\nst[^\n]*\nld.*"));
}

TEST(AllocateRegisters, ReusesRegistersAndZeroesThoseNeverWritten) {
  EXPECT_EQ(
      lowered("not.b32 %r1, %r9; popc.b32 %r2, %r1; brev.b32 %r3, %r2; st.global.u32 [%out], %r3;",
              "allocate_registers"),
      "mov.u32 r0, 0\nnot.b32 r0, r0\npopc.b32 r0, r0\nbrev.b32 r0, r0\nst.global.u32 [param[0]], "
      "r0\nexit\n");
}

}  // namespace
}  // namespace warpsim::test
