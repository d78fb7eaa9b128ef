// The programs in bench/workloads, which check their own results.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "config/reader.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

// Returns the records of its kernels, without what differs between runs.
nlohmann::json simulate(const std::string& options, const std::string& program,
                        const std::string& size = "") {
  const Scratch scratch;
  const Outcome outcome = scratch.run(
      fmt::format("warpsim run --stats s {} -- \"$PROGRAMS/{}\" {}", options, program, size));
  EXPECT_EQ(outcome.out, program + ": PASS\n") << options << "\n" << outcome.err;
  nlohmann::json kernels;
  for (const std::string& line : split(scratch.read("s"), '\n')) {
    nlohmann::json record = nlohmann::json::parse(line);
    record.erase("run");
    record.erase("host_seconds");
    record.erase("host_divisible_seconds");
    if (record["type"] == "kernel") kernels.push_back(record);
  }
  return kernels;
}

class Workload : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(All, Workload,
                         testing::Values("bfs", "black_scholes", "dgemv", "histogram", "mandelbrot",
                                         "nbody", "reduction", "scan", "sgemm_tiled", "spmv_csr",
                                         "stencil2d", "transpose", "vector_add", "wmma_gemm"),
                         [](const auto& info) { return info.param; });

TEST_P(Workload, PassesInBothModesAndIsTheSameWithAnyThreads) {
  simulate("--functional", GetParam(), "small");
  const nlohmann::json alone = simulate("--threads 1", GetParam(), "small");
  for (const std::string threads : {"2", "3", "8"})
    EXPECT_EQ(simulate("--threads " + threads, GetParam(), "small"), alone) << threads;
}

TEST_P(Workload, HeavyPassesAtFullSize) {
  EXPECT_EQ(simulate("--functional", GetParam()).size(), simulate("", GetParam()).size());
}

double slowdown(const std::string& program, const std::string& setting) {
  const double before = simulate("--cold-caches", program)[0]["cycles"];
  const double after = simulate("--cold-caches --set " + setting, program)[0]["cycles"];
  return after / before;
}

// Not quite twice, since the launch and the last warps take as long as before. A real H100 that is
// held to 64 of its SMs by a green context takes 1.69 times as long.
TEST(TheConfigDrivesTheModel, HalfTheSmsSlowMandelbrotAsOnHardware) {
  EXPECT_NEAR(slowdown("mandelbrot", "sm.count=64"), 1.69, 0.1);
}

TEST(TheConfigDrivesTheModel, HalfTheDramClockAboutDoublesVectorAdd) {
  EXPECT_NEAR(slowdown("vector_add", "dram.clock_mhz=1309.5"), 2, 0.2);
}

TEST(Caches, StayWarmFromACopyUnlessTheyAreFlushed) {
  EXPECT_EQ(simulate("", "vector_add", "small")[0]["counters"]["dram.read_bytes"], 0);
  EXPECT_EQ(simulate("--cold-caches", "vector_add", "small")[0]["counters"]["dram.read_bytes"],
            2 * 4 * (640 << 10));
}

std::string modes_of(const std::string& program, const std::string& options) {
  std::string modes;
  for (const nlohmann::json& kernel : simulate(options, program, "small"))
    modes += kernel["cycles"].is_null() ? 'f' : 't';
  return modes;
}

TEST(LongRuns, TimeOnlyWhatIsAskedFor) {
  EXPECT_EQ(modes_of("scan", "--time-kernels 'totals|offsets$'"), "ftt");
  EXPECT_EQ(modes_of("scan", "--time-launches 0-1"), "ttf");
  EXPECT_EQ(modes_of("scan", "--time-launches 0-1 --time-kernels 'totals|offsets'"), "ftf");
}

TEST(LongRuns, TimeWhatIsLaunchedWhileTheProfilerIsStartedIfTheyAreAskedTo) {
  EXPECT_EQ(modes_of("profiler_range", ""), "tttttt");
  EXPECT_EQ(modes_of("profiler_range", "--profile-from-start on"), "tttttt");
  EXPECT_EQ(modes_of("profiler_range", "--profile-from-start off"), "fttftf");
  EXPECT_EQ(modes_of("profiler_range", "--profile-from-start off --time-launches 0-1"), "ftffff");
}

TEST(LongRuns, RefuseABadProfilerSwitchAndWarnIfTheProfilerIsNeverStarted) {
  const Scratch scratch;
  EXPECT_THAT(scratch.run("warpsim run --profile-from-start later -- echo ran").err,
              HasSubstr("takes on or off, not 'later'"));
  EXPECT_THAT(
      scratch.run(R"(WARPSIM_PROFILE_FROM_START=0 warpsim run -- "$PROGRAMS/scan" small)").err,
      HasSubstr("no launch matched --profile-from-start off"));
}

TEST(LongRuns, RefuseABadFilterAndWarnOfOneThatMatchesNothing) {
  const Scratch scratch;
  const Outcome refused = scratch.run("warpsim run --time-kernels 'a(' -- echo ran");
  EXPECT_EQ(refused.out, "");
  EXPECT_THAT(refused.err, HasSubstr("takes a regular expression, not 'a('"));
  EXPECT_THAT(scratch.run("warpsim run --time-launches 9-2 -- echo ran").err, HasSubstr("'9-2'"));
  EXPECT_THAT(scratch.run(R"(warpsim run --time-launches 50- -- "$PROGRAMS/scan" small)").err,
              HasSubstr("no launch matched --time-launches 50-"));
}

TEST(ShippedGpus, EachRunsAProgram) {
  for (const std::string& gpu : config::shipped_gpus())
    EXPECT_GT(simulate("--gpu " + gpu, "reduction", "small")[0]["cycles"], 0) << gpu;
}

}  // namespace
}  // namespace warpsim::test
