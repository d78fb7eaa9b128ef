// Each part beyond the SMs alone, and then all of them together, with cycles worked out by hand.
#include "timing/engine/memory_system.h"
#include "unit/timing/bench.h"

namespace warpsim::test {
namespace {

using testing::IsEmpty;
using timing::Request;
using timing::RequestKind;

// One slice and one channel, with all clocks alike. A sector takes 2 cycles on DRAM's bus.
config::Config small_gpu(const Settings& changes = {}) {
  Settings settings{"sm.count=1",
                    "l2.slices=1",
                    "l2.partitions=1",
                    "l2.clock_ratio=1",
                    "l2.size=16KiB",
                    "l2.latency=20",
                    "interconnect.latency=10",
                    "dram.channels=1",
                    "dram.bus_bits=64",
                    "dram.clock_mhz=1980",
                    "dram.refresh_percent=0",
                    "dram.refresh_ns=0",
                    "dram.banks=1",
                    "dram.latency=100",
                    "interconnect.latency_spread=0",
                    "l2.partition_latency=111",
                    "dram.t_rrd=8",
                    "dram.t_turnaround=31",
                    "dram.row_idle=10000"};
  settings.insert(settings.end(), changes.begin(), changes.end());
  return config::read_gpu("h100", settings);
}

TEST(AddressMap, OnlyAHashSpreadsAStrideOfWholeStripes) {
  const auto shards_reached = [](const std::string& hash) {
    const timing::AddressMap map(config::read_gpu("h100", {"l2.address_hash=" + hash}));
    std::set<u32> shards;
    for (u32 i = 0; i < 1000; ++i) shards.insert(map.shard_of(i * 64 * map.shards).unit);
    return shards.size();
  };
  EXPECT_EQ(shards_reached("modulo"), 1);
  EXPECT_EQ(shards_reached("scattered"), 40);
}

TEST(AddressMap, GivesNeighbouringPagesOf4KiBTheSameShardsAndEachLineAPlaceOfItsOwn) {
  const timing::AddressMap map(config::read_gpu("h200"));
  std::set<std::pair<u32, u32>> places;
  for (u32 line = 0; line < 20000; ++line) {
    const auto [shard, own_line] = map.shard_of(line);
    EXPECT_EQ(shard, map.shard_of(line ^ 32).unit);
    EXPECT_EQ(own_line, map.line_in_shard(line));
    EXPECT_NE(map.place_of(own_line, 0, 1).home,
              map.place_of(map.line_in_shard(line ^ 32), 0, 1).home);
    EXPECT_TRUE(places.emplace(shard, own_line).second) << line;
  }
}

TEST(Crossbar, SlicesLieEvenlyBetweenTheNearestAndTheFurthest) {
  const config::Config config =
      config::read_gpu("h100", {"interconnect.latency=50", "interconnect.latency_spread=80"});
  const timing::AddressMap map(config);
  timing::Crossbar crossbar(config, map);
  std::set<s64> latencies;
  for (u32 shard = 0; shard < map.shards; ++shard)
    latencies.insert(crossbar.answer(shard, {}, {}).number);
  EXPECT_EQ(latencies.size(), 40);
  EXPECT_EQ(*latencies.begin(), 51);
  EXPECT_EQ(*latencies.rbegin(), 129);
}

TEST(Crossbar, TakesItsLatencyEachWayAndAnswersAnSmsOwnGpc) {
  const config::Config config =
      config::read_gpu("h100", {"interconnect.latency=92", "interconnect.latency_spread=0"});
  const timing::AddressMap map(config);
  timing::Crossbar crossbar(config, map);
  crossbar.send(Cycle{100}, 2, {.access = sectors_of(777)});
  EXPECT_EQ(item_of(crossbar.requests(2, map.shard_of(777).unit), 0).arrival, Cycle{192});
  EXPECT_EQ(crossbar.answer(5, Cycle{300}, {.sender = 18}), Cycle{392});
  EXPECT_EQ(crossbar.responses(5, 1).size(), 1);
}

TEST(Gpc, ItsSmsShareAPortInEachDirection) {
  const config::Config config = small_gpu({"sm.count=2", "interconnect.group_request_width=32B",
                                           "interconnect.group_response_width=16B"});
  const timing::AddressMap map(config);
  timing::Crossbar crossbar(config, map);
  timing::Gpc gpc(config, 0, crossbar);
  gpc.take_requests({}, std::vector<timing::TimedRequest>{{Cycle{5}, {.sender = 0}, 128},
                                                          {Cycle{5}, {.sender = 1}, 128}});
  gpc.send(Cycle{40});
  EXPECT_EQ(item_of(crossbar.requests(0, 0), 1).arrival, Cycle{5 + 4 + 10});
  EXPECT_EQ(gpc.site.counts(0).named("gpc.request_wait_cycles"), 4);

  AppendList<timing::Response> first, second;
  const std::array inboxes{&first, &second};
  gpc.take_responses(
      {}, std::vector<timing::Response>{{Cycle{75}, 0, 4, 0, 0}, {Cycle{75}, 0, 4, 0, 1}});
  gpc.deliver(Cycle{80}, inboxes);
  EXPECT_TRUE(second.empty());
  EXPECT_EQ(gpc.account(0).unanswered, 1);
  gpc.deliver(Cycle{120}, inboxes);
  EXPECT_EQ(item_of(second, 0).at, Cycle{75 + 8});
  EXPECT_EQ(gpc.site.counts(0).named("gpc.response_wait_cycles"), 8);
}

TEST(Gpc, ALineThatSeveralSmsWaitForPassesItsPortOnce) {
  const config::Config config = small_gpu({"sm.count=6", "interconnect.group_response_width=16B"});
  const timing::AddressMap map(config);
  timing::Crossbar crossbar(config, map);
  timing::Gpc gpc(config, 0, crossbar);
  std::vector<timing::Response> responses(6);
  AppendList<timing::Response> inbox;
  for (u16 sm = 0; sm < 6; ++sm) responses[sm] = {Cycle{10}, 0, 4, 0, sm, 7, exec::kAllSectors};
  gpc.take_responses({}, responses);
  gpc.deliver(Cycle{40}, std::vector(6, &inbox));
  // The first finds the port idle. Four then share a turn, and the last has its own.
  EXPECT_EQ(item_of(inbox, 5).at, Cycle{10 + 2 * 8});
  EXPECT_EQ(gpc.site.counts(0).named("gpc.shared_sectors"), 3 * 4);
}

// Slice 0, and a record of all that it sends.
struct SliceBench : timing::L2Slice::Links {
  using Place = timing::L2Slice::Place;

