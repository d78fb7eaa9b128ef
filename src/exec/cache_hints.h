// What a program tells the caches about its accesses. None of it changes a result.
#pragma once

#include "base/types.h"

namespace warpsim::exec {

// Which lines of a full set of L2 go first. They are numbered as in a CachePolicy.
enum class Eviction : u8 {
  kNormal,
  kFirst,
  kLast,    // It persists, as far as L2 has room set aside for that.
  kDemote,  // normal, even if the line persisted until now
};

// The 64 bits that `createpolicy` makes, laid out as in libcu++'s `access_property`. Libraries pass
// them as constants too.
struct CachePolicy {
  // The other lines get kFirst if `rest_goes_first`, and else kNormal.
  static CachePolicy of_fraction(Eviction primary, bool rest_goes_first = false,
                                 float fraction = 1);
  static CachePolicy of_range(Eviction primary, bool rest_goes_first, u64 address,
                              u32 primary_bytes, u32 total_bytes);

  [[nodiscard]] Eviction eviction_at(u64 address) const;

  u64 bits = 0;  // 0 for none
};

// The access policy window of a launch.
struct AccessWindow {
  [[nodiscard]] bool holds(u64 address) const { return address - start < bytes; }
  [[nodiscard]] Eviction eviction_at(u64 address) const;

  u64 start = 0;
  u64 bytes = 0;
  float hit_ratio = 0;
  Eviction hit = Eviction::kNormal;
  Eviction miss = Eviction::kNormal;
};

// What a launch's context has asked of L2.
struct Persistence {
  u64 bytes = 0;   // set aside for lines that persist
  u32 resets = 0;  // how often it has asked that all of them become normal
};

// What a miss in L2 brings from DRAM, at least.
enum class FetchSize : u8 { kUsual, k64, k128, k256 };

// The hints in an instruction's name.
struct CacheHints {
  Eviction eviction : 2 = Eviction::kNormal;
  FetchSize fetch : 2 = FetchSize::kUsual;
  bool skips_l1 : 1 = false;     // A miss gets no place there.
  bool is_prefetch : 1 = false;  // It brings its lines to L2, and nothing to the SM.
  bool has_policy : 1 = false;   // in the operand that follows the micro-op's sources

  bool operator==(const CacheHints&) const = default;
};

// Why the time of a micro-op is less certain than that of others.
enum class Doubt : u8 { kNone, kIgnoredHint, kSpill, kTexture };

}  // namespace warpsim::exec
