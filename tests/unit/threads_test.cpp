// Host threads: the pool, functional mode on it, and what long runs use.
#include <random>

#include "base/workers.h"
#include "config/launch_filter.h"
#include "config/reader.h"
#include "report/progress.h"
#include "timing/engine/calendar.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

constexpr Workers::Seconds kLong{1};

TEST(Workers, DoEachTaskOnce) {
  Workers workers(4);
  std::vector<int> done(37);
  for (int round = 0; round < 200; ++round)
    workers.for_each(done.size(), kLong, [&](u32 task, u32) { ++done[task]; });
  EXPECT_THAT(done, testing::Each(200));
}

TEST(Workers, LeaveSmallWorkToTheCaller) {
  Workers workers(4);
  std::vector<u32> threads;
  workers.for_each(100, {}, [&](u32, u32 thread) { threads.push_back(thread); });
  EXPECT_EQ(threads, std::vector<u32>(100, 0));
}

TEST(Workers, PassAnExceptionToTheCaller) {
  Workers workers(2);
  const auto fail_last = [](u32 task, u32) {
    if (task == 9) throw std::bad_alloc();
  };
  EXPECT_THROW(workers.for_each(10, kLong, fail_last), std::bad_alloc);
}

TEST(FunctionalThreads, LoseNoAtomicAndNoInstruction) {
  const std::string counting =
      "atom.global.add.u32 %r1, [%out], 1; red.global.max.u32 [%out+4], %r1; bar.sync 0;";
  Simulation simulation{.grid = {6000}, .block = {64}, .is_timed = false};
  const auto alone = simulation.run(counting);
  EXPECT_EQ(alone.memory[1], 6000 * 64 - 1);
  simulation.threads = 3;
  EXPECT_TRUE(simulation.run(counting) == alone);
}

TEST(FunctionalThreads, LetEachBlockWaitForTheOneBefore) {
  const auto result = Simulation{.grid = {3000}, .block = {1}, .is_timed = false, .threads = 3}.run(
      "mov.u32 %r1, %ctaid.x; again: atom.global.or.b32 %r2, [%out], 0; setp.ne.u32 %p1, %r2, %r1;"
      "@%p1 bra again; red.global.add.u32 [%out], 1;");
  EXPECT_EQ(result.memory[0], 3000);
}

TEST(FunctionalThreads, ReportTheFaultOfTheFirstBlock) {
  const auto result = Simulation{.grid = {9000}, .is_timed = false, .threads = 3}.run(
      "mov.u32 %r1, %ctaid.x; setp.ge.u32 %p1, %r1, 2500; @%p1 trap;");
  EXPECT_THAT(result.fault, HasSubstr("block (2500,0,0)"));
}

TEST(Progress, EstimatesTheTimeLeftFromTheBlocks) {
  const config::Config config = config::read_gpu("h100");
  const auto kernel = std::make_shared<exec::Kernel>();
  kernel->symbol = "slow";
  kernel->registers_per_thread = 8;
  exec::Grid grid({kernel, {1000}, {32}}, config);
  grid.host_seconds = 60;
  EXPECT_EQ(report::progress_text(grid), "slow: 0 of 1000 blocks, 60 s so far");
  grid.blocks_started = 150;
  grid.blocks_finished = 50;
  EXPECT_EQ(report::progress_text(grid), "slow: 50 of 1000 blocks, about 9 min left");
}

TEST(Calendar, KeepsTheOrderOfCyclesAndOfArrival) {
  timing::Calendar<int> calendar;
  calendar.skip_to({1000});
  for (int id = 0; const s64 cycle : {1500, 1003, 90000, 1003, 1064}) calendar.add({cycle}, id++);
  std::vector<int> order;
  const auto note = [&order](Cycle, int id) { order.push_back(id); };
  calendar.drain({1500}, note);
  EXPECT_EQ(calendar.next(), Cycle{1500});
  calendar.drain(kNever, note);
  EXPECT_THAT(order, ElementsAre(1, 3, 4, 0, 2));
}

TEST(Calendar, AgreesWithASortedListWhenEventsAddOthers) {
  timing::Calendar<u32> calendar;
  std::multimap<Cycle, u32> expected;
  std::mt19937 random(1);
  u32 added = 0;
  const auto add_after = [&](Cycle now) {
    const Cycle at = now + Cycles{static_cast<s64>(1 + random() % (1 << random() % 13))};
    calendar.add(at, added);
    expected.emplace(at, added++);
  };
  for (Cycle end; end < Cycle{100000};) {
    calendar.skip_to(end);
    for (u32 more = random() % 4; more > 0; --more) add_after(end - Cycles{1});
    end = end + Cycles{static_cast<s64>(random() % 150)};
    calendar.drain(end, [&](Cycle now, u32 id) {
      ASSERT_THAT(*expected.begin(), testing::Pair(now, id));
      expected.erase(expected.begin());
      if (random() % 4 != 0) add_after(now);
    });
    ASSERT_EQ(calendar.next(), expected.empty() ? kNever : expected.begin()->first);
  }
}

TEST(LaunchFilter, TakesANameAndARangeTogether) {
  const config::LaunchFilter filter("^scale<(int|float)>", " 2 - 4", "", true);
  EXPECT_TRUE(filter.passes("_Z5scaleIiEvPT_", 2, false, {}));
  EXPECT_FALSE(filter.passes("_Z5scaleIdEvPT_", 2, false, {}));
  EXPECT_FALSE(filter.passes("_Z5scaleIiEvPT_", 5, false, {}));
  EXPECT_TRUE(config::LaunchFilter("", "7-", "", true).passes("k", 1000, false, {}));
  EXPECT_FALSE(config::LaunchFilter("", "7", "", true).passes("k", 8, false, {}));
}

TEST(LaunchFilter, RefusesWhatIsMalformed) {
  EXPECT_THROW(config::LaunchFilter("a(", "", "", true), Error);
  for (const char* range : {"-3", "5-2", "1-2-3", "x", "1.5", "-"})
    EXPECT_THROW(config::LaunchFilter("", range, "", true), Error) << range;
}

}  // namespace
}  // namespace warpsim::test
