#include "sampling/likes.h"
#include "sampling/steady_state.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using namespace sampling;

constexpr double kTolerance = 0.03;

TEST(RecentChunks, ForgetTheChunkUnusedForLongest) {
  RecentChunks recent(8);
  for (const u64 chunk : {1, 200, 1, 3}) recent.add({.chunk = chunk, .read = 0xF});
  EXPECT_EQ(recent.add({.chunk = 1, .written = 0x1}).read, 0xF);
  const std::vector<Use> left = recent.take();
  ASSERT_EQ(left.size(), 2);
  EXPECT_EQ(left[0].chunk, 3);
  EXPECT_EQ(left[1].read, 0xE);
  EXPECT_EQ(recent.lines(), 0);
}

class Estimates : public testing::Test {
 protected:
  // As the only kind of launch in a run. Returns the estimate, or 0 if it had to be timed.
  s64 launch(u64 instructions, s64 cycles) {
    const Behaviour behaviour{.work = {.instructions = instructions, .longest_warp = instructions}};
    const std::optional<Measurement> estimate = likes_.estimate(behaviour, {}, so_far_);
    if (!estimate) likes_.learn(behaviour, {}, {.length = {cycles}});
    so_far_.count += cycles;
    return estimate ? estimate->length.count : 0;
  }

  Likes likes_{kTolerance};
  Cycles so_far_;
};

TEST_F(Estimates, NeedTimingsThatAgreeAndLeaveOutAColdFirstOne) {
  EXPECT_EQ(launch(1000, 9000), 0);
  EXPECT_EQ(launch(1000, 5000), 0);
  EXPECT_EQ(launch(1000, 5020), 0);
  EXPECT_EQ(launch(1000, 5000), 5010);
}

TEST_F(Estimates, FollowSmallChangesOfWorkAndNotLargeOnes) {
  for (int i = 0; i < 2; ++i) launch(1000, 5000);
  EXPECT_EQ(launch(1020, 5100), 5100);
  EXPECT_EQ(launch(1100, 5500), 0);
}

TEST_F(Estimates, AreCheckedNowAndThenWhileBehaviourDrifts) {
  for (int i = 0; i < 2; ++i) launch(1000, 5000);
  for (int i = 0; i < 40; ++i) launch(1001, 4000);
  EXPECT_EQ(launch(1001, 4000), 4000);
}

Progress waves_taking(const std::vector<int>& lengths) {
  Progress finished;
  finished.add({}, 0);
  Cycle now;
  for (const int length : lengths) finished.add(now = now + Cycles{length}, finished.amount() + 1);
  return finished;
}

TEST(SteadyState, IsFoundOnceLongStretchesAgree) {
  const std::vector<exec::Work> works(20, {.instructions = 100});
  EXPECT_FALSE(steady_pace(waves_taking({30000, 20000, 20000}), works, 0, kTolerance));
  EXPECT_FALSE(steady_pace(waves_taking({200, 200, 200, 200}), works, 0, kTolerance));
  const Progress settled = waves_taking({30000, 20000, 20000, 20000});
  EXPECT_EQ(steady_pace(settled, works, 0, kTolerance).value_or(Pace{}).cycles, 20000);
  EXPECT_FALSE(steady_pace(settled, works, 2, kTolerance));
}

TEST(SteadyState, IsNotClaimedIfALaterWaveStandsOut) {
  for (const exec::Work odd : {exec::Work{.instructions = 150, .longest_warp = 10},
                               exec::Work{.instructions = 100, .longest_warp = 400}}) {
    std::vector<exec::Work> works(40, {.instructions = 100, .longest_warp = 10});
    works[30] = odd;
    EXPECT_FALSE(steady_pace(waves_taking({20000, 20000, 20000}), works, 0, kTolerance));
  }
}

}  // namespace
}  // namespace warpsim::test
