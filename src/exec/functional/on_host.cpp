#include "exec/functional/on_host.h"

#include <numeric>

#include "exec/memory/pieces.h"
#include "exec/survey.h"

namespace warpsim::exec {
namespace {

constexpr Workers::Seconds kPerMultiplyAdd{3e-11};

bool is_accessible(const PageTable& pages, u64 address, u64 bytes, bool writes) {
  bool is_all = true;
  for_each_piece(address, bytes, PageTable::kPageBytes, [&](u64 done, u32 length) {
    const PageTable::Translation target = pages.look_up(address + done, length);
    is_all &= target.physical != 0 && (!writes || target.is_writable);
  });
  return is_all;
}

// Many blocks read each line of a factor, and one writes each of the product.
void note(Survey& survey, u64 address, u64 bytes, bool writes) {
  for_each_piece(address, bytes, Footprint::kChunkBytes, [&](u64 done, u32 length) {
    for (u32 side = 0; side < 2; ++side) {
      if (!writes || side == (address + done) / Footprint::kChunkBytes % 2)
        survey.footprint.note(address + done, length, writes, {.side = side});
    }
  });
}

}  // namespace

std::unique_ptr<HostJob> host_job_of(Grid& grid, const PageTable& pages) {
  if (!grid.launch.host_routine || (grid.observer != nullptr && grid.observer->watches_execution))
    return nullptr;
  std::unique_ptr<HostJob> job =
      (*grid.launch.host_routine)(grid.launch.arguments.data(), grid.launch.grid.volume());
  const auto visit = [&](u64 address, u64 bytes, bool writes) {
    if (!is_accessible(pages, address, bytes, writes)) return false;
    if (grid.survey != nullptr) note(*grid.survey, address, bytes, writes);
    return true;
  };
  return job && job->visit_memory(visit) ? std::move(job) : nullptr;
}

void run_on_host(const HostJob& job, Grid& grid, Workers& workers) {
  try {
    workers.for_each(job.tasks(), kPerMultiplyAdd * multiply_adds_of(job.extents()),
                     [&job](u32 task, u32 /*thread*/) { job.run(task); });
  } catch (const std::exception& error) {
    fail(Status::kOutOfMemory, "the host could not compute it: {}", error.what());
  }
  grid.blocks_started = grid.blocks_finished = grid.blocks_to_run;
  grid.is_computed_on_host = true;
}

u64 multiply_adds_of(const std::array<u64, 4>& extents) {
  return std::reduce(extents.begin(), extents.end(), u64{1}, std::multiplies());
}

}  // namespace warpsim::exec
