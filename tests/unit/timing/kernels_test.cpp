// The whole cycle model on small kernels, with answers worked by hand from the H100's config.
#include "config/reader.h"
#include "lower/lower.h"
#include "timing/sm/instruction_cache.h"
#include "timing/sm/load_counters.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

// What one more copy of `instructions` adds to a kernel.
double cycles_each(const Simulation& simulation, const std::string& instructions) {
  const auto cycles = [&](int count) {
    return simulation
        .run(
            ".shared .align 4 .b8 s[4096]; mov.u32 %r1, %t; mov.u32 %r3, s; mad.lo.u32 %r2, %t, "
            "128, %r3;" +
            repeated(instructions, count) +
            "setp.eq.u32 %p1, %r1, 12345; @%p1 st.global.u32 [%out], %r1;")
        .cycles;
  };
  return static_cast<double>(cycles(120) - cycles(20)) / 100;
}

// How often a kernel waits for the latency that `key` sets.
s64 times_paid(const std::string& key, const std::string& body) {
  const auto cycles = [&](int latency) {
    return Simulation{.overrides = {fmt::format("{}={}", key, latency)}}.run(body).cycles;
  };
  return std::lround(static_cast<double>(cycles(2000) - cycles(1000)) / 1000);
}

TEST(Pipes, ADependentChainRunsAtTheLatency) {
  EXPECT_EQ(cycles_each({}, "mad.lo.u32 %r1, %r1, %r1, 3;"), 4);
  EXPECT_EQ(cycles_each({}, "popc.b32 %r1, %r1;"), 17);
  EXPECT_EQ(cycles_each({.overrides = {"pipe.special_latency=30"}}, "popc.b32 %r1, %r1;"), 30);
  EXPECT_EQ(cycles_each({}, "bar.sync 0;"), 14);
}

TEST(Pipes, ASequenceWithABranchHoldsItsWarpToTheEnd) {
  // Independent or not, divisions do not overlap: 57 cycles to the join's end, and one to start.
  EXPECT_EQ(cycles_each({}, "div.rn.f32 %r1, %r1, %r3;"), 58);
  EXPECT_EQ(
      cycles_each({},
                  "div.rn.f32 %r1, %r1, %r3; div.rn.f32 %r2, %r2, %r3; st.shared.u32 [%r3], %r2;"),
      117);
}

TEST(LoadCounters, ALoadThatSharesACounterIsAwaitedEarly) {
  const std::string body =
      "ld.global.u32 %r1, [%out]; ld.global.u32 %r2, [%out+4]; popc.b32 %r1, %r1; popc.b32 %r2, "
      "%r2;"
      "st.global.v2.u32 [%out+8], {%r1, %r2};";
  const ptx::Module module = ptx::parse(kernel_around(body), "test.ptx");
  const auto awaited = [&module](const std::string& counters) {
    const config::Config config = config::read_gpu("h100", {"sm.load_counters=" + counters});
    const auto kernel = lower::lower({module, module.functions[0], config, {}});
    const auto waits = timing::waits_on_counters(*kernel, timing::first_uses(*kernel), config);
    return std::pair(waits[2].size(), waits[3].size());
  };
  EXPECT_EQ(awaited("2"), std::pair(1UL, 1UL));
  EXPECT_EQ(awaited("1"), std::pair(2UL, 0UL));
}

TEST(Pipes, AResultTakesACycleMoreToReachTheOtherPipe) {
  const std::string shift = "shf.l.wrap.b32 %r1, %r1, %t, 3;";
  EXPECT_NEAR(cycles_each({}, shift + shift), 8, 0.1);
  EXPECT_NEAR(cycles_each({}, shift + "mad.lo.u32 %r1, %r1, %r1, 3;"), 10, 0.1);
}

