// Counts the work whose time the model is less sure of. report/doubts.h tells the user.
#pragma once

#include <span>

#include "base/counter.h"
#include "exec/cache_hints.h"
#include "exec/memory/page_table.h"
#include "exec/trace.h"

namespace warpsim::timing {

// For one warp instruction.
void count_doubt(Counts& counts, exec::Doubt doubt);

// An access is taken to lie where its first line does.
inline bool reaches_host(const exec::PageTable& pages, std::span<const exec::LineAccess> lines) {
  return !lines.empty() && pages.is_host(u64{lines[0].line} * exec::kLineBytes);
}
void count_host_access(Counts& counts, std::span<const exec::LineAccess> lines);

}  // namespace warpsim::timing
