// Spreads addresses over slices or channels.
#pragma once

#include "timing/address_hash.h"

namespace warpsim::timing {

// A number below `count` that depends on all bits of `value`.
inline u32 scatter(u32 value, u32 count) {
  value *= 0x9E3779B1U;
  value = (value ^ value >> 15) * 0x85EBCA77U;
  return u64{value} * count >> 32;
}

// Each stripe of consecutive pieces touches every unit once, so contiguous data is spread evenly.
// Without a hash, stripes start at scattered units, so strided data is too.
class Interleave {
 public:
  struct Place {
    u32 unit;
    u32 line;  // counts the lines of that unit alone
  };

  Interleave(u32 units, u32 piece_shift, const config::Chosen<AddressHash>* hash = nullptr)
      : units_(units), piece_shift_(piece_shift), hash_(hash) {}

  [[nodiscard]] Place place(u32 line) const {
    const u32 piece = line >> piece_shift_;
    const u32 stripe = piece / units_;
    const u32 first = hash_ == nullptr ? scatter(stripe, units_) : hashed(stripe);
    const u32 unit = piece % units_ + first;
    return {unit < units_ ? unit : unit - units_, line_in_unit(line)};
  }

  [[nodiscard]] u32 line_in_unit(u32 line) const {
    const u32 piece = line >> piece_shift_;
    return piece / units_ << piece_shift_ | (line - (piece << piece_shift_));
  }

 private:
  [[nodiscard, gnu::noinline]] u32 hashed(u32 stripe) const {
    const u32 unit = (*hash_)->first_unit(stripe, units_);
    if (unit >= units_) hash_->blame("chose a slice or a channel that does not exist");
    return unit;
  }

  u32 units_;
  u32 piece_shift_;  // a piece is 2^this lines
  const config::Chosen<AddressHash>* hash_;
};

}  // namespace warpsim::timing
