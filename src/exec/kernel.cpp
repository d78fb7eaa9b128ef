#include "exec/kernel.h"

#include <fmt/format.h>

namespace warpsim::exec {

std::string name_of(LaunchFact fact) {
  static constexpr const char* kNames[] = {
      "block.x",      "block.y",          "block.z",    "grid.x",         "grid.y",
      "grid.z",       "grid_id",          "sms",        "warps_per_sm",   "dynamic_shared",
      "total_shared", "aggregate_shared", "cluster.x",  "cluster.y",      "cluster.z",
      "clusters.x",   "clusters.y",       "clusters.z", "cluster_blocks", "is_cluster_explicit"};
  const auto index = static_cast<std::size_t>(fact);
  return index < std::size(kNames) ? kNames[index]
                                   : fmt::format("environment.{}", index - std::size(kNames));
}

std::string Kernel::place(u32 op) const {
  const MicroOpInfo& info = infos[op];
  if (info.source_line == 0) return fmt::format("PTX line {}", info.ptx_line);
  return fmt::format("{}:{} (PTX line {})", source_files[info.source_file], info.source_line,
                     info.ptx_line);
}

}  // namespace warpsim::exec
