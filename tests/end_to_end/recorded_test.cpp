// Programs whose output on a real H100 is in ../expected.
#include <set>

#include "base/system.h"
#include "base/text.h"
#include "exec/simd.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

std::string expected(const std::string& name) {
  return read_file(SOURCE_FOLDER "/tests/expected/" + name + ".txt");
}

// The last bits of some filtered fetches are not the hardware's, so their digests cannot match.
std::string without_inexact(std::string output) {
  constexpr std::size_t kDigits = 8;
  for (const std::string& name :
       split(read_file(SOURCE_FOLDER "/tests/expected/inexact.list"), '\n')) {
    if (const std::size_t end = output.find(' ' + name + '\n'); end != std::string::npos)
      output.erase(end - kDigits, kDigits);
  }
  return output;
}

std::vector<std::string> recorded_programs() {
  std::set<std::string> names{"control_debug", "spaces_debug"};
  for (const auto& file : std::filesystem::directory_iterator(SOURCE_FOLDER "/tests/expected")) {
    if (file.path().extension() == ".txt") names.insert(file.path().stem());
  }
  return {names.begin(), names.end()};
}

class Recorded : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Programs, Recorded, testing::ValuesIn(recorded_programs()),
                         [](const auto& info) { return info.param; });

TEST_P(Recorded, PrintsWhatTheHardwareDoesInEveryModeAndOnEveryBackEnd) {
  const std::string& name = GetParam();
  std::vector<std::string> settings{"", "WARPSIM_SAMPLE=1"};
  for (const exec::Simd simd : exec::available_simd())
    settings.push_back(fmt::format("WARPSIM_FUNCTIONAL=1 WARPSIM_SIMD={}", name_of(simd)));
  std::set<std::string> outputs;
  for (const std::string& setting : settings) {
    const Outcome outcome =
        Scratch().run(fmt::format("{} warpsim run --quiet -- \"$PROGRAMS/{}\"", setting, name));
    EXPECT_EQ(without_inexact(outcome.out),
              without_inexact(expected(name.substr(0, name.find("_debug")))))
        << setting << "\n"
        << outcome.err;
    EXPECT_EQ(outcome.status, 0);
    outputs.insert(outcome.out);
  }
  EXPECT_EQ(outputs.size(), 1);
}

TEST(Unrecorded, FormsDoWhatTheManualSays) {
  for (const std::string mode : {"", "--functional"}) {
    EXPECT_EQ(Scratch().run("warpsim run " + mode + " -- $PROGRAMS/by_the_manual").out, "done\n")
        << mode;
    EXPECT_EQ(Scratch().run("warpsim run --gpu rtx5090 " + mode + " -- $PROGRAMS/blackwell").out,
              "done\n")
        << mode;
  }
}

TEST(Faults, PrintAFailedAssertionAsTheHardwareDoes) {
  EXPECT_THAT(Scratch().run("warpsim run -- \"$PROGRAMS/faults\" assert").err,
              HasSubstr("thread: [3,0,0] Assertion `threadIdx.x != 3 || data[0] == 1` failed."));
}

TEST(Faults, NameTheKernelTheThreadTheLineAndTheAddress) {
  EXPECT_THAT(Scratch().run("warpsim run -- \"$PROGRAMS/faults_lineinfo\" wild_write").err,
              testing::ContainsRegex("kernel wild_write.*thread .37,0,0., at .*faults.cu:[0-9]+ "
                                     ".*write of 4 bytes at unmapped address 0x"));
}

}  // namespace
}  // namespace warpsim::test
