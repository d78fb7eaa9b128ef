// What profiles and the search for deadlocks learn of the GPU, between two windows.
#include "timing/gpu.h"

namespace warpsim::timing {

void Gpu::take_samples() {
  static const Counter* const kL2[] = {&Counter::named("l2.read_sectors"),
                                       &Counter::named("l2.write_sectors"),
                                       &Counter::named("l2.atomic_sectors")};
  static const Counter* const kDram[] = {&Counter::named("dram.read_bytes"),
                                         &Counter::named("dram.write_bytes")};
  for (const ResidentGrid& resident : residents_) {
    const exec::Grid& grid = *resident.grid;
    if (!grid.profile || !grid.profile->is_sample_due(now_) || now_ < resident.ready) continue;
    exec::Profile::Sample sample{now_, grid.blocks_started - grid.blocks_finished};
    for (const std::unique_ptr<Sm>& sm : sms_) sample.issued += sm->issued(resident.slot);
    const Counts counts = memory_.counts(resident.slot);
    for (const Counter* counter : kL2) sample.l2_sectors += counts[*counter];
    for (const Counter* counter : kDram) sample.dram_bytes += counts[*counter];
    grid.profile->add(sample);
  }
}

std::vector<exec::Block*> Gpu::blocks() {
  std::vector<exec::Block*> all;
  for (const std::unique_ptr<Sm>& sm : sms_) sm->list_blocks(all);
  return all;
}

}  // namespace warpsim::timing
