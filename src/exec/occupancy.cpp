#include "exec/occupancy.h"

#include <algorithm>

#include "config/gpu.h"
#include "exec/lanes.h"

namespace warpsim::exec {
namespace {

// The units in which the hardware hands them out.
constexpr u32 kRegistersPerGrant = 256;
constexpr u32 kSharedPerGrant = 128;

const config::Option<u32> kGroupSize{"cluster.group_sms",
                                     "16",
                                     {1, 1024},
                                     "The least SMs in a group, within which a cluster must lie"};

}  // namespace

SmResources SmResources::of_sm(const config::Config& config) {
  return {config[gpu::kBlocksPerSm], config[gpu::kThreadsPerSm] / kWarpSize,
          config[gpu::kRegistersPerSm], static_cast<u32>(config[gpu::kSharedPerSm].count)};
}

Occupancy Occupancy::of(const config::Config& config, u32 threads, u32 registers_per_thread,
                        u32 shared_bytes) {
  const SmResources sm = SmResources::of_sm(config);
  const u32 warps = divide_up(threads, kWarpSize);
  const u32 per_warp = round_up(std::max(registers_per_thread, 1U) * kWarpSize, kRegistersPerGrant);
  const SmResources block{1, warps, warps * per_warp, round_up(shared_bytes, kSharedPerGrant)};

  // A warp's registers all lie in one sub-core.
  const u32 sub_cores = config[gpu::kSubCores];
  const u32 warps_by_registers = sm.registers / sub_cores / per_warp * sub_cores;
  const bool block_fits = round_up(warps, sub_cores) * per_warp <= gpu::kMostRegistersPerBlock;
  const std::pair<u32, std::string_view> limits[] = {
      {sm.warps / warps, "threads"},
      {sm.blocks, "blocks"},
      {block_fits ? warps_by_registers / warps : 0, "registers"},
      {sm.shared_bytes / std::max(block.shared_bytes, 1U), "shared memory"}};
  const auto* tightest =
      std::ranges::min_element(limits, {}, [](auto limit) { return limit.first; });
  return {block, tightest->first, tightest->second};
}

std::vector<u32> sms_by_group(const config::Config& config) {
  u32 left = config[gpu::kSms];
  const u32 size = std::min(config[kGroupSize], left);
  std::vector<u32> groups(left / size, size);
  left %= size;
  // SMs come in pairs.
  for (u32 i = 0; left != 0; ++i, left -= std::min(left, 2U))
    groups[i % groups.size()] += std::min(left, 2U);
  return groups;
}

}  // namespace warpsim::exec
