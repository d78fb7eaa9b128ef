// Pitched, pooled and managed memory, batches of copies, and the errors that they give.
#include "../support.h"

__global__ void store(int* to, int value) { *to = value; }

cudaStream_t stream;
constexpr cudaMemLocation kDevice{cudaMemLocationTypeDevice, 0};
constexpr cudaMemLocation kHost{cudaMemLocationTypeHost, 0};

void volumes() {
  cudaPitchedPtr volume;
  void* pointer;
  size_t pitch = 1;
  SHOW(cudaMallocPitch(&pointer, &pitch, 513, 0));
  std::printf("pitch %zu\n", pitch);
  SHOW(cudaMallocPitch(&pointer, nullptr, 8, 8));
  SHOW(cudaMalloc3D(nullptr, {1, 1, 1}));
  SHOW(cudaMalloc3D(&volume, {6, 3, 2}));
  std::printf("%zu %zu %zu\n", volume.pitch, volume.xsize, volume.ysize);
  char text[37] = "abcdefghijklmnopqrstuvwxyz0123456789";
  SHOW(cudaMemset3D(volume, '.', {6, 3, 2}));
  SHOW(cudaMemset3DAsync(volume, '#', {1, 2, 2}, stream));
  SHOW(cudaMemset3D(volume, '.', {6, 3, 3}));
  SHOW(cudaMemset3D(volume, '.', {513, 2, 1}));
  const cudaMemcpy3DParms in{nullptr,   {1, 0, 0}, {text, 6, 6, 3}, nullptr,
                             {2, 1, 0}, volume,    {3, 2, 2},       cudaMemcpyHostToDevice};
  SHOW(cudaMemcpy3D(&in));
  const cudaMemcpy3DParms out{nullptr,         {},        volume,           nullptr, {},
                              {text, 6, 6, 3}, {6, 3, 2}, cudaMemcpyDefault};
  SHOW(cudaMemcpy3DAsync(&out, stream));
  CHECK(cudaStreamSynchronize(stream));
  std::printf("%s\n", text);
  cudaMemcpy3DParms wrong;
  SHOW(cudaMemcpy3D(nullptr));
  SHOW((wrong = in, wrong.extent.width = 7, cudaMemcpy3D(&wrong)));
  SHOW((wrong = in, wrong.extent.height = 4, cudaMemcpy3D(&wrong)));
  SHOW((wrong = in, wrong.dstPos.z = 1, cudaMemcpy3D(&wrong)));
  SHOW((wrong = in, wrong.dstPtr.ptr = nullptr, cudaMemcpy3D(&wrong)));
  SHOW((wrong = in, wrong.extent.depth = 0, cudaMemcpy3D(&wrong)));
  SHOW((wrong = in, wrong.kind = cudaMemcpyDeviceToHost, cudaMemcpy3D(&wrong)));
  cudaArray_t array;
  const cudaChannelFormatDesc pairs = cudaCreateChannelDesc<short>();
  CHECK(cudaMalloc3DArray(&array, &pairs, {3, 3, 2}));
  const cudaMemcpy3DParms to_array{nullptr, {}, volume,    array,
                                   {},      {}, {3, 3, 2}, cudaMemcpyDeviceToDevice};
  const cudaMemcpy3DParms from_array{array, {1, 1, 1},       {},        nullptr,
                                     {},    {text, 4, 4, 2}, {2, 2, 1}, cudaMemcpyDeviceToHost};
  SHOW(cudaMemcpy3D(&to_array));
  SHOW(cudaMemcpy3D(&from_array));
  std::printf("%.8s\n", text);
  SHOW((wrong = from_array, wrong.srcPos.x = 2, cudaMemcpy3D(&wrong)));
  SHOW((wrong = from_array, wrong.kind = cudaMemcpyHostToHost, cudaMemcpy3D(&wrong)));
  SHOW(cudaMemcpyPeer(volume.ptr, 0, volume.ptr, 99, 1));

  char* device = static_cast<char*>(volume.ptr);
  void* to[] = {device, device + 2};
  const void* from[] = {"xy", "z!"};
  size_t sizes[] = {2, 2}, start = 0;
  cudaMemcpyAttributes attributes{cudaMemcpySrcAccessOrderDuringApiCall};
  SHOW(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &start, 1, stream));
  SHOW(cudaMemcpyBatchAsync(to, from, sizes, 2, &attributes, &start, 1, nullptr));
  SHOW(cudaMemcpyBatchAsync(to, from, sizes, 0, &attributes, &start, 1, stream));
  cudaMemcpy3DBatchOp rows{{cudaMemcpyOperandTypePointer},
                           {cudaMemcpyOperandTypePointer},
                           {4, 2, 1},
                           cudaMemcpySrcAccessOrderStream};
  rows.src.op.ptr = {device, volume.pitch};
  rows.dst.op.ptr = {text};
  SHOW(cudaMemcpy3DBatchAsync(1, &rows, 0, stream));
  CHECK(cudaStreamSynchronize(stream));
  std::printf("%.8s\n", text);
}