TEST(L1Cache, MergesAWarpsStoresThatFollowEachOtherToOneSector) {
  std::string body = ".reg .b64 %a; mov.u64 %a, %out;";
  for (int i = 0; i < 8; ++i) body += fmt::format("st.global.u32 [%a+{}], %t;", 4 * i);
  const Counts merged = Simulation{.block = {1}}.run(body).counts;
  EXPECT_EQ(merged.named("l1.merged_store_sectors"), 7);
  EXPECT_EQ(merged.named("l2.write_sectors"), 1);
  const Counts apart =
      Simulation{.block = {1}, .overrides = {"l1.store_merge_cycles=0"}}.run(body).counts;
  EXPECT_EQ(apart.named("l2.write_sectors"), 8);
}

TEST(Pipes, ManyWarpsRunAtTheInterval) {
  // Eight warps share each sub-core.
  EXPECT_NEAR(cycles_each({.block = {1024}}, "popc.b32 %r1, %r1;"), 8 * 8, 1.5);
  EXPECT_NEAR(cycles_each({.block = {1024}}, "mad.lo.u32 %r1, %r1, %r1, 3;"), 8 * 2, 0.5);
}

TEST(InstructionCache, FetchesSixLinesInATripAndKeepsWhatFits) {
  const auto cycles_of_turn = [](u32 lines, int turns) {
    timing::InstructionCache cache(config::read_gpu("h100", {"fetch.group_latency=99"}));
    cache.start(lines, Cycles{292});
    Cycle start, now;
    for (int turn = 0; turn < turns; ++turn) {
      start = now;
      for (u32 line = 0; line < lines; ++line) {
        if (cache.usable()[line] == timing::InstructionCache::kUnasked) cache.demand(line, now);
        now = std::max(now, cache.usable()[line].until()) + Cycles{8};
      }
    }
    return static_cast<double>((now - start).count) / lines;
  };
  EXPECT_NEAR(cycles_of_turn(240, 1), (99 + 8) / 6.0, 0.5);
  EXPECT_EQ(cycles_of_turn(240, 2), 8);
  EXPECT_NEAR(cycles_of_turn(600, 2), (99 + 8) / 6.0, 0.5);
  EXPECT_NEAR(cycles_of_turn(1200, 2), (292 + 8) / 6.0, 0.5);
  EXPECT_GT(cycles_each({.overrides = {"fetch.lines_ahead=1"}}, "mad.lo.u32 %r1, %r1, %r1, 3;"),
            12);
}

TEST(SharedMemory, AConflictTakesAPassForEachLane) {
  EXPECT_NEAR(cycles_each({}, "st.shared.u32 [%r2], %r1;"), 32, 0.05);
}

TEST(Stalls, AccountForEveryCycleInWhichAWarpDoesNotIssue) {
  const auto result =
      Simulation{
          .grid = {40}, .block = {200}, .overrides = {"sm.count=2", "l1.requests_in_flight=8"}}
          .run(
              "mul.wide.u32 %rd1, %t, 64; add.u64 %rd1, %out, %rd1; ld.global.u32 %r1, [%rd1]; "
              "div.u32 %r1, %t, %r1;"
              "red.global.add.u32 [%rd1], %r1; bar.sync 0; membar.gl; nanosleep.u32 50; "
              "atom.global.inc.u32 %r2, [%out], 9;"
              "shfl.sync.bfly.b32 %r2, %r2, 1, 31, -1; st.global.u32 [%rd1+4], %r2;");
  u64 stalled = 0;
  for (std::size_t i = 0; i < timing::kStallCount; ++i)
    stalled += result.counts[counter_of(static_cast<timing::Stall>(i))];
  EXPECT_EQ(stalled + result.counts.named("issued_warp_instructions"),
            result.counts.named("warp_cycles"));
  for (const char* reason : {"stall.barrier", "stall.fence", "stall.sleep", "stall.global_memory",
                             "stall.memory_queue", "stall.pipe_busy"}) {
    EXPECT_GT(result.counts.named(reason), 0) << reason;
    EXPECT_LT(result.counts.named(reason), result.counts.named("warp_cycles")) << reason;
  }
}

