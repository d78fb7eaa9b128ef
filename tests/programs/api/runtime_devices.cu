// Limits, attributes of streams and kernels, callbacks, many threads, and errors that stay.
#include <thread>

#include "../support.h"

__global__ void add(int* value, char, long amount) { atomicAdd(value, amount); }
__global__ void __cluster_dims__(2, 1, 1) paired() {}
__global__ void plain() {}

void show_limits() {
  for (int limit = 0; limit < 8; ++limit) {
    size_t value = 1;
    const cudaError_t status = cudaDeviceGetLimit(&value, static_cast<cudaLimit>(limit));
    std::printf("limit %d: %s %zu\n", limit, cudaGetErrorName(status), value);
  }
}

void device() {
  show_limits();
  SHOW(cudaDeviceSetLimit(cudaLimitStackSize, 2001));
  SHOW(cudaDeviceSetLimit(cudaLimitDevRuntimeSyncDepth, 4));
  SHOW(cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 4096));
  SHOW(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 256));
  SHOW(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 32));
  SHOW(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 1 << 30));
  SHOW(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 4 << 20));
  show_limits();
  char id[32];
  int value = -1;
  unsigned flags = 0;
  SHOW(cudaDeviceGetPCIBusId(id, 5, 0));
  SHOW(cudaDeviceGetPCIBusId(id, sizeof id, 0));
  SHOW(cudaDeviceGetByPCIBusId(&value, id));
  SHOW(cudaDeviceGetByPCIBusId(&value, "0abc:ee:1f.0"));
  SHOW(cudaDeviceGetByPCIBusId(&value, "nonsense"));
  SHOW(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(9999), 0));
  SHOW(cudaDeviceGetP2PAttribute(&value, cudaDevP2PAttrAccessSupported, 0, 0));
  SHOW(cudaDeviceCanAccessPeer(&value, 0, 99));
  SHOW(cudaDeviceEnablePeerAccess(0, 0));
  SHOW(cudaDeviceDisablePeerAccess(0));
  SHOW(cudaGetDeviceProperties(nullptr, 0));
  SHOW(cudaSetDeviceFlags(3));
  SHOW(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync));
  SHOW(cudaGetDeviceFlags(&flags));
  SHOW(cudaInitDevice(99, 0, 0));
  SHOW(cudaCtxResetPersistingL2Cache());
  std::printf("%d %u\n", value, flags);
}

void streams() {
  cudaStream_t stream, copy;
  cudaEvent_t event;
  cudaStreamAttrValue value{};
  int priority = 0;
  CHECK(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -2));
  CHECK(cudaStreamCreate(&copy));
  for (int id = 0; id < 15; ++id) {
    const cudaError_t status =
        cudaStreamGetAttribute(stream, static_cast<cudaStreamAttrID>(id), &(value = {}));
    std::printf("attribute %d: %s %d\n", id, cudaGetErrorName(status), value.priority);
  }
  value.accessPolicyWindow = {shared_array<int>(64), 256, 0.5, cudaAccessPropertyPersisting,
                              cudaAccessPropertyStreaming};
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
  value.accessPolicyWindow.hitRatio = 2;
  SHOW(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &value));
  SHOW(cudaStreamCopyAttributes(copy, stream));
  CHECK(cudaStreamGetAttribute(copy, cudaStreamAttributeAccessPolicyWindow, &value));
  CHECK(cudaStreamGetPriority(copy, &priority));
  std::printf("%zu bytes, priority %d\n", value.accessPolicyWindow.num_bytes, priority);
  SHOW(cudaStreamCreateWithFlags(&copy, 2));
  SHOW(cudaStreamCreate(nullptr));
  SHOW(cudaStreamDestroy(cudaStreamPerThread));
  SHOW(cudaEventCreateWithFlags(&event, 8));
  SHOW(cudaEventCreateWithFlags(&event, cudaEventInterprocess));
  SHOW(cudaEventRecord(nullptr, stream));
  SHOW(cudaEventQuery(nullptr));
  SHOW(cudaEventDestroy(nullptr));
  SHOW(cudaStreamWaitEvent(stream, nullptr));
  SHOW(cudaLaunchHostFunc(
           stream,
           [](void*) {
             void* pointer;
             SHOW(cudaMalloc(&pointer, 8));
             int index;
             SHOW(cudaGetDevice(&index));
           },
           nullptr) == cudaSuccess
           ? cudaStreamSynchronize(stream)
           : cudaErrorUnknown);
}

