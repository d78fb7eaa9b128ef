#include "timing/site.h"

#include "config/gpu.h"

namespace warpsim::timing {

Counts& Site::turn_to(GridSlot grid) {
  if (counts_.size() <= grid) counts_.resize(grid + 1);
  if (!counts_[grid]) counts_[grid] = std::make_unique<Counts>();
  recent_grid_ = grid;
  return *(recent_ = counts_[grid].get());
}

SmSite::SmSite(const config::Config& config, u32 index)
    : CacheSite(config, index),
      sub_cores(config[gpu::kSubCores]),
      warp_slots(round_up(config[gpu::kThreadsPerSm] / exec::kWarpSize, sub_cores)) {}

Probe::Probe(Attach attach) : attach_(attach) { enrolled<Probe>().push_back(this); }

}  // namespace warpsim::timing
