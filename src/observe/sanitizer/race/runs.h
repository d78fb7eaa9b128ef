// Cuts a warp's access into runs of lanes that lie evenly within one line.
#pragma once

#include "exec/simd.h"
#include "observe/sanitizer/race/touch.h"

namespace warpsim::observe::race {

struct Steps {
  LaneMask onwards = 0;  // in the line of the lane before, and not before it
  LaneMask even = 0;     // as far from the lane before as that one is from its own

  // Those of an access whose lanes are all side by side.
  static constexpr LaneMask kSideBySide = 1;

  static Steps of(const exec::Lanes<u64>& addresses, u32 size) {
    u64 strays = 0;
    for (u32 lane = 0; lane < exec::kWarpSize; ++lane)
      strays |= (addresses[lane] - addresses[0]) ^ (u64{lane} * size);
    if (strays == 0) return {kSideBySide};
    std::array<u64, exec::kWarpSize + 2> padded;
    padded[0] = padded[1] = 0;
    std::ranges::copy(addresses, padded.begin() + 2);
    u64 both = 0;
    for (u32 lane = 0; lane < exec::kWarpSize; ++lane) {
      const u64 own = padded[lane + 2];
      const u64 before = padded[lane + 1];
      const u64 step = own - before;
      const u64 bit = exec::kLaneBits<u64>[lane];
      both |= (-u64{((own ^ before) | step) < kLineBytes} & bit) |
              (-u64{step == before - padded[lane]} & bit << 32);
    }
    return {static_cast<LaneMask>(both) & ~kSideBySide, static_cast<LaneMask>(both >> 32)};
  }
};

// Each lane has `size` bytes.
class Runs {
 public:
  Runs(exec::Simd simd, const exec::Lanes<u64>& addresses, LaneMask lanes, u32 size)
      : addresses_(addresses),
        lanes_(lanes),
        size_(size),
        steps_(exec::run_vectorised<Steps::of>(simd, addresses, size)) {
    if (steps_.onwards == Steps::kSideBySide) {
      steps_ = {exec::kAllLanes, exec::kAllLanes};
      const u32 shift = std::countr_zero(size);
      for (u32 lane = (kLineBytes - addresses[0] % kLineBytes) >> shift; lane < exec::kWarpSize;
           lane += kLineBytes >> shift)
        steps_.onwards &= ~(1U << lane);
    }
    steps_.onwards &= lanes & lanes << 1;
  }

  // The lanes that do not go on from the one before.
  [[nodiscard]] LaneMask starts() const { return lanes_ & ~steps_.onwards; }

  // Calls `visit(line, run, bytes)`.
  template <class Visit>
  void for_each(Visit visit) const {
    const u64 joined = steps_.onwards;
    const ByteMask one = bytes_from(0, size_);
    for (u64 left = lanes_; left != 0;) {
      const u32 first = std::countr_zero(left);
      const u32 origin = addresses_[first] % kLineBytes;
      Run run{.first = static_cast<u8>(first)};
      ByteMask bytes = one << origin;
      if ((joined >> (first + 1)) % 2 != 0) {
        run.count = 2 + std::countr_one((joined & steps_.even) >> (first + 2));
        run.step = addresses_[first + 1] - addresses_[first];
        if (run.step != 0) run.origin = origin;
        if (run.step == size_) bytes = bytes_from(origin, run.count * size_);
        for (u32 i = 1; run.step > size_ && i < run.count; ++i)
          bytes |= one << (origin + i * run.step);
      }
      visit(addresses_[first] - origin, run, bytes);
      left &= ~u64{0} << (first + run.count);
    }
  }

 private:
  const exec::Lanes<u64>& addresses_;
  const LaneMask lanes_;
  const u32 size_;
  Steps steps_;
};

}  // namespace warpsim::observe::race
