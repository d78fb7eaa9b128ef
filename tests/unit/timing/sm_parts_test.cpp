// Each part of an SM's core alone, with cycles that are worked out from the H100's config.
#include "timing/sm/async_unit.h"
#include "timing/sm/constant_cache.h"
#include "timing/sm/register_file.h"
#include "timing/sm/scoreboard.h"
#include "timing/sm/sub_core.h"
#include "timing/sm/tensor_core.h"
#include "timing/system/block_scheduler.h"
#include "unit/timing/bench.h"

namespace warpsim::test {
namespace {

using timing::Pipe;
using timing::Stall;
using timing::Wait;

TEST(Scoreboard, AnInstructionWaitsForItsLatestOperandAndLongerForItsGuard) {
  // Each list is a result and the sources.
  const u16 load[] = {2};
  const u16 compare[] = {3};
  const u16 add[] = {4, 5, 6, 7, 2};
  const timing::Dependences load_op(timing::Dependences::kNeverWritten, load, 1);
  const timing::Dependences compare_op(timing::Dependences::kNeverWritten, compare, 1);
  const timing::Dependences add_op(3, add, 1);
  timing::Scoreboard scoreboard;
  scoreboard.reset(8);
  scoreboard.set_results(compare_op, {Cycle{100}, Stall::kDependency});
  EXPECT_EQ(scoreboard.operands_of(add_op, Cycles{9}), Wait(Cycle{109}, Stall::kDependency));
  scoreboard.set_results(load_op, timing::Scoreboard::kUnknown);
  EXPECT_EQ(scoreboard.operands_of(add_op, Cycles{9}).until(), kNever);
  scoreboard.set_results(load_op, {Cycle{400}, Stall::kGlobalMemory});
  EXPECT_EQ(scoreboard.operands_of(add_op, Cycles{9}), Wait(Cycle{400}, Stall::kGlobalMemory));
}

// When the banks have read the operands of 100 instructions, which `warps` issue in turn.
s64 end_of_reads(const std::vector<std::string>& settings, u32 warps, Cycle shared_until = {}) {
  const timing::BankTimes times(SmBench(settings).config);
  const timing::Step step{.bank_ticks = {times.of_reads(3), times.of_reads(2)}};
  timing::RegisterFile registers;
  registers.share_until(shared_until);
  Cycle now;
  for (u32 i = 0; i < 100; ++i)
    now = std::max(now + Cycles{1}, registers.read(now, i % warps, step));
  return now.number;
}

TEST(RegisterFile, ThreeOperandsOutrunTwoPortsUnlessOneIsReused) {
  const std::vector<std::string> two{"registers.read_ports=2", "registers.conflict_cycles=0.25"};
  EXPECT_EQ(end_of_reads(two, 1), 100);
  EXPECT_NEAR(end_of_reads(two, 2), 175, 1);
  EXPECT_EQ(end_of_reads({"registers.read_ports=0"}, 2), 100);
}

TEST(RegisterFile, AWarpgroupProductTakesEveryOtherCycle) {
  EXPECT_EQ(end_of_reads({}, 1, Cycle{100}), 150);
}

TEST(RegisterFile, TheWordsOfAWideLoadHoldUpArithmetic) {
  const timing::BankTimes times(SmBench({"registers.loaded_word_cycles=0.5"}).config);
  timing::RegisterFile file;
  timing::Step load{};
  for (const u32 words : {2, 4}) {
    load.bank_ticks.fill(times.of_load(words));
    EXPECT_EQ(file.read(Cycle{s64{100} * words}, 0, load), Cycle{100 * words + 1 + words / 2});
  }
}

TEST(ConstantCache, AMissGoesToL2OnceAndThenToTheGpcsCache) {
  timing::ConstantCache cache(SmBench({"constant.size=128B", "constant.group_latency=60"}).config);
  cache.start(Cycles{300});
  EXPECT_EQ(cache.read(Cycle{0}, 0), Cycle{360});
  EXPECT_EQ(cache.read(Cycle{10}, 0), Cycle{360});
  EXPECT_EQ(cache.read(Cycle{400}, 0), Cycle{400});
  EXPECT_EQ(cache.read(Cycle{500}, 2), Cycle{560});
  EXPECT_EQ(cache.read(Cycle{600}, 0), Cycle{660});
  cache.start(Cycles{300});
  EXPECT_EQ(cache.read(Cycle{700}, 0), Cycle{1060});
}

struct Issue {
  s64 cycle;
  u32 slot;
  s64 pipe_was_busy;

