// What a device says of itself. Sizes come from the config; the rest is as NVIDIA's driver has it.
#include <cmath>

#include "config/gpu.h"
#include "platform/context.h"

namespace warpsim::opencl {
namespace {

using config::Config;

// Those of cl_nv_device_attribute_query that Khronos's headers lack.
constexpr cl_device_info kCopyEnginesNv = 0x4007;
constexpr cl_device_info kPciBusNv = 0x4008;
constexpr cl_device_info kPciSlotNv = 0x4009;
constexpr cl_device_info kPciDomainNv = 0x400A;

constexpr cl_device_fp_config kArithmetic = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST |
                                            CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;

using Answers = std::map<cl_device_info, u64>;

// Of type cl_uint.
Answers numbers(const device::Device& device) {
  const Config& config = device.config();
  Answers answers{
      {CL_DEVICE_VENDOR_ID, 0x10DE},
      {CL_DEVICE_NUMERIC_VERSION, CL_MAKE_VERSION(3, 0, 0)},
      {CL_DEVICE_MAX_COMPUTE_UNITS, config[gpu::kSms]},
      {CL_DEVICE_MAX_CLOCK_FREQUENCY, std::lround(config[gpu::kSmClock])},
      {CL_DEVICE_ERROR_CORRECTION_SUPPORT, config[gpu::kEcc]},
      {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 3},
      {CL_DEVICE_ADDRESS_BITS, 64},
      {CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE, sizeof(cl_long16)},
      {CL_DEVICE_MEM_BASE_ADDR_ALIGN, 8 * kBaseAlignment},
      {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, CL_READ_WRITE_CACHE},
      {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, 128},
      {CL_DEVICE_LOCAL_MEM_TYPE, CL_LOCAL},
      {CL_DEVICE_MAX_CONSTANT_ARGS, 9},
      {CL_DEVICE_MAX_SAMPLERS, 32},
      {CL_DEVICE_MAX_READ_IMAGE_ARGS, 256},
      {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, 32},
      {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, gpu::architecture(config) / 10},
      {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, gpu::architecture(config) % 10},
      {CL_DEVICE_REGISTERS_PER_BLOCK_NV,
       std::min(gpu::kMostRegistersPerBlock, config[gpu::kRegistersPerSm])},
      {CL_DEVICE_WARP_SIZE_NV, exec::kWarpSize},
      {kCopyEnginesNv, config[gpu::kCopyEngines]},
      {kPciBusNv, device.index() + 1},
  };
  for (const cl_device_info is_one :
       {CL_DEVICE_AVAILABLE, CL_DEVICE_COMPILER_AVAILABLE, CL_DEVICE_LINKER_AVAILABLE,
        CL_DEVICE_ENDIAN_LITTLE, CL_DEVICE_IMAGE_SUPPORT, CL_DEVICE_GPU_OVERLAP_NV,
        CL_DEVICE_REFERENCE_COUNT, CL_DEVICE_PARTITION_MAX_SUB_DEVICES}) {
    answers[is_one] = 1;
  }
  for (cl_device_info type = 0; type < 6; ++type) {  // from char to double
    answers[CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR + type] = 1;
    answers[CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR + type] = 1;
  }
  for (const cl_device_info is_zero :
       std::initializer_list<cl_device_info>{CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF,
                                             CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF,
                                             CL_DEVICE_HOST_UNIFIED_MEMORY,
                                             CL_DEVICE_INTEGRATED_MEMORY_NV,
                                             CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV,
                                             kPciSlotNv,
                                             kPciDomainNv,
                                             CL_DEVICE_PREFERRED_INTEROP_USER_SYNC,
                                             CL_DEVICE_IMAGE_PITCH_ALIGNMENT,
                                             CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT,
                                             CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS,
                                             CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
                                             CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
                                             CL_DEVICE_MAX_ON_DEVICE_QUEUES,
                                             CL_DEVICE_MAX_ON_DEVICE_EVENTS,
                                             CL_DEVICE_PIPE_SUPPORT,
                                             CL_DEVICE_MAX_PIPE_ARGS,
                                             CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS,
                                             CL_DEVICE_PIPE_MAX_PACKET_SIZE,
                                             CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT,
                                             CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT,
                                             CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT,
                                             CL_DEVICE_MAX_NUM_SUB_GROUPS,
                                             CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS,
                                             CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
                                             CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT,
                                             CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT}) {
    answers[is_zero] = 0;
  }
  return answers;
}

// Sizes and bit fields.
Answers wide_numbers(const device::Device& device) {
  const Config& config = device.config();
  constexpr u64 kReportedCachePerSm = 32 * kKiB;  // NVIDIA's figure, whatever the L1 holds
  return {
      {CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU},
      {CL_DEVICE_MAX_WORK_GROUP_SIZE, gpu::kMostThreadsPerBlock},
      {CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, exec::kWarpSize},
      {CL_DEVICE_SINGLE_FP_CONFIG, kArithmetic | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT},
      {CL_DEVICE_DOUBLE_FP_CONFIG, kArithmetic},
      {CL_DEVICE_HALF_FP_CONFIG, 0},
      {CL_DEVICE_GLOBAL_MEM_SIZE, config[gpu::kDramSize].count},
      {CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest_allocation(device)},
      {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, config[gpu::kSms] * kReportedCachePerSm},
      {CL_DEVICE_LOCAL_MEM_SIZE,
       std::min(gpu::kDefaultSharedPerBlock, gpu::most_shared_per_block(config))},
      {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, gpu::kConstantMemory},
      {CL_DEVICE_MAX_PARAMETER_SIZE, 32764},
      {CL_DEVICE_PRINTF_BUFFER_SIZE, kMiB},
      {CL_DEVICE_IMAGE2D_MAX_WIDTH, kLargestImage2d},
      {CL_DEVICE_IMAGE2D_MAX_HEIGHT, kLargestImage2d},
      {CL_DEVICE_IMAGE3D_MAX_WIDTH, kLargestImage3d},
      {CL_DEVICE_IMAGE3D_MAX_HEIGHT, kLargestImage3d},
      {CL_DEVICE_IMAGE3D_MAX_DEPTH, kLargestImage3d},
      {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, kLargestImageBuffer},
      {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, kMostImageLayers},
      {CL_DEVICE_PROFILING_TIMER_RESOLUTION, 1000},
      {CL_DEVICE_EXECUTION_CAPABILITIES, CL_EXEC_KERNEL},
      {CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, kQueueProperties},
      {CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER},
      {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES,
       CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP},
      {CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, CL_DEVICE_ATOMIC_ORDER_RELAXED |
                                                CL_DEVICE_ATOMIC_ORDER_ACQ_REL |
                                                CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP},
      {CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, 0},
      {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, 0},
      {CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, 0},
      {CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, 0},
      {CL_DEVICE_PARTITION_PROPERTIES, 0},
      {CL_DEVICE_PARTITION_AFFINITY_DOMAIN, 0},
  };
}

void describe(const device::Device& device, cl_device_info query, const Reply& reply) {
  constexpr cl_version kThree = CL_MAKE_VERSION(3, 0, 0);
  switch (query) {
    case CL_DEVICE_NAME:
      return reply.text(device.config()[gpu::kName]);
    case CL_DEVICE_VENDOR:
      return reply.text("NVIDIA Corporation");
    case CL_DEVICE_VERSION:
      return reply.text("OpenCL 3.0 warpsim");
    case CL_DRIVER_VERSION:
      return reply.text(WARPSIM_VERSION);
    case CL_DEVICE_PROFILE:
      return reply.text("FULL_PROFILE");
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply.text("OpenCL C 1.2 ");
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED:
      return reply.text("v0000-01-01-00");  // the specification's form for none
    case CL_DEVICE_IL_VERSION:
    case CL_DEVICE_BUILT_IN_KERNELS:
      return reply.text("");
    case CL_DEVICE_ILS_WITH_VERSION:
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION:
    case CL_DEVICE_PARTITION_TYPE:
      return reply.nothing();
    case CL_DEVICE_EXTENSIONS:
    case CL_DEVICE_EXTENSIONS_WITH_VERSION:
      return reply_extensions(reply, query != CL_DEVICE_EXTENSIONS);
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return reply.list<cl_name_version>({{CL_MAKE_VERSION(1, 0, 0), "OpenCL C"},
                                          {CL_MAKE_VERSION(1, 1, 0), "OpenCL C"},
                                          {CL_MAKE_VERSION(1, 2, 0), "OpenCL C"},
                                          {kThree, "OpenCL C"}});
    case CL_DEVICE_OPENCL_C_FEATURES:
      return reply.list<cl_name_version>({{kThree, "__opencl_c_fp64"},
                                          {kThree, "__opencl_c_images"},
                                          {kThree, "__opencl_c_int64"},
                                          {kThree, "__opencl_c_3d_image_writes"}});
    case CL_DEVICE_MAX_WORK_ITEM_SIZES:
      return reply.list<u64>({gpu::kLargestBlock.x, gpu::kLargestBlock.y, gpu::kLargestBlock.z});
    case CL_DEVICE_PLATFORM:
      return reply.handle(platform());
    case CL_DEVICE_PARENT_DEVICE:
      return reply.handle(nullptr);
    default:
      if (const Answers all = numbers(device); all.contains(query))
        return reply.number(all.at(query));
      const Answers all = wide_numbers(device);
      require(all.contains(query));
      reply.wide(all.at(query));
  }
}

}  // namespace

u64 largest_allocation(const device::Device& device) {
  return device.config()[gpu::kDramSize].count / 4;
}

}  // namespace warpsim::opencl

using namespace warpsim::opencl;

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info query, size_t room, void* out,
                       size_t* size) {
  return call([&](Call&) {
    check_among(all_devices(), device);
    describe(*device->simulated, query, {room, out, size});
  });
}
