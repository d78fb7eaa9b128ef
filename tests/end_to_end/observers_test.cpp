// --trace and --observe.
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "base/types.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using nlohmann::json;
using testing::Contains;
using testing::ContainsRegex;

// The Trace Event Format's rules for metadata, complete and counter events. Perfetto also drops a
// slice that overlaps another of its track in part.
void expect_well_formed(const json& trace) {
  std::map<std::pair<u64, u64>, double> ends;
  for (const json& event : trace) {
    ASSERT_TRUE(event.at("name").is_string() && event.at("pid").is_number_unsigned()) << event;
    ASSERT_LT(event["pid"], 1U << 31) << event;
    if (event.at("ph") == "M") {
      ASSERT_TRUE(event.at("args").at("name").is_string()) << event;
    } else if (event["ph"] == "C") {
      ASSERT_TRUE(event.at("ts") >= 0 && event.at("args").front().is_number()) << event;
    } else {
      ASSERT_EQ(event["ph"], "X");
      constexpr double kRounding = 1e-6;
      double& end = ends[{event["pid"], event.at("tid")}];
      ASSERT_TRUE(event.at("ts") >= end - kRounding && event.at("dur") >= 0) << event;
      end = event["ts"].get<double>() + event["dur"].get<double>();
    }
  }
}

std::multiset<std::string> names_in(const json& trace, const std::string& category) {
  std::multiset<std::string> names;
  for (const json& event : trace) {
    if (event.value("cat", event["ph"].get<std::string>()) == category)
      names.insert(event["name"].get<std::string>());
  }
  return names;
}

TEST(Trace, HoldsCallsCopiesKernelsBlocksAndCounters) {
  const Scratch scratch;
  scratch.run("warpsim run --trace t -- $PROGRAMS/vector_add small");
  const json trace = json::parse(scratch.read("t"));
  expect_well_formed(trace);
  EXPECT_EQ(names_in(trace, "api").count("cudaMalloc"), 3);
  EXPECT_THAT(names_in(trace, "transfer"), ElementsAre("copy device to host", "copy host to device",
                                                       "copy host to device", "fill"));
  EXPECT_THAT(names_in(trace, "kernel"), ElementsAre(HasSubstr("vector_add")));
  EXPECT_EQ(names_in(trace, "block").size(), (640 << 10) / 256);
  EXPECT_THAT(names_in(trace, "C"), Contains("DRAM GB/s"));
}

TEST(Trace, ShowsTheBranchesOfAGraphSideBySide) {
  const Scratch scratch;
  scratch.run("warpsim run --trace t -- $PROGRAMS/host_and_device branches");
  const json trace = json::parse(scratch.read("t"));
  expect_well_formed(trace);
  std::vector<json> kernels;
  std::ranges::copy_if(trace, std::back_inserter(kernels),
                       [](const json& event) { return event.value("cat", "") == "kernel"; });
  ASSERT_EQ(kernels.size(), 3);
  for (const json& kernel : kernels) {
    EXPECT_GT(kernel["dur"], 20);
    EXPECT_NEAR(kernel["ts"], kernels[0]["ts"], 1);
  }
}

TEST(Trace, ShowsEachNvtxRangeOverItsKernels) {
  const Scratch scratch;
  scratch.run("LD_LIBRARY_PATH=$ROOT/lib WARPSIM_TRACE=t $PROGRAMS/planted_causes_lineinfo layers");
  const json trace = json::parse(scratch.read("t"));
  expect_well_formed(trace);
  EXPECT_THAT(names_in(trace, "nvtx"),
              ElementsAre("heavy", "heavy", "light <b>", "light <b>", "step", "step"));
  const auto first = [&trace](const std::string& name) {
    return *std::ranges::find(trace, name,
                              [](const json& event) { return event.value("name", ""); });
  };
  EXPECT_EQ(first("heavy")["ts"], first("sound_sequence(float*)")["ts"]);
  EXPECT_GT(first("heavy")["dur"], 1.5 * first("sound_sequence(float*)")["dur"].get<double>());
}

TEST(Trace, StaysWithinItsSizeAndKeepsTheKernels) {
  const Scratch scratch;
  const Outcome outcome =
      scratch.run("warpsim run --trace t --set trace.size=32KiB -- $PROGRAMS/scan small");
  EXPECT_THAT(outcome.err, HasSubstr("leaves out later blocks"));
  EXPECT_LE(scratch.read("t").size(), 32 * kKiB);
  EXPECT_EQ(names_in(json::parse(scratch.read("t")), "kernel").size(), 3);
}

TEST(Trace, HasTheSameBlocksOnAnyNumberOfThreads) {
  const auto blocks = [](int threads) {
    const Scratch scratch;
    scratch.run(fmt::format("warpsim run --threads {} --trace t -- $PROGRAMS/scan small", threads));
    std::vector<json> slices;
    for (json event : json::parse(scratch.read("t"))) {
      event.erase("pid");
      if (event.value("cat", "") == "block") slices.push_back(event);
    }
    return slices;
  };
  const std::vector<json> of_one = blocks(1);
  EXPECT_GT(of_one.size(), 100);
  EXPECT_EQ(blocks(4), of_one);
}

TEST(Trace, IsSharedByTheProcessesOfARun) {
  const Scratch scratch;
  scratch.run("warpsim run --trace t -- sh -c '$PROGRAMS/scan small & $PROGRAMS/scan small; wait'");
  const json trace = json::parse(scratch.read("t"));
  expect_well_formed(trace);
  EXPECT_EQ(names_in(trace, "kernel").size(), 6);
}

TEST(Observers, LeaveTheCyclesAsTheyAre) {
  const auto cycles = [](const std::string& options) {
    return Scratch()
        .run(fmt::format("warpsim run {} -- $PROGRAMS/scan small 2>&1 | grep -o '[0-9]* cycles ('",
                         options))
        .out;
  };
  EXPECT_NE(cycles(""), "");
  EXPECT_EQ(cycles("--trace t --stats s --observe sectors"), cycles(""));
}

TEST(Observers, TheExampleCountsTheSectorsOfReads) {
  // Each warp reads one whole line of each vector.
  EXPECT_THAT(Scratch().run("warpsim run --observe sectors -- $PROGRAMS/vector_add small").err,
              HasSubstr(fmt::format("sectors: 0, 0, 0, {}\n", 2 * (640 << 10) / 32)));
}

TEST(Observers, TheCycleLogSaysWhatAnInstructionWaitedFor) {
  EXPECT_THAT(Scratch().run("warpsim run --observe cycle_log -- $PROGRAMS/vector_add small").err,
              ContainsRegex("global_memory +[0-9]+ add.f32"));
}

}  // namespace
}  // namespace warpsim::test
