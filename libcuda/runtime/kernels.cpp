// What a program can ask and set of a kernel, and its occupancy.
#include "common/kernel.h"
#include "config/gpu.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

using Function = device::Module::Function;

bool has_clusters(Call& call) { return gpu::architecture(call.device().config()) >= 90; }

void set_cluster_side(Call& call, Function& function, u32 Dim3::*side, int value) {
  require(has_clusters(call), cudaErrorNotSupported);
  require(value >= 0 && function.kernel->required_cluster.volume() == 0);
  function.settings->cluster.*side = value;
}

template <auto kAsk>
cudaError_t ask_about_clusters(int* answer, const void* handle, const cudaLaunchConfig_t* how) {
  return call([=](Call& call) {
    require(answer != nullptr && how != nullptr);
    require(has_clusters(call), cudaErrorNotSupported);
    const KernelLaunch launch = describe_shape(call, handle, *how);
    const u64 threads = launch.shape.block.volume();
    require(threads != 0 && threads <= gpu::kMostThreadsPerBlock);
    const config::Config& config = call.device().config();
    const exec::Kernel& kernel = *launch.function.kernel;
    const device::LaunchShape shape = shape_of(launch);
    require(shape.cluster.volume() <= device::largest_cluster(config, kernel, shape),
            cudaErrorInvalidClusterSize);
    *answer = static_cast<int>(kAsk(config, kernel, shape));
  });
}

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return call([=](Call& call) {
    find_kernel(call, function);
    output(kernel) = static_cast<cudaKernel_t>(const_cast<void*>(function));
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* symbol) {
  return cudaGetKernel(reinterpret_cast<cudaKernel_t*>(function), symbol);
}

cudaError_t cudaFuncGetName(const char** name, const void* handle) {
  return call([=](Call& call) { output(name) = find_kernel(call, handle).kernel->symbol.c_str(); });
}

cudaError_t cudaFuncGetParamInfo(const void* handle, size_t index, size_t* offset, size_t* bytes) {
  return call([=](Call& call) {
    const std::vector<exec::Parameter>& parameters = find_kernel(call, handle).kernel->parameters;
    require(index < parameters.size());
    output(offset) = parameters[index].offset;
    output_if_wanted(bytes, parameters[index].bytes);
  });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* handle) {
  return call([=](Call& call) {
    cudaFuncAttributes& out = output(attributes) = {};
    out = attributes_of(call.state(), find_kernel(call, handle));
  });
}

cudaError_t cudaFuncSetAttribute(const void* handle, cudaFuncAttribute attribute, int value) {
  return call([=](Call& call) {
    Function& function = find_kernel(call, handle);
    switch (attribute) {
      case cudaFuncAttributeMaxDynamicSharedMemorySize:
        require(value >= 0 && u64{function.kernel->static_shared_bytes} + value <=
                                  gpu::most_shared_per_block(call.device().config()));
        function.settings->most_dynamic_shared = value;
        return;
      case cudaFuncAttributePreferredSharedMemoryCarveout:
        require(value >= -1 && value <= 100);
        function.settings->carve_out = value;
        return;
      case cudaFuncAttributeRequiredClusterWidth:
        return set_cluster_side(call, function, &Dim3::x, value);
      case cudaFuncAttributeRequiredClusterHeight:
        return set_cluster_side(call, function, &Dim3::y, value);
      case cudaFuncAttributeRequiredClusterDepth:
        return set_cluster_side(call, function, &Dim3::z, value);
      case cudaFuncAttributeNonPortableClusterSizeAllowed:
        function.settings->allows_large_cluster = value != 0;
        return;
      case cudaFuncAttributeClusterSchedulingPolicyPreference:
        require(value >= 0 && value <= cudaClusterSchedulingPolicyLoadBalancing);
        function.settings->cluster_policy = value;
        return;
      default:
        throw Refusal{cudaErrorInvalidValue};
    }
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* handle, cudaFuncCache preference) {
  return call([=](Call& call) {
    const Function& function = find_kernel(call, handle);
    require(preference <= cudaFuncCachePreferEqual);
    function.settings->cache_preference = static_cast<device::CachePreference>(preference);
  });
}

// Banks have had one width since Maxwell.
cudaError_t cudaFuncSetSharedMemConfig(const void* handle, cudaSharedMemConfig width) {
  return call([=](Call& call) {
    find_kernel(call, handle);
    require(width <= cudaSharedMemBankSizeEightByte);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* handle,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags) {
  return call([=](Call& call) {
    const Function& function = find_kernel(call, handle);
    require(flags <= cudaOccupancyDisableCachingOverride);
    output(blocks) =
        static_cast<int>(occupancy_of(call.state(), function, threads, shared_bytes).blocks_per_sm);
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* handle,
                                                          int threads, size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, handle, threads,
                                                                shared_bytes, 0);
}

cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, const void* handle, int blocks,
                                                      int threads) {
  return call([=](Call& call) {
    const Function& function = find_kernel(call, handle);
    const exec::Occupancy occupancy = occupancy_of(call.state(), function, threads, 0);
    require(blocks > 0 && occupancy.blocks_per_sm >= static_cast<u32>(blocks));
    // As the hardware's driver does, this overlooks what each block has reserved.
    constexpr u64 kGranule = 128;
    const u64 share = occupancy.sm_shared_bytes / blocks / kGranule * kGranule;
    output(bytes) = std::min<u64>(function.settings->most_dynamic_shared,
                                  share - function.kernel->static_shared_bytes);
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* handle,
                                                 const cudaLaunchConfig_t* how) {
  return ask_about_clusters<device::largest_cluster>(blocks, handle, how);
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* handle,
                                           const cudaLaunchConfig_t* how) {
  return ask_about_clusters<device::resident_clusters>(clusters, handle, how);
}
