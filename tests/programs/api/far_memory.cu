// Scenes in which kernels use memory beyond their GPU's own: far_memory SCENE
#include <cuda.h>

#include <functional>
#include <map>

#include "../support.h"

constexpr size_t kMiB = 1 << 20;

__global__ void increment(int* data, size_t count) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x)
    ++data[i];
}

__global__ void sum(const int* data, size_t count, size_t stride) {
  int total = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i * stride < count;
       i += gridDim.x * blockDim.x)
    total += data[i * stride];
  if (total == -1) __trap();
}

__global__ void count_at(int* counter) { atomicAdd_system(counter, 1); }

void read(const int* data, size_t bytes, size_t stride = 1) {
  sum<<<64, 256>>>(data, bytes / 4, stride);
  finish();
}

void change(int* data, size_t bytes) {
  increment<<<64, 256>>>(data, bytes / 4);
  finish();
}

int* managed(size_t bytes) { return shared_array<int>(bytes / 4); }
cudaMemLocation gpu(int index) { return {cudaMemLocationTypeDevice, index}; }
constexpr cudaMemLocation kHost{cudaMemLocationTypeHost, 0};

// GPU 1 uses what `allocate` has got on GPU 0.
void use_peer(
    const std::function<int*()>& allocate, const std::function<void()>& permit = [] {}) {
  int* const data = allocate();
  CHECK(cudaMemset(data, 0, 2 * kMiB));
  finish();
  CHECK(cudaSetDevice(1));
  permit();
  increment<<<64, 256>>>(data, kMiB / 4);
  count_at<<<1, 32>>>(data);
  const cudaError_t status = cudaDeviceSynchronize();
  int first = 0;
  if (status == cudaSuccess) CHECK(cudaMemcpy(&first, data, sizeof first, cudaMemcpyDefault));
  std::printf("%s %d\n", cudaGetErrorName(status), first);
}

int* plain() {
  int* data = nullptr;
  CHECK(cudaMalloc(&data, 2 * kMiB));
  return data;
}

int* pooled() {
  int* data = nullptr;
  CHECK(cudaMallocAsync(&data, 2 * kMiB, nullptr));
  return data;
}

