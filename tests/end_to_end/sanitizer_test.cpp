// --sanitize and the explanation of deadlocks, on the mistakes in ../programs/insight/planted.cu.
#include "end_to_end/planted.h"

namespace warpsim::test {
namespace {

using testing::AnyOfArray;

Outcome run_planted(const std::string& options, const std::string& name) {
  return Scratch().run(
      fmt::format("warpsim run --quiet {} -- \"$PROGRAMS/planted_lineinfo\" {}", options, name));
}

struct Mistake {
  std::string name;
  std::string finding;
};

class Planted : public testing::TestWithParam<Mistake> {};
INSTANTIATE_TEST_SUITE_P(All, Planted,
                         testing::ValuesIn(std::vector<Mistake>{
                             {"one_byte_past", "out of bounds"},
                             {"before", "out of bounds"},
                             {"neighbour", "out of bounds"},
                             {"past_variable", "out of bounds"},
                             {"past_shared", "out of bounds"},
                             {"past_local", "out of bounds"},
                             {"past_heap", "out of bounds"},
                             {"freed", "use after free"},
                             {"freed_heap", "use after free"},
                             {"unwritten", "uninitialised memory"},
                             {"unwritten_branch", "uninitialised"},
                             {"unwritten_bins", "uninitialised"},
                             {"unwritten_shared", "uninitialised"},
                             {"unwritten_lane", "uninitialised"},
                             {"no_barrier", "race:"},
                             {"broadcast", "race:"},
                             {"overwritten", "race:"},
                             {"within_warp", "race:"},
                             {"all_write", "race:"},
                             {"half_barrier", "should come here too"},
                             {"two_barriers", "with another barrier"},
                             {"half_shuffle", "should come here too"},
                             {"not_in_mask", "leaves out the thread"}}),
                         [](const auto& info) { return info.param.name; });

TEST_P(Planted, IsFoundAtItsLineInBothModes) {
  for (const std::string mode : {"", "--functional"}) {
    const Outcome outcome = run_planted("--sanitize memory,race " + mode, GetParam().name);
    EXPECT_NE(outcome.status, 0) << mode;
    EXPECT_THAT(outcome.err, HasSubstr(GetParam().finding)) << mode;
    EXPECT_THAT(outcome.err, AnyOfArray(places_of("planted.cu", GetParam().name))) << mode;
  }
}

TEST(Sanitizer, GivesTheThreadAndTheAllocationOnceForEachPlace) {
  const Outcome outcome = run_planted("--sanitize memory", "one_byte_past");
  EXPECT_THAT(outcome.err, HasSubstr("block (0,0,0), thread (63,0,0)"));
  EXPECT_THAT(outcome.err, HasSubstr("256 bytes"));
  EXPECT_THAT(outcome.err, HasSubstr("made 1 finding\n"));
}

TEST(Sanitizer, FailsTheRunEvenIfAScriptHidesTheStatus) {
  EXPECT_NE(
      Scratch()
          .run(
              R"(warpsim run --sanitize memory -- sh -c '$PROGRAMS/planted_lineinfo before; true')")
          .status,
      0);
}

TEST(Sanitizer, RefusesACheckThatItDoesNotHave) {
  const Outcome outcome = Scratch().run("warpsim run --sanitize memroy -- echo ran");
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("memroy"));
}

class Sound : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(
    All, Sound,
    testing::Values("planted_lineinfo sound_early_return", "planted_lineinfo sound_discarded",
                    "planted_lineinfo sound_orders", "thrust_and_cub", "hopper_gemm", "asynchrony",
                    "tensor_copies", "device_libraries", "launch_sequences", "black_scholes small",
                    "dgemv small", "histogram small", "mandelbrot small", "nbody small",
                    "reduction small", "scan small", "sgemm_tiled small", "spmv_csr small",
                    "stencil2d small", "transpose small", "vector_add small", "wmma_gemm small"));

TEST_P(Sound, ProgramsGetNoFinding) {
  const Outcome outcome = Scratch().run(
      "warpsim run --quiet --functional --sanitize memory,race -- $PROGRAMS/" + GetParam());
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.status, 0);
}

TEST(Deadlocks, AreExplainedWithTheLineAtWhichWarpsWait) {
  for (const std::string name : {"stuck_on_flag", "stuck_at_barriers"}) {
    for (const std::string mode : {"", "--functional"}) {
      const Outcome outcome = run_planted(mode, name);
      EXPECT_EQ(outcome.out, "cudaErrorLaunchTimeout\n") << name << mode;
      EXPECT_THAT(outcome.err, AnyOfArray(places_of("planted.cu", name))) << name << mode;
    }
  }
}

}  // namespace
}  // namespace warpsim::test
