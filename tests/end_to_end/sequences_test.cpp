// What launches cost when they follow each other, and programmatic dependent launch.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

constexpr int kSteps = 12;

class Sequences : public testing::Test, public Scratch {
 protected:
  // With this clock, a cycle is a nanosecond. The host sends its launches at once.
  [[nodiscard]] int cycles(const std::string& arguments, const std::string& options = "") const {
    const Outcome outcome = run(fmt::format(
        "rm -f s; warpsim run --quiet --stats s --set sm.clock_mhz=1000 --set "
        "sm.reference_mhz=1000 "
        "--set host.launch_ns=1 "
        "--set launch.overhead=4000 --set launch.stream_gap=3000 --set launch.graph_gap=1000 "
        "{} -- $PROGRAMS/launch_sequences {}",
        options, arguments));
    EXPECT_THAT(outcome.out, HasSubstr(" 0 wrong")) << outcome.err;
    return std::stoi(outcome.out);
  }

  // Of each kernel of the last run.
  [[nodiscard]] std::vector<int> overheads() const {
    std::vector<int> all;
    for (const std::string& line : split(read("s"), '\n')) {
      const nlohmann::json record = nlohmann::json::parse(line);
      if (record["type"] == "kernel") all.push_back(record["counters"]["launch.overhead_cycles"]);
    }
    return all;
  }
};

TEST_F(Sequences, ALaunchThatWaitsItsTurnCostsLessThanALoneOne) {
  const int in_stream = cycles("stream", "--set launch.event_cycles=0");
  EXPECT_EQ(overheads().front(), 4000);
  EXPECT_EQ(overheads().back(), 3000);
  const int in_graph = cycles("graph", "--set launch.event_cycles=0");
  EXPECT_EQ(overheads().front(), 4000);
  EXPECT_EQ(overheads().back(), 1000);
  EXPECT_NEAR(in_stream - in_graph, (kSteps - 1) * 2000, 1000);
}

TEST_F(Sequences, ACopyWithinTheGpuTakesAKernelsGapAndAFillItsOwn) {
  const auto added = [this](const std::string& where, const std::string& what) {
    const std::string keys = "--set launch.copy_cycles=500 --set launch.fill_gap=2000";
    return (cycles(where + " " + what, keys) - cycles(where, keys)) / kSteps;
  };
  EXPECT_NEAR(added("stream", "copies"), 3000 + 500, 100);
  EXPECT_NEAR(added("graph", "copies"), 1000 + 500, 100);
  EXPECT_NEAR(added("stream", "fills"), 2000, 100);
  EXPECT_NEAR(added("graph", "fills"), 2000, 100);
}

TEST_F(Sequences, ColdCachesTimeEachLaunchAlone) {
  EXPECT_EQ(cycles("graph early", "--cold-caches"), cycles("graph", "--cold-caches"));
  EXPECT_EQ(overheads(), std::vector(kSteps, 4000));
}

TEST_F(Sequences, AnEventThatKeepsTheTimeHoldsUpItsStream) {
  EXPECT_NEAR(cycles("stream", "--set launch.event_cycles=9000") -
                  cycles("stream", "--set launch.event_cycles=7000"),
              2000, 500);
}

TEST_F(Sequences, ADependentLaunchHidesItsStartAndStillSeesTheResultsBeforeIt) {
  for (const std::string where : {"stream", "graph"})
    EXPECT_LT(cycles(where + " early"), cycles(where) - (kSteps - 1) * 1000) << where;
}

TEST_F(Sequences, ADependentLaunchHasItsTwoLatencies) {
  const auto added_by = [this](const std::string& key) {
    return cycles("graph early", "--set " + key + "=9000") -
           cycles("graph early", "--set " + key + "=8000");
  };
  EXPECT_NEAR(added_by("launch.dependent_latency"), (kSteps - 1) * 1000, 1000);
  EXPECT_NEAR(added_by("launch.dependent_wait_latency"), (kSteps - 1) * 1000, 1000);
}

TEST_F(Sequences, DependentLaunchesAreRightInEveryModeAndOnAnyThreads) {
  EXPECT_EQ(cycles("graph early", "--threads 1"), cycles("graph early", "--threads 3"));
  for (const char* options :
       {"--functional", "--time-launches 2-5", "--set sm.count=2", "--sanitize memory"})
    EXPECT_GT(cycles("stream early", options), 0) << options;
}

}  // namespace
}  // namespace warpsim::test
