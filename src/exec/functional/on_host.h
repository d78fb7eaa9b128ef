// Lets the host compute a launch whose kernel has a routine for that.
#pragma once

#include "base/host_job.h"
#include "base/workers.h"
#include "exec/grid.h"
#include "exec/memory/page_table.h"

namespace warpsim::exec {

// Null if the kernel itself must run: it has no routine, an observer watches its instructions, or
// it would fault. Otherwise the grid's survey, if it has one, now holds the job's footprint.
std::unique_ptr<HostJob> host_job_of(Grid& grid, const PageTable& pages);

// Computes the grid's results, and marks its blocks as finished. Throws.
void run_on_host(const HostJob& job, Grid& grid, Workers& workers);

u64 multiply_adds_of(const std::array<u64, 4>& extents);

}  // namespace warpsim::exec