void show_usage(cudaMemPool_t pool) {
  for (int attribute = cudaMemPoolAttrReservedMemCurrent; attribute <= cudaMemPoolAttrUsedMemHigh;
       ++attribute) {
    uint64_t bytes = 1;
    CHECK(cudaMemPoolGetAttribute(pool, static_cast<cudaMemPoolAttr>(attribute), &bytes));
    std::printf(" %lu", bytes);
  }
  std::printf("\n");
}

void pools() {
  cudaMemPool_t standard, pool, current;
  cudaMemPoolProps properties{cudaMemAllocationTypePinned, cudaMemHandleTypeNone, kDevice};
  CHECK(cudaDeviceGetDefaultMemPool(&standard, 0));
  CHECK(cudaMemPoolCreate(&pool, &properties));
  int *small, *large;
  CHECK(cudaMallocAsync(&small, 1000, stream));
  CHECK(cudaMallocAsync(&large, 40 << 20, stream));
  show_usage(standard);
  CHECK(cudaFreeAsync(large, stream));
  CHECK(cudaStreamSynchronize(stream));
  show_usage(standard);
  SHOW(cudaFree(small));

  uint64_t bytes = UINT64_MAX;
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes));
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &bytes));
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &bytes));
  SHOW(cudaDeviceSetMemPool(0, pool));
  // Together these are more than the GPU has.
  for (int i = 0; i < 100; ++i) {
    CHECK(cudaMallocAsync(&large, 1 << 30, stream));
    store<<<1, 1, 0, stream>>>(large, i);
    CHECK(cudaFreeAsync(large, stream));
  }
  CHECK(cudaStreamSynchronize(stream));
  show_usage(pool);
  SHOW(cudaMemPoolTrimTo(pool, 0));
  bytes = 0;
  SHOW(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrUsedMemHigh, &bytes));
  show_usage(pool);
  cudaMemAccessFlags access;
  cudaMemLocation location = kDevice;
  int policy = 0;
  CHECK(cudaMemPoolGetAccess(&access, pool, &location));
  CHECK(cudaMemPoolGetAttribute(pool, cudaMemPoolReuseAllowOpportunistic, &policy));
  const cudaMemAccessDesc none{kDevice, cudaMemAccessFlagsProtNone};
  SHOW(cudaMemPoolSetAccess(pool, &none, 1));
  CHECK(cudaMallocFromPoolAsync(&small, 4, pool, stream));
  SHOW(cudaMemPoolDestroy(pool));
  CHECK(cudaDeviceGetMemPool(&current, 0));
  std::printf("access %d, policy %d, default %d\n", access, policy, current == standard);
  SHOW(cudaFreeAsync(small, stream));
  SHOW(cudaMemPoolDestroy(standard));
  SHOW(cudaMemPoolDestroy(nullptr));
  SHOW(cudaDeviceGetDefaultMemPool(&current, 99));
  SHOW(cudaMallocAsync(&small, size_t{1} << 42, stream));
  SHOW(cudaMallocAsync(&small, 0, stream));
  SHOW(cudaFreeAsync(nullptr, stream));
  SHOW(cudaFreeAsync(&policy, stream));
  CHECK(cudaMallocAsync(&small, 1000, stream));
  SHOW(cudaFreeAsync(small + 1, stream));
  SHOW(cudaFreeAsync(small, stream));
  CHECK(cudaStreamSynchronize(stream));
  SHOW(cudaFreeAsync(small, stream));
  CHECK(cudaMalloc(&small, 4));
  SHOW(cudaFreeAsync(small, stream));
  SHOW(cudaFreeAsync(shared_array<int>(1), stream));
  properties.location.id = 99;
  SHOW(cudaMemPoolCreate(&pool, &properties));
  properties.location = {cudaMemLocationTypeHostNuma, 0};
  properties.maxSize = 64 << 20;
  SHOW(cudaMemPoolCreate(&pool, &properties));
  SHOW(cudaMallocFromPoolAsync(&small, 4, pool, stream));
  SHOW(cudaMallocFromPoolAsync(&large, 200 << 20, pool, stream));
}