  explicit SliceBench(const Settings& settings = {}) : config(small_gpu(settings)) {
    slice.start();
  }

  void respond(Cycle at, const Request& /*request*/) override { responses.push_back(at.number); }
  void send_home(Cycle at, const Request& request, const Place& /*place*/) override {
    sent_home.push_back({at, request});
  }
  void fill_copy(Cycle at, const Request& /*request*/, u32 /*home*/) override {
    copies_filled.push_back(at.number);
  }
  timing::L2Slice::Copies drop_copies(const Request& /*request*/, const Place& /*place*/) override {
    ++copies_dropped;
    return {.was_any_dropped = true};
  }
  void read_dram(Cycle at, const Request& request, u32 /*slice*/) override {
    reads.push_back({at, request});
  }
  Cycle write_dram(const Request& request) override {
    writes.push_back(request.access);
    return {};
  }
  void remind_of_mshr(Cycle at, u32 /*slice*/) override { reminder = at; }

  void send(s64 cycle, exec::LineAccess access, RequestKind kind = RequestKind::kRead, u16 home = 0,
            u16 gpc = 0) {
    slice.receive({cycle}, {.access = access, .kind = kind}, {access.line, 0, 0, home}, gpc);
  }
  u64 count(std::string_view name) { return slice.site.counts(0).named(name); }

