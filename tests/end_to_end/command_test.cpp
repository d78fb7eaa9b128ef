// The ways in, the command, and the statistics.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

const std::string kOnH100 = "NVIDIA H100 80GB HBM3, 132 SMs: 7\n";
const std::string kOnT4 = "Tesla T4, 40 SMs: 7\n";

class Command : public testing::Test, public Scratch {
 protected:
  [[nodiscard]] std::vector<nlohmann::json> records() const {
    std::vector<nlohmann::json> all;
    for (const std::string& line : split(read("stats"), '\n'))
      all.push_back(nlohmann::json::parse(line));
    return all;
  }

  void check_setup_environment(const std::string& shell) const {
    write("small.config", "include = t4");
    write("script", R"(set -u; source "$ROOT/setup_environment" small.config; first=$LD_LIBRARY_PATH
      cd /; source "$ROOT/setup_environment"; [ "$first" = "$LD_LIBRARY_PATH" ] && "$PROGRAMS/report_rpath"
      source "$ROOT/setup_environment" nonesuch || echo refused)");
    EXPECT_EQ(run(shell + " script").out,
              "setup_environment succeeded\nsetup_environment succeeded\n" + kOnT4 + "refused\n");
  }
};

TEST_F(Command, TheLibraryPathAloneIsEnough) {
  const Outcome outcome = run(R"(cd "$ROOT"; LD_LIBRARY_PATH=./lib "$PROGRAMS/report")");
  EXPECT_EQ(outcome.out, kOnH100);
  EXPECT_THAT(outcome.err, testing::MatchesRegex(
                               "warpsim: demo::fill.int., int. <<<4, 64>>>: [0-9]+ cycles[^\n]*\n"
                               "  occupancy [^\n]*stalls[^\n]*\n  busy: [^\n]*\n  energy: [^\n]*\n"
                               "  bottleneck: page faults[^\n]*\n"
                               "  less certain: [^\n]*page faults[^\n]*\n"));
}

TEST_F(Command, ManyLaunchesEndInATable) {
  const auto summaries = [this](const std::string& options) {
    return run("warpsim run " + options + R"( -- "$PROGRAMS/report" many 2>&1 | grep -c '<<<')")
        .out;
  };
  EXPECT_EQ(summaries(""), "32\n");
  EXPECT_EQ(summaries("--every-launch"), "101\n");
  EXPECT_EQ(summaries("--time-launches 70-71"), "34\n");
  EXPECT_THAT(
      run(R"(warpsim run -- "$PROGRAMS/report" many)").err,
      testing::ContainsRegex(
          "101 launches of 1 kernel, [0-9.]+ us\n.*\n +101 +[0-9.]+ +100% +[0-9]+  fill\n"));
  EXPECT_EQ(run(R"(warpsim run --quiet -- "$PROGRAMS/report" many)").err, "");
}

TEST_F(Command, SetupEnvironmentWorksInBash) { check_setup_environment("bash"); }

TEST_F(Command, SetupEnvironmentDoesNotTakeItsCallersArgumentForAGpu) {
  write("script", R"(source "$ROOT/setup_environment" >/dev/null && "$1")");
  EXPECT_EQ(run(R"(bash script "$PROGRAMS/report")").out, kOnH100);
}

TEST_F(Command, SetupEnvironmentServesScriptsWrittenForGpgpuSim) {
  write("cuda/bin/nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'");
  EXPECT_EQ(run(R"(set -eu; chmod +x cuda/bin/nvcc; CUDA_INSTALL_PATH=$PWD/cuda
      source "$ROOT/setup_environment" release; first=$PATH; source "$ROOT/setup_environment" debug
      [ "$first" = "$PATH" ] && [ -f "$GPGPUSIM_ROOT/lib/$GPGPUSIM_CONFIG/libcudart.so" ] &&
      echo "$CUDA_VERSION_NUMBER ${WARPSIM_GPU:-default}")")
                .out,
            "setup_environment succeeded\nsetup_environment succeeded\n11080 default\n");
}

TEST_F(Command, HeavySetupEnvironmentWorksInZsh) { check_setup_environment("zsh"); }

