// Each part between a sub-core and the crossbar alone, with cycles that are worked out from the
// H100's config.
#include <random>

#include "timing/memory/load_store_unit.h"
#include "unit/timing/bench.h"

namespace warpsim::test {
namespace {

using timing::CacheOutcome;
using timing::RequestKind;
using Kind = timing::MemoryAccess::Kind;

template <class T>
exec::Lanes<T> strided(T first, T stride) {
  exec::Lanes<T> lanes;
  for (u32 lane = 0; lane < exec::kWarpSize; ++lane) lanes[lane] = first + lane * stride;
  return lanes;
}

exec::Trace trace_of_one_record() {
  exec::Trace trace;
  trace.records.append() = {};
  return trace;
}

TEST(SharedMemory, TakesAPassForEachWordOfTheBusiestBank) {
  SmBench bench;
  timing::SharedMemory shared(bench.site);
  const auto passes = [&](u32 stride, exec::Intent intent = exec::Intent::kRead) {
    return shared.passes_of(strided(0U, stride), {exec::kAllLanes, 4, intent});
  };
  EXPECT_THAT((std::vector{passes(0), passes(4), passes(8), passes(128), passes(132)}),
              ElementsAre(1, 1, 2, 32, 1));
  EXPECT_EQ(passes(0, exec::Intent::kUpdate), 32);
  EXPECT_EQ(shared.passes_of(strided(0U, 1U), {exec::kAllLanes, 1}), 1);
  EXPECT_EQ(shared.passes_of(strided(0U, 16U), {exec::kAllLanes, 16}), 4);
  EXPECT_EQ(shared.passes_of(strided(0U, 0U), {exec::kAllLanes, 16}), 2);
  EXPECT_EQ(shared.access({.cycle = Cycle{100}, .passes = 4}), Cycle{100 + 23 + 3 * 2});
  // 128 bytes take 7.5 cycles on the way to another SM.
  EXPECT_EQ(shared.cross_cluster(Cycle{100}, 2), Cycle{100 + 15 + 160});
}

TEST(SharedMemory, HalfTheBanksTakeTwiceThePasses) {
  SmBench bench({"shared.banks=16"});
  const timing::SharedMemory shared(bench.site);
  for (const u32 bytes : {4, 8, 16}) {
    EXPECT_EQ(shared.passes_of(strided(0U, bytes), {exec::kAllLanes, bytes}), bytes / 2);
    EXPECT_EQ(shared.passes_of_octets({0, 8 * bytes, 16 * bytes, 24 * bytes}, bytes, false),
              bytes / 2);
  }
}

TEST(Coalescer, MakesARequestForEachLineAndKeepsItsVirtualAddress) {
  constexpr u64 kVirtual = 0x7F12'3456'7000;
  SmBench bench;
  const timing::SharedMemory banks(bench.site);
  const timing::Coalescer coalescer(bench.site, banks);
  exec::Trace trace = trace_of_one_record();
  coalescer.global(trace, strided(kVirtual + 64, 8UL), strided(4096UL + 64, 8UL),
                   {exec::kAllLanes, 4});
  ASSERT_EQ(trace.records[0].lines, 3);
  for (u32 i = 0; const u8 sectors : {0b1100, 0b1111, 0b0011}) {
    EXPECT_EQ(trace.lines[i].line, 32 + i);
    EXPECT_EQ(trace.lines[i].virtual_address(), kVirtual + u64{128} * i);
    EXPECT_EQ(trace.lines[i++].sectors, sectors);
  }
  // Every second word is read, so each of the even banks has two.
  EXPECT_EQ(coalescer.passes_of(trace.lines, trace.records[0].passes, 1,
                                timing::Coalescer::Use::kLoad, bench.site.counts(0)),
            2);
  EXPECT_EQ(bench.count("l1.load_excess_sectors"), 4);
}

// The counts are those of Nsight Compute for rows of 128 bytes.
TEST(Coalescer, SplitsACopyWhoseRowsDoNotLieAsInGlobalMemory) {
  const auto requests_and_sectors = [](u32 pitch, u32 swizzle) {
    SmBench bench;
    const timing::SharedMemory banks(bench.site);
    const timing::Coalescer coalescer(bench.site, banks);
    exec::Lanes<u64> from;
    exec::Lanes<u32> to;
    for (u32 lane = 0; lane < exec::kWarpSize; ++lane) {
      from[lane] = 4096 + lane / 8 * 2048 + lane % 8 * 16;
      to[lane] = lane / 8 * pitch + (lane % 8 ^ lane / 8 * swizzle) * 16;
    }
    exec::Trace trace = trace_of_one_record();
    coalescer.global(trace, from, from, {exec::kAllLanes, 16});
    coalescer.split_copy(trace, from, to, exec::kAllLanes);
    EXPECT_EQ(trace.records[0].lines, trace.lines.size());
    int sectors = 0;
    for (const exec::LineAccess& line : trace.lines) sectors += std::popcount(line.sectors);
    return std::pair(static_cast<int>(trace.lines.size()), sectors);
  };
  EXPECT_EQ(requests_and_sectors(128, 0), std::pair(4, 16));
  EXPECT_EQ(requests_and_sectors(128, 1), std::pair(4, 16));
  EXPECT_EQ(requests_and_sectors(144, 0), std::pair(10, 24));
}

TEST(Coalescer, TreatsARangeAsItsLanesAndKeepsAtomicsOnOneWordApart) {
  SmBench bench;
  const timing::SharedMemory banks(bench.site);
  const timing::Coalescer coalescer(bench.site, banks);
  exec::Trace trace = trace_of_one_record();
  const auto addresses = strided(128UL + 36, 4UL);
  coalescer.global(trace, addresses, addresses, {exec::kAllLanes, 4});
  coalescer.range(trace.lines, 128 + 36, 128 + 36, 128);
  ASSERT_EQ(trace.lines.size(), 4);
  for (u32 i = 0; i < 4; i += 2) {
    EXPECT_THAT(trace.lines[i], testing::FieldsAre(1, 0b1110, 0b0010, 92, 0, 1));
    EXPECT_THAT(trace.lines[i + 1], testing::FieldsAre(2, 0b0011, 0b0010, 36, 0, 2));
  }
  coalescer.global(trace, {}, {}, {0b111, 4, exec::Intent::kUpdate});
  EXPECT_EQ(trace.lines.size(), 7);
}

TEST(Coalescer, TreatsOctetsAsTheirLanes) {
  SmBench bench;
  const timing::SharedMemory banks(bench.site);
  const timing::Coalescer coalescer(bench.site, banks);
  std::mt19937 random(1);
  for (int turn = 0; turn < 2000; ++turn) {
    const u32 bytes = 1 << random() % 5;
    const bool is_uniform = random() % 3 == 0;
    std::array<u32, exec::kOctets> firsts{};
    for (u32& first : firsts) first = random() % 40 * bytes;
    exec::Lanes<u32> offsets;
    exec::Lanes<u64> addresses;
    for (u32 lane = 0; lane < exec::kWarpSize; ++lane)
      addresses[lane] = offsets[lane] = firsts[lane / 8] + (is_uniform ? 0 : lane % 8 * bytes);
    const exec::Shape shape{exec::kAllLanes, bytes};
    ASSERT_EQ(banks.passes_of_octets(firsts, bytes, is_uniform), banks.passes_of(offsets, shape));

    const auto lines_of = [&](bool is_in_octets) {
      exec::Trace trace = trace_of_one_record();
      coalescer.global(trace, addresses, addresses,
                       {shape.lanes, bytes, shape.intent, is_in_octets});
      std::vector<std::array<u32, 4>> lines;
      for (const exec::LineAccess& line : trace.lines)
        lines.push_back({line.line, line.sectors, line.partial, line.bytes});
      return lines;
    };
    ASSERT_EQ(lines_of(!is_uniform), lines_of(false));
  }
}

TEST(Mshr, QueuesAReadBeyondItsEntriesAndStallsBeyondItsTargets) {
  timing::Mshr<int> mshr(1, 2);
  const u32 entry = mshr.open(Cycle{100}, 0, 1);
  EXPECT_TRUE(mshr.take_register());
  mshr.merge(entry, 2);
  EXPECT_FALSE(mshr.is_stalled());
  mshr.merge(entry, 3);
  EXPECT_TRUE(mshr.is_stalled());
  EXPECT_EQ(mshr[entry].opened, Cycle{100});
  std::vector<int> served;
  mshr.close(entry, [&](int target) { served.push_back(target); });
  EXPECT_THAT(served, ElementsAre(1, 3, 2));
  EXPECT_FALSE(mshr.is_stalled());
  EXPECT_FALSE(mshr.take_register());
  mshr.wait_for_register({.ticket = 7});
  EXPECT_TRUE(mshr.is_stalled());
  EXPECT_EQ(mshr.vacate().value_or(timing::Request{}).ticket, 7);
  EXPECT_FALSE(mshr.has_room());
}

TEST(TagArray, EvictsAsItsPolicysNameSays) {
  SmBench bench;
  const auto evictions = [&](const char* name) {
    timing::TagArray<int> tags(name, {bench.config, 1, 3, bench.site});
    std::vector<u32> evicted;
    for (const u32 line : {1, 2, 3, 1, 4, 5, 6})
      tags.use(0, line, tags.find(0, line), [&](u32 old, int) { evicted.push_back(old); });
    return evicted;
  };
  EXPECT_THAT(evictions("lru"), ElementsAre(2, 3, 1));
  EXPECT_THAT(evictions("fifo"), ElementsAre(1, 2, 3));
  // The line that was used twice outlives those that were used once.
  EXPECT_THAT(evictions("rrip"), ElementsAre(2, 3, 4));
}

TEST(CrossbarPort, SendsASectorInEachCycle) {
  SmBench bench;
  timing::CrossbarPort port(bench.site);
  port.send(Cycle{100}, {.access = sectors_of(0), .kind = RequestKind::kWrite});
  port.send(Cycle{100}, {.access = sectors_of(1)});
  port.send(Cycle{100}, {.access = sectors_of(2)});
  EXPECT_EQ(port.outbox[1].at, Cycle{104});
  EXPECT_EQ(port.outbox[2].at, Cycle{105});
  EXPECT_EQ(bench.count("interconnect.sm_wait_cycles"), 9);
  // It takes in 105 bytes in a cycle.
  EXPECT_EQ(port.receive({Cycle{400}, 0, 4}), Cycle{400});
  EXPECT_EQ(port.receive({Cycle{400}, 0, 4}), Cycle{401});
  EXPECT_EQ(port.in_flight(), 1);
}

struct L1Bench : SmBench {
  explicit L1Bench(const Settings& settings = {}) : SmBench(settings) {
    l1.make_room_for_shared(0);
    site.cache_accessed.listen(
        [this](const timing::CacheAccess& access) { outcomes.push_back(access.outcome); });
  }

