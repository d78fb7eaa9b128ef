// Memory that kernels and copies may only read, and what the flags of host memory say.
#include <cuda.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support.h"

enum Touch { kLoad, kStore, kVolatileStore, kAtomic, kBulkStore, kTouches };

__global__ void touch(int* word, int* out, Touch how) {
  __shared__ alignas(16) int staged[4];
  staged[0] = 1;
  if (how == kLoad) *out = *word;
  if (how == kStore) *word = 1;
  if (how == kVolatileStore) *static_cast<volatile int*>(word) = 1;
  if (how == kAtomic) atomicAdd(word, 1);
  if (how == kBulkStore) {
    asm volatile(
        "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 16;"
        "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::"l"(word),
        "r"(unsigned(__cvta_generic_to_shared(staged)))
        : "memory");
  }
}

constexpr size_t kPage = 2 << 20;

int* registered(size_t bytes) {
  auto* words = static_cast<int*>(std::aligned_alloc(kPage, kPage));
  *words = 0;
  CHECK(cudaHostRegister(words, bytes, cudaHostRegisterReadOnly));
  return words;
}

int* mapped(size_t bytes) {
  CHECK(cudaFree(nullptr));
  const CUmemAllocationProp properties{
      CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  CUmemGenericAllocationHandle handle;
  CUdeviceptr address;
  cuMemCreate(&handle, bytes, &properties, 0);
  cuMemAddressReserve(&address, bytes, 0, 0, 0);
  cuMemMap(address, bytes, 0, handle, 0);
  for (const auto flags : {CU_MEM_ACCESS_FLAGS_PROT_READWRITE, CU_MEM_ACCESS_FLAGS_PROT_READ}) {
    const CUmemAccessDesc access{properties.location, flags};
    cuMemSetAccess(address, bytes, &access, 1);
  }
  return reinterpret_cast<int*>(address);
}

// A fault ends the use of the GPU, so each try has a process.
void try_to(int how, const char* name, int* (*make)(size_t), size_t bytes) {
  std::fflush(stdout);
  if (fork() != 0) return void(wait(nullptr));
  int* word = make(bytes);
  int* out;
  CHECK(cudaMalloc(&out, 4));
  unsigned rights = 9;
  cuPointerGetAttribute(&rights, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, CUdeviceptr(word));
  int status = 0;
  if (how < kTouches) touch<<<1, 1>>>(word, out, Touch(how));
  if (how == kTouches) status = cudaMemcpy(word, out, 4, cudaMemcpyDefault);
  if (how == kTouches + 1) status = cudaMemset(word, 0, 4);
  const char* const names[] = {"load", "store", "volatile store", "atomic", "bulk store",
                               "copy", "fill"};
  std::printf("%s, with rights %u, %s: %d, then %d\n", name, rights, names[how], status,
              cudaDeviceSynchronize());
  std::exit(0);
}

void show_flags(const char* kind, unsigned asked, void* pointer) {
  unsigned flags = 99;
  const cudaError_t status = cudaHostGetFlags(&flags, pointer);
  std::printf("%s with flags %u: %d, flags %u\n", kind, asked, status, flags);
}

int main() {
  for (int how = 0; how < kTouches + 2; ++how) {
    try_to(how, "registered", registered, how % 2 == 0 ? 4096 : kPage);
    try_to(how, "mapped", mapped, kPage);
  }
  for (unsigned flags = 0; flags < 8; ++flags) {
    void* pointer;
    CHECK(cudaHostAlloc(&pointer, 64, flags));
    show_flags("allocated", flags, pointer);
  }
  for (const unsigned flags : {0, 1, 2, 3, 8, 11}) {
    void* pointer = std::aligned_alloc(4096, 4096);
    std::memset(pointer, 0, 4096);
    CHECK(cudaHostRegister(pointer, 4096, flags));
    show_flags("registered", flags, pointer);
  }
  show_flags("managed", 0, shared_array<int>(1));

  void* pooled;
  size_t bytes;
  CHECK(cudaMallocAsync(&pooled, 64, nullptr));
  SHOW(cudaGetSymbolSize(&bytes, pooled));

  // A box must fit in shared memory.
  const cuuint64_t sizes[] = {256, 256, 256}, strides[] = {1024, 262144};
  const cuuint32_t steps[] = {1, 1, 1};
  alignas(64) CUtensorMap map;
  for (const cuuint32_t rows : {128, 226, 227, 228, 229, 256}) {
    const cuuint32_t box[] = {128, rows, 2};
    std::printf("a box of %u KiB: %d\n", rows,
                cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 3, pooled, sizes,
                                       strides, box, steps, {}, {}, {}, {}));
    const int corner[] = {0};
    std::printf("as many in im2col: %d\n",
                cuTensorMapEncodeIm2col(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 3, pooled, sizes,
                                        strides, corner, corner, 256, rows, steps, {}, {}, {}, {}));
  }
}