void kernels() {
  const char* name;
  size_t offset = 0, bytes = 0;
  int count = 0, threads = 0;
  CHECK(cudaFuncGetName(&name, add));
  SHOW(cudaFuncGetParamInfo(reinterpret_cast<void*>(add), 3, &offset, &bytes));
  SHOW(cudaFuncGetParamInfo(reinterpret_cast<void*>(add), 2, &offset, &bytes));
  std::printf("%s %zu %zu\n", name, offset, bytes);
  for (const int blocks : {1, 5, 8, 9}) {
    const cudaError_t status =
        cudaOccupancyAvailableDynamicSMemPerBlock(&(bytes = 1), add, blocks, 256);
    std::printf("%d blocks: %s %zu\n", blocks, cudaGetErrorName(status), bytes);
  }
  SHOW(cudaOccupancyMaxPotentialBlockSize(&count, &threads, add));
  std::printf("%d blocks of %d\n", count, threads);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, add, 0, 0));
  SHOW(cudaFuncGetAttributes(nullptr, add));
  SHOW(cudaFuncSetAttribute(add, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  SHOW(cudaFuncSetAttribute(add, cudaFuncAttributeClusterDimMustBeSet, 1));
  SHOW(cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, 4));

  cudaLaunchAttribute attribute{cudaLaunchAttributeClusterDimension};
  attribute.val.clusterDim = {16, 1, 1};
  cudaLaunchConfig_t how{32, 128, 0, nullptr, &attribute, 1};
  SHOW(cudaLaunchKernelEx(&how, plain));
  SHOW(cudaLaunchKernelEx(&how, paired));
  SHOW(cudaOccupancyMaxPotentialClusterSize(&count, plain, &how));
  std::printf("largest cluster %d\n", count);
  SHOW(cudaFuncSetAttribute(plain, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  SHOW(cudaLaunchKernelEx(&how, plain));
  SHOW(cudaOccupancyMaxPotentialClusterSize(&count, plain, &how));
  std::printf("largest cluster %d\n", count);
  SHOW(cudaOccupancyMaxActiveClusters(&count, plain, &how));
  how.numAttrs = 0;
  SHOW(cudaOccupancyMaxActiveClusters(&count, plain, &how));
  how.numAttrs = 1;
  attribute.id = static_cast<cudaLaunchAttributeID>(99);
  SHOW(cudaLaunchKernelEx(&how, plain));
  cudaFuncAttributes attributes;
  CHECK(cudaFuncGetAttributes(&attributes, paired));
  std::printf("cluster %d: %d %d %d\n", attributes.clusterDimMustBeSet,
              attributes.requiredClusterWidth, attributes.requiredClusterHeight,
              attributes.requiredClusterDepth);
  cudaGetLastError();
}

void one_thread(int* total) {
  cudaStream_t stream;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  CHECK(cudaEventCreate(&event));
  for (int round = 0; round < 10; ++round) {
    int *scratch, *own, result = 0;
    CHECK(cudaMalloc(&own, 4));
    CHECK(cudaMallocAsync(&scratch, 4, stream));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    CHECK(cudaMemsetAsync(scratch, 0, 4, stream));
    add<<<2, 32, 0, stream>>>(scratch, 0, round);
    CHECK(cudaLaunchHostFunc(
        stream, [](void*) {}, nullptr));
    CHECK(cudaMemcpyAsync(own, scratch, 4, cudaMemcpyDefault, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph));
    CHECK(cudaGraphLaunch(executable, stream));
    CHECK(cudaGraphDestroy(graph));
    CHECK(cudaGraphExecDestroy(executable));
    CHECK(cudaFreeAsync(scratch, stream));
    CHECK(cudaEventRecord(event, stream));
    CHECK(cudaStreamWaitEvent(cudaStreamPerThread, event));
    CHECK(cudaMemcpyAsync(&result, own, 4, cudaMemcpyDefault, cudaStreamPerThread));
    CHECK(cudaStreamSynchronize(cudaStreamPerThread));
    add<<<1, 1, 0, stream>>>(total, 0, result);
    CHECK(cudaFree(own));
  }
  CHECK(cudaEventDestroy(event));
  CHECK(cudaStreamDestroy(stream));
}

void many_threads() {
  int* total = shared_array<int>(1);
  std::vector<std::thread> threads;
  for (int i = 0; i < 16; ++i) threads.emplace_back(one_thread, total);
  for (std::thread& thread : threads) thread.join();
  finish();
  std::printf("total %d\n", *total);
}

void sticky_errors() {
  cudaStream_t stream;
  cudaEvent_t event;
  cudaGraph_t graph;
  void* pointer;
  int value;
  cudaFuncAttributes attributes;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaEventCreate(&event));
  add<<<1, 1>>>(nullptr, 0, 1);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaPeekAtLastError());
  SHOW(cudaMalloc(&pointer, 8));
  SHOW(cudaFree(nullptr));
  SHOW(cudaGetDevice(&value));
  SHOW(cudaSetDevice(0));
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrWarpSize, 0));
  SHOW(cudaFuncGetAttributes(&attributes, add));
  SHOW(cudaGraphCreate(&graph, 0));
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaEventQuery(event));
  SHOW(cudaEventDestroy(event));
  SHOW(cudaStreamDestroy(stream));
  std::thread([] { SHOW(cudaGetLastError()); }).join();
  SHOW(cudaDeviceReset());
  SHOW(cudaGetLastError());
}

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  device();
  streams();
  kernels();
  many_threads();
  sticky_errors();
}
