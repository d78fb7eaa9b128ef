// --capture and `warpsim replay`.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using Json = nlohmann::json;

constexpr const char* kPrinted =
    "total 220\ntotal 160\ntexel 1.5, registered 7\nheap 1, apart 1\nheap 2, apart 1\n";

class Captures : public testing::Test, public Scratch {
 protected:
  void capture(const std::string& options = "", const std::string& program = "captured") const {
    const Outcome outcome = run(
        fmt::format("warpsim run --quiet --capture saved {} -- $PROGRAMS/{}", options, program));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  // The number, cycles and counters of each launch of a `warpsim` command.
  [[nodiscard]] std::vector<Json> timings(const std::string& command,
                                          const std::string& rest) const {
    const Outcome outcome = run(fmt::format("warpsim {} --quiet --stats s {}", command, rest));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    std::vector<Json> all;
    for (const std::string& line : split(read("s"), '\n')) {
      const Json record = Json::parse(line);
      if (record["type"] == "kernel")
        all.push_back(Json::array({record["launch"], record["cycles"], record["counters"]}));
    }
    return all;
  }

  // What it says, once it has refused before any launch.
  [[nodiscard]] std::string refusal(const std::string& damage) const {
    const Outcome outcome =
        run("rm -rf bad; cp -r saved bad; (cd bad; " + damage + "); warpsim replay bad");
    EXPECT_EQ(outcome.status, 1) << damage;
    EXPECT_EQ(outcome.out, "") << damage;
    return outcome.err;
  }
};

TEST_F(Captures, ReplayWithTheResultsAndTheColdCyclesOfTheOriginal) {
  for (const char* program :
       {"captured", "bfs small", "stencil2d small", "hopper_gemm", "clusters"}) {
    capture("", program);
    const std::vector<Json> original =
        timings("run", fmt::format("--cold-caches -- $PROGRAMS/{}", program));
    EXPECT_EQ(timings("replay", "saved"), original) << program;
    const Json& last = original.at(original.size() - 1);
    EXPECT_THAT(timings("replay", "saved --time-launches " + last[0].dump()), ElementsAre(last))
        << program;
  }
  capture();
  EXPECT_EQ(run("warpsim replay saved").out, kPrinted);
}

TEST_F(Captures, ReplayUnderTheirOwnConfigOrAnyOther) {
  const std::string program = "--cold-caches -- $PROGRAMS/stencil2d small";
  capture("--set sm.count=16", "stencil2d small");
  EXPECT_EQ(timings("replay", "saved"), timings("run", "--set sm.count=16 " + program));
  const std::string other = "--gpu h200 --set l2.latency=300 --set lower.schedule=false ";
  EXPECT_EQ(timings("replay", other + "saved"), timings("run", other + program));
}

TEST_F(Captures, HoldTheChosenLaunchesEvenInFunctionalMode) {
  capture("--functional --time-launches 1-2");
  EXPECT_EQ(run("warpsim replay saved").out, "total 160\ntexel 1.5, registered 7\n");
}

TEST_F(Captures, HoldOnlyWhatWasTouched) {
  capture();
  EXPECT_LT(std::stoi(run("du -sk --apparent-size saved").out), 100);
  EXPECT_THAT(run("cat saved/launch-*").out, Not(HasSubstr("not for others")));
}

TEST_F(Captures, ReplayInASweep) {
  capture("", "stencil2d small");
  const Outcome outcome =
      run("warpsim sweep --vary sm.count=4,8 --out study -- warpsim replay saved && cat "
          "study/results.csv");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  for (const char* sms : {"4", "8"})
    EXPECT_THAT(
        outcome.out,
        HasSubstr(timings("replay", fmt::format("--set sm.count={} saved", sms)).at(0)[1].dump()));
}

// Without random addresses, the replay's own libraries lie where the capture's memory did.
TEST_F(Captures, ReplayWhereTheirAddressesAreTaken) {
  if (run("setarch -R true").status != 0) GTEST_SKIP() << "addresses are always random here";
  ASSERT_EQ(run("setarch -R warpsim run --capture saved -- $PROGRAMS/captured").status, 0);
  EXPECT_EQ(run("setarch -R warpsim replay saved").out, kPrinted);
}

TEST_F(Captures, OfVersionOneStillReplay) {
  const Outcome outcome = run("warpsim replay $ROOT/tests/release/capture");
  EXPECT_EQ(outcome.out, kPrinted) << outcome.err;
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(Captures, AreRefusedIfCutShortDamagedOrOfALaterVersion) {
  capture();
  for (const auto& [damage, message] :
       {std::pair{"truncate -s -5 launch-6.zst", "launch-6.zst is cut short"},
        {": >launch-3.zst", "launch-3.zst is cut short"},
        {"truncate -s 40 capture.json", "capture.json is cut short"},
        {"truncate -s 100 code-*", ".ptx.zst is cut short"},
        {"sed -i '$d' gpu-0.config", "gpu-0.config is cut short, damaged or changed"},
        {"printf XY | dd of=launch-7.zst bs=1 seek=99 conv=notrunc", "launch-7.zst is damaged"},
        {"echo more >>launch-0.zst", "launch-0.zst is damaged"},
        {"sed -i 's/\"launches\": 8/\"launches\": 7/' capture.json",
         "is damaged: its launches have"},
        {"rm launch-7.zst", "launch-7.zst: No such file"},
        {"rm capture.json", "capture.json: No such file"},
        {"sed -i 's/\"version\": 1/\"version\": 2/' capture.json", "is of version 2"}})
    EXPECT_THAT(refusal(damage), HasSubstr(message));
}

TEST_F(Captures, RefuseAConfigThatALaunchDoesNotFit) {
  capture();
  for (const auto& [options, message] :
       {std::pair{"--gpu a100", "its PTX is for sm_90, and this GPU is sm_80"},
        {"--set shared.size=64KiB", "of spread, does not fit this GPU: it may have"},
        {"--set dram.size=512MiB", "and dram.size is 536870912"},
        {"--set sm.count=100", "that it did not touch when it was captured"}}) {
    const Outcome outcome = run(fmt::format("warpsim replay {} saved", options));
    EXPECT_EQ(outcome.status, 1) << options;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Captures, SayThatALaunchWhichWaitedForTheHostCannotRunAlone) {
  capture("", "sampled waits");
  const Outcome outcome = run("warpsim replay saved");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("of await, cannot run alone"));
}

TEST_F(Captures, ReplaceOnlyAnEarlierCaptureAndOnlyWithSomething) {
  capture();
  run("warpsim run --capture saved -- false");
  EXPECT_EQ(run("warpsim replay saved").out, kPrinted);
  capture("--time-launches 0", "captured");
  EXPECT_EQ(run("warpsim replay saved; ls saved/launch*").out, "total 220\nsaved/launch-0.zst\n");

  EXPECT_THAT(run("mkdir own; touch own/notes; warpsim run --capture own -- true; ls -A own").out,
              "notes\n");
  EXPECT_THAT(run("warpsim run --capture own -- true").err, HasSubstr("it holds other files"));
  EXPECT_THAT(run("flock saved/.run.lock warpsim run --capture saved -- true").err,
              HasSubstr("another run is writing it"));
}

TEST_F(Captures, TakeTheLaunchesOfAllProcessesOfARun) {
  run("warpsim run --time-launches 0 --capture saved -- sh -c '$PROGRAMS/captured & "
      "$PROGRAMS/captured; wait'");
  EXPECT_EQ(run("warpsim replay saved").out, "total 220\ntotal 220\n");
}

}  // namespace
}  // namespace warpsim::test
