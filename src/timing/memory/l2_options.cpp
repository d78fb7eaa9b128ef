// L2's keys, and how a slice is built from them.
#include "config/gpu.h"
#include "timing/memory/l2_slice.h"

namespace warpsim::timing {

using config::Option;

const Option<Cycles> kL2Latency{"l2.latency", "56", {1, 10000}, "Cycles of a hit within the slice"};
const Option<u32> kCoalescedReads{
    "l2.coalesced_reads", "4", {1, 64}, "Reads of one line from one GPC that are served as one"};

namespace {

using exec::kLineBytes;
using exec::kSectorBytes;

// In the order of L2Slice::WriteMiss.
std::vector<std::string_view> write_misses() { return {"lazy_fetch", "fetch_on_write", "none"}; }

const Option<bool> kEnabled{"l2.enabled", "true",
                            "With false, the slices keep nothing and pass every access to DRAM"};
const Option<bool> kPerfect{"l2.perfect", "false", "Every access hits, and nothing goes to DRAM"};
const Option<u32> kWays{"l2.ways", "16", kWaysRange, "Lines in a set"};
const Option<std::string> kReplacement{"l2.replacement", "lru", "Which line a full set evicts",
                                       config::Policy<Replacement>::names};
const Option<std::string> kBypass{"l2.bypass", "none", "Which misses get no place in L2",
                                  config::Policy<CacheBypass>::names};
const Option<std::string> kWritePolicy{
    "l2.write_policy", "write_back", "When written data goes to DRAM", [] {
      return std::vector<std::string_view>{"write_back", "write_through"};
    }};
const Option<std::string> kWriteAllocate{
    "l2.write_allocate", "lazy_fetch",
    "Whether a store that misses gets a line, and when the rest of its sectors is read",
    write_misses};
const Option<u32> kMshrs{
    "l2.mshrs", "0", {0, 65536}, "Reads of DRAM that a slice can have under way; 0 for no limit"};
const Option<Cycles> kPartitionLatency{
    "l2.partition_latency", "95", {1, 10000}, "Cycles between partitions, each way"};
const Option<Bytes> kReadWidth{
    "l2.read_width", "64B", {32, 128}, "What a slice reads in an L2 clock"};
const Option<Bytes> kWriteWidth{
    "l2.write_width", "32B", {32, 128}, "What a slice takes of a store in an L2 clock"};
const Option<Bytes> kAtomicWidth{
    "l2.atomic_width", "32B", {4, 128}, "What a slice takes of an atomic in an L2 clock"};
const Option<Bytes> kLinkWidth{
    "l2.link_width", "16B", {1, 1024}, "What a slice sends to other partitions in an L2 clock"};
const Option<u32> kDirtyPercent{"l2.dirty_percent",
                                "50",
                                {1, 100},
                                "The share of a set that may be dirty before L2 writes back early"};
const Option<Bytes> kFetch{"l2.fetch_size",
                           "64B",
                           {32, 128},
                           "What a miss brings from DRAM, at least; 128B makes L2 unsectored"};
const Option<double> kPartialClocks{
    "l2.partial_write_clocks", "0.6", {0, 100}, "L2 clocks more to store only a part of a sector"};
const Option<double> kRepeatedStoreClocks{"l2.repeated_store_clocks",
                                          "0.4",
                                          {0, 100},
                                          "And more again if its line is the one changed last"};
const Option<double> kRepeatedAtomicClocks{
    "l2.repeated_atomic_clocks", "0.27", {0, 100}, "The same for an atomic"};
const Option<double> kCoherenceClocks{
    "l2.coherence_clocks",
    "2",
    {0, 100},
    "L2 clocks for which a slice is busy with a copy, a part of whose sector has changed"};
const Option<double> kCoalescerRate{
    "l2.coalescer_rate", "2", {0.01, 1000}, "Reads that a slice can sort out in an L2 clock"};

const config::Constraint kGeometry{[](const config::Config& config) {
  for (const Option<Bytes>* size : {&kReadWidth, &kWriteWidth, &kFetch}) {
    config.require(std::has_single_bit(config[*size].count), {size},
                   "the size must be a power of two");
  }
  config.require(config[gpu::kL2Size].count >= u64{config[kL2Slices]} * config[kWays] * kLineBytes,
                 {&gpu::kL2Size, &kL2Slices, &kWays},
                 "a slice needs room for one set of 128-byte lines");
  config.require(config[kEnabled] || !config[kPerfect], {&kEnabled, &kPerfect},
                 "a cache cannot be both off and perfect");
}};

u32 sets_of(const config::Config& config) {
  return config[gpu::kL2Size].count / config[kL2Slices] / config[kWays] / kLineBytes;
}

}  // namespace

L2Slice::L2Slice(const config::Config& config, u32 number, u32 index, Links& links)
    : site(config, index),
      links_(links),
      number_(number),
      read_sectors_per_clock_(config[kReadWidth].count / kSectorBytes),
      write_sectors_per_clock_(config[kWriteWidth].count / kSectorBytes),
      atomic_bytes_per_clock_(config[kAtomicWidth].count),
      partial_clocks_(config[kPartialClocks]),
      repeated_store_clocks_(config[kRepeatedStoreClocks]),
      repeated_atomic_clocks_(config[kRepeatedAtomicClocks]),
      fetch_sectors_(config[kFetch].count / kSectorBytes),
      most_joined_(config[kCoalescedReads] - 1),
      is_enabled_(config[kEnabled]),
      is_perfect_(config[kPerfect]),
      writes_through_(config[kWritePolicy] == "write_through" && !is_perfect_),
      write_miss_(static_cast<WriteMiss>(kWriteAllocate.index_of(config[kWriteAllocate]))),
      most_dirty_(divide_up(config[kWays] * config[kDirtyPercent], 100)),
      mshr_(config[kMshrs], 0) {
  set_clocks(gpu::Clocks(config));
}

void L2Slice::set_clocks(const gpu::Clocks& clocks) {
  const config::Config& config = site.config;
  latency_ = clocks.of_l2(config[kL2Latency]);
  partition_latency_ = clocks.of_l2(config[kPartitionLatency]);
  clock_ = clocks.sm / clocks.l2;
  coalescer_interval_ = Ticks::of(clock_ / config[kCoalescerRate]);
  coherence_time_ = Ticks::of(clock_ * config[kCoherenceClocks]);
  link_sector_time_ = Ticks::of(clock_ * kSectorBytes / config[kLinkWidth].count);
}

void L2Slice::start() {
  const config::Config& config = site.config;
  tags_ = {config[kReplacement], {config, sets_of(config), config[kWays], site}};
  bypass_ = {config[kBypass], {config, site}};
  Probe::attach_all(site);
  flush();
}

}  // namespace warpsim::timing