  const config::Config config;
  timing::L2Slice slice{config, 0, 0, *this};
  std::vector<s64> responses;
  std::vector<timing::TimedRequest> sent_home;
  std::vector<s64> copies_filled;
  int copies_dropped = 0;
  std::vector<timing::TimedRequest> reads;
  std::vector<exec::LineAccess> writes;
  Cycle reminder;
};

constexpr exec::LineAccess kWord{.line = 1, .sectors = 1, .partial = 1, .bytes = 4};

TEST(L2Slice, AMissBringsTheNeighbouringSectorAndHitsTakeTurns) {
  SliceBench bench;
  bench.send(100, sectors_of(1, 0b0001));
  EXPECT_EQ(bench.reads.at(0).at, Cycle{101});
  EXPECT_EQ(bench.reads[0].request.access.sectors, 0b0011);
  bench.slice.fill_from_dram(Cycle{200}, Cycle{300}, bench.reads[0].request.ticket);
  bench.send(400, sectors_of(1, 0b0010));
  bench.send(400, sectors_of(1, 0b0001));
  bench.send(500, sectors_of(1, 0b0110));
  EXPECT_THAT(bench.responses, ElementsAre(320, 420, 421));
  EXPECT_EQ(bench.count("l2.read_line_miss_sectors"), 1);
  EXPECT_EQ(bench.count("l2.read_sector_miss_sectors"), 1);
}

TEST(L2Slice, FetchesACopyFromAnotherPartitionAndHasCopiesDropped) {
  SliceBench far;
  far.send(100, sectors_of(1), RequestKind::kRead, 1);
  EXPECT_EQ(far.sent_home.at(0).at, Cycle{100 + 111});

  SliceBench home;
  home.slice.preload(1, {1});
  home.slice.receive_at_home(far.sent_home[0].at, far.sent_home[0].request, {1});
  EXPECT_THAT(home.copies_filled, ElementsAre(100 + 2 * 111));
  home.send(400, sectors_of(1), RequestKind::kWrite);
  home.send(500, sectors_of(1), RequestKind::kWrite);
  EXPECT_EQ(home.copies_dropped, 1);
  EXPECT_EQ(home.count("l2.link_sectors"), 4 + 2);

  far.slice.fill(Cycle{322}, far.sent_home[0].request.ticket);
  EXPECT_THAT(far.responses, ElementsAre(342));
  EXPECT_TRUE(far.slice.drop_copy({}, {.access = sectors_of(1, 0b0011)}, {1}).is_any_left);
  EXPECT_FALSE(far.slice.drop_copy({}, {.access = sectors_of(1, 0b1100)}, {1}).is_any_left);
}

TEST(L2Slice, AChangeToPartOfACopiedSectorHoldsUpBothSlices) {
  const auto next_read = [](const char* clocks, bool is_home) {
    SliceBench bench({fmt::format("l2.coherence_clocks={}", clocks), "l2.partial_write_clocks=0"});
    for (const u32 line : {1, 2}) bench.slice.preload(line, {line});
    if (is_home) {
      bench.slice.receive_at_home({}, {.access = sectors_of(1), .is_from_slice = true}, {1});
      bench.send(100, kWord, RequestKind::kWrite);
    } else {
      bench.slice.drop_copy(Cycle{100}, {.access = kWord, .kind = RequestKind::kWrite},
                            {1, 0, 1, 1});
    }
    bench.send(100, sectors_of(2, 1));
    return bench.responses.back();
  };
  for (const bool is_home : {true, false})
    EXPECT_EQ(next_read("15", is_home) - next_read("5", is_home), 10) << is_home;
}

TEST(L2Slice, AStoreUpdatesOnlyTheSectorsThatTheCopyOnItsWayHas) {
  SliceBench bench;
  const Request store{.access = kWord, .kind = RequestKind::kWrite};
  EXPECT_FALSE(bench.slice.drop_copy({}, store, {1, 0, 0, 1}).is_any_left);
  bench.slice.preload(1, {1});
  EXPECT_EQ(bench.slice.drop_copy({}, store, {1, 0, 0, 1}).to_update, 1);
  EXPECT_TRUE(bench.slice.drop_copy({}, store, {1, 0, 1, 1}).was_any_dropped);
  EXPECT_EQ(bench.slice.drop_copy({}, store, {1, 0, 0, 1}).to_update, 0);
}

TEST(L2Slice, MergesReadsOnlyFromOneGpc) {
  SliceBench bench;
  bench.slice.preload(1, {1});
  for (const u16 gpc : {0, 1, 0}) bench.send(100, sectors_of(1), RequestKind::kRead, 0, gpc);
  EXPECT_EQ(bench.count("l2.read_sectors"), 8);
  EXPECT_EQ(bench.count("l2.coalesced_sectors"), 4);
}

TEST(L2Slice, StoresForAnotherPartitionQueueForTheLinkAndLeaveACopy) {
  SliceBench bench;
  bench.send(100, sectors_of(1), RequestKind::kWrite, 1);
  bench.send(100, sectors_of(2), RequestKind::kWrite, 1);
  EXPECT_EQ(bench.sent_home.at(1).at, Cycle{100 + 4 * 2 + 111});
  bench.send(400, sectors_of(1), RequestKind::kRead, 1);
  EXPECT_THAT(bench.responses, ElementsAre(420));
}

TEST(L2Slice, ChangesToOneWordWaitForEachOther) {
  const auto end_of_100 = [](RequestKind kind, u32 lines) {
    SliceBench bench({"l2.perfect=true", "l2.partial_write_clocks=2", "l2.repeated_store_clocks=1",
                      "l2.repeated_atomic_clocks=0.5"});
    for (u32 i = 0; i <= 100; ++i) bench.send(0, {1 + i % lines, 1, 1, 4}, kind);
    return bench.responses.back() - 20;
  };
  EXPECT_NEAR(end_of_100(RequestKind::kWrite, 2), 300, 2);
  EXPECT_NEAR(end_of_100(RequestKind::kWrite, 1), 400, 2);
  EXPECT_NEAR(end_of_100(RequestKind::kReduce, 2), 100, 2);
  EXPECT_NEAR(end_of_100(RequestKind::kReduce, 1), 150, 2);
}

TEST(L2Slice, WritesTheOldestDirtyLineBackOnceHalfASetIsDirty) {
  SliceBench bench({"l2.ways=4"});
  for (const u32 line : {1, 2, 1, 3})
    bench.send(s64{100} * (1 + std::ssize(bench.responses)), sectors_of(line), RequestKind::kWrite);
  ASSERT_EQ(bench.writes.size(), 1);
  EXPECT_EQ(bench.writes[0].line, 1);
  EXPECT_EQ(bench.count("l2.early_write_backs"), 1);
  bench.send(900, sectors_of(1));
  EXPECT_THAT(bench.reads, IsEmpty());
}

TEST(L2Slice, CanBeOffOrPerfect) {
  SliceBench off({"l2.enabled=false"});
  off.send(100, sectors_of(1), RequestKind::kWrite);
  off.send(200, sectors_of(1));
  EXPECT_EQ(off.writes.size(), 1);
  EXPECT_EQ(off.reads.at(0).at, Cycle{201});
  EXPECT_EQ(off.count("l2.read_bypass_sectors"), 4);

  SliceBench perfect({"l2.perfect=true"});
  perfect.send(100, sectors_of(1), RequestKind::kRead, 1);
  perfect.send(200, kWord, RequestKind::kAtomic);
  EXPECT_THAT(perfect.responses, ElementsAre(120, 220));
  EXPECT_THAT(perfect.reads, IsEmpty());
}

TEST(L2Slice, WritePoliciesDecideWhatAStoreAsksOfDram) {
  const auto reads_and_writes = [](const Settings& settings) {
    SliceBench bench(settings);
    bench.send(100, kWord, RequestKind::kWrite);
    for (const auto& read : bench.reads)
      bench.slice.fill_from_dram(Cycle{200}, Cycle{300}, read.request.ticket);
    EXPECT_THAT(bench.responses, ElementsAre(120));
    return std::vector{bench.reads.size(), bench.writes.size()};
  };
  EXPECT_THAT(reads_and_writes({}), ElementsAre(0, 0));
  EXPECT_THAT(reads_and_writes({"l2.write_allocate=fetch_on_write"}), ElementsAre(1, 0));
  EXPECT_THAT(reads_and_writes({"l2.write_allocate=none"}), ElementsAre(0, 1));
  EXPECT_THAT(reads_and_writes({"l2.write_policy=write_through"}), ElementsAre(0, 1));
}

TEST(L2Slice, WritesBackAPartOfASectorAsSuch) {
  SliceBench bench({"l2.ways=1"});
  bench.send(100, kWord, RequestKind::kWrite);
  bench.send(200, sectors_of(2), RequestKind::kWrite);
  EXPECT_EQ(bench.writes.at(0).line, 1);
  EXPECT_EQ(bench.writes[0].partial, 1);
  EXPECT_EQ(bench.count("l2.evictions"), 1);
}

TEST(L2Slice, AMissWaitsForAFreeMshr) {
  SliceBench bench({"l2.mshrs=1"});
  bench.send(100, sectors_of(1));
  bench.send(110, sectors_of(2));
  ASSERT_EQ(bench.reads.size(), 1);
  bench.slice.fill_from_dram(Cycle{200}, Cycle{300}, bench.reads[0].request.ticket);
  bench.slice.vacate_mshr(bench.reminder);
  EXPECT_EQ(bench.reads.at(1).at, Cycle{301});
  EXPECT_EQ(bench.count("l2.mshr_waits"), 1);
}

// A row holds eight lines.
struct DramBench {
  explicit DramBench(const Settings& settings = {}) : config(small_gpu(settings)) {
    controller.start();
    controller.site.commanded.listen([this](const timing::DramCommand& command) {
      commands +=
          fmt::format("{}{} ", "PARW"[static_cast<int>(command.kind)], command.cycle.number);
    });
  }

