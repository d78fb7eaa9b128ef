// Programs as people build them, and what is said of those that cannot run.
#include <csignal>

#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

const std::string kOwnKernel = "program: 9 cudaSuccess\n";
const std::string kOwnAndLinked = kOwnKernel + "linked: 16 cudaSuccess\n";
const std::string kSeparate = "main\nother\n130 -7 1014 cudaSuccess\n";

class Builds : public testing::Test, public Scratch {
 protected:
  // In the environment, with $SOURCES, and with the programs and their library at hand.
  [[nodiscard]] Outcome run_set_up(const std::string& command) const {
    return run(R"(source "$ROOT/setup_environment" >/dev/null; export WARPSIM_QUIET=1
      SOURCES=")" SOURCE_FOLDER R"(/tests/programs/builds"
      cp "$PROGRAMS"/{host_static,libplugin.so} .; )" +
               command);
  }

  void expect_separate_build_runs(const std::string& flags) const {
    const Outcome outcome =
        run_set_up("nvcc -rdc=true " + flags + R"( "$SOURCES"/separate_*.cu && ./a.out)");
    EXPECT_EQ(outcome.out, kSeparate) << flags << '\n' << outcome.err;
  }

  static void expect_clean(const Outcome& outcome, const std::string& out) {
    EXPECT_EQ(outcome.out, out);
    EXPECT_EQ(outcome.err, "");
    EXPECT_EQ(outcome.status, 0);
  }

  static void expect_one_message(const Outcome& outcome, const std::string& words) {
    EXPECT_THAT(split(outcome.err, '\n'), ElementsAre(HasSubstr(words)));
  }
};

// The program is not PIE, has per-thread streams, and carries its PTX only as line information.
TEST_F(Builds, TheStaticRuntimeWorksInAProgramAndInLibrariesLinkedOrOpened) {
  expect_clean(run_set_up("cp libplugin.so copy.so; ./host_static ./copy.so ./copy.so"),
               kOwnAndLinked + "opened: 25 cudaSuccess\nopened: 36 cudaSuccess\n");
  expect_clean(run("warpsim run --quiet -- ./host_static"), kOwnAndLinked);
}

TEST_F(Builds, SeparatelyCompiledFilesAreLinked) {
  expect_clean(run(R"(warpsim run --quiet --stats stats -- "$PROGRAMS/separate")"), kSeparate);
  EXPECT_THAT(read("stats"), HasSubstr(R"("registers_source":"cubin")"));
  const Outcome lowered = run(R"(warpsim lower "$PROGRAMS/separate")");
  EXPECT_THAT(lowered.out, HasSubstr("scaled"));
  EXPECT_EQ(lowered.err, "");
}

TEST_F(Builds, AStrippedStaticRuntimeGetsOneMessage) {
  for (const std::string strip : {"strip", "strip -x"}) {
    const Outcome outcome =
        run(strip + R"( "$PROGRAMS/libplugin.so" -o libplugin.so; cp "$PROGRAMS/host_static" .
          warpsim run --quiet -- ./host_static)");
    EXPECT_THAT(outcome.out, testing::MatchesRegex(kOwnKernel + "linked: 4 cudaError.*"));
    expect_one_message(outcome,
                       "libplugin.so has the static CUDA runtime and is stripped, so warpsim "
                       "cannot take its calls; build it with -cudart shared");
  }
  expect_clean(run_set_up("strip -g host_static libplugin.so; ./host_static"), kOwnAndLinked);
}

TEST_F(Builds, AStaticRuntimeUnderTheLibraryPathAloneIsToldTheWayIn) {
  expect_one_message(run(R"(LD_LIBRARY_PATH="$ROOT/lib" "$PROGRAMS/separate")"),
                     "separate has the static CUDA runtime, which LD_LIBRARY_PATH cannot replace; "
                     "start it with 'warpsim run'");
}

TEST_F(Builds, AProgramWithoutPtxGetsOneMessage) {
  expect_one_message(run(R"(warpsim run -- "$PROGRAMS/report_no_ptx")"),
                     "report_no_ptx holds no PTX, which is what warpsim runs; build it with "
                     "-arch=sm_90, or add -lineinfo");
}

TEST_F(Builds, PipsPyTorchIsToldOfOneWithPtx) {
  run(R"(cp "$PROGRAMS/report_no_ptx" libtorch_cuda.so)");
  EXPECT_THAT(run("warpsim run -- ./libtorch_cuda.so").err,
              testing::ContainsRegex("pip's wheels.*conda create .*pytorch=2.5.1"));
  EXPECT_THAT(run("warpsim run --gpu rtx5090 -- ./libtorch_cuda.so").err,
              HasSubstr("pytorch=2.10"));
}

TEST_F(Builds, AKernelThatIsEmptyInANewerTargetsPtxNamesTheGpuToChoose) {
  const Outcome outcome = run(R"(warpsim run -- "$PROGRAMS/chosen_by_capability")");
  EXPECT_EQ(outcome.out, "cudaErrorNoKernelImageForDevice, 0\n");
  EXPECT_THAT(outcome.err, HasSubstr("choose --gpu rtx5090"));
  EXPECT_EQ(run(R"(warpsim run --gpu rtx5090 -- "$PROGRAMS/chosen_by_capability")").out,
            "cudaSuccess, 1\n");
}

