// Each counter, on a kernel so small that its value can be worked out by hand.
#include <set>

#include "base/system.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

struct Case {
  std::string name;
  std::string body;
  std::map<std::string, u64> counts;
  Simulation simulation{};
};

// Lane t's address in %rd1 is `stride` bytes after the one before.
std::string strided(int stride) {
  return fmt::format("mul.wide.u32 %rd1, %t, {}; add.u64 %rd1, %out, %rd1;", stride);
}

const std::string kSharedColumn =
    ".shared .align 4 .b8 s[4096]; mov.u32 %r3, s; mad.lo.u32 %r2, %t, 8, %r3;";

const std::vector<Case> kCases{
    // One line of four sectors, from one row.
    {"CoalescedLoad",
     strided(4) + "ld.volatile.global.u32 %r1, [%rd1];",
     {{"l2.read_sectors", 4},
      {"l2.read_hit_sectors", 0},
      {"l2.busy_clocks", 2},
      {"l1.load_excess_sectors", 0},
      {"dram.read_bytes", 128},
      {"dram.activates", 1},
      {"lsu.global_instructions", 1},
      {"interconnect.requests", 1},
      {"memory.reads", 1}}},
    // DRAM's clock is the SMs' here.
    {"OneRowStaysOpen",
     "ld.volatile.global.u32 %r1, [%out];",
     {{"dram.awake_cycles", 100}},
     {.overrides = {"dram.row_idle=100", "dram.clock_mhz=1980"}}},
    // 32 lines for the data of 4 sectors, and four tags in a pass.
    {"ScatteredLoad",
     strided(132) + "ld.global.u32 %r1, [%rd1]; st.global.u32 [%out], %r1;",
     {{"l1.load_sectors", 32},
      {"l1.load_excess_sectors", 28},
      {"l1.replays", 7},
      {"l1.passes", 9}}},
    // Four tags take one pass, but the lines' first sectors are all in the same banks.
    {"LoadFromTheStartsOfFourLines",
     "shr.u32 %r2, %t, 3; mad.lo.u32 %r2, %r2, 24, %t; mul.wide.u32 %rd1, %r2, 4;"
     "add.u64 %rd1, %out, %rd1; ld.global.u32 %r1, [%rd1]; st.global.u32 [%out], %r1;",
     {{"l1.load_sectors", 4}, {"l1.replays", 3}}},
    {"ScatteredStore",
     strided(32) + "st.global.u32 [%rd1], %t;",
     {{"l1.store_sectors", 32},
      {"l1.store_excess_sectors", 28},
      {"l1.store_hit_sectors", 0},
      {"l2.write_sectors", 32},
      {"l2.write_hit_sectors", 0}}},
    {"StoreToWhatWasLoaded",
     strided(4) + "ld.global.u32 %r1, [%rd1]; st.global.u32 [%rd1], %r1;",
     {{"l1.store_hit_sectors", 4}, {"l2.write_hit_sectors", 4}, {"dram.write_bytes", 0}}},
    // The second warp finds the first one's sector on its way.
    {"TwoWarpsLoadOneWord",
     "ld.global.u32 %r1, [%out]; st.global.u32 [%out+512], %r1;",
     {{"l1.load_sectors", 2}, {"l1.load_hit_sectors", 1}, {"l1.load_pending_sectors", 1}},
     {.block = {64}}},
    {"TwoSmsLoadOneWord",
     "ld.global.u32 %r1, [%out]; st.global.u32 [%out+512], %r1;",
     {{"l2.read_sectors", 2}, {"l2.read_hit_sectors", 1}, {"l2.read_pending_sectors", 1}},
     {.grid = {2}, .overrides = {"l2.partitions=1", "l2.coalesced_reads=1"}}},
    // A line takes a clock, and two for each sector. The second comes 5 cycles after the first.
    {"Reductions",
     strided(8) + "red.global.add.u64 [%rd1], 1;",
     {{"l2.atomic_sectors", 8},
      {"l2.atomic_clocks", 2 * 16},
      {"l2.atomic_wait_cycles", 4 * (16 - 5)}},
     {.overrides = {"l2.atomic_width=8B", "l2.slices=1", "l2.partitions=1", "l2.clock_ratio=1",
                    "l2.size=16KiB", "dram.channels=1", "dram.bus_bits=64"}}},
    // The warp ends in the cycle after its store, and leaves 55 after the store.
    {"LastStore", "st.global.u32 [%out], %t; exit;", {{"stall.drain", 55 - 2}}},
    // The parameters and the first instructions come with the launch.
    {"Start",
     "st.global.u32 [%out], %t;",
     {{"stall.fetch", 0}, {"launch.overhead_cycles", 1234}},
     {.overrides = {"launch.overhead=1234"}}},
    // Two lanes fall in each even bank.
    {"TwoWayConflict",
     kSharedColumn + "st.shared.u32 [%r2], %t;",
     {{"shared.passes", 2}, {"shared.replays", 1}, {"shared.conflicts", 1}}},
    {"WideWithoutConflict",
     kSharedColumn + "st.shared.v2.u32 [%r2], {%t, %t};",
     {{"shared.passes", 2}, {"shared.replays", 1}, {"shared.conflicts", 0}}},
};

class Counters : public testing::TestWithParam<std::size_t> {};
INSTANTIATE_TEST_SUITE_P(Of, Counters, testing::Range<std::size_t>(0, kCases.size()),
                         [](const auto& info) { return kCases[info.param].name; });

TEST_P(Counters, AreAsWorkedByHand) {
  const Case& one = kCases[GetParam()];
  const Counts counts = one.simulation.run(one.body).counts;
  for (const auto& [name, value] : one.counts) EXPECT_EQ(counts.named(name), value) << name;
}

