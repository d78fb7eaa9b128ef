// --sample, and the options that time only a part, against runs that time everything.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using Json = nlohmann::json;

struct Timed {
  [[nodiscard]] double total(const Json::json_pointer& field) const {
    double sum = 0;
    for (const Json& kernel : kernels) sum += kernel.at(field).get<double>();
    return sum;
  }
  [[nodiscard]] double cycles() const { return total("/cycles"_json_pointer); }
  [[nodiscard]] std::ptrdiff_t estimated() const {
    return std::ranges::count_if(kernels,
                                 [](const Json& kernel) { return kernel["estimated"] == true; });
  }

  Outcome outcome;
  std::vector<Json> kernels;  // by launch
};

class Sampling : public testing::Test, public Scratch {
 protected:
  [[nodiscard]] Timed timed(const std::string& options, const std::string& program) const {
    Timed result{run(fmt::format("warpsim run --stats s {} -- $PROGRAMS/{}", options, program))};
    EXPECT_EQ(result.outcome.status, 0) << result.outcome.err;
    for (const std::string& line : split(read("s"), '\n')) {
      if (const Json record = Json::parse(line); record["type"] == "kernel")
        result.kernels.push_back(record);
    }
    std::ranges::sort(result.kernels, {},
                      [](const Json& kernel) { return kernel["launch"].get<int>(); });
    return result;
  }

  // Returns the sampled run, once it has the results, and nearly the times, of a full one.
  Timed compared(const std::string& program,
                 const std::string& options = "--set sm.count=8") const {
    const Timed full = timed(options, program);
    Timed sampled = timed(options + " --sample", program);
    EXPECT_EQ(sampled.outcome.out, full.outcome.out);
    EXPECT_EQ(full.estimated(), 0);
    EXPECT_NEAR(sampled.cycles() / full.cycles(), 1, 0.02);
    for (const auto& field :
         {"/issued_warp_instructions"_json_pointer, "/counters/l1.load_sectors"_json_pointer})
      EXPECT_NEAR(sampled.total(field), full.total(field), 0.02 * full.total(field)) << field;
    for (std::size_t i = 0; i < full.kernels.size(); ++i) {
      const double wanted = full.kernels[i]["cycles"];
      EXPECT_NEAR(sampled.kernels.at(i)["cycles"], wanted, 0.06 * wanted) << "launch " << i;
    }
    return sampled;
  }
};

TEST_F(Sampling, TimesAFewOfManyEqualLaunchesAndMarksTheRest) {
  const Timed sampled = compared("sampled steady");
  EXPECT_GE(sampled.estimated(), 95);
  const Json& last = sampled.kernels.back();
  EXPECT_EQ(last["mode"], "timing");
  EXPECT_LT(last["cycles_uncertainty"], last["cycles"].get<int>() / 20);
  EXPECT_EQ(sampled.kernels.at(last["estimated_from"])["estimated"], false);
  EXPECT_THAT(sampled.outcome.err,
              testing::ContainsRegex("estimated from launch [0-9], give or take [0-9]+ cycles"));
  EXPECT_THAT(sampled.outcome.err,
              testing::ContainsRegex("100 launches of 1 kernel, .* with 9. estimated"));
  EXPECT_THAT(run("warpsim report s -o page.html && cat page.html").out,
              testing::ContainsRegex("--sample estimated 9. of its 100 launches"));
}

TEST_F(Sampling, NoticesWhenALaunchOfTheSameShapeBehavesOtherwise) {
  EXPECT_EQ(compared("sampled phases").kernels.at(40)["estimated"], false);
  for (const char* program : {"sampled banks", "sampled collisions"}) {
    const Timed sampled = compared(program);
    EXPECT_EQ(sampled.kernels.at(30)["estimated"], false) << program;
    EXPECT_GE(sampled.estimated(), 50) << program;
  }
}

TEST_F(Sampling, StopsTimingALongKernelOnlyIfAllItsWavesAreAlike) {
  const Timed even = compared("sampled long");
  EXPECT_EQ(even.kernels.at(0)["estimated"], true);
  EXPECT_EQ(even.kernels.at(0)["estimated_from"], 0);
  EXPECT_EQ(compared("sampled uneven").estimated(), 0);
}

