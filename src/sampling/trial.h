// A functional run that can be undone. It goes to the end in one call, so no other work sees it.
#pragma once

#include "exec/functional/functional_engine.h"
#include "exec/survey.h"

namespace warpsim::sampling {

// Who else may use the memory at an address while a kernel runs.
enum class Sharing : u8 {
  kNobody,
  kHostBetweenKernels,  // managed memory, whose other bytes the host may be using
  kHostAtAnyTime,
};
using SharingOf = std::function<Sharing(u64 address)>;

// For a run that will be undone. It stops the kernel before a write that the host may be waiting
// for.
exec::Footprint::Keeper keeper_for(const exec::Kernel& kernel, const SharingOf& sharing);

class Trial {
 public:
  Trial(const config::Config& config, const exec::PageTable& pages, Workers& workers)
      : config_(config), pages_(pages), workers_(workers) {}

  // Returns false, with nothing changed, if the grid faults, is stopped by the keeper, or seems to
  // wait for something outside itself.
  bool run(exec::Grid& grid, exec::Survey& survey, exec::Footprint::Keeper keeper);

 private:
  bool run_to_end(exec::Grid& grid);

  const config::Config& config_;
  const exec::PageTable& pages_;
  Workers& workers_;
  std::optional<exec::FunctionalEngine> engine_;
};

}  // namespace warpsim::sampling
