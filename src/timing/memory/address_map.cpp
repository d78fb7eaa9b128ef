#include "timing/memory/address_map.h"

#include <bit>
#include <numeric>

#include "exec/trace.h"
#include "timing/memory/dram_controller.h"

namespace warpsim::timing {

using config::Option;

const Option<u32> kL2Slices{
    "l2.slices", config::kRequired, {1, 1024}, "Slices, each with its own port"};
const Option<u32> kL2Partitions{
    "l2.partitions", "1", {1, 8}, "Groups of slices; an SM reaches only its own directly"};

namespace {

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
  config.require(config[kL2Slices] % config[kL2Partitions] == 0, {&kL2Slices, &kL2Partitions},
                 "the partitions must have equally many slices");
}};

u32 piece_shift(const config::Config& config) {
  return std::countr_zero(config[kInterleave].count / exec::kLineBytes);
}

// Interleave does the usual hash itself, which saves a call.
const config::Chosen<AddressHash>* unless_built_in(const config::Config& config,
                                                   const config::Chosen<AddressHash>& hash) {
  return config[kHash] == "scattered" ? nullptr : &hash;
}

}  // namespace

AddressMap::AddressMap(const config::Config& config)
    : partitions(config[kL2Partitions]),
      shards(std::gcd(config[kL2Slices] / partitions, config[kDramChannels])),
      slices(config[kL2Slices] / shards),
      channels(config[kDramChannels] / shards),
      piece_shift_(piece_shift(config)),
      side_bits_(partitions == 2 && piece_shift_ <= kSideShift ? 1 : 0),
      slices_per_partition_(slices / partitions),
      hash_(config[kHash], {config}),
      over_shards_(shards, piece_shift(config), unless_built_in(config, hash_)),
      over_slices_(slices, piece_shift(config), unless_built_in(config, hash_)),
      over_channels_(channels, piece_shift(config), unless_built_in(config, hash_)) {}

}  // namespace warpsim::timing
