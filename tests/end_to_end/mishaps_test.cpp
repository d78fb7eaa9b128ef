// What goes wrong around a run: disks, memory, signals and other runs.
#include <csignal>

#include "support/scratch.h"

namespace warpsim::test {
namespace {

const std::string kResult = "NVIDIA H100 80GB HBM3, 132 SMs: 7\n";

class Mishaps : public testing::Test, public Scratch {
 protected:
  // Of the file `stats`, whose every line must be whole.
  [[nodiscard]] std::string kernels_recorded() const {
    const Outcome outcome = run(R"sh(python3 -c 'import json
print(sum(json.loads(line)["type"] == "kernel" for line in open("stats")), end="")')sh");
    return outcome.out + outcome.err;
  }
};

TEST_F(Mishaps, AFullDiskIsReportedAndTheProgramGoesOn) {
  const Outcome outcome = run(R"(warpsim run --stats /dev/full -- "$PROGRAMS/report")");
  EXPECT_EQ(outcome.out, kResult);
  EXPECT_THAT(outcome.err, HasSubstr("missing from /dev/full: No space left on device"));
  for (const std::string command : {"gpus", "config", "forms"}) {
    const Outcome listing = run("warpsim " + command + " >/dev/full");
    EXPECT_EQ(listing.status, 1);
    EXPECT_THAT(listing.err, HasSubstr("No space left on device"));
  }
}

TEST_F(Mishaps, ASweepKeepsItsTableWhenTheDiskIsFull) {
  const std::string sweep =
      R"(warpsim sweep --gpu t4 --vary sm.count=2 --out out "$PROGRAMS/rereads")";
  ASSERT_EQ(run(sweep).status, 0);
  const std::string table = read("out/results.csv");
  const Outcome outcome = run("ln -s /dev/full out/results.csv.new; " + sweep);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("results.csv: No space left on device"));
  EXPECT_EQ(read("out/results.csv"), table);
  EXPECT_THAT(run(sweep).err, HasSubstr("wrote out/results.csv"));
}

TEST_F(Mishaps, AMissingFolderIsNamedBeforeAnyKernelRuns) {
  const Outcome outcome =
      run(R"(WARPSIM_STATS=absent/stats LD_LIBRARY_PATH=$ROOT/lib "$PROGRAMS/report")");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("absent/stats: No such file or directory"));
  EXPECT_THAT(run("touch file; warpsim sweep --vary sm.count=2 --out file/out -- true").err,
              HasSubstr("cannot make the folder file/out"));
}

TEST_F(Mishaps, ARunNeedsNeitherACacheNorATemporaryFolder) {
  const Outcome outcome = run(R"(touch file; XDG_CACHE_HOME=$PWD/file TMPDIR=$PWD/absent \
      warpsim run --quiet -- "$PROGRAMS/report_default")");
  EXPECT_EQ(outcome.out + outcome.err, kResult);
}

TEST_F(Mishaps, ASignalEndsAKernelAndKeepsThoseThatFinished) {
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    // The pipe closes only once the program itself has ended.
    const Outcome outcome = run(fmt::format(R"(set -m; rm -f pipe; mkfifo pipe
        warpsim run --stats stats -- "$PROGRAMS/report" endless >pipe &
        {{ read -r; kill -{} $!; cat; }} <pipe; wait $!)",
                                            signal));
    EXPECT_EQ(outcome.status, 128 + signal);
    EXPECT_EQ(kernels_recorded(), "1");
  }
}

TEST_F(Mishaps, AHostWithoutMemoryFailsTheAllocation) {
  const Outcome outcome = run(R"(ulimit -v 8000000; warpsim run -- "$PROGRAMS/report" vast)");
  EXPECT_THAT(outcome.out, testing::EndsWith(": cudaErrorMemoryAllocation\n"));
  EXPECT_THAT(outcome.err, HasSubstr("the host cannot reserve"));
  EXPECT_EQ(outcome.status, 0);
}

TEST_F(Mishaps, RunsAtOnceShareACacheAndAStatisticsFile) {
  const Outcome outcome = run(R"(export XDG_CACHE_HOME=$PWD/cache WARPSIM_STATS=stats
      for each in 1 2 3 4; do LD_LIBRARY_PATH=$ROOT/lib "$PROGRAMS/report_default" & done
      wait; ls cache/warpsim/ptxas | wc -l)");
  EXPECT_EQ(outcome.out, kResult + kResult + kResult + kResult + "1\n");
  EXPECT_EQ(kernels_recorded(), "4");
}

}  // namespace
}  // namespace warpsim::test