TEST_F(Builds, ARunThatNeverReachedTheSimulatorSaysSo) {
  const Outcome outcome =
      run("mkdir tmp; TMPDIR=tmp warpsim run -- sh -c 'exit 3'; echo $?; ls tmp");
  EXPECT_EQ(outcome.out, "3\n");
  expect_one_message(outcome, "sh never reached the simulator");
  expect_clean(run(R"(warpsim run --quiet -- sh -c 'cd /; "$0" >/dev/null' "$PROGRAMS/report")"),
               "");
}

TEST_F(Builds, RunPassesOnInputSignalsAndDeathBySignal) {
  EXPECT_EQ(run("echo input | warpsim run -- cat").out, "input\n");
  EXPECT_EQ(run("warpsim run -- sh -c 'kill -USR1 $$'").status, 128 + SIGUSR1);
  write("script", "trap 'exit 7' TERM; echo >ready; while sleep 0.01; do :; done");
  EXPECT_EQ(run("mkfifo ready; warpsim run -- sh script & read <ready; kill $!; wait $!").status,
            7);
}

TEST_F(Builds, AnRpathOrAFullPathLeadsToOurLibraries) {
  for (const std::string name : {"libcudart.so.13", "libcudart.so.12", "libcudart.so.11.0",
                                 "libcuda.so.1", "libnvidia-ml.so.1"}) {
    write(name, "not a library");
    write("open.py",
          "import ctypes; ctypes.CDLL('./" + name + "'); print(open('/proc/self/maps').read())");
    EXPECT_THAT(run("warpsim run -- python3 open.py").out, HasSubstr("/lib/" + name + '\n'));
  }
}

TEST_F(Builds, TheEnvironmentKeepsTheUsersValuesAndIsSetOnlyOnce) {
  EXPECT_EQ(run(R"sh(export NVCC_APPEND_FLAGS="-DX='a b'" LD_LIBRARY_PATH=/a::/b
      eval "$(warpsim environment)"; first=$(env); eval "$(warpsim environment)"
      [ "$first" = "$(env)" ] && echo "$NVCC_APPEND_FLAGS ${LD_LIBRARY_PATH#"$ROOT"}")sh")
                .out,
            "-DX='a b' -Xptxas=-lineinfo /lib:/a::/b\n");
}

TEST_F(Builds, PtxasIsAskedOnlyOnceForAKernel) {
  write("bin/ptxas", "#!/bin/sh\necho $1 >>calls; exec " TOOLKIT_FOLDER "/ptxas \"$@\"");
  run(R"(chmod +x bin/ptxas; export PATH=$PWD/bin:$PATH XDG_CACHE_HOME=$PWD/cache
    for each in 1 2; do warpsim run --stats stats -- "$PROGRAMS/report_default"; done)");
  EXPECT_EQ(read("calls"), "--version\n--gpu-name=sm_90\n--version\n");
  EXPECT_THAT(read("stats"), HasSubstr(R"("registers_source":"ptxas")"));
}

TEST_F(Builds, HeavyANativeBuildRuns) {
  expect_clean(run_set_up(R"(nvcc -arch=native "$SOURCES/host.cu" && ./a.out)"), kOwnKernel);
}

TEST_F(Builds, HeavyTheStaticRuntimeOfCuda12WorksBesideThatOf13) {
  if (std::getenv("CUDA12_NVCC") == nullptr) GTEST_SKIP() << "CUDA12_NVCC names no nvcc of CUDA 12";
  expect_clean(run_set_up(R"("$CUDA12_NVCC" -ccbin g++ -arch=sm_90 "$SOURCES/host.cu" &&
                             ./a.out ./libplugin.so)"),
               kOwnKernel + "opened: 25 cudaSuccess\n");
}

TEST_F(Builds, HeavySeparateCompilationWorksWithEveryKindOfObject) {
  expect_separate_build_runs("-arch=sm_90 -G");
  expect_separate_build_runs("-arch=native");
}

TEST_F(Builds, HeavyLinkTimeOptimisationWorks) {
  if (!std::filesystem::exists(TOOLKIT_FOLDER "/../nvvm/lib64/libnvvm.so"))
    GTEST_SKIP() << "this toolkit's nvlink has no libnvvm";
  expect_separate_build_runs("-arch=sm_90 -dlto");
  expect_separate_build_runs("-arch=native -dlto");
}

TEST_F(Builds, HeavyCubinsMadeAtRunTimeCarryTheirPtx) {
  const Outcome outcome =
      run_set_up(R"(nvcc "$SOURCES/compiled_at_run_time.cu" -lnvrtc -lnvJitLink \
      -Xlinker -rpath=)" TOOLKIT_FOLDER R"(/../lib64
    LD_AUDIT= ./a.out && ! warpsim lower compiled.cubin 2>/dev/null &&
    ./a.out && warpsim lower compiled.cubin && warpsim lower linked.cubin)");
  EXPECT_THAT(outcome.out, testing::ContainsRegex("late.*st.global.*late.*st.global"))
      << outcome.err;
}

}  // namespace
}  // namespace warpsim::test