  void read(u32 line) { controller.read(now, {.access = sectors_of(line)}, line, 0); }
  void write(u32 line) { controller.write(now, {.access = sectors_of(line)}, line); }
  // Returns when each read is done.
  std::vector<s64> drain() {
    std::vector<s64> done;
    while (controller.next_decision() != kNever) {
      now = std::max(now, controller.next_decision());
      const auto served = controller.serve(now);
      if (served.ticket != timing::kNoEntry) done.push_back(served.done.number);
    }
    return done;
  }

  const config::Config config;
  timing::DramController controller{config, 0};
  Cycle now{1000};
  std::string commands;
};

TEST(DramController, ServesAnOpenRowFirstAndKeepsTheTimesOfItsBank) {
  DramBench bench;
  for (const u32 line : {0, 8, 1}) bench.read(line);
  // The second row opens t_rc after the first, and data comes t_cl and dram.latency after the bus.
  EXPECT_THAT(bench.drain(), ElementsAre(1045 + 137, 1053 + 137, 1168 + 137));
  EXPECT_EQ(bench.commands, "A1000 R1037 R1045 P1086 A1123 R1160 ");
  EXPECT_EQ(bench.controller.site.counts(0).named("dram.read_cycles"), 182 + 190 + 305);
  EXPECT_EQ(bench.controller.site.counts(0).named("dram.reads"), 3);
}

TEST(DramController, GathersWritesAndTurnsTheBusForThem) {
  DramBench bench({"dram.write_batch=2"});
  bench.read(0);
  bench.write(1);
  bench.drain();
  EXPECT_EQ(bench.commands, "A1000 R1037 ");
  bench.write(2);
  bench.read(3);
  bench.drain();
  EXPECT_EQ(bench.commands, "A1000 R1037 W1076 W1084 R1123 ");
}

TEST(DramController, ARefreshHoldsUpAReadUntilItEnds) {
  // The bank refreshes in the first 1980 of every 3960 cycles.
  DramBench bench({"dram.refresh_ns=1000", "dram.refresh_interval_ns=2000"});
  bench.read(0);
  EXPECT_THAT(bench.drain(), ElementsAre(1980 + 137));
}

TEST(DramController, APerfectOneTakesNoTime) {
  DramBench bench({"dram.perfect=true"});
  for (const u32 line : {0, 8, 16}) bench.read(line);
  EXPECT_THAT(bench.drain(), ElementsAre(1000, 1000, 1000));
}

class MemorySystemTest : public testing::Test {
 protected:
  // The cycles until each is answered.
  std::vector<s64> send(const std::vector<exec::LineAccess>& accesses,
                        RequestKind kind = RequestKind::kRead) {
    const Cycle start = now_;
    std::vector<s64> delays(accesses.size());
    for (u32 i = 0; i < accesses.size(); ++i)
      outbox_.append() = {start, {.access = accesses[i], .ticket = i, .kind = kind}};
    for (; now_ < start + Cycles{5000}; now_ = now_ + memory_.round_trip()) {
      memory_.deliver(now_);
      memory_.send(now_, std::array{0U}, {});
      memory_.serve(now_, {});
    }
    for (const timing::Response& answer : std::exchange(inbox_, {}))
      delays[answer.ticket] = (answer.at - start).count;
    return delays;
  }
  u64 count(std::string_view name) {
    return memory_.slice_sites[0]->counts(0).named(name) +
           memory_.channel_sites[0]->counts(0).named(name);
  }

