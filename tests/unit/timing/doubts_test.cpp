// What the model is less sure of is counted, and told where it matters.
#include "timing/sm/doubts.h"

#include "report/doubts.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string_view> kinds_of(const std::function<double(std::string_view)>& count) {
  std::vector<std::string_view> kinds;
  for (const report::Doubt& doubt : report::doubts_of(count)) kinds.push_back(doubt.kind);
  return kinds;
}

std::vector<std::string_view> kinds_in(const Counts& counts) {
  return kinds_of([&counts](std::string_view name) { return counts.named(name); });
}

TEST(Doubts, AnOrdinaryKernelHasNone) {
  EXPECT_THAT(
      kinds_in(Simulation{}.run("ld.global.cs.u32 %r1, [%out]; st.global.u32 [%out], %r1;").counts),
      IsEmpty());
}

TEST(Doubts, IgnoredHintsAreCounted) {
  const Counts counts = Simulation{}
                            .run(
                                "discard.global.L2 [%out], 128;"
                                "applypriority.global.L2::evict_normal [%out], 128;"
                                "st.global.L1::evict_last.u32 [%out], %t;")
                            .counts;
  EXPECT_EQ(counts.named("uncertain.ignored_hints"), 3);
  EXPECT_THAT(kinds_in(counts), ElementsAre("ignored_hints"));
}

TEST(Doubts, SpillsAreCountedAndArraysAreNot) {
  const std::string body =
      ".local .align 4 .b8 a[16]; mov.u64 %rd1, a; and.b32 %r2, %t, 12; cvt.u64.u32 %rd2, %r2;"
      "add.u64 %rd1, %rd1, %rd2; ld.global.u32 %r3, [%out]; st.local.u32 [%rd1], %t;"
      "ld.local.u32 %r1, [a]; add.u32 %r1, %r1, %r3; st.global.u32 [%out], %r1;";
  EXPECT_EQ(Simulation{}.run(body).counts.named("uncertain.spills"), 0);
  const Counts counts =
      Simulation{.resources = ptx::Resources{.registers = 16, .local_bytes = 32}}.run(body).counts;
  EXPECT_GT(counts.named("uncertain.spills"), 0);
  EXPECT_THAT(kinds_in(counts), ElementsAre("spills"));
}

TEST(Doubts, OnlyAMaterialShareIsTold) {
  for (const double fetches : {9, 10}) {
    const auto count = [fetches](std::string_view name) -> double {
      if (name == "uncertain.texture_fetches") return fetches;
      return name == "lsu.global_instructions" ? 100 : 0;
    };
    EXPECT_EQ(kinds_of(count).size(), fetches == 10 ? 1 : 0);
  }
}

}  // namespace
}  // namespace warpsim::test
