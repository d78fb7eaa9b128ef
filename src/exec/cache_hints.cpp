#include "exec/cache_hints.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "exec/trace.h"

namespace warpsim::exec {
namespace {

struct Field {
  u32 shift;
  u32 width;

  [[nodiscard]] constexpr u64 of(u64 bits) const { return bits >> shift & ((1U << width) - 1); }
  [[nodiscard]] constexpr u64 with(u64 value) const { return of(value << shift) << shift; }
};

constexpr Field kBlockCount{37, 7};
constexpr Field kFirstBlock{44, 7};
constexpr Field kAmount{52, 4};  // sixteenths less one, or the size of a range's blocks
constexpr Field kRestGoesFirst{56, 1};
constexpr Field kPrimary{57, 2};
constexpr Field kMode{59, 2};
constexpr u64 kFractional = 2;
constexpr u64 kRange = 3;
constexpr u32 kLeastBlockShift = 12;
constexpr u32 kSixteenths = 16;

// Which lines a fraction picks is not documented. Here they are spread evenly, and always the same.
bool is_among(u64 address, double fraction) {
  constexpr u64 kGoldenRatio = 0x9E37'79B9'7F4A'7C15;
  return static_cast<double>(address / kLineBytes * kGoldenRatio >> 48) < fraction * (1 << 16);
}

u64 priorities(Eviction primary, bool rest_goes_first) {
  return kPrimary.with(static_cast<u64>(primary)) | kRestGoesFirst.with(rest_goes_first ? 1 : 0);
}

}  // namespace

CachePolicy CachePolicy::of_fraction(Eviction primary, bool rest_goes_first, float fraction) {
  const u32 sixteenths = fraction > 0 ? std::ceil(std::min(fraction, 1.0F) * kSixteenths) : 1;
  return {kMode.with(kFractional) | priorities(primary, rest_goes_first) |
          kAmount.with(sixteenths - 1)};
}

CachePolicy CachePolicy::of_range(Eviction primary, bool rest_goes_first, u64 address,
                                  u32 primary_bytes, u32 total_bytes) {
  const u32 total_shift = std::bit_width(std::max(total_bytes, 1U) - 1);
  const u32 shift = std::max(total_shift, kLeastBlockShift + kFirstBlock.width) - kFirstBlock.width;
  const u64 first = address >> shift;
  const u64 blocks = divide_up(address + primary_bytes, u64{1} << shift) - first;
  return {kMode.with(kRange) | priorities(primary, rest_goes_first) |
          kAmount.with(shift - kLeastBlockShift) | kFirstBlock.with(first) |
          kBlockCount.with(std::min(blocks, kBlockCount.of(~u64{0})))};
}

Eviction CachePolicy::eviction_at(u64 address) const {
  if (kMode.of(bits) < kFractional) return Eviction::kNormal;
  const u64 block = (address >> (kLeastBlockShift + kAmount.of(bits))) - kFirstBlock.of(bits);
  const bool is_primary =
      kMode.of(bits) == kRange
          ? block % (1U << kFirstBlock.width) < kBlockCount.of(bits)
          : is_among(address, static_cast<double>(kAmount.of(bits) + 1) / kSixteenths);
  if (is_primary) return static_cast<Eviction>(kPrimary.of(bits));
  return kRestGoesFirst.of(bits) != 0 ? Eviction::kFirst : Eviction::kNormal;
}

Eviction AccessWindow::eviction_at(u64 address) const {
  return is_among(address, hit_ratio) ? hit : miss;
}

}  // namespace warpsim::exec
