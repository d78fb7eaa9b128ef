// No latency or width is lost to the host's machinery: with a small change for the worse in any of
// them, a microbenchmark that depends on it takes longer.
#include <regex>
#include <set>

#include "base/system.h"
#include "config/reader.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

struct Microbenchmark {
  std::string body;
  Simulation simulation{};
  // Each has a key, and its values from the best to the worst.
  std::vector<std::pair<std::string, std::vector<std::string>>> keys;
};

std::string times(int count, const std::string& text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

// The instructions work on %r1, which starts as zero and is stored at the end.
std::string chain(const std::string& instructions) {
  return ".shared .align 1024 .b8 s[32768]; shr.u32 %r1, %t, 10; mov.u32 %r3, s; mov.u32 %r4, "
         "%r1;" +
         times(20, instructions) + "st.global.u32 [%out], %r1;";
}

// %rd1 starts `stride` bytes after that of the thread before, and moves on by `step` in each turn.
std::string walk(int stride, int step, const std::string& access) {
  return chain("") +
         fmt::format(
             "mov.u32 %r5, %ctaid.x; mov.u32 %r6, %ntid.x; mad.lo.u32 %r5, %r5, %r6, %t;"
             "mad.wide.u32 %rd1, %r5, {}, %out;",
             stride) +
         times(16, access + fmt::format("add.u64 %rd1, %rd1, {};", step)) +
         "st.global.u32 [%out], %r1;";
}

const std::string kDependentLoad = "ld.global.u32 %r1, [%rd1]; mad.wide.u32 %rd1, %r1, 4, %rd1;";
const std::string kLoad = "ld.global.u32 %r2, [%rd1]; add.u32 %r1, %r1, %r2;";
const std::string kStore = "st.global.u32 [%rd1], %r1;";
const std::string kAtomic = "atom.global.add.u32 %r1, [%rd1], %r1;";
const std::string kMad = "mad.lo.u32 %r1, %r1, %r1, %r4;";
const std::string kMma =
    "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r1, %r2}, {%r1, %r1}, {%r1}, {%r1, %r1};";
const std::string kLoop = "{top: popc.b32 %r1, %r1; setp.gt.u32 %p1, %r1, 40; @%p1 bra top;}";
const std::string kClusterBarrier = "barrier.cluster.arrive.relaxed; barrier.cluster.wait;";
const std::string kBulkStore =
    "cp.async.bulk.global.shared::cta.bulk_group [%out], [s], 2048; cp.async.bulk.commit_group;";

// A GPU with one of everything, so that each of them is a bottleneck.
Simulation narrow(u32 blocks, std::vector<std::string> settings = {}) {
  settings.insert(settings.begin(),
                  {"sm.count=4", "l2.slices=1", "l2.partitions=1", "l2.size=16KiB",
                   "dram.channels=1", "dram.bus_bits=64", "dram.banks=4"});
  return {.grid = {blocks}, .block = {256}, .overrides = settings, .words = 1 << 20};
}

// A chain of dependent instructions, whose pipe many warps then share.
std::vector<Microbenchmark> of_pipe(const std::string& pipe, const std::string& instructions) {
  return {{chain(instructions), {}, {{"pipe." + pipe + "_latency", {"30", "31"}}}},
          {chain(instructions), {.block = {1024}}, {{"pipe." + pipe + "_interval", {"16", "17"}}}}};
}

std::vector<Microbenchmark> microbenchmarks() {
  const Simulation large{.words = 1 << 20};
  const Simulation pair{.grid = {2}, .cluster = {2}};
  std::vector<Microbenchmark> all{
      {chain(kMad), {}, {{"registers.latency", {"0", "1"}}}},
      {chain("fma.rn.f32 %r1, %r1, %t, %r4;"),
       {.block = {1024}},
       {{"registers.read_ports", {"3", "2", "1"}}}},
      {chain(kMad),
       {.overrides = {"fetch.lines_ahead=1"}},
       {{"fetch.group_latency", {"99", "100"}}}},
      {chain(kLoop),
       {},
       {{"sm.branch_latency", {"5", "6"}},
        {"sm.guard_latency", {"9", "10"}},
        {"sm.join_latency", {"12", "13"}}}},
      {chain(kLoop), {.block = {1024}}, {{"pipe.branch_interval", {"16", "18"}}}},
      {"mov.u32 %r1, %t; top: popc.b32 %r2, %r1; add.u32 %r1, %r1, %r2; add.u32 %r1, %r1, 1;"
       "setp.lt.u32 %p1, %r1, 99; @%p1 bra top; st.global.u32 [%out], %r1;",
       {.block = {1}},
       {{"sm.taken_branch_latency", {"11", "12"}}}},
      {chain("bar.sync 0;"),
       {.block = {1024}},
       {{"sm.barrier_latency", {"14", "15"}}, {"sm.barrier_interval", {"2", "3"}}}},
      {chain("membar.gl;"), {}, {{"sm.fence_latency", {"1", "2", "286", "287"}}}},
      {chain(kMad + "prmt.b32 %r1, %r1, %t, %r1;"),
       {},
       {{"pipe.crossing_latency", {"0", "1", "2"}}}},
      {chain("atom.shared.add.u32 %r1, [%r1], %r1;"), {}, {{"shared.atomic_latency", {"3", "4"}}}},
      {chain("ld.shared.u32 %r1, [%r1];"), {}, {{"shared.latency", {"24", "25"}}}},
      {chain("mad.lo.u32 %r2, %t, 8, %r1; ld.shared.u32 %r1, [%r2];"),
       {},
       {{"shared.replay_latency", {"2", "3"}}, {"shared.banks", {"32", "16", "8"}}}},
      {chain("st.shared.u32 [%r3], %r1;"), {}, {{"sm.memory_interval", {"4", "5"}}}},
      {chain("tex.1d.v4.u32.f32 {%r1, %r5, %r6, %r7}, [%rd5, {%f1}]; mov.b32 %f1, %r1;"),
       {},
       {{"texture.latency", {"60", "61"}}, {"texture.sampling_latency", {"27", "28"}}}},

      {walk(0, 0, kDependentLoad), {}, {{"l1.latency", {"32", "33"}}}},
      {walk(132, 0, kDependentLoad), large, {{"l1.tag_banks", {"8", "4", "2", "1"}}}},
      {walk(0, 1 << 16, kDependentLoad),
       {.overrides = {"dram.refresh_ns=0"}, .words = 1 << 20},
       {{"interconnect.latency", {"1", "2", "92", "93"}},
        {"l2.latency", {"1", "2", "60", "61"}},
        {"l2.partition_latency", {"1", "2", "111", "112"}},
        {"dram.latency", {"181", "182"}},
        {"interconnect.latency_spread", {"0", "10", "45"}},
        {"dram.t_cl", {"37", "40"}},
        {"dram.t_rcd", {"37", "40"}}}},
      {walk(4, 1 << 16, kDependentLoad),
       {.overrides = {"dram.refresh_ns=0"}, .words = 1 << 20},
       {{"l1.fill_latency", {"2", "3"}}}},
      {walk(4, 4096, kStore),
       narrow(4, {"l2.slices=2", "l2.partitions=2", "l2.size=1MiB"}),
       {{"l2.link_width", {"4B", "3B"}}}},
      {walk(0, 0, kAtomic), {}, {{"l2.latency", {"1", "30", "31", "300"}}}},
      {walk(4, 4096, kLoad),
       narrow(4, {"l2.perfect=true"}),
       {{"interconnect.response_width", {"8B", "7B"}},
        {"interconnect.group_response_width", {"32B", "28B"}},
        {"l2.read_width", {"64B", "32B"}},
        {"l2.clock_ratio", {"0.8", "0.7"}},
        {"l2.coalescer_rate", {"0.2", "0.15"}},
        {"l1.requests_in_flight", {"16", "8", "4"}},
        {"l1.mshrs", {"16", "8", "4"}}}},
      {walk(4, 4096, kStore),
       narrow(4, {"l2.perfect=true"}),
       {{"interconnect.request_width", {"4B", "3B"}},
        {"interconnect.group_request_width", {"16B", "14B"}}}},
      {walk(4, 4096, kStore),
       narrow(4, {"l2.perfect=true", "l2.clock_ratio=0.5"}),
       {{"l2.write_width", {"128B", "64B", "32B"}}}},
      {walk(4, 4096, "red.global.add.u32 [%rd1], %t;"),
       narrow(4, {"l2.perfect=true"}),
       {{"l2.atomic_width", {"32B", "16B", "8B"}}}},
      {walk(4, 4096, kLoad),
       narrow(4, {"dram.refresh_ns=0"}),
       {{"dram.bus_bits", {"64", "56"}},
        {"dram.clock_mhz", {"2619", "2400"}},
        {"dram.refresh_ns", {"0", "260", "1000"}},
        {"dram.refresh_percent", {"4", "10"}},
        {"l2.mshrs", {"16", "8"}}}},
      {walk(1024, 128, kLoad),
       narrow(1, {"dram.scheduler=in_order"}),
       {{"dram.banks", {"4", "2", "1"}},
        {"dram.t_rc", {"123", "140"}},
        {"dram.t_rp", {"100", "120"}},
        {"dram.t_rrd", {"200", "220"}}}},
      {walk(4, 4096, kLoad + kStore),
       narrow(4, {"dram.write_batch=4"}),
       {{"dram.t_turnaround", {"31", "60"}}}},

      {chain(""),
       {.grid = {40}, .overrides = {"sm.count=2", "sm.max_blocks=1"}},
       {{"launch.block_latency", {"1", "2", "100", "200", "243", "244", "245", "270"}},
        {"sm.drain_latency", {"55", "56"}}}},
      {chain(""),
       {.grid = {100}, .block = {256}},
       {{"launch.block_interval", {"10", "11"}}, {"launch.overhead", {"0", "1", "3956"}}}},
      {"exit;", {.block = {1024}}, {{"launch.warp_interval", {"100", "101"}}}},

      {chain(kClusterBarrier), pair, {{"cluster.barrier_latency", {"1", "2", "72", "73", "500"}}}},
      {chain("") + "mapa.shared::cluster.u32 %r3, %r3, 1;" + kClusterBarrier +
           times(20, "add.u32 %r2, %r3, %r1; ld.shared::cluster.u32 %r1, [%r2];") +
           "st.global.u32 [%out], %r1;" + kClusterBarrier,
       pair,
       {{"cluster.latency", {"1", "2", "160", "161"}}, {"cluster.width", {"17B", "14B"}}}},
      {chain(kBulkStore + "cp.async.bulk.wait_group.read 0;"),
       {.block = {1}},
       {{"bulk.latency", {"200", "201"}}, {"bulk.line_interval", {"20", "21"}}}},
      {chain(kBulkStore) + "cp.async.bulk.wait_group 0;",
       {.block = {1}},
       {{"bulk.interval", {"200", "201"}}}},
      {"mov.u64 %rd1, 64;" +
           chain("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 "
                 "{%f0, %f1, %f2, %f3}, {%t, %t, %t, %t}, %rd1, 1, 1, 1;"
                 "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"),
       {.block = {128}},
       {{"warpgroup.latency", {"49", "50"}}, {"warpgroup.interval", {"8", "9"}}}},
  };
  for (const auto& [pipe, instructions] : std::vector<std::pair<std::string, std::string>>{
           {"fp32", "fma.rn.f32 %r1, %r1, %r1, %r1;"},
           {"fp64",
            "mov.b64 %rd1, {%r1, %r1}; mul.rn.f64 %rd1, %rd1, %rd1; cvt.u32.u64 %r1, %rd1;"},
           {"fp16", "fma.rn.f16x2 %r1, %r1, %r1, %r1;"},
           {"add", "add.u32 %r1, %r1, %t; prmt.b32 %r1, %r1, %t, %r1;"},
           {"integer", "prmt.b32 %r1, %r1, %t, %r1;"},
           {"multiply", kMad},
           {"multiply_wide", "mul.wide.u32 %rd1, %r1, %r1; mov.b64 {%r2, %r1}, %rd1;"},
           {"special", "popc.b32 %r1, %r1;"},
           {"tensor", kMma},
           {"uniform",
            "mov.u32 %r2, %ctaid.x; add.u32 %r7, %r7, %r2; xor.b32 %r7, %r7, 5;"
            "add.u32 %r1, %r1, %r7;"},
           {"constant",
            "cvt.u64.u32 %rd1, %r1; ld.param.u32 %r1, [%rd1]; shr.u32 %r1, %r1, %r4;"
            "and.b32 %r1, %r1, 4;"},
           {"shuffle", "shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1;"},
           {"special_register", "mov.u32 %r2, %warpid; mad.lo.u32 %r1, %r1, %r1, %r2;"}})
    std::ranges::copy(of_pipe(pipe, instructions), std::back_inserter(all));
  return all;
}

s64 cycles_with(Simulation simulation, const std::string& body, const std::string& setting) {
  simulation.overrides.push_back(setting);
  const Simulation::Result result = simulation.run(body);
  EXPECT_EQ(result.fault, "") << setting;
  return result.cycles;
}

TEST(Sensitivity, AHigherLatencyOrALowerWidthTakesMoreCycles) {
  for (const auto& [body, simulation, keys] : microbenchmarks()) {
    for (const auto& [key, values] : keys) {
      s64 before = 0;
      for (const std::string& value : values) {
        const s64 cycles = cycles_with(simulation, body, fmt::format("{}={}", key, value));
        EXPECT_GT(cycles, std::exchange(before, cycles)) << key << " = " << value;
      }
    }
  }
}

TEST(Sensitivity, EveryLatencyAndWidthOfTheGpuHasAMicrobenchmark) {
  // The first is the time between refreshes. The others have tests of their own.
  std::set<std::string> tested{"dram.refresh_interval_ns",
                               "link.latency_ns",
                               "constant.group_latency",
                               "launch.dependent_latency",
                               "launch.dependent_wait_latency",
                               "sm.further_split_latency",
                               "nested.interval"};
  const std::string of_links = read_file(SOURCE_FOLDER "/tests/end_to_end/links_test.cpp");
  for (const Microbenchmark& each : microbenchmarks()) {
    for (const auto& [key, values] : each.keys) tested.insert(key);
  }
  const std::regex matters(R"(latency|interval|width|banks$|ports|mshrs|\.t_)");
  for (const config::Key* key : enrolled<config::Key>()) {
    const std::string name(key->name);
    EXPECT_TRUE(!std::regex_search(name, matters) || tested.contains(name) ||
                of_links.find(name) != std::string::npos)
        << name;
  }
}

TEST(Sensitivity, ALatencyThatAnInstructionCannotHoldIsRefused) {
  const Simulation simulation{.overrides = {"sm.taken_branch_latency=70000"}};
  EXPECT_THAT(error_of([&] { return simulation.run("exit;"); }), HasSubstr("the limit is 65535"));
}

TEST(HostMachinery, AClustersBarrierDoesNotDependOnL2) {
  const auto per_barrier = [](const std::string& setting) {
    const auto cycles = [&](int count) {
      return cycles_with({.grid = {2}, .cluster = {2}}, times(count, kClusterBarrier), setting);
    };
    return (cycles(30) - cycles(10)) / 20;
  };
  // An H100 takes 74.7 cycles, its loop included.
  for (const char* setting : {"l2.latency=1", "l2.latency=60", "l2.latency=300"})
    EXPECT_EQ(per_barrier(setting), 74) << setting;
}

TEST(HostMachinery, ABarrierDoesNotWaitForReductionsButALoadAfterItSeesThem) {
  const auto run = [](const std::string& setting) {
    return Simulation{.block = {64}, .overrides = {setting}}
        .run("mov.u32 %r1, %clock;" + times(5, "red.global.add.u32 [%out], 1; bar.sync 0;") +
             "mov.u32 %r2, %clock; setp.lt.u32 %p1, %t, 32; @%p1 red.global.add.u32 [%out], 1;"
             "bar.sync 0; ld.global.u32 %r3, [%out]; sub.u32 %r2, %r2, %r1;"
             "@!%p1 st.global.v2.u32 [%out+512], {%r2, %r3};")
        .memory;
  };
  const std::vector<u32> slow = run("l2.latency=3000");
  EXPECT_EQ(slow[128], run("l2.latency=60")[128]);
  EXPECT_EQ(slow[129], 5 * 64 + 32);
}

TEST(HostMachinery, IndependentAtomicsOverlapUnlessTheyAcquire) {
  const auto cycles = [](int count, const char* semantics) {
    std::string body;
    for (int i = 0; i < count; ++i)
      body += fmt::format("atom{}.global.exch.b32 %r{}, [%out+{}], %t;", semantics, i + 1, 128 * i);
    for (int i = 0; i < count; ++i) body += fmt::format("add.u32 %r20, %r20, %r{};", i + 1);
    return cycles_with({.block = {1}}, body + "st.global.u32 [%out], %r20;", "l2.perfect=true");
  };
  // On an H200, eight take 41 cycles longer than one (calibrate/overlap.cu).
  EXPECT_LT(cycles(8, "") - cycles(1, ""), 60);
  EXPECT_GT(cycles(8, ".acquire") - cycles(1, ".acquire"), 7 * 200);
}

TEST(HostMachinery, AnAtomicsResultIsThereAtItsFirstUseOnAnyPath) {
  const auto result = Simulation{.words = 256}.run(
      "mad.wide.u32 %rd1, %t, 4, %out; st.global.u32 [%rd1], %t;"
      "atom.global.add.u32 %r1, [%rd1], 100; atom.global.add.u32 %r2, [%rd1], 1000;"
      "mov.u32 %r3, 0; top: add.u32 %r3, %r3, 1; setp.le.u32 %p1, %r3, %t; @%p1 bra top;"
      "setp.eq.u32 %p2, %t, 7; @%p2 mov.u32 %r2, 5; add.u32 %r1, %r1, %r2;"
      "st.global.u32 [%rd1+128], %r1;");
  for (u32 lane = 0; lane < 32; ++lane) {
    EXPECT_EQ(result.memory[lane], lane + 1100);
    EXPECT_EQ(result.memory[32 + lane], lane == 7 ? 12 : 2 * lane + 100);
  }
}

TEST(HostMachinery, SmsThatAreLeftOverGetAGpcOfTheirOwn) {
  const auto gpcs = [](u32 sms) {
    return exec::sms_by_group(config::read_gpu("h100", {fmt::format("sm.count={}", sms)}));
  };
  EXPECT_THAT(gpcs(5), ElementsAre(5));
  EXPECT_THAT(gpcs(18), ElementsAre(18));
  EXPECT_THAT(gpcs(31), ElementsAre(16, 15));
  EXPECT_THAT(gpcs(132), ElementsAre(18, 18, 16, 16, 16, 16, 16, 16));
}

TEST(HostMachinery, RoundsWithinAWindowDoNotDependOnTheThreads) {
  const std::string body = walk(0, 4, kAtomic + "add.u32 %r1, %r1, 1;") + kClusterBarrier;
  for (const u32 cluster : {1, 4}) {
    Simulation simulation{
        .grid = {400},
        .block = {64},
        .cluster = {cluster},
        .overrides = {"launch.block_latency=3", "sm.count=20", "sm.max_blocks=2"}};
    const Simulation::Result alone = simulation.run(body);
    simulation.threads = 3;
    simulation.steps_in_reverse = true;
    EXPECT_TRUE(simulation.run(body) == alone) << cluster;
  }
}

TEST(MissCauses, AreSortedIntoTheThreeCs) {
  const auto misses = [](int lines, const std::string& ways) {
    const std::string pass = "mad.wide.u32 %rd1, %r1, 4, %out;" +
                             times(lines, kDependentLoad + "add.u64 %rd1, %rd1, 128;");
    const Counts counts =
        Simulation{
            .overrides = {"statistics.miss_causes=true", "l1.capacity=1KiB", "l1.ways=" + ways}}
            .run("mov.u32 %r1, 0;" + pass + "membar.cta;" + pass + "st.global.u32 [%rd1], %r1;")
            .counts;
    EXPECT_EQ(counts.named("l2.capacity_misses") + counts.named("l2.conflict_misses"), 0);
    EXPECT_GE(counts.named("l2.compulsory_misses"), lines);
    return std::vector{counts.named("l1.compulsory_misses"), counts.named("l1.capacity_misses"),
                       counts.named("l1.conflict_misses")};
  };
  EXPECT_THAT(misses(8, "8"), ElementsAre(8, 0, 0));
  EXPECT_THAT(misses(9, "8"), ElementsAre(9, 9, 0));
  // Eight lines in a row fill the eight sets, so the ninth shares a set with one of them.
  EXPECT_THAT(misses(9, "1"), ElementsAre(9, 2, 0));
}

}  // namespace
}  // namespace warpsim::test