  bool operator==(const Issue&) const = default;
};

// Every instruction holds its pipe for `interval` cycles.
std::vector<Issue> issues(timing::SubCore& sub_core, Pipe pipe, s64 interval) {
  std::vector<Issue> all;
  while (sub_core.next_event({}) != kNever) {
    const Cycle now = sub_core.next();
    const u32 slot = sub_core.choose(now);
    all.push_back({now.number, slot, sub_core.pipe_was_busy(slot).count});
    sub_core.occupy(pipe, now, now + Cycles{interval});
  }
  return all;
}

TEST(SubCore, IssuesTheOldestReadyWarpWheneverItsPipeIsFree) {
  SmBench bench({"sm.warp_scheduler=greedy_oldest"});
  timing::SubCore sub_core(bench.site, 0);
  for (const u32 slot : {3, 41, 2, 0}) sub_core.add_warp(slot);
  sub_core.wake(41, Pipe::kSpecial, Cycle{5});
  sub_core.wake(3, Pipe::kSpecial, Cycle{5});
  sub_core.wake(0, Pipe::kSpecial, Cycle{10});
  sub_core.wake(2, Pipe::kSpecial, Cycle{1000});
  EXPECT_THAT(
      issues(sub_core, Pipe::kSpecial, 8),
      ElementsAre(Issue{5, 3, 0}, Issue{13, 41, 7}, Issue{21, 0, 3 + 7}, Issue{1000, 2, 0}));
}

TEST(SubCore, KeepsItsWarpsTimesBeyondTheRangeOfItsLanes) {
  SmBench bench({"sm.warp_scheduler=round_robin"});
  timing::SubCore sub_core(bench.site, 0);
  sub_core.add_warp(0);
  constexpr Cycles kStep{200'000'000};
  for (Cycle now; now.number < s64{1} << 34; now = now + kStep) {
    sub_core.skip_to(now);
    sub_core.wake(0, Pipe::kFp32, now + kStep);
    sub_core.skip_to(now + kStep - Cycles{1});
    ASSERT_EQ(sub_core.next(), now + kStep);
    ASSERT_EQ(sub_core.choose(now + kStep), 0);
    sub_core.occupy(Pipe::kFp32, now + kStep, now + kStep + Cycles{2});
  }
}

TEST(WarpSchedulers, PickAsTheirNamesSay) {
  SmBench bench;
  const auto picks = [&](const char* name) {
    const auto scheduler =
        config::Policy<timing::WarpScheduler>::make(name, {bench.config, {bench.site, 0}});
    for (const u32 slot : {2, 1, 3}) scheduler->on_launch(slot);
    return std::vector{scheduler->pick(0b1110), scheduler->pick(0b1110), scheduler->pick(0b0010)};
  };
  EXPECT_THAT(picks("greedy_oldest"), ElementsAre(2, 2, 1));
  EXPECT_THAT(picks("greedy_youngest"), ElementsAre(3, 3, 1));
  EXPECT_THAT(picks("round_robin"), ElementsAre(1, 2, 1));
}

TEST(WarpSchedulers, TheOldestBlockGoesFirstAndItsWarpsTakeTurns) {
  // Slots 0 to 2 hold one block, and slot 3 the next.
  struct Warps : timing::SmSite::Warps {
    [[nodiscard]] std::optional<timing::WarpInfo> find(u32 id) const override {
      timing::WarpInfo warp{};
      warp.block = id / 4 / 3;
      return warp;
    }
    [[nodiscard]] u64 instructions_issued() const override { return 0; }
  } const warps;
  SmBench bench;
  bench.site.warps = &warps;
  const auto scheduler =
      config::Policy<timing::WarpScheduler>::make("oldest_block", {bench.config, {bench.site, 0}});
  for (const u32 slot : {0, 1, 2, 3}) scheduler->on_launch(slot);
  std::vector<u32> picks;
  for (const timing::SlotMask eligible : {0b1110, 0b1111, 0b1101, 0b1110, 0b1011, 0b1000, 0b1111})
    picks.push_back(scheduler->pick(eligible));
  EXPECT_THAT(picks, ElementsAre(1, 1, 0, 2, 1, 3, 3));

  // The order outlasts the range of the numbers that keep it.
  for (u32 last = 1, turn = 0; turn < 50000; ++turn) {
    const u32 next = turn == 0 ? 0 : (last + 2) % 3;
    ASSERT_EQ(scheduler->pick(turn == 0 ? 0b0111 : 0b1111 & ~(1U << last)), next) << turn;
    last = next;
  }
}

TEST(TensorCore, RunsProductsInTurnAndNoFasterThanTheirOperandsCome) {
  timing::TensorCore core(SmBench().config);
  EXPECT_EQ(core.multiply(Cycle{100}, 16, Cycle{104}).ready, Cycle{100 + 32 + 49});
  EXPECT_EQ(core.multiply(Cycle{101}, 16, Cycle{108}).ready, Cycle{100 + 64 + 49});
  EXPECT_EQ(core.multiply(Cycle{200}, 1, Cycle{230}).busy, Cycles{30});
}

// For a block that has finished, so that its delivery does nothing.
exec::Signal signal_to(u32 sm, exec::Signal::Kind kind = exec::Signal::Kind::kMbarrier) {
  return {kind, std::make_shared<exec::Cluster>(exec::Cluster{{{nullptr, sm}}})};
}

TEST(BarrierUnit, CountsOneWarpAtATimeAndSendsMessagesInHalfARoundTrip) {
  const SmBench bench;
  timing::BarrierUnit unit(bench.site);
  EXPECT_EQ(unit.arrive(Cycle{100}), Cycle{114});
  EXPECT_EQ(unit.arrive(Cycle{100}), Cycle{116});
  unit.send(Cycle{200}, signal_to(1));
  EXPECT_EQ(unit.outbox.at(0).first, Cycle{280});
  unit.send_at(Cycle{200}, Cycle{230}, signal_to(0));
  EXPECT_EQ(unit.next(), Cycle{230});
  unit.deliver(Cycle{230});
  EXPECT_EQ(unit.next(), kNever);
}

timing::Tma::Job bulk_load(u32 lines) {
  timing::Tma::Job job{.transfer = {.bytes = lines * exec::kLineBytes}};
  for (u32 line = 0; line < lines; ++line) job.transfer.lines.append() = sectors_of(line);
  return job;
}

TEST(Tma, StartsAfterItsLatencyAndSendsALineInEachCycle) {
  SmBench bench;
  timing::LoadStoreUnit lsu(bench.site);
  timing::Tma tma(bench.site, lsu);
  tma.add(Cycle{100}, bulk_load(12));
  tma.add(Cycle{100}, bulk_load(1));
  EXPECT_EQ(tma.next(), Cycle{120});
  EXPECT_EQ(tma.send(Cycle{120}), nullptr);
  EXPECT_EQ(tma.next(), Cycle{128});
  EXPECT_EQ(tma.send(Cycle{128})->end, Cycle{132});
  EXPECT_EQ(tma.next(), Cycle{120 + 56});
  EXPECT_EQ(lsu.port.outbox.size(), 12);
  EXPECT_EQ(bench.count("bulk.bytes"), 13 * 128);
}

TEST(AsyncUnit, AGroupEndsWithItsLastCopyAndOnlyThenSignals) {
  SmBench bench;
  timing::LoadStoreUnit lsu(bench.site);
  timing::BarrierUnit barriers(bench.site);
  timing::AsyncUnit unit(bench.site, lsu, barriers, {});
  timing::BackgroundWork& copies = unit.work_of(5, exec::Queue::kCopies);
  copies.add(Cycle{140});
  unit.commit(Cycle{100}, 5, exec::Queue::kCopies);
  const u32 slow = copies.add();
  unit.commit(Cycle{101}, 5, exec::Queue::kCopies);
  unit.send_after_copies(Cycle{102}, 5, signal_to(0));
  EXPECT_EQ(copies.end_of_groups_but(1), Cycle{140});
  EXPECT_EQ(copies.end_of_groups_but(0), kNever);
  EXPECT_EQ(barriers.next(), kNever);
  unit.finish_copy(Cycle{400}, 5, slow, Cycle{432});
  EXPECT_EQ(copies.end_of_groups_but(0), Cycle{432});
  EXPECT_EQ(barriers.next(), Cycle{432});
}

TEST(BlockScheduler, StartsBlocksAtItsIntervalAndFillsAPlaceAfterItsLatency) {
  const SmBench bench({"sm.count=2", "launch.block_interval=10", "launch.block_latency=300"});
  timing::BlockScheduler scheduler(bench.config, {});
  std::vector<std::pair<s64, u32>> starts;
  const auto run_until = [&](s64 end) {
    while (scheduler.next_event() < Cycle{end}) {
      scheduler.dispatch(scheduler.next_event() + Cycles{1},
                         [&](u32 sm, u8, Cycle at) { starts.emplace_back(at.number, sm); });
    }
  };
  // Only one block of so many registers fits on an SM.
  const exec::Occupancy occupancy = exec::Occupancy::of(bench.config, 1024, 64, 0);
  scheduler.add({.ready = Cycle{50}, .blocks = 3}, occupancy, 1);
  run_until(1000);
  scheduler.depart({Cycle{2000}, 1, 0, 1}, occupancy.per_block);
  scheduler.dispatch(Cycle{2001},
                     [&](u32 sm, u8, Cycle at) { starts.emplace_back(at.number, sm); });
  EXPECT_THAT(starts, ElementsAre(std::pair(350, 0), std::pair(360, 1), std::pair(2300, 1)));
}

}  // namespace
}  // namespace warpsim::test
