#include "timing/site.h"

#include "config/gpu.h"

namespace warpsim::timing {

Counts& Site::start_counts(GridSlot grid) {
  // Room for every slot is reserved, so that a part's reference outlives a plug-in's count.
  counts_.reserve(std::size_t{std::numeric_limits<GridSlot>::max()} + 1);
  if (counts_.size() <= grid) counts_.resize(grid + 1);
  return counts_[grid].emplace();
}

SmSite::SmSite(const config::Config& config, u32 index)
    : CacheSite(config, index),
      sub_cores(config[gpu::kSubCores]),
      warp_slots(round_up(config[gpu::kThreadsPerSm] / exec::kWarpSize, sub_cores)) {}

Probe::Probe(Attach attach) : attach_(attach) { enrolled<Probe>().push_back(this); }

}  // namespace warpsim::timing
