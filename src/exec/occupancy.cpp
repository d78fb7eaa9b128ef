#include "exec/occupancy.h"

#include <algorithm>
#include <utility>

#include "config/gpu.h"
#include "exec/lanes.h"

namespace warpsim::exec {
namespace {

// The units in which the hardware hands them out.
constexpr u32 kRegistersPerGrant = 256;
constexpr u32 kSharedPerGrant = 128;

const config::Option<u32> kGroupSize{
    "cluster.group_sms",
    "16",
    {1, 1024},
    "The SMs of a GPC, within which a cluster must lie; a GPC may have a pair more"};

// The next size that an SM can give its shared memory, from the CUDA programming guide.
u32 next_carve_out(const config::Config& config, u64 bytes) {
  constexpr u64 kSteps[] = {0, 8, 16, 32, 64, 100, 132, 164, 196, 228};
  const u64 most = config[gpu::kSharedPerSm].count;
  if (gpu::architecture(config) == 75) bytes = std::max(bytes, 32 * kKiB);
  const auto* step = std::ranges::lower_bound(kSteps, divide_up(bytes, kKiB));
  return step == std::end(kSteps) ? most : std::min(*step * kKiB, most);
}

}  // namespace

SmResources SmResources::of_sm(const config::Config& config) {
  return {config[gpu::kBlocksPerSm], config[gpu::kThreadsPerSm] / kWarpSize,
          config[gpu::kRegistersPerSm], static_cast<u32>(config[gpu::kSharedPerSm].count)};
}

Occupancy Occupancy::of(const config::Config& config, u32 threads, u32 registers_per_thread,
                        u32 shared_bytes, u32 carve_out) {
  SmResources sm = SmResources::of_sm(config);
  const u32 warps = divide_up(threads, kWarpSize);
  const u32 per_warp = round_up(std::max(registers_per_thread, 1U) * kWarpSize, kRegistersPerGrant);
  const SmResources block{1, warps, warps * per_warp, round_up(shared_bytes, kSharedPerGrant)};

  sm.shared_bytes = next_carve_out(
      config, std::max<u64>(u64{sm.shared_bytes} * carve_out / 100, block.shared_bytes));

  // A warp's registers all lie in one sub-core.
  const u32 sub_cores = config[gpu::kSubCores];
  const u32 warps_by_registers = sm.registers / sub_cores / per_warp * sub_cores;
  const bool block_fits = round_up(warps, sub_cores) * per_warp <= gpu::kMostRegistersPerBlock;
  const std::pair<u32, std::string_view> limits[] = {
      {sm.warps / warps, "threads"},
      {sm.blocks, "blocks"},
      {block_fits ? warps_by_registers / warps : 0, "registers"},
      {block.shared_bytes == 0 ? ~0U : sm.shared_bytes / block.shared_bytes, "shared memory"}};
  const auto* tightest =
      std::ranges::min_element(limits, {}, [](auto limit) { return limit.first; });
  const bool is_short_of_registers = tightest == &limits[2];
  return {block, tightest->first, tightest->second, sm.shared_bytes,
          is_short_of_registers ? tightest->first * block.registers : sm.registers};
}

std::vector<u32> sms_by_group(const config::Config& config) {
  u32 left = config[gpu::kSms];
  const u32 size = std::min(config[kGroupSize], left);
  std::vector<u32> groups(left / size, size);
  left %= size;
  // What is left over joins the others, a pair to each, or else is a smaller GPC of its own.
  if (left > 2 * groups.size()) groups.push_back(std::exchange(left, 0));
  for (u32 i = 0; left != 0; ++i, left -= std::min(left, 2U)) groups[i] += std::min(left, 2U);
  return groups;
}

std::vector<u32> first_sms_of_groups(const config::Config& config) {
  std::vector<u32> firsts{0};
  for (const u32 size : sms_by_group(config)) firsts.push_back(firsts.back() + size);
  return firsts;
}

}  // namespace warpsim::exec
