// Launches, and what a program can ask and set of a kernel.
#include <array>
#include <span>

#include "base/log.h"
#include "base/text.h"
#include "config/gpu.h"
#include "runtime/registry.h"

namespace warpsim::cudart {
namespace {

struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  cudaStream_t stream;
};

// A stack, since the arguments of a launch may launch. It has no destructor to outlive.
constexpr std::size_t kDeepestLaunch = 64;
thread_local std::array<Configuration, kDeepestLaunch> configurations;
thread_local std::size_t configuration_count = 0;

Dim3 from(dim3 size) { return {size.x, size.y, size.z}; }

void launch(Call& call, const void* host_function, const Configuration& how, void** arguments,
            bool is_cooperative) {
  const device::Module::Function& function = find_function(call, host_function);
  const std::shared_ptr<device::Stream> stream = call.stream(how.stream);
  require(&stream->device == &call.device(), cudaErrorInvalidResourceHandle);
  device::Command command;
  try {
    command.grid = stream->device.prepare(
        function, {from(how.grid), from(how.block), how.shared_bytes, is_cooperative}, arguments);
  } catch (const Error& error) {
    // Few programs check a launch, and one that never ran is hard to notice.
    log::warning_once(fmt::format("kernel {} was not launched: {}",
                                  demangled(function.kernel->symbol), error.what()));
    throw;
  }
  call.system.scheduler().submit(stream, std::move(command));
}

// Returns whether the launch is cooperative.
bool read_attributes(std::span<const cudaLaunchAttribute> attributes) {
  bool is_cooperative = false;
  for (const cudaLaunchAttribute& attribute : attributes) {
    const auto& cluster = attribute.val.clusterDim;
    switch (attribute.id) {
      case cudaLaunchAttributeCooperative:
        is_cooperative = attribute.val.cooperative != 0;
        break;
      // These allow an earlier start, which the hardware need not give either.
      case cudaLaunchAttributeProgrammaticStreamSerialization:
      case cudaLaunchAttributePriority:
      case cudaLaunchAttributeIgnore:
        break;
      default:
        if (attribute.id == cudaLaunchAttributeClusterDimension &&
            cluster.x * cluster.y * cluster.z == 1)
          break;
        fail(Status::kNotSimulated, "launch attribute {} is not supported",
             static_cast<int>(attribute.id));
    }
  }
  return is_cooperative;
}

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  if (configuration_count == kDeepestLaunch)
    return this_thread().last_error = cudaErrorInvalidConfiguration;
  configurations[configuration_count++] = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       void* stream) {
  if (configuration_count == 0) return this_thread().last_error = cudaErrorMissingConfiguration;
  const Configuration& how = configurations[--configuration_count];
  *grid = how.grid;
  *block = how.block;
  *shared_bytes = how.shared_bytes;
  *static_cast<cudaStream_t*>(stream) = how.stream;
  return cudaSuccess;
}

// A kernel's handle is the address of its host function.
cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* host_function) {
  *kernel = static_cast<cudaKernel_t>(const_cast<void*>(host_function));
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

}  // extern "C"

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return call([=](Call& call) {
    find_function(call, function);
    return __cudaGetKernel(&output(kernel), function);
  });
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return call([=](Call& call) {
    launch(call, function, {grid, block, shared_bytes, stream}, arguments, false);
  });
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return call([=](Call& call) {
    launch(call, function, {grid, block, shared_bytes, stream}, arguments, true);
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* how, const void* function,
                                void** arguments) {
  return call([=](Call& call) {
    require(how != nullptr);
    launch(call, function, {how->gridDim, how->blockDim, how->dynamicSmemBytes, how->stream},
           arguments, read_attributes({how->attrs, how->numAttrs}));
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* host_function) {
  return call([=](Call& call) {
    cudaFuncAttributes& out = output(attributes) = {};
    const device::Module::Function& function = find_function(call, host_function);
    const exec::Kernel& kernel = *function.kernel;
    out.sharedSizeBytes = kernel.static_shared_bytes;
    out.constSizeBytes = function.constant_bytes;
    out.localSizeBytes = kernel.local_bytes;
    out.maxThreadsPerBlock = static_cast<int>(call.device().most_threads(kernel));
    out.numRegs = static_cast<int>(kernel.registers_per_thread);
    out.ptxVersion = static_cast<int>(function.ptx_architecture);
    out.binaryVersion = static_cast<int>(gpu::architecture(call.device().config()));
    out.maxDynamicSharedSizeBytes = static_cast<int>(function.most_dynamic_shared);
    out.preferredShmemCarveout = function.preferred_carve_out;
  });
}

cudaError_t cudaFuncSetAttribute(const void* host_function, cudaFuncAttribute attribute,
                                 int value) {
  return call([=](Call& call) {
    device::Module::Function& function = find_function(call, host_function);
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
      require(value >= 0 && u64{function.kernel->static_shared_bytes} + value <=
                                gpu::most_shared_per_block(call.device().config()));
      function.most_dynamic_shared = value;
    } else if (attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
      require(value >= -1 && value <= 100);
      function.preferred_carve_out = value;
    } else {
      fail(Status::kNotSimulated, "function attribute {} is not supported",
           static_cast<int>(attribute));
    }
  });
}

// A preference, which the driver is free to overrule.
cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache preference) {
  return call([=](Call& call) {
    find_function(call, function);
    require(preference <= cudaFuncCachePreferEqual);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* host_function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags) {
  return call([=](Call& call) {
    const device::Module::Function& function = find_function(call, host_function);
    require(threads > 0 && flags <= cudaOccupancyDisableCachingOverride);
    const exec::Kernel& kernel = *function.kernel;
    const bool fits = static_cast<u32>(threads) <= gpu::kMostThreadsPerBlock &&
                      shared_bytes <= function.most_dynamic_shared;
    output(blocks) =
        !fits ? 0
              : static_cast<int>(exec::Occupancy::of(call.device().config(), threads,
                                                     kernel.registers_per_thread,
                                                     kernel.dynamic_shared_start + shared_bytes)
                                     .blocks_per_sm);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function,
                                                          int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads,
                                                                shared_bytes, 0);
}