void show_advice(const char* start, size_t bytes) {
  for (int attribute = 1; attribute <= 8; ++attribute) {
    int value = 77;
    const bool is_id = attribute == 6 || attribute == 8;  // undefined unless it is a device
    cudaMemRangeGetAttribute(&value, 4, static_cast<cudaMemRangeAttribute>(attribute), start,
                             bytes);
    if (!is_id) std::printf(" %d", value);
  }
  std::printf("\n");
}

void managed() {
  constexpr size_t kBytes = 4 << 20;
  char* data = shared_array<char>(2 * kBytes);
  char* plain;
  CHECK(cudaMalloc(&plain, 64));
  show_advice(data, kBytes);
  SHOW(cudaMemAdvise(data, kBytes, cudaMemAdviseSetReadMostly, kDevice));
  SHOW(cudaMemAdvise(data, 2 * kBytes, cudaMemAdviseSetPreferredLocation, kHost));
  SHOW(cudaMemAdvise(data, kBytes, cudaMemAdviseSetAccessedBy, kDevice));
  SHOW(cudaMemPrefetchAsync(data, kBytes, kDevice, 0, stream));
  CHECK(cudaStreamSynchronize(stream));
  show_advice(data, kBytes);
  show_advice(data, 2 * kBytes);
  int value;
  SHOW(cudaMemRangeGetAttribute(&value, 2, cudaMemRangeAttributeReadMostly, data, 8));
  SHOW(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeReadMostly, plain, 8));
  SHOW(cudaMemAdvise(plain, 8, cudaMemAdviseSetReadMostly, kDevice));
  SHOW(cudaMemAdvise(data, 0, cudaMemAdviseSetReadMostly, kDevice));
  SHOW(cudaMemAdvise(data, 8, cudaMemAdviseSetPreferredLocation, {cudaMemLocationTypeDevice, 99}));
  SHOW(cudaMemPrefetchAsync(data, 3 * kBytes, kDevice, 0, stream));
  SHOW(cudaMemPrefetchAsync(data, 0, kDevice, 0, stream));
  SHOW(cudaMemPrefetchAsync(data, 8, {cudaMemLocationTypeDevice, 99}, 0, stream));
  SHOW(cudaMemPrefetchAsync(plain, 8, kDevice, 0, stream));
  SHOW(cudaStreamAttachMemAsync(stream, data));
  SHOW(cudaStreamAttachMemAsync(stream, data, 8));
  SHOW(cudaStreamAttachMemAsync(nullptr, data));
  SHOW(cudaStreamAttachMemAsync(stream, plain));
  SHOW(cudaMallocManaged(&plain, 0));
  SHOW(cudaMallocManaged(&plain, 8, 0));
  SHOW(cudaFreeHost(data));
}

void pinned() {
  char* data;
  void* pointer;
  unsigned flags = 0;
  SHOW(cudaHostAlloc(&data, 8, 64));
  SHOW(cudaHostAlloc(&data, 64, cudaHostAllocWriteCombined));
  SHOW(cudaHostGetFlags(&flags, data + 1));
  std::printf("flags %u\n", flags);
  SHOW(cudaHostGetFlags(&flags, &flags));
  SHOW(cudaHostGetDevicePointer(&pointer, &flags, 0));
  SHOW(cudaHostGetDevicePointer(&pointer, data, 1));
  SHOW(cudaHostRegister(data, 64, 0));
  SHOW(cudaHostRegister(&flags, 0, 0));
  SHOW(cudaHostRegister(&flags, 4, 1 << 10));
  SHOW(cudaHostUnregister(data));
  SHOW(cudaFree(data));
  SHOW(cudaFreeHost(data));
  SHOW(cudaFreeHost(data));
  SHOW(cudaFreeHost(nullptr));
  SHOW(cudaPointerGetAttributes(nullptr, data));
}

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  CHECK(cudaStreamCreate(&stream));
  volumes();
  pools();
  managed();
  pinned();
}