// What one more copy of some instructions adds to a counter.
struct Step {
  std::string counter;
  std::string instructions;
  u64 added;
  Simulation simulation{};
};

const std::string kPopc = "popc.b32 %r1, %r1;";
const std::string kMad = "mad.lo.u32 %r1, %r1, %r1, 3;";
const std::string kLoop = "{top: popc.b32 %r1, %r1; setp.gt.u32 %p1, %r1, 40; @%p1 bra top;}";

// A wait is the latency, less the cycle of the issue. A pipe is held for its interval.
const std::vector<Step> kSteps{
    {"ptx_warp_instructions", kPopc, 2, {.block = {40}}},
    {"ptx_thread_instructions", kPopc, 40, {.block = {40}}},
    {"issued_warp_instructions", kPopc, 2, {.block = {40}}},
    {"issued_thread_instructions", kPopc, 40, {.block = {40}}},
    {"warp_cycles", kMad, 4},
    {"registers.reads", kMad, 2},
    {"registers.writes", kMad, 1},
    {"stall.dependency", kMad, 4 - 1},
    {"stall.shared_memory", "ld.shared.u32 %r1, [%r1];", 23 - 1},
    {"stall.global_memory",
     "cvt.u64.u32 %rd1, %r1; add.u64 %rd1, %rd1, %out; ld.global.u32 %r1, [%rd1];", 32 - 1},
    {"stall.barrier", "bar.sync 0;", 14 - 1},
    {"stall.branch", kLoop, (5 - 1) + (12 - 1)},  // the branch, and the join
    {"stall.sleep", "nanosleep.u32 1000;", 1980},
    // To the furthest slice of the other partition and back, and then the fence's own latency.
    {"stall.fence",
     "membar.gl;",
     2 * 80 + 60 + 40 + 2 * 100 + 150 - 1,
     {.overrides = {"interconnect.latency=80", "l2.latency=60", "interconnect.latency_spread=40",
                    "l2.partition_latency=100", "sm.fence_latency=150"}}},
    {"stall.pipe_busy", "popc.b32 %r2, %r1; brev.b32 %r1, %r1; add.u32 %r1, %r1, %r2;", 8 - 1},
    {"stall.memory_queue", "st.shared.u32 [%r1], %r1;", 4 - 1},
    {"stall.not_selected", "bar.sync 0;", 1, {.block = {64}, .overrides = {"sm.sub_cores=1"}}},
    {"pipe.fp32", "fma.rn.f32 %r1, %r1, %r1, %r1;", 1},
    {"pipe.fp64", "mov.b64 %rd1, {%r1, %r1}; mul.rn.f64 %rd1, %rd1, %rd1; cvt.u32.u64 %r1, %rd1;",
     2},
    {"pipe.fp16", "fma.rn.f16x2 %r1, %r1, %r1, %r1;", 1},
    {"pipe.add", "add.u32 %r1, %r1, %t; popc.b32 %r1, %r1;", 1},
    {"pipe.integer", "prmt.b32 %r1, %r1, %t, %r1;", 2},
    {"pipe.multiply", kMad, 2},
    {"pipe.special", kPopc, 8},
    {"pipe.tensor",
     "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r1, %r2}, {%r1, %r1}, {%r1}, {%r1, %r1};",
     3},
    {"tensor.work",
     "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r1, %r2}, {%r1, %r1}, {%r1}, {%r1, %r1};",
     1},
    {"sm.active_cycles", kMad, 4},
    {"blocks.length", kMad, 1},
    {"blocks.longest_length", kMad, 1},
    {"pipe.uniform",
     "mov.u32 %r2, %ctaid.x; add.u32 %r4, %r4, %r2; xor.b32 %r4, %r4, 5; add.u32 %r1, %r1, %r4;",
     2},
    {"pipe.constant",
     "cvt.u64.u32 %rd1, %r1; ld.param.u32 %r1, [%rd1]; shr.u32 %r1, %r1, %r4; and.b32 %r1, %r1, 4;",
     8},
    {"pipe.memory", "ld.shared.u32 %r1, [%r1];", 1},
    {"pipe.branch", kLoop, 1 + 2 + 2},  // and the fork
};

TEST(Counters, GrowWithEachInstructionAsWorkedByHand) {
  for (const Step& step : kSteps) {
    const auto count = [&step](int copies) {
      std::string body = ".shared .align 4 .b8 s[64]; shr.u32 %r1, %t, 10; mov.u32 %r4, 0;";
      while (copies-- > 0) body += step.instructions;
      const auto result = step.simulation.run(body + "st.global.u32 [%out+512], %r1;");
      EXPECT_EQ(result.fault, "") << step.counter;
      return result.counts.named(step.counter);
    };
    EXPECT_EQ(count(21) - count(20), step.added) << step.counter;
  }
}

TEST(Counters, EachHasACase) {
  // The other counters are in the tests of their parts, and in those of plug-ins.
  std::string others;
  for (const std::string name : {"plugins", "links", "power"})
    others += read_file(SOURCE_FOLDER "/tests/end_to_end/" + name + "_test.cpp");
  for (const auto& file : std::filesystem::directory_iterator(SOURCE_FOLDER "/tests/unit/timing"))
    others += read_file(file);
  std::set<std::string> tested;
  for (const Step& step : kSteps) tested.insert(step.counter);
  for (const Case& one : kCases) {
    for (const auto& [name, value] : one.counts) tested.insert(name);
  }
  for (const Counter* counter : enrolled<Counter>()) {
    const std::string name(counter->name);
    EXPECT_TRUE(tested.contains(name) || others.find('"' + name + '"') != std::string::npos)
        << name;
  }
}

}  // namespace
}  // namespace warpsim::test