template <int kGpus>
int* mapped() {
  CHECK(cudaFree(nullptr));
  const CUmemAllocationProp properties{
      CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr address = 0;
  cuMemCreate(&handle, 2 * kMiB, &properties, 0);
  cuMemAddressReserve(&address, 2 * kMiB, 0, 0, 0);
  cuMemMap(address, 2 * kMiB, 0, handle, 0);
  for (int index = 0; index < kGpus; ++index) {
    const CUmemAccessDesc access{{CU_MEM_LOCATION_TYPE_DEVICE, index},
                                 CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    cuMemSetAccess(address, 2 * kMiB, &access, 1);
  }
  return reinterpret_cast<int*>(address);
}

void enable() { CHECK(cudaDeviceEnablePeerAccess(0, 0)); }

void open_pool() {
  cudaMemPool_t pool = nullptr;
  CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
  const cudaMemAccessDesc access{gpu(1), cudaMemAccessFlagsProtReadWrite};
  CHECK(cudaMemPoolSetAccess(pool, &access, 1));
}

float milliseconds_of(const std::function<void()>& work) {
  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  CHECK(cudaEventRecord(start));
  work();
  CHECK(cudaEventRecord(end));
  finish();
  float ms = 0;
  CHECK(cudaEventElapsedTime(&ms, start, end));
  return ms;
}

// Prints the GB/s of a copy from GPU 0 to GPU 1.
void peer_copy(bool is_enabled) {
  constexpr size_t kBytes = 64 * kMiB;
  int *from = nullptr, *to = nullptr;
  CHECK(cudaMalloc(&from, kBytes));
  CHECK(cudaSetDevice(1));
  CHECK(cudaMalloc(&to, kBytes));
  if (is_enabled) enable();
  const float ms = milliseconds_of([=] { CHECK(cudaMemcpyPeerAsync(to, 1, from, 0, kBytes)); });
  std::printf("%.0f\n", kBytes / (1e6 * ms));
}

// Prints the microseconds of a small copy that the host does not wait for.
void queued_copy() {
  int *host = nullptr, *device = nullptr;
  CHECK(cudaMallocHost(&host, 4));
  CHECK(cudaMalloc(&device, 4));
  std::printf("%.1f\n",
              1000 * milliseconds_of([=] { cudaMemcpyAsync(device, host, 4, cudaMemcpyDefault); }));
}

void advised(cudaMemoryAdvise advice, cudaMemLocation place) {
  int* const data = managed(kMiB);
  CHECK(cudaMemAdvise(data, kMiB, advice, place));
  read(data, kMiB);
  std::printf("%d\n", data[0]);
  read(data, kMiB);
  change(data, kMiB);
}

const std::map<std::string, std::function<void()>> kScenes{
    {"pinned",
     [] {
       int* data = nullptr;
       CHECK(cudaMallocHost(&data, kMiB));
       read(data, kMiB);
       change(data, kMiB);
     }},
    {"registered",
     [] {
       std::vector<int> data(kMiB / 4);
       CHECK(cudaHostRegister(data.data(), kMiB, 0));
       read(data.data(), kMiB);
     }},
    // The host reads one word between the second launch and the third, and writes all before the
    // last.
    {"host_touches",
     [] {
       int* const data = managed(2 * kMiB);
       change(data, 2 * kMiB);
       change(data, 2 * kMiB);
       std::printf("%d\n", data[kMiB / 4]);
       change(data, 2 * kMiB);
       std::printf("%d\n", data[0] + data[kMiB / 2 - 1]);
       std::memset(data, 0, 2 * kMiB);
       change(data, 2 * kMiB);
     }},
    {"untouched",
     [] {
       int* data = nullptr;
       CHECK(cudaMallocManaged(&data, 2 * kMiB));
       change(data, 2 * kMiB);
     }},
    {"prefetched",
     [] {
       int* const data = managed(2 * kMiB);
       CHECK(cudaMemPrefetchAsync(data, 2 * kMiB, gpu(0), 0));
       change(data, 2 * kMiB);
       CHECK(cudaMemPrefetchAsync(data, kMiB, kHost, 0));
       change(data, 2 * kMiB);
     }},
    {"filled",
     [] {
       int* const data = managed(2 * kMiB);
       CHECK(cudaMemset(data, 0, 2 * kMiB));
       change(data, 2 * kMiB);
       std::printf("%d\n", data[5]);
     }},
    {"read_mostly", [] { advised(cudaMemAdviseSetReadMostly, gpu(0)); }},
    {"preferring_host", [] { advised(cudaMemAdviseSetPreferredLocation, kHost); }},
    {"accessed_by", [] { advised(cudaMemAdviseSetAccessedBy, gpu(0)); }},
    // For a GPU of 16 MiB.
    {"oversubscribed",
     [] {
       int* const data = managed(20 * kMiB);
       data[4 * kMiB] = 7;
       for (int pass = 0; pass < 2; ++pass) read(data, 20 * kMiB, 16384);
       std::printf("%d\n", data[4 * kMiB]);
     }},
    {"managed_by_two",
     [] {
       int* const data = managed(2 * kMiB);
       change(data, 2 * kMiB);
       CHECK(cudaSetDevice(1));
       change(data, 2 * kMiB);
       std::printf("%d\n", data[9]);
     }},
    // One word of each of 64 entries of the TLBs.
    {"many_pages",
     [] {
       int* data = nullptr;
       CHECK(cudaMalloc(&data, 2048 * kMiB));
       sum<<<1, 1>>>(data, 512 * kMiB, 8 * kMiB);
       finish();
     }},
    {"peer", [] { use_peer(plain); }},
    {"peer_enabled", [] { use_peer(plain, enable); }},
    {"peer_disabled", [] { use_peer(plain, [] { enable(), cudaDeviceDisablePeerAccess(0); }); }},
    {"peer_reset", [] { use_peer(plain, [] { enable(), cudaDeviceReset(); }); }},
    {"peer_pool", [] { use_peer(pooled, enable); }},
    {"peer_pool_opened", [] { use_peer(pooled, open_pool); }},
    {"peer_mapping", [] { use_peer(mapped<1>, enable); }},
    {"peer_mapping_opened", [] { use_peer(mapped<2>); }},
    {"queued_copy", queued_copy},
    {"peer_copy", [] { peer_copy(false); }},
    {"peer_copy_enabled", [] { peer_copy(true); }}};

int main(int, char** argv) { kScenes.at(argv[1])(); }
