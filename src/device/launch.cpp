// Checks a launch as the GPU would, and makes its grid.
#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "config/gpu.h"
#include "device/device.h"
#include "exec/sync/cluster.h"

namespace warpsim::device {
namespace {

const config::Option<bool> kHostBlas{
    "simulation.host_blas", "true",
    "Lets the host compute the products of cuBLAS and cuDNN where they are not timed in full"};

bool fits(Dim3 size, Dim3 limit) {
  return size.volume() != 0 && size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

constexpr u32 kPortableClusterBlocks = 8;

std::optional<Dim3> cluster_of(const exec::Kernel& kernel, const LaunchShape& shape) {
  const bool is_asked = shape.cluster.volume() != 0;
  const bool is_required = kernel.required_cluster.volume() != 0;
  if (is_asked && is_required && shape.cluster != kernel.required_cluster)
    fail(Status::kInvalidClusterSize, "it requires the cluster {}",
         text_of(kernel.required_cluster));
  if (is_asked || is_required) return is_asked ? shape.cluster : kernel.required_cluster;
  if (kernel.needs_cluster)
    fail(Status::kInvalidClusterSize, "its launch must give a cluster's size");
  return std::nullopt;
}

void check_cluster(const config::Config& config, const exec::Kernel& kernel,
                   const LaunchShape& shape, Dim3 cluster) {
  if (shape.grid.x % cluster.x != 0 || shape.grid.y % cluster.y != 0 ||
      shape.grid.z % cluster.z != 0) {
    fail(Status::kInvalidClusterSize, "the grid {} is not made of whole clusters {}",
         text_of(shape.grid), text_of(cluster));
  }
  const u32 largest = largest_cluster(config, kernel, shape);
  if (cluster.volume() > largest) {
    fail(Status::kInvalidClusterSize, "on this GPU its clusters can have {} blocks, not {}",
         largest, cluster.volume());
  }
}

}  // namespace

exec::Occupancy occupancy_of(const config::Config& config, const exec::Kernel& kernel,
                             const LaunchShape& shape) {
  return exec::Occupancy::of(
      config, std::max<u32>(shape.block.volume(), 1), kernel.registers_per_thread,
      kernel.dynamic_shared_start - kernel.shared_gaps + shape.dynamic_shared_bytes,
      shape.carve_out);
}

u32 resident_clusters(const config::Config& config, const exec::Kernel& kernel,
                      const LaunchShape& shape) {
  const u64 size = cluster_of(kernel, shape).value_or(Dim3{}).volume();
  u32 clusters = 0;
  for (const u32 sms : exec::sms_by_group(config))
    clusters += sms * occupancy_of(config, kernel, shape).blocks_per_sm / size;
  return clusters;
}

u32 largest_cluster(const config::Config& config, const exec::Kernel& kernel,
                    const LaunchShape& shape) {
  if (gpu::architecture(config) < 90) return 1;
  return std::min(
      {shape.allows_large_cluster ? exec::Cluster::kMostBlocks : kPortableClusterBlocks,
       kernel.most_cluster_blocks != 0 ? kernel.most_cluster_blocks : ~0U,
       exec::sms_by_group(config)[0] * occupancy_of(config, kernel, shape).blocks_per_sm});
}

u32 Device::most_threads(const exec::Kernel& kernel) const {
  u32 threads = gpu::kMostThreadsPerBlock;
  while (threads != 0 &&
         exec::Occupancy::of(config_, threads, kernel.registers_per_thread, 0).blocks_per_sm == 0) {
    threads -= exec::kWarpSize;
  }
  const u32 bound = std::max<u32>(kernel.most_threads, kernel.required_block.volume());
  return bound == 0 ? threads : std::min(threads, bound);
}

namespace {

void check(const config::Config& config, const exec::Kernel& kernel, u32 most_dynamic_shared,
           const LaunchShape& shape) {
  const u64 threads = shape.block.volume();
  if (!fits(shape.grid, gpu::kLargestGrid)) {
    fail(Status::kInvalidLaunch, "the grid {} must be from (1,1,1) to {}", text_of(shape.grid),
         text_of(gpu::kLargestGrid));
  }
  if (!fits(shape.block, gpu::kLargestBlock) || threads > gpu::kMostThreadsPerBlock) {
    fail(Status::kInvalidLaunch, "the block {} must be from (1,1,1) to {}, with at most {} threads",
         text_of(shape.block), text_of(gpu::kLargestBlock), gpu::kMostThreadsPerBlock);
  }
  if (kernel.most_threads != 0 && threads > kernel.most_threads) {
    fail(Status::kInvalidValue, "its launch bounds allow {} threads, not {}", kernel.most_threads,
         threads);
  }
  if (kernel.required_block.volume() != 0 && kernel.required_block != shape.block) {
    fail(Status::kInvalidValue, "it requires the block {}", text_of(kernel.required_block));
  }
  if (shape.dynamic_shared_bytes > most_dynamic_shared) {
    fail(Status::kInvalidValue, "it may have {} bytes of dynamic shared memory, not {}",
         most_dynamic_shared, shape.dynamic_shared_bytes);
  }
  const exec::Occupancy occupancy = occupancy_of(config, kernel, shape);
  if (occupancy.blocks_per_sm == 0) {
    fail(Status::kLaunchOutOfResources,
         "an SM has too little room for one block: it is short of {}", occupancy.limiter);
  }
  const u64 resident = u64{occupancy.blocks_per_sm} * config[gpu::kSms];
  if (shape.is_cooperative && shape.grid.volume() > resident) {
    fail(Status::kCooperativeLaunchTooLarge, "only {} of its blocks can be resident at once",
         resident);
  }
}

}  // namespace

void check_fit(const config::Config& config, const exec::Launch& launch) {
  const exec::Kernel& kernel = *launch.kernel;
  const LaunchShape shape{.grid = launch.grid,
                          .block = launch.block,
                          .dynamic_shared_bytes = launch.dynamic_shared_bytes,
                          .is_cooperative = launch.is_cooperative,
                          .allows_large_cluster = true,
                          .carve_out = launch.carve_out};
  const u32 limit = gpu::most_shared_per_block(config);
  check(config, kernel, limit - std::min(limit, kernel.static_shared_bytes), shape);
  if (launch.is_cluster_explicit) check_cluster(config, kernel, shape, launch.cluster);
}

std::unique_ptr<exec::Grid> Context::prepare(const Module::Function& function,
                                             const LaunchShape& asked, void* const* arguments) {
  const exec::Kernel& kernel = *function.kernel;
  const std::optional<Dim3> cluster = cluster_of(kernel, asked);
  LaunchShape shape = asked;
  if (kernel.counts_grid_in_clusters && cluster) {
    shape.grid = {asked.grid.x * cluster->x, asked.grid.y * cluster->y, asked.grid.z * cluster->z};
    shape.block = kernel.required_block;
  }
  check(device.config(), kernel, function.settings->most_dynamic_shared, shape);
  if (cluster) check_cluster(device.config(), kernel, shape, *cluster);
  exec::Launch launch{
      .kernel = function.kernel,
      .grid = shape.grid,
      .block = shape.block,
      .dynamic_shared_bytes = static_cast<u32>(shape.dynamic_shared_bytes),
      .arguments = std::vector<std::byte>(kernel.parameter_bytes),
      .stack_limit = stack_bytes,
      .heap = &heap,
      .cluster = cluster.value_or(Dim3{}),
      .is_cluster_explicit = cluster.has_value(),
      .environment = shape.environment,
      .carve_out = shape.carve_out,
      .persistence = {persisting_bytes(), persistence_resets},
      .is_cooperative = shape.is_cooperative,
      .host_routine = device.config()[kHostBlas] ? function.settings->host_routine : nullptr};
  has_printed |= kernel.prints;
  has_used_heap |= kernel.uses_heap;
  if (shape.is_cooperative) {
    const u64 place = workspace();
    launch.environment[1] = place >> 32;
    launch.environment[2] = place;
  }
  for (const exec::Parameter& parameter : kernel.parameters) {
    if (arguments == nullptr || *arguments == nullptr)
      fail(Status::kInvalidValue, "an argument is missing");
    std::memcpy(launch.arguments.data() + parameter.offset, *arguments++, parameter.bytes);
  }
  return std::make_unique<exec::Grid>(std::move(launch), device.config());
}

}  // namespace warpsim::device
