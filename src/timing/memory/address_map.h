// How L2 and DRAM are divided, and where a line lives.
//
// A large L2 is split into partitions. Each line has a home slice, next to its DRAM. An SM talks
// only to its own partition, which keeps copies of lines whose home is in another.
//
// Lines are first dealt out to shards. A shard is some slices of each partition with their DRAM
// channels, so it holds every part that one of its lines ever meets.
#pragma once

#include "timing/memory/interleave.h"

namespace warpsim::timing {

extern const config::Option<u32> kL2Slices;
extern const config::Option<u32> kL2Partitions;

class AddressMap {
 public:
  // Where a line is in L2. Slices are numbered within their shard.
  struct Place {
    u32 line;  // counts the lines of the shard alone
    u32 set;
    u16 slice;  // the one in the partition that was asked for
    u16 home;
  };

  explicit AddressMap(const config::Config& config);

  [[nodiscard]] Interleave::Place shard_of(u32 line) const {
    const auto [shard, own_line] = over_shards_.place(without_side(line));
    return {shard, with_side_of(line, own_line)};
  }
  [[nodiscard]] u32 line_in_shard(u32 line) const {
    return with_side_of(line, over_shards_.line_in_unit(without_side(line)));
  }
  // These take a line of a shard.
  [[nodiscard]] Place place_of(u32 line, u32 partition, u32 sets) const {
    const auto [home, own_line] = over_slices_.place(line);
    return {line, Interleave(sets, 0).place(own_line).unit, slice_in(partition, home),
            static_cast<u16>(home)};
  }
  [[nodiscard]] Interleave::Place channel_of(u32 line) const { return over_channels_.place(line); }

  // The slice of `partition` that holds the lines whose home is `home`.
  [[nodiscard]] u16 slice_in(u32 partition, u32 home) const {
    return partition * slices_per_partition_ + home % slices_per_partition_;
  }

  const u32 partitions;
  const u32 shards;
  const u32 slices;    // of a shard
  const u32 channels;  // of a shard

 private:
  // With two partitions, 4 KiB in one and the next 4 KiB in the other use the same shards
  // (l2.reduce_4B_in_16KiB). So the bit that tells them apart has no say in the shard.
  static constexpr u32 kSideShift = 5;

  [[nodiscard]] u32 without_side(u32 line) const {
    return line >> (kSideShift + side_bits_) << kSideShift | (line & ((1U << kSideShift) - 1));
  }
  [[nodiscard]] u32 with_side_of(u32 line, u32 own_line) const {
    const u32 piece = own_line >> piece_shift_ << side_bits_ | (line >> kSideShift & side_bits_);
    return piece << piece_shift_ | (own_line & ((1U << piece_shift_) - 1));
  }

  const u32 piece_shift_;
  const u32 side_bits_;  // 0 or 1
  const u32 slices_per_partition_;
  const config::Chosen<AddressHash> hash_;
  const Interleave over_shards_;
  const Interleave over_slices_;
  const Interleave over_channels_;
};

}  // namespace warpsim::timing
