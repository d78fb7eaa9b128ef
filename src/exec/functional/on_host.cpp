#include "exec/functional/on_host.h"

#include <numeric>

#include "exec/survey.h"

namespace warpsim::exec {
namespace {

constexpr Workers::Seconds kPerMultiplyAdd{3e-11};

bool is_accessible(const PageTable& pages, u64 address, u64 bytes, bool writes) {
  for (u64 left = bytes; left != 0;) {
    const u64 length = std::min(left, PageTable::kPageBytes - address % PageTable::kPageBytes);
    const PageTable::Translation target = pages.look_up(address, length);
    if (target.physical == 0 || (writes && !target.is_writable)) return false;
    address += length;
    left -= length;
  }
  return true;
}

}  // namespace

std::unique_ptr<HostJob> host_job_of(Grid& grid, const PageTable& pages) {
  if (!grid.launch.host_routine || (grid.observer != nullptr && grid.observer->watches_execution))
    return nullptr;
  std::unique_ptr<HostJob> job =
      (*grid.launch.host_routine)(grid.launch.arguments.data(), grid.launch.grid.volume());
  const auto visit = [&](u64 address, u64 bytes, bool writes) {
    if (!is_accessible(pages, address, bytes, writes)) return false;
    if (grid.survey != nullptr) grid.survey->note(address, bytes, writes, 0);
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
