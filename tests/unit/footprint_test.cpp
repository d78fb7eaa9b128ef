#include "exec/memory/footprint.h"

#include <random>

#include "exec/memory/page_table.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using exec::Footprint;

class Footprints : public testing::Test {
 protected:
  static constexpr u32 kBytes = 4 * Footprint::kChunkBytes;

  void start(Footprint::Keep keep) {
    footprint_.start([keep](u64) { return keep; });
  }
  [[nodiscard]] u64 address(u32 offset) const { return exec::address_of(&memory_.at(offset)); }
  void store(u32 offset, u8 value) {
    footprint_.note(address(offset), 1, true, {});
    memory_.at(offset) = value;
  }

  alignas(Footprint::kChunkBytes) std::array<u8, kBytes> memory_{};
  Footprint footprint_;
};

TEST_F(Footprints, ListLinesByWaveThenAddressWithTheSideThatHasThem) {
  footprint_.start();
  footprint_.note(address(100), 200, false, {.wave = 1, .side = 0});
  footprint_.note(address(256), 4, true, {.wave = 0, .side = 1});
  exec::Lanes<u64> lanes;
  for (u32 lane = 0; lane < exec::kWarpSize; ++lane) lanes[lane] = address(4096 + 256 * lane);
  footprint_.note(lanes, 4, false, {});

  const std::vector<Footprint::Chunk> chunks = footprint_.chunks();
  ASSERT_EQ(chunks.size(), 3);
  EXPECT_EQ(chunks[0].address, address(4096));
  EXPECT_EQ(chunks[1].read, 0x5555'5555);
  EXPECT_EQ(chunks[2].read, 0b111);
  EXPECT_EQ(chunks[2].written, 0b100);
  EXPECT_THAT(chunks[2].by_side, ElementsAre(0b011, 0b100));
}

TEST_F(Footprints, UndoAndRedoAnyStores) {
  std::mt19937 random(1);
  for (const Footprint::Keep keep : {Footprint::Keep::kChunk, Footprint::Keep::kWrittenBytes}) {
    const auto before = memory_;
    start(keep);
    for (int i = 0; i < 200; ++i) store(random() % kBytes, random());
    const auto after = memory_;
    footprint_.exchange();
    EXPECT_EQ(memory_, before);
    footprint_.exchange();
    EXPECT_EQ(memory_, after);
  }
}

TEST_F(Footprints, LeaveAndNoticeWhatTheHostWroteBesideTheLaunchsBytes) {
  start(Footprint::Keep::kWrittenBytes);
  footprint_.note(address(10), 2, false, {});
  store(10, 1);
  EXPECT_FALSE(footprint_.was_changed_by_others());
  memory_[11] = 2;
  EXPECT_TRUE(footprint_.was_changed_by_others());
  footprint_.exchange();
  EXPECT_EQ(memory_[10], 0);
  EXPECT_EQ(memory_[11], 2);
}

}  // namespace
}  // namespace warpsim::test