  Cycle access(s64 cycle, exec::LineAccess line, Kind kind = Kind::kLoad) {
    return l1.access({cycle}, {cycle}, {.lines = {&line, 1}, .pc = 17, .warp = 3, .kind = kind})
        .ready;
  }

  // Answers the oldest request, and returns when the loads that this completes are ready.
  std::vector<s64> answer(s64 cycle) {
    const timing::Request request = item_of(port.outbox, 0).request;
    port.outbox.cut_at(std::shift_left(port.outbox.begin(), port.outbox.end(), 1));
    std::vector<s64> ready;
    l1.receive({{cycle}, request.ticket, static_cast<u8>(std::popcount(request.access.sectors))},
               [&](auto, Cycle at) { ready.push_back(at.number); });
    return ready;
  }

  timing::CrossbarPort port{site};
  timing::L1Cache l1{site, port};
  std::vector<CacheOutcome> outcomes;
};

TEST(L1Cache, MergesASecondLoadWithTheFirstsMissAndThenHits) {
  L1Bench bench;
  EXPECT_EQ(bench.access(100, sectors_of(7, 0b0011)), kNever);
  EXPECT_EQ(bench.access(101, sectors_of(7, 0b0011)), kNever);
  ASSERT_EQ(bench.port.outbox.size(), 1);
  EXPECT_EQ(bench.port.outbox[0].request.pc, 17);
  EXPECT_EQ(bench.port.outbox[0].request.warp, 3);
  EXPECT_THAT(bench.answer(400), ElementsAre(400 + 2 + 32, 400 + 2 + 32));
  EXPECT_EQ(bench.access(500, sectors_of(7, 0b0011)), Cycle{532});
  EXPECT_EQ(bench.access(501, sectors_of(7, 0b0110)), kNever);
  EXPECT_THAT(bench.outcomes, ElementsAre(CacheOutcome::kLineMiss, CacheOutcome::kPendingHit,
                                          CacheOutcome::kHit, CacheOutcome::kSectorMiss));
  EXPECT_EQ(bench.count("l1.load_line_miss_sectors"), 2);
  EXPECT_EQ(bench.count("l1.load_sector_miss_sectors"), 1);
  EXPECT_EQ(bench.count("memory.read_cycles"), 300);
}

TEST(L1Cache, SortsReadsByTheirLatency) {
  for (const auto& [latency, name] : {std::pair{255, "memory.latency_0_255"},
                                      {256, "memory.latency_256_511"},
                                      {1023, "memory.latency_512_1023"},
                                      {1024, "memory.latency_1024_2047"},
                                      {4095, "memory.latency_2048_4095"},
                                      {90000, "memory.latency_4096_up"}}) {
    L1Bench bench;
    bench.access(0, sectors_of(7));
    bench.answer(latency);
    EXPECT_EQ(bench.count(name), 1) << name;
  }
}

TEST(L1Cache, WithoutSectorsAMissBringsTheWholeLine) {
  L1Bench bench({"l1.fetch_size=128B"});
  bench.access(100, sectors_of(7, 0b0001));
  bench.answer(400);
  EXPECT_EQ(bench.access(500, sectors_of(7, 0b1000)), Cycle{532});
}

TEST(L1Cache, CanBeOffOrPerfect) {
  L1Bench off({"l1.enabled=false"});
  off.access(100, sectors_of(7));
  EXPECT_THAT(off.answer(400), ElementsAre(400 + 3 * 2 + 32));
  EXPECT_EQ(off.access(500, sectors_of(7)), kNever);
  EXPECT_EQ(off.count("l1.load_bypass_sectors"), 8);

  L1Bench perfect({"l1.perfect=true"});
  EXPECT_EQ(perfect.access(100, sectors_of(7)), Cycle{132});
  perfect.access(101, sectors_of(8), Kind::kStore);
  EXPECT_TRUE(perfect.port.outbox.empty());
}

TEST(L1Cache, AMissWaitsForAFreeMshr) {
  L1Bench bench({"l1.mshrs=1"});
  bench.access(100, sectors_of(7));
  EXPECT_FALSE(bench.l1.is_congested());
  bench.access(101, sectors_of(8));
  EXPECT_TRUE(bench.l1.is_congested());
  EXPECT_THAT(bench.answer(400), ElementsAre(400 + 3 * 2 + 32));
  EXPECT_EQ(item_of(bench.port.outbox, 0).at, Cycle{400});
  EXPECT_FALSE(bench.l1.is_congested());
  EXPECT_EQ(bench.count("l1.mshr_waits"), 1);
}

TEST(L1Cache, WritePoliciesDecideWhetherALoadFindsAStore) {
  const auto load_after_store = [](const Settings& settings, std::size_t requests) {
    L1Bench bench(settings);
    bench.access(100, sectors_of(7), Kind::kStore);
    EXPECT_EQ(bench.port.outbox.size(), requests);
    return bench.access(200, sectors_of(7));
  };
  EXPECT_EQ(load_after_store({}, 1), Cycle{232});
  EXPECT_EQ(load_after_store({"l1.write_allocate=false"}, 1), kNever);
  EXPECT_EQ(load_after_store({"l1.write_policy=write_evict"}, 1), kNever);
  EXPECT_EQ(load_after_store({"l1.write_policy=write_back"}, 0), Cycle{232});
}

TEST(L1Cache, WritesADirtyLineBackWhenItIsEvictedOrAskedTo) {
  L1Bench bench({"l1.write_policy=write_back", "l1.capacity=128B", "l1.ways=1"});
  bench.access(100, sectors_of(7, 0b0011), Kind::kStore);
  bench.access(200, sectors_of(8), Kind::kStore);
  ASSERT_EQ(bench.port.outbox.size(), 1);
  EXPECT_EQ(bench.port.outbox[0].at, Cycle{200});
  EXPECT_EQ(bench.port.outbox[0].request.access.line, 7);
  EXPECT_EQ(bench.l1.write_back_all(Cycle{300}, 0, 0), 1);
  EXPECT_EQ(bench.l1.write_back_all(Cycle{400}, 0, 0), 0);
  EXPECT_EQ(bench.count("l1.write_back_sectors"), 6);
  EXPECT_EQ(bench.count("l1.evictions"), 1);
}

TEST(Events, AListenerEndsWithItsOwnerButASitesStateListensOn) {
  struct Tally {
    explicit Tally(timing::SmSite& site) {
      site.cache_emptied.listen([this](u32) { ++heard; });
    }
    int heard = 0;
  };
  SmBench bench;
  auto owner = std::make_shared<char>();
  std::optional<Tally> owned;
  {
    const ListenerScope scope(owner);
    owned.emplace(bench.site);
    timing::state_of<Tally>(bench.site);
  }
  bench.site.cache_emptied.tell(0);
  owner.reset();
  bench.site.cache_emptied.tell(0);
  EXPECT_EQ(owned->heard, 1);
  EXPECT_EQ(timing::state_of<Tally>(bench.site).heard, 2);
}

TEST(LoadStoreUnit, SubCoresTakeTurnsOnOneDataPath) {
  SmBench bench;
  timing::LoadStoreUnit lsu(bench.site);
  const auto start = [&](u32 sub_core, u32 passes) {
    return lsu.issue(Cycle{100}, sub_core, {.bank_passes = passes}).start.number;
  };
  EXPECT_EQ(start(0, 1), 100);
  EXPECT_EQ(start(1, 1), 101);
  // A sub-core passes on one instruction in four cycles.
  EXPECT_EQ(start(0, 32), 104);
  EXPECT_EQ(start(2, 1), 134);
  // The queue has five places, so the sixth instruction waits for the first to leave.
  for (int i = 0; i < 4; ++i) start(2, 1);
  EXPECT_EQ(lsu.queue_full_until(2), Cycle{134});
}

}  // namespace
}  // namespace warpsim::test