TEST_F(Command, RunBeatsAnRpathAndLeavesOutputAndStatusAlone) {
  const Outcome outcome = run(R"(warpsim run --quiet "$PROGRAMS/report_rpath" status --gpu)");
  EXPECT_EQ(outcome.out, kOnH100);
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(outcome.status, 42);
}

TEST_F(Command, AFlagBeatsItsVariableAndTheDirectorysFileIsTheDefault) {
  write("warpsim.config", "include = h100\n[device]\nname = Mine\ncount = 2");
  EXPECT_EQ(run(R"(warpsim run -- "$PROGRAMS/report")").out,
            "Mine, 132 SMs: 7\nMine, 132 SMs: 8\n");
  EXPECT_EQ(
      run(R"(WARPSIM_GPU=a100 WARPSIM_SET='sm.count=3; device.name=Kept' warpsim run --gpu t4 --set sm.count=5 -- "$PROGRAMS/report")")
          .out,
      "Kept, 5 SMs: 7\n");
}

TEST_F(Command, GivesADeviceForEachGpuAndWarnsOfNewerPtx) {
  const Outcome outcome = run(R"(warpsim run --gpu t4,a100 -- "$PROGRAMS/report")");
  EXPECT_EQ(outcome.out, kOnT4 + "NVIDIA A100-SXM4-40GB, 108 SMs: 8\n");
  EXPECT_THAT(outcome.err, HasSubstr("warning: the PTX is for sm_90"));
}

TEST_F(Command, AWrongSettingStopsTheRunAndKeepsOldStatistics) {
  write("bad.config", "include = h100\n[sm]\ncount = 8O");
  write("stats", "old");
  for (const char* start : {"warpsim run --stats stats --gpu bad.config --",
                            "WARPSIM_GPU=bad.config LD_LIBRARY_PATH=$ROOT/lib"}) {
    const Outcome outcome = run(start + std::string(R"( "$PROGRAMS/report")"));
    EXPECT_THAT(outcome.err, HasSubstr("bad.config:3: sm.count must be"));
    EXPECT_EQ(outcome.out, "");
    EXPECT_EQ(outcome.status, 1);
  }
  EXPECT_EQ(run("warpsim run --stats stats -- ./absent").status, 127);
  EXPECT_THAT(run("warpsim run --threads 0 -- true").err, HasSubstr("from 1 to 4096"));
  EXPECT_THAT(run("warpsim run --stats no/folder -- true").err,
              HasSubstr("cannot write the statistics"));
  EXPECT_EQ(run("warpsim run --functionl -- true").status, 2);
  EXPECT_EQ(read("stats"), "old");
}

TEST_F(Command, WritesStatisticsForEachProcessEvenIfItIsKilled) {
  write("stats", R"({"type":"run","old":true})");
  run(R"(warpsim run --stats stats -- sh -c '"$0" killed; cd /; WARPSIM_FUNCTIONAL=1 "$0" unfinished' "$PROGRAMS/report")");
  const std::vector<nlohmann::json> all = records();
  ASSERT_EQ(all.size(), 5);
  EXPECT_EQ(all[0]["type"], "run");
  EXPECT_EQ(all[0]["schema"], 1);
  EXPECT_EQ(all[0]["command"][1], "killed");
  EXPECT_EQ(all[0]["config"]["sm.count"], 132);
  EXPECT_EQ(all[1]["run"], all[0]["run"]);
  EXPECT_EQ(all[1]["name"], "demo::fill(int*, int)");
  EXPECT_EQ(all[1]["symbol"], "_ZN4demo4fillEPii");
  EXPECT_EQ(all[1]["grid"], nlohmann::json({4, 1, 1}));
  EXPECT_EQ(all[1]["registers_source"], "cubin");
  EXPECT_GT(all[1]["cycles"], 0);
  EXPECT_EQ(all[1]["counters"]["l1.store_sectors"], 32);
  EXPECT_NE(all[2]["run"], all[0]["run"]);
  EXPECT_EQ(all[3]["mode"], "functional");
  EXPECT_EQ(all[3]["cycles"], nullptr);
  EXPECT_EQ(all[3]["ptx_warp_instructions"], all[1]["ptx_warp_instructions"]);
  EXPECT_EQ(all[4]["launch"], 1);
}

