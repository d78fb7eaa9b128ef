// Findings about what lies beyond the GPU.
#include "report/diagnosis/diagnosis.h"

namespace warpsim::report {

bool Diagnosis::is_bound_beyond_gpu() {
  const Blame traffic = by_traffic();
  const double faulting = std::min(1.0, ratio(m_.count("managed.fault_cycles"), m_.cycles));
  if (faulting > 0) {
    const double evicted = m_.count("managed.evicted_bytes");
    add({"page_faults", faulting, "page faults on managed memory",
         fmt::format("the driver serves {:.0f} for {} of the time, and moves {:.1f} MB{}",
                     m_.count("managed.faults"), percent(faulting),
                     m_.count("managed.migrated_bytes") / 1e6,
                     evicted > 0
                         ? fmt::format(" in and {:.1f} MB out of the full GPU", evicted / 1e6)
                         : ""),
         evicted > 0 ? "Work on as much at a time as the GPU holds, and prefetch the next part."
                     : "Bring the data over with cudaMemPrefetchAsync before the launch, and keep "
                       "the host away from it between launches."},
        traffic);
  }
  // Without a saturated link, the warps' waits go to it as its share of all memory's latency.
  const double waiting =
      memory_bound_ * (1 - faulting) *
      std::min(1.0, ratio(m_.count("memory.far_cycles"), m_.count("memory.read_cycles")));
  const auto link =
      std::ranges::find_if(loads_, [](const Load& load) { return load.kind >= Kind::kHostLink; });
  if (link != loads_.end() && link->share >= kSaturated * running_) {
    saturated(*link, 0);
    if (ratio(m_.count("l1.load_excess_sectors"), m_.count("l1.load_sectors")) >= 0.3 ||
        ratio(m_.count("l1.store_excess_sectors"), m_.count("l1.store_sectors")) >= 0.3)
      findings_.back().advice += " Its accesses are not coalesced, which wastes most of the link.";
    return true;
  }
  if (link != loads_.end()) {
    add({link->kind == Kind::kNvlink ? "nvlink_latency" : "host_link_latency",
         std::max(waiting, link->share),
         link->kind == Kind::kNvlink ? "the latency of NVLink"
                                     : "the latency of the link to the host",
         fmt::format("warps wait for memory beyond it, and it is {} busy", percent(link->share)),
         "Copy the data to this GPU first, or have more accesses under way at once."},
        traffic);
  }
  return std::ranges::any_of(findings_, [](const Finding& each) { return each.share > 0.5; });
}

}  // namespace warpsim::report
