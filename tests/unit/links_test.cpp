// Channels, the network, and managed memory, each by itself.
#include <sys/mman.h>

#include <random>

#include "config/reader.h"
#include "links/fabric.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using namespace std::chrono_literals;
using links::kChunkBytes;
using links::kHost;
using links::kPageBytes;
using Packet = links::Network::Packet;

TEST(Channel, ABookingFillsTheFirstTimeThatIsFree) {
  links::Channel channel;
  EXPECT_EQ(channel.book_copy(100ns, 50ns), 150ns);
  EXPECT_EQ(channel.book_copy(120ns, 10ns), 160ns);
  EXPECT_EQ(channel.book_copy(0ns, 60ns), 60ns);
  EXPECT_EQ(channel.book_copy(0ns, 40ns), 100ns);
  EXPECT_EQ(channel.book_copy(200ns, 10ns), 210ns);
  EXPECT_EQ(channel.book_copy(0ns, 45ns), 215ns);
}

TEST(Channel, CarriesNoMoreThanItsTimeInWhateverOrder) {
  std::mt19937 random(1);
  links::Channel channel;
  Time all{};
  Time last{};
  for (int i = 0; i < 2000; ++i) {
    const Time from = 1ns * (random() % 5000);
    const Time length = 1ns * (1 + random() % 9);
    const Time done = channel.book_packet(from, length);
    EXPECT_GE(done, from + length);
    all += length;
    last = std::max(last, done);
  }
  EXPECT_GE(last, all);
  EXPECT_LE(last, all + 100ns);
}

TEST(Channel, AFewPacketsSlipPastACopyAndManyWaitForIt) {
  links::Channel channel;
  channel.book_copy(0ns, 1000ns);
  EXPECT_EQ(channel.book_packet(10ns, 1ns), 26ns);
  Time last{};
  for (int i = 0; i < 999; ++i) last = channel.book_packet(10ns, 1ns);
  EXPECT_EQ(last, 2000ns);
}

std::vector<config::Config> gpus(std::size_t count, std::vector<std::string> overrides = {}) {
  overrides.insert(
      overrides.begin(),
      {"link.gb_per_second=32", "link.header_bytes=0", "link.access_latency_ns=1000",
       "link.read_interval_ns=2", "link.write_interval_ns=1", "nvlink.gb_per_second=144",
       "nvlink.access_latency_ns=500", "managed.wake_us=100", "managed.unmap_us=50",
       "managed.fault_us=10", "managed.migration_us=20", "managed.page_us=5",
       "managed.prefetch_us=200", "managed.to_gpu_gb_per_second=1000"});
  return {count, config::read_gpu("h100", overrides)};
}

TEST(Network, ReadsOfTheHostTakeTheLinkInTurnAndWritesTheOtherWay) {
  links::Network network(gpus(1));
  EXPECT_EQ(network.book_access({}, 0, kHost, Packet::kRead, 128).at, 1004ns);
  EXPECT_EQ(network.book_access({}, 0, kHost, Packet::kRead, 32).at, 1006ns);
  EXPECT_EQ(network.book_access({}, 0, kHost, Packet::kWrite, 128).at, 4ns);
  EXPECT_EQ(network.book_copy({}, kHost, 0, 3200), 106ns);
}

TEST(Network, PeersShareTheLinkIntoOneGpu) {
  links::Network network(gpus(3));
  EXPECT_EQ(network.book_access({}, 1, 0, Packet::kWrite, 128).at, 501ns);
  EXPECT_EQ(network.book_access({}, 2, 0, Packet::kWrite, 128).at, 502ns);
  EXPECT_EQ(network.book_access({}, 0, 1, Packet::kWrite, 128).at, 501ns);
}

TEST(Network, PeersWithoutNvlinkUseTheirLinksToTheHost) {
  links::Network network(gpus(2, {"nvlink.gb_per_second=0"}));
  EXPECT_EQ(network.book_copy({}, 0, 1, 3200), 100ns);
  EXPECT_EQ(network.book_copy({}, kHost, 1, 3200), 200ns);
  EXPECT_FALSE(network.book_access({}, 0, 1, Packet::kRead, 32).is_by_nvlink);
}

// Three pages, the first of physical number 1.
class Managed : public testing::Test {
 protected:
  static constexpr u64 kBytes = 3 * kPageBytes;

  ~Managed() override { munmap(reservation_, kBytes + kPageBytes); }

