// The table's matching, and rounding. What each form computes is checked against hardware by the
// programs in ../programs.
#include "isa/float/formats.h"
#include "isa/table.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

using exec::Rounding;

bool is_known(std::string_view instruction) {
  return !isa::Table::instance().find(instruction).empty();
}

TEST(Table, TakesModifiersInAnyOrderButTypesInTheirs) {
  EXPECT_TRUE(is_known("atom.relaxed.gpu.global.add.u32"));
  EXPECT_TRUE(is_known("atom.add.global.u32.gpu.relaxed"));
  EXPECT_TRUE(is_known("cvt.rn.f32.s32"));
  EXPECT_FALSE(is_known("cvt.rn.s32.f32"));
}

TEST(Table, IgnoresNoModifier) {
  EXPECT_FALSE(is_known("add.sat.u32"));
  EXPECT_FALSE(is_known("add.ftz.f64"));
  EXPECT_FALSE(is_known("add.rn.rz.f32"));
  EXPECT_FALSE(is_known("mul.s32"));
}

TEST(Formats, RoundAsIeeeSays) {
  EXPECT_EQ(isa::kHalf.encode(1 + 0x1p-11), 0x3C00);
  EXPECT_EQ(isa::kHalf.encode(1 + 0x3p-11), 0x3C02);
  EXPECT_EQ(isa::kHalf.encode(-0x1p-40, Rounding::kDown), 0x8001);
  EXPECT_EQ(isa::kHalf.encode(65520), 0x7C00);
  EXPECT_EQ(isa::kHalf.encode(1e9, Rounding::kZero), 0x7BFF);
  EXPECT_EQ(isa::kBrain.encode(isa::sticky_sum(1 + 0x1p-8, 0x1p-90)), 0x3F81);
}

TEST(Formats, DecodeEveryHalfAndEncodeItAgain) {
  for (u32 bits = 0; bits <= isa::kHalf.infinity(); ++bits) {
    ASSERT_EQ(half_to_float(bits), isa::kHalf.decode(bits));
    ASSERT_EQ(isa::kHalf.encode(isa::kHalf.decode(bits | 0x8000)), bits | 0x8000);
  }
}

TEST(Hints, ChangeNoResultAndNeverFault) {
  const auto result = Simulation().run(
      "prefetch.global.L2 [%out+0x7000000000]; griddepcontrol.wait; st.global.u32 [%out], 3;");
  EXPECT_EQ(result.fault, "");
  EXPECT_EQ(result.memory[0], 3);
}

TEST(Refusal, NamesEachInstructionThatIsNotSimulated) {
  EXPECT_EQ(error_of([] {
              return Simulation().run(
                  "tcgen05.fence::before_thread_sync;\n"
                  "tcgen05.fence::before_thread_sync;\nmov.u32 %r1, %pm0;");
            }),
            "test.ptx:2: 'tcgen05.fence::before_thread_sync' is not simulated\n  test.ptx:4: the "
            "special register %pm0 is "
            "not simulated");
  const Simulation older{.overrides = {"device.compute_capability=7.5"}};
  EXPECT_THAT(error_of([&] { return older.run("redux.sync.add.u32 %r1, %t, -1;"); }),
              HasSubstr("needs sm_80"));
}

}  // namespace
}  // namespace warpsim::test
