// The hints that come through the APIs, as calibrate/hints.cu measures them on a real GPU.
#include <sstream>

#include "support/scratch.h"

namespace warpsim::test {
namespace {

// Between the latency of the far partition of L2 and that of DRAM.
constexpr double kMissCycles = 550;

double latency_of(const std::string& figure) {
  std::istringstream line(
      Scratch()
          .run("warpsim run --set l2.size=20MiB -- $PROGRAMS/hints_test " + figure + " 1")
          .out);
  std::string name;
  double cycles = 0;
  EXPECT_TRUE(line >> name >> cycles) << figure;
  return cycles;
}

TEST(CacheHints, AWindowKeepsItsLinesInL2UntilTheyAreReset) {
  EXPECT_LT(latency_of("kept.window_all"), kMissCycles);
  EXPECT_GT(latency_of("kept.window_reset"), kMissCycles);
}

TEST(CacheHints, ATensorMapsPromotionWidensItsMisses) {
  EXPECT_GT(latency_of("no_promotion"), kMissCycles);
  EXPECT_LT(latency_of("promotion_256B"), kMissCycles);
}

}  // namespace
}  // namespace warpsim::test
