#include "common/kernel.h"

#include <cstring>

#include "base/log.h"
#include "base/text.h"
#include "common/capture.h"
#include "common/device_runtime.h"
#include "common/registry.h"
#include "config/gpu.h"

namespace warpsim::cuda {
namespace {

// `extra` holds pairs of one of these and a value.
enum ExtraKey : u64 { kEnd, kBuffer, kBufferSize };

std::span<const std::byte> buffer_in(void** extra) {
  const std::byte* start = nullptr;
  size_t bytes = 0;
  for (; exec::address_of(extra[0]) != kEnd; extra += 2) {
    const u64 key = exec::address_of(extra[0]);
    require((key == kBuffer || key == kBufferSize) && extra[1] != nullptr);
    if (key == kBuffer) start = static_cast<const std::byte*>(extra[1]);
    if (key == kBufferSize) bytes = *static_cast<const size_t*>(extra[1]);
  }
  require(start != nullptr || bytes == 0);
  return {start, bytes};
}

std::shared_ptr<Arguments> copy_arguments(const exec::Kernel& kernel, void** values, void** extra) {
  require(values == nullptr || extra == nullptr);
  auto arguments = std::make_shared<Arguments>();
  arguments->bytes.resize(kernel.parameter_bytes);
  if (extra != nullptr) {
    const std::span<const std::byte> buffer = buffer_in(extra);
    require(!buffer.empty() || kernel.parameters.empty());
    require(buffer.size() <= kernel.parameter_bytes, cudaErrorLaunchOutOfResources);
    std::ranges::copy(buffer, arguments->bytes.begin());
  }
  for (const exec::Parameter& parameter : kernel.parameters) {
    void* copy = arguments->pointers.emplace_back(&arguments->bytes[parameter.offset]);
    if (extra != nullptr) continue;
    require(values != nullptr && *values != nullptr);
    std::memcpy(copy, *values++, parameter.bytes);
  }
  return arguments;
}

Dim3 from(dim3 size) { return {size.x, size.y, size.z}; }

}  // namespace

device::Module::Function& find_kernel(Call& call, const void* handle) {
  const KernelFinder* finder = Kernels::all().find(handle);
  return finder != nullptr ? (*finder)(call) : find_function(call, handle);
}

KernelLaunch describe_shape(Call& call, const void* handle, const cudaLaunchConfig_t& how) {
  KernelLaunch launch{handle,
                      call.context().state(),
                      find_kernel(call, handle),
                      {from(how.gridDim), from(how.blockDim), how.dynamicSmemBytes}};
  launch.function.settings = std::make_shared<device::Module::Settings>(*launch.function.settings);
  for (const cudaLaunchAttribute& attribute : list_of(how.attrs, how.numAttrs))
    set_attribute(launch.attributes, attribute.id, attribute.val, AttributeOwner::kLaunch,
                  call.device());
  return launch;
}

KernelLaunch describe_launch(Call& call, const void* handle, const cudaLaunchConfig_t& how,
                             void** arguments, void** extra) {
  KernelLaunch launch = describe_shape(call, handle, how);
  launch.arguments = copy_arguments(*launch.function.kernel, arguments, extra);
  return launch;
}

device::LaunchShape shape_of(const KernelLaunch& launch) {
  device::LaunchShape shape = launch.shape;
  shape.cluster = launch.function.settings->cluster;
  shape.allows_large_cluster = launch.function.settings->allows_large_cluster;
  shape.carve_out = launch.context->carve_out_of(launch.function);
  for (const auto& [id, value] : launch.attributes) {
    if (id == cudaLaunchAttributePreferredSharedMemoryCarveout && value.sharedMemCarveout <= 100)
      shape.carve_out = value.sharedMemCarveout;
    if (id == cudaLaunchAttributeCooperative) shape.is_cooperative = value.cooperative != 0;
    if (id == cudaLaunchAttributeClusterDimension)
      shape.cluster = {value.clusterDim.x, value.clusterDim.y, value.clusterDim.z};
  }
  return shape;
}

device::Command command_for(const KernelLaunch& launch) {
  std::unique_ptr<exec::Grid> grid;
  try {
    grid = launch.context->prepare(launch.function, shape_of(launch),
                                   launch.arguments->pointers.data());
  } catch (const Error& error) {
    // Few programs check a launch, and one that never ran is hard to notice.
    log::warning_once(fmt::format("kernel {} was not launched: {}",
                                  demangled(launch.function.kernel->symbol), error.what()));
    throw;
  }
  attach_device_runtime(*grid, *launch.context, launch.function);
  grid->launch.priority =
      attribute_in(launch.attributes, cudaLaunchAttributePriority, AttributeOwner::kLaunch)
          .priority;
  grid->launch.window = window_in(launch.attributes);
  const bool may_start_early =
      attribute_in(launch.attributes, cudaLaunchAttributeProgrammaticStreamSerialization,
                   AttributeOwner::kLaunch)
          .programmaticStreamSerializationAllowed != 0;
  return {.work = device::KernelRun{.grid = std::move(grid), .may_start_early = may_start_early}};
}

cudaFuncAttributes attributes_of(const device::Context& context,
                                 const device::Module::Function& function) {
  cudaFuncAttributes out{};
  const exec::Kernel& kernel = *function.kernel;
  const bool is_fixed = kernel.required_cluster.volume() != 0;
  const Dim3 cluster = is_fixed ? kernel.required_cluster : function.settings->cluster;
  out.sharedSizeBytes = kernel.static_shared_bytes;
  out.constSizeBytes = function.constant_bytes;
  out.localSizeBytes = kernel.local_bytes;
  out.maxThreadsPerBlock = static_cast<int>(context.device.most_threads(kernel));
  out.numRegs = static_cast<int>(kernel.registers_per_thread);
  out.ptxVersion = static_cast<int>(function.ptx_architecture);
  out.binaryVersion = static_cast<int>(gpu::architecture(context.device.config()));
  out.maxDynamicSharedSizeBytes = static_cast<int>(function.settings->most_dynamic_shared);
  out.preferredShmemCarveout = function.settings->carve_out;
  out.clusterDimMustBeSet = kernel.needs_cluster ? 1 : 0;
  out.requiredClusterWidth = static_cast<int>(cluster.x);
  out.requiredClusterHeight = static_cast<int>(cluster.y);
  out.requiredClusterDepth = static_cast<int>(cluster.z);
  out.clusterSchedulingPolicyPreference = function.settings->cluster_policy;
  out.nonPortableClusterSizeAllowed = function.settings->allows_large_cluster ? 1 : 0;
  return out;
}

exec::Occupancy occupancy_of(const device::Context& context,
                             const device::Module::Function& function, int threads,
                             size_t shared_bytes) {
  require(threads > 0);
  if (static_cast<u32>(threads) > gpu::kMostThreadsPerBlock ||
      shared_bytes > function.settings->most_dynamic_shared)
    return {};
  return device::occupancy_of(context.device.config(), *function.kernel,
                              {.block = {static_cast<u32>(threads)},
                               .dynamic_shared_bytes = shared_bytes,
                               .carve_out = context.carve_out_of(function)});
}

void launch(Call& call, const void* handle, const cudaLaunchConfig_t& how, void** arguments,
            void** extra) {
  const std::shared_ptr<Stream> stream = call.stream(how.stream);
  require(&stream->device() == &call.device(), cudaErrorInvalidResourceHandle);
  // A kernel runs in its stream's context.
  const ContextScope scope(&stream->context);
  KernelLaunch described = describe_launch(call, handle, how, arguments, extra);
  // The launch's own attributes win.
  described.attributes.insert(stream->attributes.begin(), stream->attributes.end());
  if (!capture(call, *stream, described)) {
    described.shape.environment = stream->environment;
    device::Command command = command_for(described);
    stream->environment = command.grid()->launch.environment;
    submit(call, stream, std::move(command));
  }
  // These may fire before the kernel ends, but need not.
  const auto fire = [&](cudaEvent_t event, cudaGraphEdgeData edge) {
    record_event(call, event, stream, false);
    std::ranges::fill(Events::all()[event]->captured.edges, edge);
  };
  for (const auto& [id, value] : described.attributes) {
    constexpr u8 kAtStart = cudaGraphKernelNodePortLaunchCompletion;
    if (id == cudaLaunchAttributeProgrammaticEvent) {
      const u8 port = value.programmaticEvent.triggerAtBlockStart != 0
                          ? kAtStart
                          : cudaGraphKernelNodePortProgrammatic;
      fire(value.programmaticEvent.event, {port, 0, cudaGraphDependencyTypeProgrammatic});
    }
    if (id == cudaLaunchAttributeLaunchCompletionEvent)
      fire(value.launchCompletionEvent.event, {kAtStart});
  }
}

}  // namespace warpsim::cuda
