// Work that goes on while a warp does, and the waits for it.
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

// An mbarrier at `b` that expects one arrival, and 32 KiB at `s`.
const std::string kSetUp =
    ".shared .align 1024 .b8 s[32768]; .shared .b64 b; setp.eq.u32 %p1, %t, 0;"
    "@%p1 mbarrier.init.shared.b64 [b], 1; bar.sync 0;\n";
const std::string kWait =
    "again: mbarrier.try_wait.parity.shared.b64 %p2, [b], 0; @!%p2 bra again;";

// The cycles that the first thread counts over `body`.
s64 span_of(const std::string& body, const Simulation& simulation = {}) {
  const auto result = simulation.run(kSetUp + "mov.u32 %r30, %clock;" + body +
                                     "mov.u32 %r31, %clock; sub.u32 %r31, %r31, %r30;"
                                     "@%p1 st.global.u32 [%out], %r31;");
  EXPECT_EQ(result.fault, "");
  return result.memory[0];
}

std::string bulk_load(u32 bytes, u32 expected) {
  return fmt::format(
      "@%p1 mbarrier.arrive.expect_tx.shared.b64 _, [b], {};"
      "@%p1 cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [s], [%out], {}, [b];",
      expected, bytes);
}

TEST(Background, AWaitForCopiesLeavesTheNewestGroupsUnderWay) {
  const std::string copy = "cp.async.cg.shared.global [s], [%out+1024], 16; cp.async.commit_group;";
  EXPECT_LT(span_of(copy + "cp.async.wait_group 1;", {.overrides = {"constant.group_latency=0"}}),
            30);
  EXPECT_GT(span_of(copy + "cp.async.wait_group 0;"), 400);
  EXPECT_GT(span_of(copy + "cp.async.commit_group; cp.async.wait_group 1;"), 400);
  EXPECT_GT(span_of("cp.async.ca.shared.global [s], [%out+1024], 4; cp.async.wait_all;"), 400);
}

TEST(Background, ABulkCopyMovesItsBytesThroughL2AndTakesItsLatency) {
  const auto result = Simulation().run(kSetUp + bulk_load(4096, 4096) + kWait);
  EXPECT_EQ(result.counts.named("bulk.bytes"), 4096);
  EXPECT_EQ(result.counts.named("l2.read_sectors"), 128);
  EXPECT_EQ(result.counts.named("l1.load_sectors"), 0);
  const auto with_latency = [](const char* cycles) {
    return span_of(bulk_load(16, 16) + kWait,
                   {.overrides = {fmt::format("bulk.latency={}", cycles), "dram.refresh_ns=0"}});
  };
  EXPECT_NEAR(with_latency("1020") - with_latency("20"), 1000, 2);
}

TEST(Background, AWarpSleepsAtAnMbarrierInsteadOfPolling) {
  const auto issued = [](const char* latency) {
    return Simulation{.overrides = {fmt::format("bulk.latency={}", latency)}}
        .run(kSetUp + bulk_load(16, 16) + kWait)
        .counts.named("issued_warp_instructions");
  };
  EXPECT_EQ(issued("20"), issued("5000"));
}

TEST(Background, AWaitEndsAtItsTimeLimit) {
  // 1000 ns are 1980 cycles.
  EXPECT_NEAR(span_of("mbarrier.try_wait.parity.shared.b64 %p2, [b], 0, 1000; @%p2 trap;"), 1980,
              80);
}

TEST(Background, BytesThatNeverComeAreADeadlock) {
  const std::string body = kSetUp + bulk_load(16, 32) + kWait;
  for (const bool is_timed : {true, false}) {
    EXPECT_THAT(Simulation{.is_timed = is_timed}.run(body).fault,
                HasSubstr("warp 0 waits at PTX line 3 for arrivals or bytes that have not come"));
  }
}

TEST(Background, ABulkCopyOfAnOddSizeIsAFault) {
  EXPECT_THAT(Simulation().run(kSetUp + bulk_load(24, 24)).fault, HasSubstr("no multiple of 16"));
}

TEST(Background, WarpgroupProductsAreBoundByTheTensorCoreOrBySharedMemory) {
  const auto span = [](u32 count, const std::string& left) {
    std::string body = "mov.u64 %rd1, 64; wgmma.fence.sync.aligned;";
    for (u32 i = 0; i < count; ++i) {
      body +=
          "wgmma.mma_async.sync.aligned.m64n16k8.f32.tf32.tf32 {%f0, %f1, %f2, %f3, %f4, %f5, %f6, "
          "%f7}, " +
          left + ", %rd1, 1, 1, 1;";
    }
    return span_of(body + "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;",
                   {.block = {128}});
  };
  // 4 units of work at 2 cycles each; or 4 warps that each read 4 tiles of A and 1 of B.
  EXPECT_EQ(span(30, "{%t, %t, %t, %t}") - span(20, "{%t, %t, %t, %t}"), 10 * 8);
  EXPECT_EQ(span(30, "%rd1") - span(20, "%rd1"), 10 * 20);
}

TEST(Background, HoppersInstructionsAreRefusedByNameOnAnOlderGpu) {
  const Simulation ampere{.overrides = {"device.compute_capability=8.0"}};
  EXPECT_THAT(error_of([&] { return ampere.run("wgmma.fence.sync.aligned;"); }),
              HasSubstr("'wgmma.fence.sync.aligned' needs sm_90, and this GPU is sm_80"));
}

TEST(Clusters, GiveTheSameCyclesInAnyOrderOfSms) {
  Simulation simulation{.grid = {16}, .block = {64}, .cluster = {4}};
  const std::string body =
      kSetUp +
      "barrier.cluster.arrive; barrier.cluster.wait; mov.u32 %r1, %cluster_ctarank; xor.b32 %r1, "
      "%r1, 3;"
      "mapa.shared::cluster.u32 %r2, b, %r1; mapa.shared::cluster.u32 %r3, s, %r1; mov.u32 %r4, "
      "%ctaid.x;"
      "@%p1 st.shared::cluster.u32 [%r3], %r4; @%p1 mbarrier.arrive.shared::cluster.b64 _, [%r2];" +
      kWait + "ld.shared.u32 %r5, [s]; mad.wide.u32 %rd1, %r4, 4, %out; st.global.u32 [%rd1], %r5;";
  const auto result = simulation.run(body);
  EXPECT_THAT(std::vector(&result.memory[4], &result.memory[8]), ElementsAre(7, 6, 5, 4));
  simulation.steps_in_reverse = true;
  EXPECT_EQ(simulation.run(body), result);
}

TEST(Counters, ThreadInstructionsCountTheLanesThatComeToEach) {
  for (const bool is_timed : {true, false}) {
    const auto result = Simulation{.is_timed = is_timed}.run(
        "setp.ge.u32 %p1, %t, 5; @%p1 bra end; add.u32 %r1, %t, 1; st.global.u32 [%out], %r1; end: "
        "ret;");
    EXPECT_EQ(result.counts.named("ptx_warp_instructions"), 7);
    EXPECT_EQ(result.counts.named("ptx_thread_instructions"), 5 * 32 + 2 * 5);
  }
}

}  // namespace
}  // namespace warpsim::test
