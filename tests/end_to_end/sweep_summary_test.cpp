// A sweep's totals, speed-ups and means.
#include <cmath>

#include "end_to_end/sweep_fixture.h"
#include "sweep/totals.h"

namespace warpsim::test {
namespace {

using sweep::Totals;
using testing::Each;

const std::string kSummarySweep =
    "warpsim sweep --gpu t4 --out out --vary sm.count=2,4 --vary l2.size=64KiB,1MiB "
    "--program 'a: ./app' --program \"b: '$PROGRAMS/rereads' together\" ";

class SweepSummary : public SweepTest {
 protected:
  [[nodiscard]] std::vector<std::string> texts(const std::string& name) const {
    return column(name, "out/summary.csv");
  }

  [[nodiscard]] std::vector<double> numbers(const std::string& name) const {
    std::vector<double> all;
    for (const std::string& text : texts(name))
      all.push_back(parse_number<double>(text).value_or(NAN));
    return all;
  }
};

sweep::Launch launch(u64 start, const std::map<std::string, u64>& counts) {
  sweep::Launch made{.clock_mhz = 100, .start_cycle = start};
  for (const std::string& name : sweep::count_names())
    made.counts.push_back(counts.contains(name) ? std::optional(counts.at(name)) : std::nullopt);
  return made;
}

TEST(SweepTotals, RatiosAreOfSums) {
  const Totals totals = Totals::of({launch(0, {{"cycles", 100},
                                               {"ptx_thread_instructions", 1000},
                                               {"issued_warp_instructions", 40},
                                               {"l1.load_sectors", 10},
                                               {"l1.load_hit_sectors", 10},
                                               {"l2.read_sectors", 0}}),
                                    launch(500, {{"cycles", 300},
                                                 {"ptx_thread_instructions", 600},
                                                 {"issued_warp_instructions", 60},
                                                 {"l1.load_sectors", 70},
                                                 {"l1.load_hit_sectors", 0},
                                                 {"l2.read_hit_sectors", 0}})},
                                   false);
  EXPECT_EQ(totals["cycles"], 400);
  EXPECT_EQ(totals["microseconds"], 4);
  EXPECT_EQ(totals["ipc"], 4);
  EXPECT_EQ(totals["warp_ipc"], 0.25);
  EXPECT_EQ(totals["l1_hit_rate"], 0.125);
  EXPECT_EQ(totals["l2_hit_rate"], std::nullopt);
}

TEST(SweepTotals, SharedCyclesCountOnceForEachDeviceAndProcess) {
  std::vector launches{launch(50, {{"cycles", 100}}), launch(0, {{"cycles", 100}}),
                       launch(60, {{"cycles", 10}})};
  EXPECT_EQ(Totals::of(launches, false)["cycles"], 150);
  launches[2].device = 1;
  EXPECT_EQ(Totals::of(launches, false)["cycles"], 160);
  launches[1].process = 1;
  EXPECT_EQ(Totals::of(launches, false)["cycles"], 210);
}

TEST(SweepTotals, ALaunchThatIsNotTimedAddsNothingToTheIpc) {
  const Totals totals = Totals::of({launch(0, {{"ptx_thread_instructions", 900}}),
                                    launch(0, {{"cycles", 50}, {"ptx_thread_instructions", 100}})},
                                   false);
  EXPECT_EQ(totals["ipc"], 2);
  EXPECT_EQ(totals["ptx_thread_instructions"], 1000);
  EXPECT_TRUE(totals.is_partial);
}

TEST(SweepTotals, ARunThatWasCutShortIsComparedByItsThroughput) {
  const Totals whole =
      Totals::of({launch(0, {{"cycles", 800}, {"ptx_thread_instructions", 800}})}, false);
  const std::vector brief{launch(0, {{"cycles", 100}, {"ptx_thread_instructions", 50}})};
  EXPECT_EQ(Totals::of(brief, false).speedup_over(whole), 8);
  EXPECT_EQ(Totals::of(brief, true).speedup_over(whole), 0.5);
}

TEST_F(SweepSummary, HasTheTotalsOfASingleRunAndTheirGeometricMeans) {
  ASSERT_EQ(run(kSummarySweep + "--baseline L2.size=65536 --baseline sm.count=2").status, 0);
  const std::string alone =
      run("warpsim run --gpu t4 --set sm.count=4 --set l2.size=1MiB --gpgpusim-stats -- "
          "\"$PROGRAMS/rereads\" together")
          .out;
  EXPECT_THAT(alone, HasSubstr("gpu_tot_sim_cycle = " + texts("cycles").at(7) + '\n'));
  EXPECT_THAT(alone,
              testing::ContainsRegex(fmt::format("gpu_tot_ipc = *{:.4f}", numbers("ipc").at(7))));

  const std::vector<double> cycles = numbers("cycles");
  const std::vector<double> speedups = numbers("speedup");
  for (std::size_t row = 0; row < 8; ++row)
    EXPECT_NEAR(speedups.at(row), cycles.at(row / 4 * 4) / cycles.at(row), 1e-6);
  for (const char* name : {"speedup", "ipc", "l2_hit_rate"}) {
    const std::vector<double> values = numbers(name);
    for (std::size_t point = 0; point < 4; ++point)
      EXPECT_NEAR(values.at(8 + point), std::sqrt(values.at(point) * values.at(4 + point)), 1e-5);
  }
  EXPECT_THAT(texts("status"), Each("ok"));
}

TEST_F(SweepSummary, AnotherBaselineRunsNothingAndMayNameOnlySomeKeys) {
  ASSERT_EQ(run(kSummarySweep).status, 0);
  EXPECT_THAT(texts("speedup"), Each(""));
  const std::string launches = read("out/results.csv");
  for (const auto& [baseline, rows] : {std::pair{"l2.size=1MiB", std::array{1, 1, 3, 3}},
                                       {"sm.count=4", std::array{2, 3, 2, 3}}}) {
    ASSERT_EQ(run(kSummarySweep + "--baseline " + baseline).status, 0);
    const std::vector<double> cycles = numbers("cycles");
    const std::vector<double> speedups = numbers("speedup");
    for (std::size_t row = 0; row < rows.size(); ++row)
      EXPECT_NEAR(speedups.at(row), cycles.at(rows.at(row)) / cycles.at(row), 1e-6);
    EXPECT_EQ(texts("baseline").at(0), texts("point").at(rows[0]));
  }
  EXPECT_EQ(starts(), 4);
  EXPECT_EQ(read("out/results.csv"), launches);
}

TEST_F(SweepSummary, ASpeedupComparesTimesWhenTheClocksDiffer) {
  run("warpsim sweep --gpu t4 --out out --vary sm.clock_mhz=500,1000 --baseline sm.clock_mhz=500 "
      "./app");
  const std::vector<double> cycles = numbers("cycles");
  ASSERT_EQ(cycles.size(), 2);
  EXPECT_NEAR(numbers("speedup").at(1), 2 * cycles[0] / cycles[1], 1e-6);
}

TEST_F(SweepSummary, AFailedPointEmptiesEveryMeanThatNeedsIt) {
  write("trouble", "exit 3");
  EXPECT_EQ(run(kSummarySweep + "--baseline l2.size=64KiB").status, 1);
  EXPECT_THAT(texts("status"), ElementsAre("ok", "ok", "failed", "ok", "ok", "ok", "ok", "ok", "ok",
                                           "ok", "incomplete", "incomplete"));
  EXPECT_THAT(texts("note"),
              ElementsAre("", "", "exit status 3", "its baseline has no result", "", "", "", "", "",
                          "", "no result for a", "no baseline for a"));
  const std::vector<std::string> speedups = texts("speedup");
  for (const int row : {2, 3, 10, 11}) EXPECT_EQ(speedups.at(row), "");
  EXPECT_EQ(texts("cycles").at(10), "");
  EXPECT_GT(numbers("cycles").at(11), 0);
}

TEST_F(SweepSummary, AMeanSaysWhichProgramsLackAValueOrWereCutShort) {
  const std::string sweep = "warpsim sweep --gpu t4 --set sm.count=1 --out out --program ./app ";
  ASSERT_EQ(run(sweep + "--vary limit.cycles=0 --program true").status, 0);
  EXPECT_EQ(texts("cycles").at(2), "");
  EXPECT_THAT(texts("note").at(2), HasSubstr("no cycles for true"));

  run("rm -r out; " + sweep +
      "--vary limit.cycles=0,6000 --baseline limit.cycles=0 --program 'b: ./app'");
  EXPECT_THAT(texts("status"), ElementsAre("ok", "limit", "ok", "limit", "ok", "partial"));
  EXPECT_EQ(texts("note").at(5), "partial runs of app, b");
  EXPECT_NEAR(numbers("speedup").at(1), numbers("ipc").at(1) / numbers("ipc").at(0), 1e-5);
}

}  // namespace
}  // namespace warpsim::test
