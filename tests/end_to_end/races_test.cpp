// --sanitize race, on the races in ../programs/insight/planted_races.cu.
#include <csignal>

#include "end_to_end/planted.h"

namespace warpsim::test {
namespace {

Outcome run_race(const std::string& options, const std::string& arguments) {
  return Scratch().run(fmt::format(
      "warpsim run --quiet --gpu h100,h100 {} -- \"$PROGRAMS/planted_races_lineinfo\" {}", options,
      arguments));
}

struct Race {
  std::string name;
  std::string advice;
};

class PlantedRace : public testing::TestWithParam<Race> {};
INSTANTIATE_TEST_SUITE_P(All, PlantedRace,
                         testing::ValuesIn(std::vector<Race>{
                             {"sum", "atomicAdd"},
                             {"lanes", "__syncwarp()"},
                             {"warps", "__syncthreads()"},
                             {"blocks", "grid.sync()"},
                             {"last_wins", "only one thread"},
                             {"bytes", "only one thread"},
                             {"atomic_and_plain", "between them"},
                             {"narrow_atomic", "atomic only within its block"},
                             {"no_fence", "__threadfence() before it is set"},
                             {"no_second_fence", "__threadfence() after it reads the flag"},
                             {"narrow_fence", "orders only within its block"},
                             {"relaxed", "before it is set"},
                             {"lock", "a flag or a lock"},
                             {"last_block", "before it is set"},
                             {"overwritten", "to mend it"},
                             {"cluster", "cluster.sync()"},
                             {"async_copy", "cp.async.wait_group"},
                             {"async_neighbour", "__syncthreads()"},
                             {"bulk_load", "mbarrier"},
                             {"bulk_source", "cp.async.bulk.wait_group.read\n"},
                             {"bulk_store", "cp.async.bulk.wait_group\n"},
                             {"streams", "cudaStreamWaitEvent"},
                             {"graph", "nodes of the graph"},
                             {"destroyed", "cudaStreamWaitEvent"},
                             {"copy_in", "a copy or a fill in stream 1"},
                             {"copy_out", "a copy in the default stream"},
                             {"two_copies", "byte 60 of"},
                             {"fill", "a copy or a fill in stream 2"},
                             {"between_kernels", "before it is set"},
                             {"two_gpus", "atomicAdd_system"},
                             {"host_read", "read at global address"},
                             {"host_write", "write at global address"}}),
                         [](const auto& info) { return info.param.name; });

TEST_P(PlantedRace, IsFoundAtBothItsLinesInBothModes) {
  for (const std::string mode : {"", "--functional"}) {
    const Outcome outcome = run_race("--sanitize race " + mode, GetParam().name);
    EXPECT_EQ(outcome.status, 1) << mode;
    EXPECT_THAT(outcome.err, HasSubstr(GetParam().advice)) << mode;
    EXPECT_THAT(outcome.err, testing::AllOfArray(places_of("planted_races.cu", GetParam().name)))
        << mode;
  }
}

TEST_P(PlantedRace, IsGoneOnceMended) {
  for (const std::string mode : {"", "--functional"}) {
    const Outcome outcome = run_race("--sanitize race " + mode, GetParam().name + " mended");
    EXPECT_EQ(outcome.err, "") << mode;
    EXPECT_EQ(outcome.status, 0) << mode;
  }
}

// Its accesses are generic, and its atomics and fences are calls.
TEST_P(PlantedRace, IsTheSameInABuildForDebugging) {
  const std::string command =
      "warpsim run --quiet --functional --gpu h100,h100 --sanitize race -- "
      "$PROGRAMS/planted_races_debug " +
      GetParam().name;
  EXPECT_EQ(Scratch().run(command).status, 1);
  EXPECT_EQ(Scratch().run(command + " mended").err, "");
}

// Its threads read a vertex's level while others write it.
TEST(Races, TheSearchAmongTheWorkloadsHasOne) {
  const Outcome outcome =
      Scratch().run("warpsim run --quiet --functional --sanitize race -- $PROGRAMS/bfs small");
  EXPECT_THAT(outcome.err, HasSubstr("race: kernel bfs_expand"));
  EXPECT_THAT(outcome.err, HasSubstr("same value: kernel bfs_expand"));
}

TEST(Races, StoresOfOneValueAreReportedApartAndPass) {
  for (const std::string mode : {"", "--functional"}) {
    const Outcome outcome = run_race("--sanitize race " + mode, "same_value");
    EXPECT_EQ(outcome.status, 0) << mode;
    EXPECT_THAT(outcome.err, HasSubstr("same value: kernel same_value")) << mode;
    EXPECT_THAT(outcome.err, testing::AllOfArray(places_of("planted_races.cu", "same_value")));
  }
}

TEST(Races, ASumIsOneFindingThoughItsStoresAgree) {
  const Outcome outcome = run_race("--sanitize race", "sum");
  EXPECT_THAT(outcome.err, HasSubstr("made 1 finding\n"));
  EXPECT_THAT(outcome.err, testing::Not(HasSubstr("same value")));
}

TEST(HostAccess, IsFoundByTheOtherSanitizerTooAndOtherCrashesStayCrashes) {
  EXPECT_THAT(run_race("--sanitize memory", "host_read").err, HasSubstr("byte 12 of the device"));
  const Outcome crash = run_race("--sanitize memory", "null");
  EXPECT_EQ(crash.status, 128 + SIGSEGV);
  EXPECT_THAT(crash.err, testing::Not(HasSubstr("host access")));
}

}  // namespace
}  // namespace warpsim::test
