// Gathers a grid's counters from all the sites of a GPU.
#pragma once

#include "exec/grid.h"
#include "timing/site.h"

namespace warpsim::timing {

class Collector {
 public:
  Collector(GpuSite& gpu, std::span<GpcSite* const> gpcs, std::span<SliceSite* const> slices,
            std::span<DramSite* const> channels, Site& links);

  // A new grid has got this slot.
  void forget(GridSlot slot);
  [[nodiscard]] Counts total(GridSlot slot) const;
  // Fills in the grid's counts, and with statistics.parts also those of each part.
  void collect(GridSlot slot, exec::Grid& grid);
  // The sum of some counters of L2 and DRAM so far.
  [[nodiscard]] u64 sum(GridSlot slot, std::span<const Counter* const> counters) const;

 private:
  struct Kind {
    std::string_view name;
    std::vector<Site*> sites;
  };

  const bool lists_parts_;
  std::vector<Kind> kinds_;
  std::vector<Site*> memory_sites_;
  std::vector<DramSite*> channels_;
};

}  // namespace warpsim::timing