TEST_F(Command, TakesRegistersFromPtxasElseFromItsOwnAllocator) {
  EXPECT_EQ(run(R"(warpsim run --stats stats -- "$PROGRAMS/report_default")").out, kOnH100);
  EXPECT_EQ(records()[1]["registers_source"], "ptxas");
  EXPECT_EQ(records()[1]["stream"], 1);
  EXPECT_EQ(
      run(R"(PATH=/none "$ROOT/bin/warpsim" run --stats stats -- "$PROGRAMS/report_default")").out,
      kOnH100);
  EXPECT_EQ(records()[1]["registers_source"], "estimate");
}

TEST_F(Command, WhatIsNotSimulatedIsNamedAndTheRestStillRuns) {
  const Outcome outcome = run(R"(warpsim run -- "$PROGRAMS/report" unsupported)");
  EXPECT_THAT(outcome.out, testing::MatchesRegex(
                               ".*: cudaErrorNotSupported\n.*: cudaErrorNotSupported\n" + kOnH100));
  EXPECT_THAT(outcome.err, HasSubstr("kernel not_simulated(int*) cannot run"));
  EXPECT_THAT(outcome.err, HasSubstr("'multimem.st.global.u32' is not simulated"));
  EXPECT_THAT(outcome.err, HasSubstr("cudaGraphicsMapResources is not supported"));
}

TEST_F(Command, WhatAKernelPrintsAppearsWhenTheHostWaits) {
  EXPECT_EQ(run(R"(warpsim run -- "$PROGRAMS/report" greeting)").out, kOnH100 + "host\ndevice\n");
}

TEST_F(Command, ADeadlockIsAnErrorNotAHang) {
  const Outcome outcome = run(R"(warpsim run -- "$PROGRAMS/report" deadlock)");
  EXPECT_THAT(outcome.out, HasSubstr("cudaErrorLaunchTimeout"));
  EXPECT_THAT(outcome.err, HasSubstr("deadlock in block (0,0,0)"));
}

TEST_F(Command, TheRuntimeExportsWhatNvidiasDoesAndNothingElse) {
  const auto exports = [this](const std::string& library) {
    return run("nm -D --defined-only -j " + library + " | sort").out;
  };
  EXPECT_THAT(exports(REAL_RUNTIME), HasSubstr("cudaMalloc@@libcudart.so.13\n"));
  EXPECT_EQ(exports(R"("$ROOT/lib/libcudart.so.13")"), exports(REAL_RUNTIME));
}

TEST_F(Command, ListsPrintsAndLowers) {
  EXPECT_THAT(run("warpsim gpus").out, testing::ContainsRegex("t4 +Tesla T4"));
  EXPECT_EQ(
      run(R"(warpsim config --gpu t4 --set sm.count=9 >saved && warpsim run --gpu saved -- "$PROGRAMS/report")")
          .out,
      "Tesla T4, 9 SMs: 7\n");
  EXPECT_THAT(run(R"(warpsim lower "$PROGRAMS/report" --kernel fill)").out,
              HasSubstr("st.global.u32 [d0], param[8]"));
  EXPECT_THAT(run(R"(warpsim lower "$PROGRAMS/report" --kernel fill --after translate)").out,
              HasSubstr("cvta.to.global.u64"));
  write("bad.ptx", ".version 9.0\n.target sm_90\nnonsense");
  EXPECT_THAT(run("warpsim lower bad.ptx").err, HasSubstr("bad.ptx:3: syntax error"));
  EXPECT_THAT(run("warpsim lowr").err, HasSubstr("the nearest is 'lower'"));
}

TEST_F(Command, TheDemoRuns) {
  EXPECT_EQ(run(R"(warpsim run -- "$PROGRAMS/transpose_demo")").out,
            "Both transposes are right.\n");
}

}  // namespace
}  // namespace warpsim::test
