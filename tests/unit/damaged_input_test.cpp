// The fuzzers' seeds, damaged in seeded ways. scripts/fuzz.sh searches further.
#include <random>

#include "base/system.h"
#include "fuzz/parsers.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

// Puts one short piece of the text in the place of another.
std::string damaged(std::string text, std::mt19937& random) {
  const std::size_t start = random() % text.size();
  const std::string piece = text.substr(start, random() % 8);
  const std::size_t place = random() % text.size();
  return text.replace(place, random() % 8, piece);
}

TEST(DamagedInput, IsTakenOrRefusedWithAnError) {
  std::mt19937 random(1);
  for (const std::filesystem::path& seed :
       std::filesystem::recursive_directory_iterator(SOURCE_FOLDER "/tests/fuzz/seeds")) {
    if (is_directory(seed)) continue;
    const std::string parser = seed.parent_path().filename();
    const std::string text = read_file(seed);
    ASSERT_TRUE(feed(parser, text)) << seed;
    int refused = 0;
    for (int round = 0; round < 300; ++round)
      refused += feed(parser, damaged(text, random)) ? 0 : 1;
    EXPECT_GT(refused, 0) << seed;
  }
}

}  // namespace
}  // namespace warpsim::test
