#include "timing/sm/constant_cache.h"

#include <algorithm>

namespace warpsim::timing {
namespace {

using config::Option;

constexpr u32 kLinesInPiece = 4;  // The GPC's cache fetches 256 bytes at once.

const Option<Bytes> kSize{"constant.size", "2KiB", {64, kMiB}, "An SM's cache of constants"};
const Option<Cycles> kGroupLatency{
    "constant.group_latency", "66", {0, 10000}, "Cycles more for a constant from the GPC's cache"};

}  // namespace

ConstantCache::ConstantCache(const config::Config& config)
    : group_latency_(config[kGroupLatency]), lines_(config[kSize].count / kLineBytes) {}

void ConstantCache::start(Cycles miss_latency) {
  miss_latency_ = miss_latency;
  parameters_.fill(kNever);
  if (in_group_.empty()) return;
  std::ranges::fill(lines_, Line{});
  in_group_.clear();
}

Cycle ConstantCache::read(Cycle now, u32 line) {
  Line& place = lines_[line % lines_.size()];
  if (place.number != line) {
    const Cycle in_group =
        in_group_.try_emplace(line / kLinesInPiece, now + miss_latency_).first->second;
    place = {line, std::max(now, in_group) + group_latency_};
  }
  return std::max(now, place.arrival);
}

}  // namespace warpsim::timing