TEST(Dispatcher, RunsBlocksInWavesOfTheOccupancy) {
  const auto cycles = [](u32 blocks) {
    return Simulation{.grid = {blocks}, .overrides = {"sm.count=3", "sm.max_blocks=2"}}
        .run("nanosleep.u32 10000;")
        .cycles;
  };
  EXPECT_NEAR(cycles(6), cycles(1), 20);
  EXPECT_NEAR(cycles(7), cycles(1) + 19800 + 270, 40);
}

TEST(Dispatcher, WarpsThatHaveLeftMakeRoomOnceABlockEnds) {
  // Three blocks fill the SM. The first ends early, and then there is room for more than one.
  const auto cycles = [](int staying) {
    return Simulation{
        .grid = {5}, .block = {256}, .overrides = {"sm.count=1", "sm.max_threads=768"}}
        .run(fmt::format("setp.ge.u32 %p1, %t, {}; @%p1 exit; mov.u32 %r1, %ctaid.x;"
                         "mad.lo.u32 %r1, %r1, %r1, 1; shl.b32 %r1, %r1, 10; nanosleep.u32 %r1;",
                         32 * staying))
        .cycles;
  };
  // The blocks sleep about 1, 2, 5, 10 and 17 us. The last follows the second or the first.
  EXPECT_NEAR(cycles(8) - cycles(1), 1024 * 1.98, 200);
}

TEST(Branches, EachGroupOfLanesBeyondTwoCostsMore) {
  const auto added = [](const std::string& body) {
    return times_paid("sm.further_split_latency",
                      "mov.u32 %r1, %t;" + body + "end: st.global.u32 [%out], %r1;");
  };
  const auto side = [](char name) {
    return fmt::format("{}: ", name) +
           repeated(fmt::format("mad.lo.u32 %r1, %r1, %r1, {};", +name), 24) + "bra end;";
  };
  const std::string first = "setp.lt.u32 %p1, %t, 8; @%p1 bra b;";
  EXPECT_EQ(added(first + side('a') + side('b')), 0);
  EXPECT_EQ(
      added(first + "setp.lt.u32 %p2, %t, 16; @%p2 bra c;" + side('a') + side('b') + side('c')), 1);
  EXPECT_EQ(added("and.b32 %r2, %t, 3; all: .branchtargets a, b, c, d; brx.idx %r2, all;" +
                  side('a') + side('b') + side('c') + side('d')),
            2);
  // Lanes that leave a loop one by one all wait in one place.
  EXPECT_EQ(added("top: shr.u32 %r1, %r1, 1; setp.ne.u32 %p1, %r1, 0; @%p1 bra top;"), 0);
}

TEST(ConstantCache, TheParametersAndTheLaunchsSizesEachMissOnce) {
  const auto misses = [](const std::string& body) {
    return times_paid("constant.group_latency", body);
  };
  const std::string store = "st.global.u32 [%out], %t; st.global.u32 [%out+128], %t;";
  EXPECT_EQ(misses("bar.sync 0;"), 0);
  EXPECT_EQ(misses(store), 1);
  EXPECT_EQ(misses("mov.u32 %r1, %ntid.x; mul.lo.u32 %t, %t, %r1;" + store), 2);
}

TEST(Scoreboard, LoadsDoNotWaitForEachOthersUnusedResults) {
  EXPECT_EQ(cycles_each({}, "ld.volatile.shared.v4.u32 {%r4, %r5, %r6, %r7}, [%r3];"), 4);
}

