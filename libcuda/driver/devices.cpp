// Starting the driver, and what it says of its devices.
#include "common/attributes.h"
#include "config/gpu.h"
#include "driver/call.h"

using namespace warpsim;
using namespace warpsim::driver;

SAME_AS(cuDeviceGetCount, cudaGetDeviceCount)
SAME_AS(cuDeviceGetPCIBusId, cudaDeviceGetPCIBusId)
SAME_AS(cuDeviceGetByPCIBusId, cudaDeviceGetByPCIBusId)
SAME_AS(cuDeviceCanAccessPeer, cudaDeviceCanAccessPeer)
SAME_AS(cuDeviceGetP2PAttribute, cudaDeviceGetP2PAttribute)
SAME_AS(cuDeviceGetP2PAtomicCapabilities, cudaDeviceGetP2PAtomicCapabilities)
SAME_AS(cuDeviceGetHostAtomicCapabilities, cudaDeviceGetHostAtomicCapabilities)

CUresult cuInit(unsigned flags) {
  return guarded([=] {
    require(flags == 0);
    initialise();
    require(Call().system.device_count() != 0, CUDA_ERROR_NO_DEVICE);
  });
}

CUresult cuDriverGetVersion(int* version) {
  return guarded([=] { output(version) = CUDA_VERSION; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return locked([=](Call& call) { output(device) = call.system.device(ordinal).index(); });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return locked([=](Call& call) {
    require(name != nullptr && size > 0);
    name[call.system.device(device).config()[gpu::kName].copy(name, size - 1)] = '\0';
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return locked([=](Call& call) { output(uuid) = uuid_of(call.system.device(device)); });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return locked([=](Call& call) {
    output(bytes) = call.system.device(device).config()[gpu::kDramSize].count;
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return locked(
      [=](Call& call) { output(value) = attribute_of(call.system.device(device), attribute); });
}

CUresult cuDeviceComputeCapability(int* major, int* minor, CUdevice device) {
  return locked([=](Call& call) {
    output(major) = attribute_of(call.system.device(device), cudaDevAttrComputeCapabilityMajor);
    output(minor) = attribute_of(call.system.device(device), cudaDevAttrComputeCapabilityMinor);
  });
}

CUresult cuDeviceGetProperties(CUdevprop* properties, CUdevice device) {
  return locked([=](Call& call) {
    const auto get = [&](int attribute) {
      return attribute_of(call.system.device(device), attribute);
    };
    output(properties) = {
        get(cudaDevAttrMaxThreadsPerBlock),
        {get(cudaDevAttrMaxBlockDimX), get(cudaDevAttrMaxBlockDimY), get(cudaDevAttrMaxBlockDimZ)},
        {get(cudaDevAttrMaxGridDimX), get(cudaDevAttrMaxGridDimY), get(cudaDevAttrMaxGridDimZ)},
        get(cudaDevAttrMaxSharedMemoryPerBlock),
        get(cudaDevAttrTotalConstantMemory),
        get(cudaDevAttrWarpSize),
        get(cudaDevAttrMaxPitch),
        get(cudaDevAttrMaxRegistersPerBlock),
        get(cudaDevAttrClockRate),
        get(cudaDevAttrTextureAlignment)};
  });
}

// Hardware has it only under the multi-process service.
CUresult cuDeviceGetExecAffinitySupport(int* is_supported, CUexecAffinityType type,
                                        CUdevice device) {
  return locked([=](Call& call) {
    call.system.device(device);
    require(type == CU_EXEC_AFFINITY_TYPE_SM_COUNT);
    output(is_supported) = 0;
  });
}

// As on hardware, these need a context.
extern "C" CUresult cuProfilerStart() {
  return locked([](Call& call) {
    call.context();
    call.system.launch_policy().is_profiling = true;
  });
}

extern "C" CUresult cuProfilerStop() {
  return locked([](Call& call) {
    call.context();
    call.system.launch_policy().is_profiling = false;
  });
}
