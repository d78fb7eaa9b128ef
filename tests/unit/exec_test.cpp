#include <random>

#include "config/reader.h"
#include "device/address_space.h"
#include "exec/memory/store_log.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

template <class T>
exec::Lanes<T> strided(T first, T stride, u32 lanes_together = 1) {
  exec::Lanes<T> lanes;
  for (u32 lane = 0; lane < 32; ++lane) lanes[lane] = first + lane / lanes_together * stride;
  return lanes;
}

TEST(StoreLog, ShowsItsOwnStoresButKeepsThemFromMemoryUntilCommitted) {
  alignas(32) std::array<u32, 8> memory{1, 2, 3};
  const auto word = [](u64 address) -> u32& {
    return *reinterpret_cast<u32*>(exec::host_pointer(address));
  };
  exec::StoreLog log;
  auto addresses = strided<u64>(exec::address_of(memory.data()), 4);
  auto places = addresses;
  log.redirect_writes(places, 0b10, 4);
  word(places[1]) = 20;
  log.redirect_reads(addresses, 0b11);
  EXPECT_EQ(word(addresses[0]), 1);
  EXPECT_EQ(word(addresses[1]), 20);
  EXPECT_EQ(memory[1], 2);
  memory[2] = 30;  // another SM's store to the same sector
  for (u32 part = 0; part < exec::StoreLog::kParts; ++part) log.commit_stores(part);
  EXPECT_THAT(memory, ElementsAre(1, 20, 30, 0, 0, 0, 0, 0));
}

TEST(StoreLog, ShowsRangesOfAnyPlaceAndLengthWithinOthers) {
  std::vector<std::byte> memory(64 * kKiB);
  std::vector<std::byte> expected = memory;
  const u64 start = exec::address_of(memory.data());
  exec::StoreLog log;
  std::mt19937 random(1);
  for (int turn = 1; turn < 200; ++turn) {
    const std::vector data(1 + random() % (1 << random() % 13), static_cast<std::byte>(turn));
    const u32 written = random() % (memory.size() - data.size());
    log.write(start + written, data.data(), data.size());
    std::ranges::copy(data, &expected[written]);
    EXPECT_TRUE(log.holds(start + written));

    std::vector<std::byte> copy(1 + random() % 8000);
    const u32 read = random() % (memory.size() - copy.size());
    log.overlay(start + read, copy.data(), copy.size());
    ASSERT_TRUE(std::equal(copy.begin(), copy.end(), &expected[read]));
  }
  for (u32 part = 0; part < exec::StoreLog::kParts; ++part) log.commit_stores(part);
  EXPECT_EQ(memory, expected);
  log.clear();
  EXPECT_FALSE(log.holds(start));
}

TEST(Occupancy, NamesWhatRunsOutFirst) {
  const config::Config config = config::read_gpu("h100");
  const auto of = [&](u32 threads, u32 registers, u32 shared) {
    const auto occupancy = exec::Occupancy::of(config, threads, registers, shared);
    return std::to_string(occupancy.blocks_per_sm) + " " + std::string(occupancy.limiter);
  };
  EXPECT_EQ(of(256, 16, 1024), "8 threads");
  EXPECT_EQ(of(32, 16, 1024), "32 blocks");
  EXPECT_EQ(of(128, 96, 1024), "5 registers");
  EXPECT_EQ(of(128, 16, 50000), "4 shared memory");
  EXPECT_EQ(of(1024, 72, 1024), "0 registers");
}

TEST(AddressSpace, ReservesWithoutCommittingAndNumbersPagesInOrder) {
  device::AddressSpace memory({80 * kGiB});
  const u64 vast = memory.allocate({.bytes = 70 * kGiB});
  const u64 small = memory.allocate({.bytes = 100});
  *exec::host_pointer(vast + 69 * kGiB) = std::byte{1};
  EXPECT_EQ(memory.pages().translate(vast + 5, 1), 2 * kMiB + 5);
  EXPECT_EQ(memory.pages().translate(small, 1), 2 * kMiB + 70 * kGiB);
  EXPECT_EQ(memory.allocate({.bytes = 100}), small + 512);
  EXPECT_EQ(memory.find(small + 100), nullptr);
  EXPECT_THAT(error_of([&] { memory.allocate({.bytes = 20 * kGiB}); }), HasSubstr("free"));
  memory.release_all(0);
  EXPECT_EQ(memory.pages().translate(small, 1), 0);
  EXPECT_EQ(memory.free_bytes(0), 80 * kGiB);
}