TEST_F(Sampling, TimesLaunchesThatOverlap) {
  EXPECT_EQ(compared("sampled streams").estimated(), 0);
}

TEST_F(Sampling, LeavesNoTraceOfARunThatItUndid) {
  EXPECT_GT(compared("sampled prints").estimated(), 0);
  EXPECT_GT(compared("sampled managed").estimated(), 0);
}

TEST_F(Sampling, TimesWhatTheHostCanWatchOrMustRelease) {
  EXPECT_EQ(compared("sampled pinned").estimated(), 0);
  const Timed waiting = timed("--sample", "sampled waits");
  EXPECT_EQ(waiting.outcome.out, timed("", "sampled waits").outcome.out);
  EXPECT_EQ(waiting.estimated(), 0);
}

TEST_F(Sampling, KeepsTheClockTrueForDependentLaunches) {
  for (const char* program : {"launch_sequences stream early", "launch_sequences graph early"}) {
    const double full = std::stod(timed("", program).outcome.out);
    const Timed sampled = timed("--sample", program);
    EXPECT_THAT(sampled.outcome.out, HasSubstr(" 0 wrong"));
    EXPECT_NEAR(std::stod(sampled.outcome.out) / full, 1, 0.05) << program;
  }
}

TEST_F(Sampling, GivesTheSameCyclesOnAnyThreads) {
  for (const char* program : {"sampled phases", "sampled long"}) {
    EXPECT_EQ(timed("--sample --set sm.count=8 --threads 1", program).cycles(),
              timed("--sample --set sm.count=8 --threads 3", program).cycles());
  }
}

TEST_F(Sampling, SaysWhenItHasNoEffect) {
  for (const char* other :
       {"--functional", "--sanitize memory", "--set limit.cycles=1e9", "--capture saved"}) {
    const Timed result = timed(std::string("--sample ") + other, "sampled prints");
    EXPECT_THAT(result.outcome.err, HasSubstr("--sample has no effect")) << other;
    EXPECT_EQ(result.estimated(), 0) << other;
  }
}

TEST_F(Sampling, ALaunchThatIsPickedOutFindsTheCachesAsTheOthersLeftThem) {
  for (const auto& [program, launch] :
       {std::pair{"stencil2d small", 2}, {"scan small", 2}, {"sampled steady", 50}}) {
    const Json wanted = timed("", program).kernels.at(launch);
    const Json picked =
        timed(fmt::format("--time-launches {}", launch), program).kernels.at(launch);
    EXPECT_NEAR(picked["cycles"].get<double>() / wanted["cycles"].get<double>(), 1, 0.03)
        << program;
    EXPECT_EQ(picked["counters"]["dram.read_bytes"], wanted["counters"]["dram.read_bytes"])
        << program;
  }
}

TEST_F(Sampling, LaunchesKnowTheirRanges) {
  std::vector<std::string> ranges;
  for (const Json& kernel : timed("", "sampled ranges").kernels)
    ranges.push_back(kernel["ranges"].dump());
  EXPECT_THAT(ranges, ElementsAre("[]", "[\"step\",\"layer \u00e9, 1\"]", "[]",
                                  "[\"layer \u00e9, 1\",\"step 2\"]", R"(["step 2"])", "[]"));
}

TEST_F(Sampling, RangesChooseWhatIsTimedByTheirWholeNames) {
  const auto modes = [this](const std::string& names) {
    std::string letters;
    for (const Json& kernel : timed("--time-ranges '" + names + "'", "sampled ranges").kernels)
      letters += kernel["mode"].get<std::string>()[0];
    return letters;
  };
  EXPECT_EQ(modes("step"), "ftffff");
  EXPECT_EQ(modes("step, step 2"), "ftfttf");
  EXPECT_EQ(modes("layer \u00e9, 1"), "ftftff");
  EXPECT_THAT(timed("--time-ranges ste", "sampled ranges").outcome.err,
              HasSubstr("no launch matched --time-ranges 'ste'"));
  EXPECT_THAT(
      run("LD_LIBRARY_PATH=$ROOT/lib WARPSIM_TIME_RANGES=step $PROGRAMS/sampled ranges").err,
      HasSubstr(" cycles ("));
}

}  // namespace
}  // namespace warpsim::test
