#include "exec/kernel.h"

#include <fmt/core.h>

namespace warpsim::exec {

std::string_view name_of(LaunchFact fact) {
  static constexpr std::string_view kNames[] = {
      "block.x",      "block.y",        "block.z",      "grid.x",       "grid.y",
      "grid.z",       "grid_id",        "sms",          "warps_per_sm", "dynamic_shared",
      "total_shared", "workspace.high", "workspace.low"};
  return kNames[static_cast<std::size_t>(fact)];
}

std::string Kernel::place(u32 op) const {
  const MicroOpInfo& info = infos[op];
  if (info.source_line == 0) return fmt::format("PTX line {}", info.ptx_line);
  return fmt::format("{}:{} (PTX line {})", source_files[info.source_file], info.source_line,
                     info.ptx_line);
}

}  // namespace warpsim::exec
