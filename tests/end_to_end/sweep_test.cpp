// `warpsim sweep`, on this machine and on Slurm.
#include "end_to_end/sweep_fixture.h"
#include "sweep/csv.h"

namespace warpsim::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::StartsWith;

const std::string kSweep = "warpsim sweep --gpu t4 --vary sm.count=2,4 --vary l2.size=64KiB,1MiB ";
const std::string kFirstPoint = "sm.count=2+l2.size=64KiB";

class Sweep : public SweepTest {
 protected:
  [[nodiscard]] std::string undisturbed_table() const {
    EXPECT_EQ(run("rm -f trouble; " + kSweep + "--jobs 1 --out plain -- ./app").status, 0);
    return read("plain/results.csv");
  }
};

TEST_F(Sweep, HasARowForEachPointAndKernelWithTheCyclesOfASingleRun) {
  const Outcome outcome = run(kSweep + "--out out -- ./app");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("[4/4 at "));
  EXPECT_THAT(column("sm.count"), ElementsAre("2", "2", "2", "2", "4", "4", "4", "4"));
  EXPECT_THAT(column("l2.size"),
              ElementsAre("64KiB", "64KiB", "1MiB", "1MiB", "64KiB", "64KiB", "1MiB", "1MiB"));
  EXPECT_THAT(column("kernel"), testing::Each("sum(int const*, int*)"));
  EXPECT_THAT(column("l2.write_sectors"), testing::Each("1024"));
  EXPECT_THAT(run("warpsim run --gpu t4 --set sm.count=4 --set l2.size=1MiB -- ./app").err,
              HasSubstr(": " + column("cycles").at(7) + " cycles"));
  EXPECT_EQ(read("out/points/" + kFirstPoint + "/stdout.txt"), "2 SMs, 64 KiB of L2\n");
  EXPECT_THAT(read("out/results.html"), HasSubstr(R"("keys":["sm.count","l2.size"])"));
  EXPECT_THAT(read("out/results.html"), Not(ContainsRegex("<(script|link)[^>]* (src|href)=")));
}

TEST_F(Sweep, MarksAPointThatFailsAndThenRunsOnlyThatAgain) {
  for (const auto& [trouble, status] :
       {std::pair{"exit 3", "failed"}, {"kill -KILL $$", "killed"}}) {
    write("trouble", trouble);
    EXPECT_EQ(run(kSweep + "--out out -- ./app").status, 1);
    EXPECT_THAT(column("status"), ElementsAre("ok", "ok", "ok", "ok", status, "ok", "ok"));
    EXPECT_EQ(column("cycles").at(4), "");
  }
  EXPECT_EQ(run("rm trouble; " + kSweep + "--out out -- ./app").status, 0);
  EXPECT_EQ(starts(), 6);
  EXPECT_EQ(read("out/results.csv"), undisturbed_table());
}

TEST_F(Sweep, GivesTheSameTableAfterItWasKilled) {
  const std::string sweep = "(echo $BASHPID >pid; exec " + kSweep + "--jobs 1 --out out -- ./app)";
  write("trouble", R"sh("$PROGRAMS/rereads"; kill -KILL $(<"$top/pid"); exec sleep 60)sh");
  EXPECT_EQ(run(sweep).status, 128 + 9);
  write("trouble", R"sh(kill -TERM $(<"$top/pid"); exec sleep 60)sh");
  EXPECT_EQ(run(sweep).status, 128 + 15);
  EXPECT_THAT(column("status"), ElementsAre("ok", "ok", "ok", "ok", "killed", "not run"));
  EXPECT_EQ(run("rm trouble; " + kSweep + "--out out -- ./app").status, 0);
  EXPECT_EQ(starts(), 6);
  EXPECT_EQ(read("out/results.csv"), undisturbed_table());
}

