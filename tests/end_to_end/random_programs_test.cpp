// Random CUDA programs must give what the same source gives on the host.
#include "support/random_program.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

void expect_agreement(unsigned first_seed, unsigned count, const std::string& flags) {
  const Scratch scratch;
  scratch.write("random.cu", random_programs(first_seed, count));
  const Outcome built =
      scratch.run("nvcc -w -arch=compute_90 -cudart shared random.cu -o random " + flags);
  ASSERT_EQ(built.status, 0) << built.err;
  // Without ptxas, which would only count registers and take most of the time.
  for (const std::string mode : {"", "--functional"}) {
    const Outcome outcome =
        scratch.run("PATH=$ROOT/bin warpsim run --quiet " + mode + " -- ./random");
    EXPECT_EQ(outcome.out, fmt::format("{} agree\n", count)) << mode << '\n' << outcome.err;
  }
}

TEST(RandomPrograms, AgreeWithTheHost) { expect_agreement(0, 16, ""); }
TEST(RandomPrograms, AgreeWithTheHostWhenBuiltForDebugging) { expect_agreement(16, 4, "-G"); }

unsigned hundreds_to_run() {
  const char* asked = std::getenv("RANDOM_PROGRAMS");
  return (asked == nullptr ? 400 : std::stoi(asked)) / 100;
}

class RandomProgramsHeavy : public testing::TestWithParam<unsigned> {};
INSTANTIATE_TEST_SUITE_P(Hundreds, RandomProgramsHeavy, testing::Range(0U, hundreds_to_run()));

// A kernel holds every function whose address its module takes, so modules are kept small.
TEST_P(RandomProgramsHeavy, AgreeWithTheHost) {
  for (unsigned first = 0; first < 100; first += 20)
    expect_agreement(100 * (GetParam() + 1) + first, 20, GetParam() % 10 == 0 ? "-G" : "");
}

}  // namespace
}  // namespace warpsim::test
