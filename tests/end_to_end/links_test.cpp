// The host's memory, managed memory, peers and TLBs, as programs and their users see them.
#include "end_to_end/statistics_fixture.h"

namespace warpsim::test {
namespace {

using Links = StatisticsTest;
using testing::_;
using testing::Ge;
using testing::Gt;

const std::string kTwoGpus = "--set device.count=2 ";

TEST_F(Links, TheHostsMemoryIsAsFastAsTheLinkAndNamedAsTheBottleneck) {
  const std::vector<Json> kernels = simulate(
      "far_memory pinned", "--set link.gb_per_second=10 --set link.header_bytes=23 --trace t");
  EXPECT_THAT(counts(kernels, "link.in_bytes"), ElementsAre(kMiB, kMiB));
  EXPECT_THAT(counts(kernels, "link.out_bytes"), ElementsAre(0, kMiB));
  EXPECT_THAT(counts(kernels, "dram.read_bytes"), ElementsAre(0, 0));
  // Each line of 128 bytes has a header of 23.
  EXPECT_NEAR(kernels[0]["microseconds"], 124, 8);
  EXPECT_NEAR(kernels[0]["counters"]["link.in_ps"], 124e6, 1e6);
  EXPECT_NEAR(kernels[1]["counters"]["link.out_ps"], 124e6, 25e6);
  EXPECT_GT(kernels[0]["counters"]["memory.far_cycles"], 2000 * kMiB / 128);
  EXPECT_THAT(counts(kernels, "uncertain.host_sectors"), ElementsAre(kMiB / 32, kMiB / 16));
  EXPECT_THAT(outcome.err, HasSubstr("bottleneck: the link to the host"));
  EXPECT_THAT(read("t"), HasSubstr("\"bottleneck\":\"the link to the host\""));
  EXPECT_THAT(counts(simulate("far_memory registered"), "link.in_bytes"), ElementsAre(Ge(kMiB)));
}

TEST_F(Links, ManagedMemoryGoesBackAndForthAsTheHostTouchesIt) {
  for (const std::string options : {"", "--sample", "--sanitize memory"}) {
    EXPECT_THAT(counts(simulate("far_memory host_touches", options), "managed.migrated_bytes"),
                ElementsAre(2 * kMiB, 0, 64 * kKiB, 2 * kMiB))
        << options;
    EXPECT_EQ(outcome.out, "2\n6\n");
    EXPECT_THAT(outcome.err, HasSubstr("bottleneck: page faults on managed memory"));
  }
}

TEST_F(Links, WithColdCachesManagedMemoryIsOnTheGpuAsUnderAProfiler) {
  EXPECT_THAT(counts(simulate("far_memory host_touches", "--cold-caches"), "managed.faults"),
              ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(outcome.err, HasSubstr("no page faults"));
}

TEST_F(Links, EachLatencyAndIntervalOfALinkCounts) {
  const auto microseconds = [this](const std::string& scene, const std::string& setting) {
    const std::string options = kTwoGpus + "--set " + setting;
    double sum = 0;
    for (const Json& kernel : simulate("far_memory " + scene, options))
      sum += kernel["microseconds"].get<double>();
    return sum;
  };
  for (const auto& [scene, key, low, high] :
       {std::tuple{"pinned", "link.access_latency_ns", 1000, 9000},
        {"pinned", "link.read_interval_ns", 1, 10},
        {"pinned", "link.write_interval_ns", 1, 10},
        {"peer_enabled", "nvlink.access_latency_ns", 1000, 9000}}) {
    EXPECT_GT(microseconds(scene, fmt::format("{}={}", key, high)),
              microseconds(scene, fmt::format("{}={}", key, low)) + 5)
        << key;
  }
  simulate("far_memory queued_copy",
           "--set link.latency_ns=90000 --set link.queued_latency_ns=50000");
  EXPECT_NEAR(printed_numbers().at(0), 50, 2);
}

TEST_F(Links, ALaunchThatIsNotTimedMovesManagedMemoryToo) {
  EXPECT_EQ(
      simulate("far_memory host_touches", "--time-launches 1").at(1)["counters"]["managed.faults"],
      0);
}

TEST_F(Links, NewMemoryFaultsWithoutACopyAndAPrefetchOrAFillSparesTheFaults) {
  const std::vector<Json> untouched = simulate("far_memory untouched");
  EXPECT_THAT(counts(untouched, "managed.faults"), ElementsAre(6));
  EXPECT_THAT(counts(untouched, "managed.migrated_bytes"), ElementsAre(0));
  const std::string times = "--set managed.fault_us=10 --set managed.wake_us=40";
  EXPECT_NEAR(simulate("far_memory untouched", times).at(0)["counters"]["managed.fault_cycles"],
              (40 + 6 * 10) * 1980, 10);
  EXPECT_THAT(counts(simulate("far_memory prefetched", "--trace t"), "managed.migrated_bytes"),
              ElementsAre(0, kMiB));
  EXPECT_THAT(read("t"), HasSubstr("prefetch of managed memory"));
  EXPECT_THAT(counts(simulate("far_memory filled"), "managed.faults"), ElementsAre(0));
  EXPECT_EQ(outcome.out, "1\n");
}

TEST_F(Links, AdviceDecidesWhetherMemoryMoves) {
  const std::vector<Json> copied = simulate("far_memory read_mostly");
  EXPECT_THAT(counts(copied, "managed.migrated_bytes"), ElementsAre(kMiB, 0, 0));
  EXPECT_THAT(counts(copied, "managed.faults"), ElementsAre(Gt(0), 0, Gt(0)));
  const std::vector<Json> mapped = simulate("far_memory preferring_host");
  EXPECT_THAT(counts(mapped, "managed.faults"), ElementsAre(16, 0, 0));
  EXPECT_THAT(counts(mapped, "link.in_bytes"), ElementsAre(kMiB, kMiB, kMiB));
  const std::vector<Json> direct = simulate("far_memory accessed_by");
  EXPECT_THAT(counts(direct, "managed.faults"), ElementsAre(0, 0, 0));
  EXPECT_THAT(counts(direct, "link.out_bytes"), ElementsAre(0, 0, kMiB));
}

TEST_F(Links, AFullGpuEvictsAndItsPolicyMatters) {
  const auto evicted = [this](const std::string& options) {
    const u64 bytes =
        counts(simulate("far_memory oversubscribed", "--set dram.size=16MiB " + options),
               "managed.evicted_bytes")
            .at(1);
    EXPECT_EQ(outcome.out, "7\n");
    return bytes / kMiB;
  };
  EXPECT_EQ(evicted(""), 4);
  EXPECT_THAT(outcome.err, HasSubstr("out of the full GPU"));
  EXPECT_GT(evicted("--set managed.prefetcher=none"), 0);
  const Outcome faulty =
      run("warpsim run --plugin $PROGRAMS/faulty.so --set dram.size=16MiB --set "
          "managed.eviction=no_page -- $PROGRAMS/far_memory oversubscribed");
  EXPECT_EQ(faulty.status, 1);
  EXPECT_THAT(faulty.err, HasSubstr("chose page 8 of 8"));
}

TEST_F(Links, ManagedMemoryMovesBetweenGpus) {
  const std::vector<Json> kernels = simulate("far_memory managed_by_two", kTwoGpus);
  EXPECT_THAT(counts(kernels, "managed.migrated_bytes"), ElementsAre(2 * kMiB, 2 * kMiB));
  EXPECT_LT(kernels[1]["cycles"], kernels[0]["cycles"]);
  EXPECT_EQ(outcome.out, "2\n");
}

TEST_F(Links, APeersMemoryNeedsPermissionOfItsOwnKind) {
  for (const std::string mode : {"", "--functional"}) {
    for (const std::string scene : {"", "_disabled", "_reset", "_pool", "_mapping"}) {
      simulate("far_memory peer" + scene, kTwoGpus + mode);
      EXPECT_EQ(outcome.out, "cudaErrorIllegalAddress 0\n") << scene;
    }
    for (const std::string scene : {"_enabled", "_pool_opened", "_mapping_opened"}) {
      const std::vector<Json> kernels = simulate("far_memory peer" + scene, kTwoGpus + mode);
      EXPECT_EQ(outcome.out, "cudaSuccess 33\n") << scene;
      EXPECT_THAT(counts(kernels, "nvlink.in_bytes"), ElementsAre(mode.empty() ? kMiB : 0, _));
    }
  }
}

TEST_F(Links, NvlinkIsBusyForThePacketsAndTheirHeaders) {
  const Json counters =
      simulate("far_memory peer_enabled", kTwoGpus + "--set nvlink.gb_per_second=100")
          .at(0)["counters"];
  const double picoseconds = 10.0 * kMiB * (128 + 16) / 128;
  EXPECT_EQ(counters["nvlink.out_bytes"], kMiB);
  EXPECT_NEAR(counters["nvlink.in_ps"].get<double>() / picoseconds, 1, 0.12);
  EXPECT_NEAR(counters["nvlink.out_ps"].get<double>() / picoseconds, 1, 0.12);
}

TEST_F(Links, APeerCopyTakesNvlinkOnlyWithAccess) {
  const auto rate = [this](const std::string& scene, const std::string& options = "") {
    simulate("far_memory " + scene, kTwoGpus + "--set link.gb_per_second=50 " + options);
    return printed_numbers().at(0);
  };
  EXPECT_NEAR(rate("peer_copy"), 50, 1);
  EXPECT_NEAR(rate("peer_copy_enabled"), 450 * 256 / 272.0, 20);
  EXPECT_NEAR(rate("peer_copy_enabled", "--set nvlink.gb_per_second=0"), 50, 1);
}

TEST_F(Links, TlbsMissOnlyBeyondTheirReach) {
  const Json usual = simulate("far_memory many_pages").at(0);
  EXPECT_EQ(usual["counters"]["tlb.l1_misses"], 64 - 16);
  EXPECT_EQ(usual["counters"]["tlb.walks"], 0);
  const Json small =
      simulate("far_memory many_pages", "--set tlb.l2_entries=8 --set tlb.walk_latency=5000").at(0);
  EXPECT_EQ(small["counters"]["tlb.walks"], 64 - 16 - 8);
  EXPECT_EQ(small["counters"]["tlb.walk_cycles"], 5000 * (64 - 16 - 8));
  EXPECT_THAT(run("warpsim report s -o page; cat page").out, HasSubstr("misses in the TLBs"));
  const auto cycles = [this](const std::string& setting) {
    return simulate("far_memory many_pages", "--set tlb.l2_entries=8 --set " + setting)
        .at(0)["cycles"]
        .get<double>();
  };
  EXPECT_NEAR(cycles("tlb.l2_latency=1010") - cycles("tlb.l2_latency=10"), 1000 * (64 - 16), 2000);
  EXPECT_GT(cycles("tlb.walk_interval=5000"), 5000 * (64 - 16 - 8 - 1));
  EXPECT_EQ(simulate("far_memory many_pages", "--set tlb.page_size=1GiB")
                .at(0)["counters"]["tlb.l1_misses"],
            0);
}

class Ring : public StatisticsTest,
             public testing::WithParamInterface<std::tuple<std::string, int>> {};
INSTANTIATE_TEST_SUITE_P(AllReduce, Ring,
                         testing::Combine(testing::Values("copies", "stores", "flags"),
                                          testing::Values(2, 4, 8)));

// The link is slow, so that a small array keeps it busy for far longer than the launches take.
TEST_P(Ring, IsRightAndBoundByNvlink) {
  const auto [way, gpus] = GetParam();
  simulate(fmt::format("ring_all_reduce {} 2", way),
           fmt::format("--set device.count={} --set nvlink.gb_per_second=2", gpus));
  ASSERT_THAT(outcome.out, testing::StartsWith("PASS "));
  EXPECT_NEAR(std::stod(outcome.out.substr(5)), 1.8, 0.2);
  if (way != "copies") {
    EXPECT_THAT(outcome.err, HasSubstr("bottleneck: NVLink's bandwidth"));
  }
}

}  // namespace
}  // namespace warpsim::test