TEST_F(Sweep, ChecksEveryPointBeforeItStartsAny) {
  const std::pair<std::string, std::string> cases[] = {
      {"--vary sm.count=2,0 -- ./app", "--vary sm.count=0: sm.count must be"},
      {"--vary sm.count=2 --vary l2.slices=80,81 -- ./app",
       "at the point sm.count=2, l2.slices=81"},
      {"--vary sm.cuont=2 -- ./app", "the nearest is 'sm.count'"},
      {"--vary gpu=t4,t5 -- ./app", "'t5' is neither a file nor a shipped GPU"},
      {"--vary sm.count -- ./app", "expected KEY=A,B"},
      {"--vary sm.count=2,2 -- ./app", "'2' is given twice"},
      {"--vary sm.count=2 --vary SM.count=3 -- ./app", "varied twice"},
      {"--vary sm.count=$(seq -s, 101) --vary l1.latency=$(seq -s, 100) -- ./app", "at most 10000"},
      {"--vary sm.count=$(seq -s, 100) --vary l1.latency=$(seq -s, 100) --program 'b: ./app' ./app",
       "at most 10000"},
      {"--vary sm.count=2", "a sweep needs -- PROGRAM"},
      {"--vary sm.count=2 --baseline sm.count -- ./app", "expected KEY=VALUE"},
      {"--vary sm.count=2 --baseline '' -- ./app", "expected KEY=VALUE"},
      {"--vary sm.count=2 --baseline l2.size=1MiB -- ./app", "'l2.size' is not varied"},
      {"--vary sm.count=2,4 --baseline sm.count=3 -- ./app", "never '3'; its values are 2, 4"},
      {"--vary sm.count=2,4 --baseline sm.count=2,sm.count=4 -- ./app", "sm.count is given twice"},
      {"--vary sm.count=2 --jobs 0 -- ./app", "--jobs must be"},
      {"--vary sm.count=2 --time 5 -- ./app", "add --slurm"},
      {"--vary sm.count=2 --link absent -- ./app", "--link absent"},
      {"--vary sm.count=2 -- ./absent", "cannot run ./absent"}};
  for (const auto& [words, message] : cases) {
    const Outcome outcome = run("warpsim sweep --out out " + words);
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
  EXPECT_EQ(run("ls").out, "app\n");
}

TEST_F(Sweep, NeverOverwritesAnotherSweepButCanGrow) {
  const std::string sweep = "warpsim sweep --gpu t4 --out out ";
  run(sweep + "--vary sm.count=2,4 -- ./app");
  const std::string table = read("out/results.csv");
  for (const auto& [words, reason] :
       {std::pair{"--vary sm.count=2,8 -- ./app", "is not in this one"},
        {"--vary sm.count=2,4 --functional -- ./app", "another config"},
        {"--vary sm.count=2,4 --set l2.ways=8 -- ./app", "another config"},
        {"--vary sm.count=2,4 -- ./app more", "another command"}}) {
    EXPECT_THAT(run(sweep + words).err, HasSubstr(reason));
  }
  EXPECT_THAT(run("flock out/.lock " + sweep + "--vary sm.count=2,4 -- ./app").err,
              HasSubstr("another sweep is running"));
  EXPECT_EQ(read("out/results.csv"), table);
  EXPECT_EQ(run(sweep + "--vary sm.count=2,4,8 -- ./app").status, 0);
  EXPECT_THAT(read("out/results.csv"), StartsWith(table));
  EXPECT_EQ(starts(), 3);
  EXPECT_THAT(run("echo >>app; " + sweep + "--vary sm.count=2,4,8 -- ./app").err,
              HasSubstr("another build of it"));
  write("mine/results.csv", "kept");
  EXPECT_THAT(run(kSweep + "--out mine -- ./app").err, HasSubstr("would be overwritten"));
}

TEST_F(Sweep, LeavesAFolderOfTheFirstReleaseAsItIs) {
  const std::string sweep = "warpsim sweep --gpu t4 --vary sm.count=2 --out out ";
  run(sweep + "-- ./app; rm out/summary.csv");
  run("sed -i 's/^# Simulator: .*/# Simulator: 0123456789abcdef/' out/points/*/run.sh; cp -a out "
      "old");
  for (const char* program : {"-- ./app", "--program ./app"})
    EXPECT_THAT(run(sweep + program).err, HasSubstr("ran with another build of warpsim"));
  EXPECT_EQ(run("diff -r old out").status, 0);
  EXPECT_EQ(run("warpsim report out/points/*/stats.jsonl").status, 0);
}

TEST_F(Sweep, KeepsASummaryThatTheUserWrote) {
  const std::string sweep = "warpsim sweep --gpu t4 --vary sm.count=2 --out out -- ./app";
  run(sweep);
  write("out/summary.csv", "program,cycles\n");
  EXPECT_THAT(run(sweep).err, HasSubstr("summary.csv would be overwritten"));
  EXPECT_EQ(read("out/summary.csv"), "program,cycles\n");
}

TEST_F(Sweep, ArgumentsAndNamesStayText) {
  const Outcome outcome = run(
      R"sh(warpsim sweep --gpu t4 --out out --vary 'device.name==1+1,a "b" </script>,../c' -- ./app '$(touch x)' "it's" '*' '' $'a\nb')sh");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(column("device.name"), testing::IsSupersetOf({"'=1+1", "a \"b\" </script>", "../c"}));
  EXPECT_EQ(run("cat out/points/device.name=_1*/arguments").out, "$(touch x)\nit's\n*\n\na\nb\n");
  EXPECT_THAT(read("out/results.html"), Not(HasSubstr("\" </script>")));
  EXPECT_EQ(sweep::csv_field("@a,\"b\""), R"("'@a,""b""")");
}

