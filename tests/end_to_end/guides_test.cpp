// The commands in the guides, run as they are written.
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using testing::ContainsRegex;

class Guides : public testing::Test, public Scratch {
 protected:
  Outcome follow(const std::string& page) const {
    return run("sed -n '/^```sh$/,/^```$/{/^```/!p}' '" SOURCE_FOLDER "/docs/" + page +
               "' >guide && WARPSIM=$ROOT bash -euo pipefail guide");
  }
};

TEST_F(Guides, MovingFromGpgpusim) {
  write("gpgpusim.config", "-gpgpu_n_clusters 2\n-gpgpu_shader_registers 65536\n");
  run(R"(cp "$PROGRAMS/rereads" app)");
  const Outcome outcome = follow("from-gpgpusim.md");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, ContainsRegex("gpu_tot_sim_insn = [1-9][0-9]*\ngpu_tot_ipc = "));
  EXPECT_THAT(outcome.out, HasSubstr("Done functional simulation"));
  EXPECT_THAT(outcome.out, ContainsRegex("132 SMs.*gpu_sim_cycle"));
  EXPECT_THAT(read("study/results.csv"), HasSubstr("\ngreedy_oldest,ok,1,"));
}

TEST_F(Guides, TheExercises) {
  const Outcome outcome = follow("exercises.md");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("sum.cu:14"));
  EXPECT_THAT(outcome.out, HasSubstr("The sanitizer objects.\nThe sum is 16384,"));
  EXPECT_THAT(outcome.out, ContainsRegex("# first.jsonl\n[^\n]*gamma.cu:10: uncoalesced"));
  EXPECT_THAT(outcome.out, ContainsRegex("# second.jsonl\n[^\n]*gamma.cu:11: accidental double"));
  EXPECT_THAT(outcome.err, HasSubstr("bottleneck: DRAM bandwidth"));
  const auto cycles = [this](const std::string& gpu) {
    return std::stod(run("grep ^" + gpu + " machines/results.csv | cut -d, -f6").out);
  };
  EXPECT_GT(cycles("more_sms"), 0.9 * cycles("cheap"));
  EXPECT_LT(cycles("more_channels"), 0.7 * cycles("cheap"));
}

TEST_F(Guides, TheDebuggerFindsAnOffByOne) {
  const Outcome outcome = follow("debugger.md");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              ContainsRegex("thread \\(36,0,0\\), in blur at blur.cu:11\n.*\\$1 = -2\n"));
  EXPECT_THAT(outcome.out, ContainsRegex("Old value = 5\nNew value = 6\n.*\\$2 = 3\n"));
  EXPECT_THAT(outcome.out, HasSubstr("New value = 1.2\nWritten at blur.cu:13"));
  EXPECT_THAT(outcome.out, HasSubstr("out[100] = 1\n"));
}

TEST_F(Guides, HeavyPyTorch) {
  run(R"(mkdir -p "$PROGRAMS/../pytorch" && ln -s "$PROGRAMS/../pytorch/h100" pytorch-h100)");
  const Outcome outcome = follow("pytorch.md");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("One, two, three, four"));
  EXPECT_THAT(outcome.err, ContainsRegex("[0-9]+ launches of [0-9]+ kernels, [0-9.]+ us"));
  EXPECT_THAT(read("gpt2.html"), HasSubstr("warpsim_cublas_"));
}

TEST_F(Guides, TheProbeOfThePluginsPage) {
  const Outcome outcome = run(R"(
    block() { sed -n "/^.\{3\}$1\$/,/^\`\`\`\$/{/^\`/!p}" ')" SOURCE_FOLDER R"(/docs/plugins.md'; }
    block cmake >CMakeLists.txt && block cpp >mine.cpp && cmake -S . -B build -G Ninja && cmake --build build &&
    warpsim run --plugin build/mine.so --set slow.latency=1 --stats s -- "$PROGRAMS/rereads")");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(read("s"), ContainsRegex("\"slow.misses\":[1-9]"));
}

// In a copy of the built checkout.
TEST_F(Guides, HeavyFirstStudy) {
  run(R"(cp -a "$ROOT"/{bin,include,lib,configs} . && mkdir build && ln -s "$PROGRAMS" build/programs)");
  const Outcome outcome = follow("first-study.md");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("Both transposes are right."));
  const auto cycles = [&outcome](const std::string& row) {
    const std::size_t start = outcome.out.find('\n' + row + ' ');
    return start == std::string::npos ? 0 : std::stoi(outcome.out.substr(start + row.size() + 2));
  };
  EXPECT_GT(cycles("least_issued 16MiB tiled"), 0);
  EXPECT_NE(cycles("least_issued 16MiB tiled"), cycles("greedy_oldest 16MiB tiled"));
  EXPECT_LT(cycles("least_issued 16MiB tiled"), cycles("least_issued 2MiB tiled"));
  EXPECT_THAT(read("study/results.html"), HasSubstr("least_issued"));
}

}  // namespace
}  // namespace warpsim::test