  void start(const std::vector<std::string>& overrides = {}, u64 room = kGiB) {
    fabric_ =
        std::make_unique<links::Fabric>(gpus(2, overrides), [=](links::Node) { return room; });
    memory().add(address_, kBytes, 1);
    memory().note_allocation(address_, kBytes);
  }
  links::ManagedMemory& memory() { return fabric_->managed; }

  void touch_on_host(u64 offset, u64 bytes) {
    memory().hand_to_host();
    std::fill_n(exec::host_pointer(address_ + offset), bytes, std::byte{1});
    memory().look_at_host();
  }
  links::ManagedMemory::Service fault(u64 offset, bool writes = false, links::Node gpu = 0) {
    const auto service = memory().serve_fault({}, gpu, kPageBytes + offset, writes);
    memory().publish(kPageBytes + offset);
    return service;
  }
  [[nodiscard]] bool is_near(u64 offset, bool writes = false, links::Node gpu = 0) const {
    return !fabric_->homes.is_far(gpu, kPageBytes + offset, writes);
  }

  void* const reservation_ =
      mmap(nullptr, kBytes + kPageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const u64 address_ = round_up(exec::address_of(reservation_), kPageBytes);
  std::unique_ptr<links::Fabric> fabric_;
};

TEST_F(Managed, TheTreeDoublesWhatASweepGets) {
  start();
  touch_on_host(0, kPageBytes);
  std::vector<u64> chunks;
  for (u64 offset = 0; offset < kPageBytes; offset += kChunkBytes) {
    if (!is_near(offset)) chunks.push_back(fault(offset).migrated_bytes / kChunkBytes);
  }
  EXPECT_THAT(chunks, ElementsAre(1, 1, 2, 4, 8, 16));
  EXPECT_FALSE(is_near(kPageBytes));
}

TEST_F(Managed, OnlyTheFirstFaultWakesTheDriverAndNewMemoryIsNotCopied) {
  start({"managed.prefetcher=none"});
  touch_on_host(0, 1);
  EXPECT_EQ(fault(0).end, 170us + 2048ns);
  const auto second = fault(kChunkBytes);
  EXPECT_EQ(second.end, 180us + 2048ns);
  EXPECT_EQ(second.migrated_bytes, 0);
}

TEST_F(Managed, TheHostTakesBackWhatItTouchesAndTheDataStays) {
  start({"managed.prefetcher=whole_page"});
  touch_on_host(0, 1);
  fault(0);
  touch_on_host(5 * kChunkBytes, 1);
  EXPECT_TRUE(is_near(0));
  EXPECT_FALSE(is_near(5 * kChunkBytes));
  EXPECT_EQ(*exec::host_pointer(address_), std::byte{1});
}

TEST_F(Managed, APrefetchIsBoundByTheLinkAndFreeTheSecondTime) {
  start();
  touch_on_host(0, kBytes);
  EXPECT_EQ(memory().prefetch({}, 0, address_, kBytes, 0).end, 200us + 1ns * (kBytes / 32));
  EXPECT_TRUE(is_near(kBytes - 1, true));
  EXPECT_EQ(memory().prefetch(1s, 0, address_, kBytes, 0).end, 1s);
}

TEST_F(Managed, MemoryThatIsMostlyReadHasCopiesUntilAWrite) {
  start();
  touch_on_host(0, 1);
  memory().advise(address_, 1, [](links::ManagedChunk& chunk) { chunk.is_read_mostly = true; });
  fault(0, false, 0);
  fault(0, false, 1);
  EXPECT_TRUE(is_near(0, false, 0) && is_near(0, false, 1));
  EXPECT_FALSE(is_near(0, true, 0));
  EXPECT_EQ(fault(0, true, 0).migrated_bytes, 0);
  EXPECT_TRUE(is_near(0, true, 0));
  EXPECT_FALSE(is_near(0, false, 1));
}

TEST_F(Managed, AFullGpuEvictsByItsPolicy) {
  for (const auto& [policy, gone] : {std::pair("oldest", 0), std::pair("newest", 1)}) {
    start({std::string("managed.eviction=") + policy}, 2 * kPageBytes);
    fault(0);
    fault(kPageBytes);
    EXPECT_EQ(fault(2 * kPageBytes).evicted_bytes, kChunkBytes);
    for (const int page : {0, 1, 2}) EXPECT_EQ(is_near(page * kPageBytes), page != gone) << policy;
  }
}

}  // namespace
}  // namespace warpsim::test