class BothModes : public testing::TestWithParam<bool> {
 protected:
  Simulation simulation{.is_timed = GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Execution, BothModes, testing::Bool());

TEST_P(BothModes, CountsThePtxAsWritten) {
  // 2 before the body, 1 + 3 * 31 in the loop, which the last lane runs longest, and then 2 + 1
  // + 1.
  const auto result = simulation.run(
      "mov.u32 %r1, 0; top: add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, %t; @%p1 bra top;"
      "setp.ne.u32 %p2, %t, 5; @%p2 bra end; st.global.u32 [%out], %r1; end: ret;");
  EXPECT_EQ(result.counts[exec::kPtxInstructions], 100);
  EXPECT_EQ(result.memory[0], 5);
}

TEST_P(BothModes, LetsALaneThroughThatAnotherOfItsWarpSpinsOn) {
  const auto result = simulation.run(
      "setp.eq.u32 %p1, %t, 7; @%p1 bra signal;"
      "spin: ld.volatile.global.u32 %r1, [%out]; setp.eq.u32 %p2, %r1, 0; @%p2 bra spin;"
      "red.global.add.u32 [%out+4], 1; ret;"
      "signal: bar.warp.sync 128; st.volatile.global.u32 [%out], 1;");
  EXPECT_EQ(result.memory[1], 31);
}

// As PolyBench's MVT expects, whose warps all do the same work.
TEST_P(BothModes, LetsTheWarpsOfABlockLoadAWordBeforeAnyChangesIt) {
  simulation.block = {256};
  const auto result = simulation.run(
      "ld.global.u32 %r1, [%out]; add.u32 %r1, %r1, 5; st.global.u32 [%out], %r1;"
      "ld.global.u32 %r2, [%out+4]; add.u32 %r2, %r2, 7; st.global.u32 [%out+4], %r2;");
  EXPECT_EQ(result.memory[0], 5);
  EXPECT_EQ(result.memory[1], 7);
}

// As Rodinia's dwt2d expects.
TEST_P(BothModes, LetsAllWarpsClearSharedMemoryBeforeAnyStoresWhatItLoaded) {
  simulation.block = {64};
  const auto result = simulation.run(
      ".shared .b32 tile[64]; st.shared.u32 [tile], 0;"
      "ld.global.u32 %r1, [%out+64]; add.u32 %r1, %r1, 9; setp.eq.u32 %p1, %t, 0;"
      "@%p1 st.shared.u32 [tile], %r1; bar.sync 0;"
      "ld.shared.u32 %r2, [tile]; st.global.u32 [%out], %r2;");
  EXPECT_EQ(result.memory[0], 9);
}

TEST_P(BothModes, NamesTheThreadAndLineOfABadAccess) {
  simulation.grid = {2};
  EXPECT_EQ(
      simulation
          .run("mov.u32 %r1, %ctaid.x; mul.lo.u32 %r1, %r1, %t; setp.eq.u32 %p1, %r1, 9;\n@%p1 "
               "st.global.u64 [64], 0;")
          .fault,
      "block (1,0,0), thread (9,0,0), at PTX line 3: write of 8 bytes at unmapped address 0x40");
  EXPECT_THAT(simulation.run(".local .b8 a[8]; st.local.u32 [a+4096], 0;").fault,
              HasSubstr("out-of-range local"));
  EXPECT_THAT(simulation.run("st.shared.u32 [1024], 0;").fault, HasSubstr("out-of-range shared"));
  EXPECT_THAT(simulation.run("st.global.v2.u32 [%out+4], {0, 0};").fault, HasSubstr("misaligned"));
}

TEST_P(BothModes, ExplainsADeadlock) {
  simulation.block = {64};
  EXPECT_THAT(simulation.run("shr.u32 %r1, %t, 5;\nbar.sync %r1, 64;").fault,
              HasSubstr("warp 1 waits at PTX line 3 on barrier 1, which 1 warps have reached"));
}

}  // namespace
}  // namespace warpsim::test
