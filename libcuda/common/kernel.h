// Kernels' handles, and launches.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "common/stream.h"

namespace warpsim::cuda {

// A kernel's handle is the address of its host function, or one of these. Each finds its kernel on
// the current device, or throws.
using KernelFinder = std::function<device::Module::Function&(Call&)>;
using Kernels = Handles<const void*, KernelFinder>;

// For both kinds of handle.
device::Module::Function& find_kernel(Call& call, const void* handle);

// A copy of a launch's arguments.
struct Arguments {
  std::vector<std::byte> bytes;
  std::vector<void*> pointers;  // to each one's value
};

struct KernelLaunch {
  const void* handle = nullptr;
  std::shared_ptr<device::Context> context;
  device::Module::Function function;  // with its settings as they were
  device::LaunchShape shape;          // but for what the attributes say
  Attributes attributes;
  std::shared_ptr<Arguments> arguments;
};

// Without arguments.
KernelLaunch describe_shape(Call& call, const void* handle, const cudaLaunchConfig_t& how);
// `extra` is the driver's other way to pass arguments, as one buffer.
KernelLaunch describe_launch(Call& call, const void* handle, const cudaLaunchConfig_t& how,
                             void** arguments, void** extra);
device::LaunchShape shape_of(const KernelLaunch& launch);
// Throws, with a warning, if the GPU would refuse the launch.
device::Command command_for(const KernelLaunch& launch);

// For a kernel of this context.
cudaFuncAttributes attributes_of(const device::Context& context,
                                 const device::Module::Function& function);
// Of no blocks, if the kernel could not be launched so.
exec::Occupancy occupancy_of(const device::Context& context,
                             const device::Module::Function& function, int threads,
                             size_t shared_bytes);

// Queues or captures it.
void launch(Call& call, const void* handle, const cudaLaunchConfig_t& how, void** arguments,
            void** extra = nullptr);

}  // namespace warpsim::cuda
