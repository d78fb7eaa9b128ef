#include "device/device.h"

#include <algorithm>
#include <cstring>

#include "config/gpu.h"
#include "exec/functional_engine.h"
#include "timing/gpu.h"

namespace warpsim::device {
namespace {

bool fits(Dim3 size, Dim3 limit) {
  return size.volume() != 0 && size.x <= limit.x && size.y <= limit.y && size.z <= limit.z;
}

std::string text_of(Dim3 size) { return fmt::format("({},{},{})", size.x, size.y, size.z); }

}  // namespace

Device::Device(u32 index, config::Config config, const config::Settings& settings,
               AddressSpace& memory)
    : default_stream(std::make_shared<Stream>(Stream{*this})),
      copy_engines_free(config[gpu::kCopyEngines]),
      index_(index),
      config_(std::move(config)),
      settings_(settings),
      frequency_(config_),
      memory_(memory),
      context_(Context{{memory, index}}) {}

exec::Engine& Device::engine() {
  std::unique_ptr<exec::Engine>& engine = context_->engine;
  if (!engine && settings_.functional)
    engine = std::make_unique<exec::FunctionalEngine>(config_, memory_.pages());
  if (!engine)
    engine = std::make_unique<timing::Gpu>(config_, memory_.pages(),
                                           timing::Gpu::Options{settings_.cold_caches});
  return *engine;
}

Module& Device::module(const void* key, ManagedVariables& managed,
                       const std::function<Code()>& load) {
  std::map<const void*, Module>& modules = context_->modules;
  if (const auto found = modules.find(key); found != modules.end()) return found->second;
  const Module::Home home{config_, memory_, index_, exec::choose_simd(settings_.simd)};
  return modules.try_emplace(key, load(), home, managed).first->second;
}

void Device::unload(const void* key) {
  if (const auto module = context_->modules.extract(key)) module.mapped().unload();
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

void Device::note_write(u64 address, u64 bytes) {
  const u64 physical = memory_.pages().translate_page(address);
  if (physical != 0) engine().host_wrote(physical, bytes);
}

void Device::reset() {
  context_.emplace(Context{{memory_, index_}});
  memory_.release_all(index_);
}

}  // namespace warpsim::device
