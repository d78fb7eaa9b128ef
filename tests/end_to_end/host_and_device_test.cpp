// Waits, sharing and costs between a program's host code and its kernels.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

class HostAndDevice : public testing::TestWithParam<std::string>, public Scratch {
 protected:
  [[nodiscard]] Outcome scene(const std::string& name, const std::string& options = "") const {
    return run(fmt::format("warpsim run --quiet {} {} -- $PROGRAMS/host_and_device {}", GetParam(),
                           options, name));
  }
};
INSTANTIATE_TEST_SUITE_P(Modes, HostAndDevice, testing::Values("", "--functional"));

TEST_P(HostAndDevice, AKernelThatAnotherThreadWillEndIsNoDeadlock) {
  const Outcome outcome = scene("late_signal", "--set host.deadlock_seconds=0.1");
  EXPECT_THAT(outcome.out, HasSubstr("cudaSuccess")) << outcome.err;
}

TEST_P(HostAndDevice, LocalArraysTakeMemoryOnlyWhereTheyAreTouched) {
  EXPECT_LT(std::stoi(scene("large_arrays").out), 256);
}

TEST_P(HostAndDevice, NoAtomicIsLostBetweenProcesses) {
  EXPECT_EQ(scene("two_processes", "--threads 1").out, fmt::format("{}\n", 2 * 64 * 128 * 500));
}

TEST_P(HostAndDevice, APointerFromAnotherModuleIsRefusedByName) {
  const Outcome outcome = scene("foreign_pointer");
  EXPECT_THAT(split(outcome.out, '\n'),
              ElementsAre(HasSubstr("cudaSuccess"), HasSubstr("cudaErrorNotSupported")));
  EXPECT_THAT(outcome.err, HasSubstr("another module's function"));
}

TEST(Ptxas, IsGivenOnlyTheKernelThatIsLaunched) {
  const Scratch scratch;
  scratch.write("ptxas", "#!/bin/sh\ncase $* in *entry=k*) cat >given;; esac");
  scratch.run(
      "chmod +x ptxas; PATH=$PWD:$PATH XDG_CACHE_HOME=$PWD warpsim run -- "
      "$PROGRAMS/host_and_device one_of_many_kernels");
  EXPECT_THAT(split(scratch.read("given"), '\n'),
              ElementsAre(".version 8.0", ".target sm_80", ".address_size 64",
                          ".visible .entry k(.param .u64 p) { ret; }"));
}

TEST(Ptxas, IsNotNeededToRefuseTheCommonMistakes) {
  const Outcome outcome =
      Scratch().run("PATH=$ROOT/bin warpsim run --quiet -- $PROGRAMS/ptx_texts");
  EXPECT_THAT(
      outcome.out,
      HasSubstr("a version to come: refused with 222\na newer target: refused with 218\n"
                "a target newer than the version: refused with 218\nan instruction newer than the "
                "target: refused with 218\n"
                "an instruction of sm_90a: refused with 218\na narrow source: refused with 218\n"
                "a wide result: refused with 218\ntoo many constants: refused with 218\n"));
}

TEST(Ptxas, HasItsOptionsFollowedFromAFatbinaryOrACubin) {
  const Scratch scratch;
  const auto expect = [&](const std::string& flags, const std::string& result, bool hits) {
    const Outcome outcome =
        scratch.run("nvcc -cudart shared " SOURCE_FOLDER "/tests/programs/builds/options.cu " +
                    flags + " && warpsim run --quiet --stats s -- ./a.out");
    EXPECT_EQ(outcome.out, result) << flags << outcome.err;
    EXPECT_EQ(nlohmann::json::parse(
                  split(scratch.read("s"), '\n').at(1))["counters"]["l1.load_hit_sectors"] > 0,
              hits)
        << flags;
  };
  expect("-arch=sm_90", "fused\n", true);
  expect("-arch=sm_90 -fmad=false -Xptxas -dlcm=cg", "rounded twice\n", false);
  expect("-gencode arch=compute_90,code=sm_90 -lineinfo -Xptxas --fmad,false,-flcm=cg",
         "rounded twice\n", false);
}

TEST(BulkStores, OfAWholeWarpWriteTheirSectorsOnce) {
  const Scratch scratch;
  scratch.run("warpsim run --stats s -- $PROGRAMS/across_blocks");
  EXPECT_EQ(
      nlohmann::json::parse(split(scratch.read("s"), '\n').at(1))["counters"]["l2.write_sectors"],
      1024 / 32);
}

}  // namespace
}  // namespace warpsim::test
