#include "timing/memory_layout.h"

#include <bit>
#include <numeric>

#include "exec/trace.h"
#include "timing/dram_channel.h"

namespace warpsim::timing {

using config::Option;

const Option<u32> kL2Slices{
    "l2.slices", config::kRequired, {1, 1024}, "Slices, each with its own port"};

namespace {

const Option<Cycles> kHop{
    "interconnect.latency", "90", {1, 10000}, "Cycles between an SM and L2, each way"};
const Option<Cycles> kLatency{"l2.latency", "56", {1, 10000}, "Cycles of a hit within the slice"};
const Option<u32> kPartitions{
    "l2.partitions", "1", {1, 8}, "Groups of slices; an SM reaches only its own directly"};
const Option<Bytes> kInterleave{"l2.interleave",
                                "512B",
                                {128, 64 * kKiB},
                                "Consecutive bytes that share a slice and a channel"};
const Option<std::string> kHash{"l2.address_hash", "scattered",
                                "How addresses are spread over slices and channels",
                                config::Policy<AddressHash>::names};

const config::Constraint kGeometry{[](const config::Config& config) {
  config.require(std::has_single_bit(config[kInterleave].count), {&kInterleave},
                 "the size must be a power of two");
  config.require(config[kL2Slices] % config[kPartitions] == 0, {&kL2Slices, &kPartitions},
                 "the partitions must have equally many slices");
}};

u32 piece_shift(const config::Config& config) {
  return std::countr_zero(config[kInterleave].count / exec::kLineBytes);
}

}  // namespace

MemoryLayout::MemoryLayout(const config::Config& config)
    : hop(config[kHop]),
      slice_latency(config[kLatency]),
      partitions(config[kPartitions]),
      shards(std::gcd(config[kL2Slices] / partitions, config[kDramChannels])),
      slices(config[kL2Slices] / shards),
      channels(config[kDramChannels] / shards),
      hash_(config::Policy<AddressHash>::make(config[kHash], {config})),
      over_shards_(shards, piece_shift(config), hash_.get()),
      over_slices_(slices, piece_shift(config), hash_.get()),
      over_channels_(channels, piece_shift(config), hash_.get()) {}

}  // namespace warpsim::timing