TEST(Pipes, HoppersSmallestProductOfDoublesTakesAsLongAsTheNext) {
  const auto interval = [](const std::string& product) {
    return cycles_each({.block = {1024}},
                       "mma.sync.aligned." + product + "mov.b64 {%r1, %r4}, %rd1;") /
           8;
  };
  const std::string sums = "{%rd1, %rd2, %rd3, %rd4}";
  EXPECT_NEAR(
      interval("m8n8k4.row.col.f64.f64.f64.f64 {%rd1, %rd2}, {%rd5}, {%rd6}, {%rd1, %rd2};"), 16,
      0.5);
  EXPECT_NEAR(
      interval("m16n8k4.row.col.f64.f64.f64.f64 " + sums + ", {%rd5, %rd6}, {%rd7}," + sums + ";"),
      16, 0.5);
  EXPECT_NEAR(interval("m16n8k8.row.col.f64.f64.f64.f64 " + sums +
                       ", {%rd5, %rd6, %rd7, %rd8}, {%rd9, %rd10}," + sums + ";"),
              32, 0.5);
}

TEST(Windows, NeitherThreadsNorTheOrderOfTheSmsChangeAnything) {
  // Atomics hand out tickets, and plain loads and stores race.
  const std::string racing =
      "mov.u32 %r5, 0; top: atom.global.add.u32 %r1, [%out], 1; mul.lo.u32 %r2, %r1, 2654435761; "
      "shr.u32 %r2, %r2, 21;"
      "mul.wide.u32 %rd1, %r2, 4; add.u64 %rd1, %out, %rd1; ld.global.u32 %r3, [%rd1+64]; mov.u32 "
      "%r4, %smid;"
      "mad.lo.u32 %r3, %r3, 3, %r4; st.global.u32 [%rd1+68], %r3; cvt.rn.f32.u32 %f1, %r3; "
      "red.global.add.f32 [%out+4], %f1;"
      "bar.sync 0; add.u32 %r5, %r5, 1; setp.lt.u32 %p1, %r5, 3; @%p1 bra top;";
  Simulation simulation{.grid = {300}, .block = {96}};
  const auto forwards = simulation.run(racing);
  EXPECT_EQ(forwards.memory[0], 300 * 96 * 3);
  EXPECT_TRUE(simulation.run(racing) == forwards);
  for (const u32 threads : {2, 3, 8}) {
    simulation.threads = threads;
    EXPECT_TRUE(simulation.run(racing) == forwards) << threads;
  }
  simulation.steps_in_reverse = true;
  EXPECT_TRUE(simulation.run(racing) == forwards);
}

TEST(Policies, BlockDispatchersSpreadOrPack) {
  const auto sms = [](const std::string& policy) {
    return Simulation{.grid = {3}, .overrides = {"launch.block_dispatcher=" + policy}, .words = 3}
        .run(
            "mov.u32 %r1, %ctaid.x; mad.wide.u32 %rd1, %r1, 4, %out; mov.u32 %r2, %smid;"
            "st.global.u32 [%rd1], %r2;")
        .memory;
  };
  EXPECT_THAT(sms("spread"), ElementsAre(0, 18, 36));
  EXPECT_THAT(sms("packed"), ElementsAre(0, 0, 0));
}

TEST(Policies, TheNextLinePrefetcherSpeedsUpAWalk) {
  const auto walk = [](const std::string& prefetcher) {
    return Simulation{.overrides = {"l1.prefetcher=" + prefetcher}}.run(
        "mov.u64 %rd1, %out;" +
        repeated("ld.global.u64 %rd2, [%rd1]; add.u64 %rd1, %rd1, %rd2; add.u64 %rd1, %rd1, 128;",
                 30) +
        "st.global.u64 [%out], %rd1;");
  };
  const auto with = walk("next_line");
  EXPECT_LT(with.cycles, walk("none").cycles * 2 / 3);
  EXPECT_EQ(with.counts.named("l1.prefetched_sectors"), 31);
  EXPECT_EQ(with.counts.named("l1.useful_prefetches"), 29);
}

}  // namespace
}  // namespace warpsim::test