TEST_F(Sweep, APointFindsItsInputsAndKeepsItsOutputs) {
  write("work/data/first", "1");
  write("work/second", "2");
  write("work/third", "3");
  write("fourth", "4");
  EXPECT_EQ(
      run(R"sh(cd work; warpsim sweep --vary gpu=t4,a100 --link third --out ../out -- sh -c 'cat "$0" "${1#*=}" third "$2" >made' ./data/first --in=second ../fourth)sh")
          .status,
      0);
  EXPECT_EQ(read("out/points/gpu=a100/made"), "1234");
  EXPECT_THAT(column("note"), ElementsAre("no kernel ran", "no kernel ran"));
}

TEST_F(Sweep, APointThatALimitStopsHasAResult) {
  EXPECT_EQ(
      run("warpsim sweep --gpu t4 --set sm.count=1 --vary limit.cycles=0,6000 --out out -- ./app")
          .status,
      0);
  EXPECT_THAT(column("status"), ElementsAre("ok", "ok", "limit"));
  EXPECT_EQ(column("note").at(2), "stopped at limit.cycles = 6000");
}

// Its commands note their arguments. The site allows arrays of 3, and only so many as `room` says.
class SweepOnAStandIn : public Sweep {
 protected:
  SweepOnAStandIn() {
    run("mkdir slurm; touch submitted");
    write("slurm/scontrol", "#!/bin/sh\necho 'MaxArraySize            = 3'");
    write("slurm/squeue", "#!/bin/sh\necho \"$SQUEUE_STATES $*\" >asked");
    write("slurm/sbatch", R"sh(#!/bin/sh
        [ "$(wc -l <submitted)" -lt "$room" ] || { echo 'too many jobs'; exit 1; }
        echo "$*" >>submitted; echo "Submitted batch job 4$(wc -l <submitted) on cluster far")sh");
    run("chmod +x slurm/*");
  }

  [[nodiscard]] Outcome sweep(const std::string& variables, const std::string& options) const {
    return run("PATH=$PWD/slurm:$PATH " + variables + ' ' + kSweep + "--slurm --out out " +
               options + " -- ./app");
  }
};

TEST_F(SweepOnAStandIn, ObeysTheSitesArraySizeAndTheJobsAcrossArrays) {
  (void)sweep("room=9", "-j 2");
  EXPECT_THAT(split(read("submitted"), '\n'),
              ElementsAre(AllOf(HasSubstr("--array=0-2%2"), Not(HasSubstr("--dependency"))),
                          AllOf(HasSubstr("--array=0-0%2"),
                                HasSubstr("--dependency=afterany:41 --clusters=far"))));
}

TEST_F(SweepOnAStandIn, SaysWhatWasSubmittedWhenALaterArrayIsRefused) {
  const Outcome outcome = sweep("room=1", "");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(
      outcome.err,
      HasSubstr("refused the last 1 of 4 points: too many jobs\nThe first 3 were submitted"));
}

TEST_F(SweepOnAStandIn, AsksForItsJobsWhereTheyAreAndInEveryState) {
  (void)sweep("room=9 SQUEUE_STATES=RUNNING", "--sbatch=--clusters=far");
  EXPECT_THAT(read("asked"), AllOf(HasSubstr("--clusters=far"), Not(HasSubstr("RUNNING"))));
}

TEST_F(SweepOnAStandIn, SubmitsOnlyThePointsOfAProgramThatIsNew) {
  run(kSweep + "--out out -- ./app");
  (void)sweep("room=9", "--program 'new: ./app 1'");
  EXPECT_THAT(split(read("submitted"), '\n'),
              ElementsAre(HasSubstr("warpsim program=new+" + kFirstPoint + " program=new+"),
                          testing::EndsWith("warpsim program=new+sm.count=4+l2.size=1MiB")));
}

TEST_F(Sweep, HeavyGivesTheSameSummaryOfSeveralProgramsOnSlurm) {
  write("list", "one: ./app\n'two $(streams)': \"" PROGRAM_FOLDER "/rereads\" together\n");
  const std::string sweep =
      "warpsim sweep --gpu t4 --vary sm.count=2,4 --baseline sm.count=2 --programs list --out ";
  const Outcome outcome = run("'" SOURCE_FOLDER "/tests/with_slurm.sh' " + sweep + "far --slurm");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  ASSERT_EQ(run(sweep + "near").status, 0);
  EXPECT_EQ(read("far/summary.csv"), read("near/summary.csv"));
}

TEST_F(Sweep, HeavyGivesTheSameTableOnSlurm) {
  write(
      "trouble",
      R"(scontrol show job "$SLURM_JOB_ID" >"$top/job"; scancel "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"; exec sleep 60)");
  write("script", "sweep() { " + kSweep + R"sh(--slurm --out 'on %j $(slurm)' "$@" -- ./app; }
    sweep --partition absent 2>refusal
    sweep --partition other --account mine --time 7 --mem 200M --sbatch=--comment=noted --jobs 3
    cp on*/results.csv first.csv; rm trouble
    sweep && cp on*/results.csv second.csv)sh");
  const Outcome outcome = run("'" SOURCE_FOLDER "/tests/with_slurm.sh' bash script");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(read("refusal"), ContainsRegex("Slurm refused the jobs:.*partition"));
  for (const char* request : {"Partition=other", "Account=mine", "TimeLimit=00:07:00",
                              "MinMemoryNode=200M", "Comment=noted", "ArrayTaskThrottle=3"})
    EXPECT_THAT(read("job"), HasSubstr(request));
  EXPECT_THAT(read("first.csv"), HasSubstr("\n4,64KiB,killed,"));
  EXPECT_EQ(starts(), 5);
  EXPECT_EQ(read("second.csv"), undisturbed_table());
}

}  // namespace
}  // namespace warpsim::test