  static constexpr s64 kHit = 10 + 20 + 10;
  static constexpr s64 kOpenRow = kHit + 1 + 2 * 2 + 37 + 100;

 private:
  const config::Config config_ = small_gpu();
  AppendList<timing::TimedRequest> outbox_;
  AppendList<timing::Response> inbox_;
  Workers workers_{1};
  const std::unique_ptr<exec::PageTable> pages_ = std::make_unique<exec::PageTable>();
  const exec::Frequency frequency_{config_};
  timing::MemorySystem memory_{config_, {{&outbox_, &inbox_}}, workers_, {{}, *pages_, frequency_}};
  Cycle now_;
};

TEST_F(MemorySystemTest, AMissOpensARowAndBringsTheNeighbouringSector) {
  EXPECT_THAT(send({{0, 0b0001}}), ElementsAre(kOpenRow + 37));
  EXPECT_THAT(send({{0, 0b0010}}), ElementsAre(kHit));
  EXPECT_THAT(send({{1, 0b0001}}), ElementsAre(kOpenRow));
  EXPECT_THAT(send({{8, 0b0001}}), ElementsAre(kOpenRow + 37 + 37));
  EXPECT_EQ(count("dram.read_bytes"), 3 * 64);
  EXPECT_EQ(count("dram.activates"), 2);
  EXPECT_EQ(count("l2.read_hit_sectors"), 1);
}

TEST_F(MemorySystemTest, ASliceServesOneRequestAfterAnother) {
  send({{0, 0b1111, 0, 128}, {1, 0b1111, 0, 128}, {2, 0b1111, 0, 128}}, RequestKind::kWrite);
  EXPECT_THAT(send({{0, 0b1111}, {1, 0b1111}, {2, 0b0001}}), ElementsAre(kHit, kHit + 2, kHit + 4));
  EXPECT_EQ(count("dram.read_bytes"), 0);
}

TEST_F(MemorySystemTest, FourReadsOfOneLineAreServedAsOne) {
  send(std::vector<exec::LineAccess>(9, {0, 0b1111}));
  EXPECT_EQ(count("l2.read_sectors"), 3 * 4);
  EXPECT_EQ(count("l2.coalesced_sectors"), 6 * 4);
}

TEST_F(MemorySystemTest, TheControllerServesAnOpenRowFirst) {
  const std::vector<s64> delays = send({{0, 0b0001}, {8, 0b0001}, {16, 0b0001}, {9, 0b0001}});
  EXPECT_LT(delays[3], delays[2]);
}

TEST_F(MemorySystemTest, DirtyLinesReachDramOnlyWhenTheyFillHalfOfL2) {
  std::vector<exec::LineAccess> lines(64 + 8);
  for (u32 line = 0; line < lines.size(); ++line) lines[line] = {line, 0b1111, 0, 128};
  send(lines, RequestKind::kWrite);
  EXPECT_EQ(count("dram.write_bytes"), 8 * 128);
}

}  // namespace
}  // namespace warpsim::test
