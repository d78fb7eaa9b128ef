// Checks a launch as the GPU would, and makes its grid.
#include <algorithm>
#include <cstring>

#include "config/gpu.h"
#include "device/device.h"

namespace warpsim::device {
namespace {

bool fits(Dim3 size, Dim3 limit) {
  return size.volume() != 0 && size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

std::string text_of(Dim3 size) { return fmt::format("({},{},{})", size.x, size.y, size.z); }

}  // namespace

u32 Device::most_threads(const exec::Kernel& kernel) const {
  u32 threads = gpu::kMostThreadsPerBlock;
  while (threads != 0 &&
         exec::Occupancy::of(config_, threads, kernel.registers_per_thread, 0).blocks_per_sm == 0) {
    threads -= exec::kWarpSize;
  }
  const u32 bound = std::max<u32>(kernel.most_threads, kernel.required_block.volume());
  return bound == 0 ? threads : std::min(threads, bound);
}

void Device::check(const Module::Function& function, const LaunchShape& shape) const {
  const exec::Kernel& kernel = *function.kernel;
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
  if (kernel.required_block.volume() != 0 &&
      text_of(kernel.required_block) != text_of(shape.block)) {
    fail(Status::kInvalidValue, "it requires the block {}", text_of(kernel.required_block));
  }
  if (shape.dynamic_shared_bytes > function.most_dynamic_shared) {
    fail(Status::kInvalidValue, "it may have {} bytes of dynamic shared memory, not {}",
         function.most_dynamic_shared, shape.dynamic_shared_bytes);
  }
  const exec::Occupancy occupancy =
      exec::Occupancy::of(config_, threads, kernel.registers_per_thread,
                          kernel.dynamic_shared_start + shape.dynamic_shared_bytes);
  if (occupancy.blocks_per_sm == 0) {
    fail(Status::kLaunchOutOfResources,
         "an SM has too little room for one block: it is short of {}", occupancy.limiter);
  }
  const u64 resident = u64{occupancy.blocks_per_sm} * config_[gpu::kSms];
  if (shape.is_cooperative && shape.grid.volume() > resident) {
    fail(Status::kCooperativeLaunchTooLarge, "only {} of its blocks can be resident at once",
         resident);
  }
}

// Cooperative groups keep a size and a barrier there. A barrier ends as it can start again, so a
// workspace can be used over and over.
u64 Device::workspace() {
  constexpr u64 kBytes = 128;
  constexpr u64 kCount = 2048;  // more than can be queued
  u64& all = context_->workspaces;
  if (all == 0) {
    all = memory_.allocate(
        {.bytes = kBytes * kCount, .kind = MemoryKind::kInternal, .device = index_});
    std::memset(exec::host_pointer(all), 0, kBytes * kCount);
  }
  return all + cooperative_launches_++ % kCount * kBytes;
}

std::unique_ptr<exec::Grid> Device::prepare(const Module::Function& function,
                                            const LaunchShape& shape, void* const* arguments) {
  check(function, shape);
  const exec::Kernel& kernel = *function.kernel;
  exec::Launch launch{.kernel = function.kernel,
                      .grid = shape.grid,
                      .block = shape.block,
                      .dynamic_shared_bytes = static_cast<u32>(shape.dynamic_shared_bytes),
                      .arguments = std::vector<std::byte>(kernel.parameter_bytes),
                      .stack_limit = context_->stack_bytes,
                      .workspace = shape.is_cooperative ? workspace() : 0,
                      .heap = &context_->heap};
  for (const exec::Parameter& parameter : kernel.parameters) {
    if (arguments == nullptr || *arguments == nullptr)
      fail(Status::kInvalidValue, "an argument is missing");
    std::memcpy(launch.arguments.data() + parameter.offset, *arguments++, parameter.bytes);
  }
  return std::make_unique<exec::Grid>(std::move(launch), config_);
}

}  // namespace warpsim::device
