#include "sampling/trial.h"

namespace warpsim::sampling {
namespace {

using Keep = exec::Footprint::Keep;

// Instructions for which blocks may poll while none finishes. That is a fraction of a second.
constexpr u64 kLongestWait = 20'000'000;

}  // namespace

exec::Footprint::Keeper keeper_for(const exec::Kernel& kernel, const SharingOf& sharing) {
  return [&kernel, &sharing](u64 address) {
    const Sharing found = sharing(address);
    if (found == Sharing::kNobody) return Keep::kChunk;
    if (found == Sharing::kHostBetweenKernels && !kernel.signals_host) return Keep::kWrittenBytes;
    fail(Status::kNotSimulated, "--sample cannot undo its write to the host's memory at {:#x}",
         address);
  };
}

bool Trial::run(exec::Grid& grid, exec::Survey& survey, exec::Footprint::Keeper keeper) {
  if (!engine_) engine_.emplace(config_, pages_, workers_);
  survey.start(grid, std::move(keeper));
  const bool has_ended = run_to_end(grid);
  grid.survey = nullptr;
  if (has_ended) return true;
  engine_.reset();
  survey.footprint.exchange();
  grid.rewind();
  return false;
}

bool Trial::run_to_end(exec::Grid& grid) {
  engine_->submit(grid);
  u64 finished = 0;
  u64 waiting_since = 0;
  while (engine_->run(kNever).empty()) {
    const u64 executed = grid.counts[exec::kPtxInstructions];
    if (std::exchange(finished, grid.blocks_finished) != grid.blocks_finished ||
        !engine_->is_polling())
      waiting_since = executed;
    if (executed - waiting_since > kLongestWait) return false;
  }
  return !grid.fault;
}

}  // namespace warpsim::sampling
