// Launches, and what a program can ask and set of a kernel.
#include <array>
#include <span>

#include "common/kernel.h"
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
    find_kernel(call, function);
    return __cudaGetKernel(&output(kernel), function);
  });
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  return call([=](Call& call) {
    launch(call, function, {grid, block, shared_bytes, stream}, arguments);
  });
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                        void** arguments, size_t shared_bytes,
                                        cudaStream_t stream) {
  return call([=](Call& call) {
    cudaLaunchAttribute cooperative{.id = cudaLaunchAttributeCooperative};
    cooperative.val.cooperative = 1;
    launch(call, function, {grid, block, shared_bytes, stream, &cooperative, 1}, arguments);
  });
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* how, const void* function,
                                void** arguments) {
  return call([=](Call& call) {
    require(how != nullptr);
    launch(call, function, *how, arguments);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* host_function) {
  return call([=](Call& call) {
    cudaFuncAttributes& out = output(attributes) = {};
    const device::Module::Function& function = find_kernel(call, host_function);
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
    device::Module::Function& function = find_kernel(call, host_function);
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
    find_kernel(call, function);
    require(preference <= cudaFuncCachePreferEqual);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks,
                                                                   const void* host_function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags) {
  return call([=](Call& call) {
    const device::Module::Function& function = find_kernel(call, host_function);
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
