// What the driver provides to kernels: printf with all its formats, and the heap.
#include <cmath>

#include "../support.h"

__global__ void integers(int n, long long wide) {
  printf("[%d] [%i] [%u] [%o] [%x] [%X] [%c]\n", -n, n, -n, n, -n, n, 'a' + n % 26);
  printf("[%5d] [%-5d] [%05d] [%+d] [% d] [%.4d] [%8.4d] [%08.4d] [%.0d]\n", n, n, -n, n, n, n, -n,
         n, n - n);
  printf("[%#x] [%#X] [%#o] [%#010x] [%#x] [%#.0o] [%+u] [% x] [%-05d]\n", n, n, n, n, n - n, n - n,
         n, n, n);
  printf("[%hd] [%hu] [%hx]\n", 70000 + n, -n, -n);
  printf("[%ld] [%lu] [%lld] [%llu] [%llx] [%20lld] [%d] [%lo]\n", long(wide), long(wide), wide,
         wide, wide, wide, n, long(wide));
  printf("[%3c] [%-3c] [%c]\n", 'x', 'y', 256 + 'z');
}

__global__ void reals(float small, double x) {
  printf("[%f] [%e] [%E] [%g] [%G] [%a] [%A] [%lf]\n", small, x, x, x, small, x, small, x);
  printf("[%10.2f] [%-10.2f] [%010.2f] [%+.0f] [%#.0f] [% .3e] [%#g] [%.10g] [%.2a] [%.30f]\n", x,
         x, -x, x, x, x, 1.0, x, x, small);
  printf("[%f] [%f] [%f] [%E] [%8g] [%08f] [%+f] [%g] [%g]\n", x / 0, -x / 0,
         __longlong_as_double(~0ULL >> 1), x / 0, x / 0, x / 0, -0.0, 1e-320, 1e100);
}

__global__ void texts(const char* global, const char* null) {
  __shared__ char in_shared[4];
  memcpy(in_shared, "abc", 4);
  printf("[%s] [%8s] [%-8s] [%.2s] [%s] [%s]\n", "word", "word", "word", "word", global, "");
  printf("[%s]\n", null);
  printf("[%p] [%p] [%12p] [%-12p]\n", (void*)0x1234, null, (void*)0xAB, (void*)0xAB);
  printf("100%% [%%d] no newline");
  printf("\n");
}

// The hardware prints stray memory for `*`, hh, j, t and z, so those are not here.
__global__ void unusual(int n) {
  printf("capital [%F] [%d]\n", 1.5, n);
  printf("unknown [%y] [%d]\n", n, n + 1);
  printf("percent [%5%] [%d]\n", n);
  printf("cut short %");
  printf("\n");
}

__global__ void counts(int* returned, const char* null) {
  returned[0] = printf("none\n");
  returned[1] = printf("%d %s %f\n", 1, "two", 3.0);
  returned[2] = printf(null);
  returned[3] = printf("%d%%\n", 1);
}

__global__ void in_lane_order() {
  printf("%d ", threadIdx.x);
  __syncwarp();
  if (threadIdx.x == 0) printf("\n");
}

__global__ void allocate(int** blocks, int* facts) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  int* block = blocks[i] = static_cast<int*>(malloc((i % 7 + 1) * sizeof(int)));
  for (int k = 0; k <= i % 7; ++k) block[k] = i + k;
  atomicOr(&facts[0], reinterpret_cast<uintptr_t>(block) % 16);
}

// Another kernel, and another thread, may use and free a block.
__global__ void release(int** blocks, int* facts) {
  const int i = gridDim.x * blockDim.x - 1 - (blockIdx.x * blockDim.x + threadIdx.x);
  atomicAdd(&facts[1], blocks[i][i % 7]);
  free(blocks[i]);
}

struct Counter {
  __device__ virtual int next() { return ++count; }
  __device__ virtual ~Counter() {}
  int count = 41;
};

__global__ void limits(int* facts, size_t heap, Counter** kept) {
  facts[2] = malloc(2 * heap) == nullptr;
  for (int round = 0; round < 20; ++round) {
    void* volatile block = malloc(heap / 4);
    facts[3] += block != nullptr;
    free(block);
  }
  free(*kept);
  void* volatile nothing = malloc(facts[0]);
  facts[4] = nothing == nullptr;
  Counter* volatile counter = new Counter;
  facts[5] = counter->next();
  delete counter;
  void* volatile aligned = __nv_aligned_device_malloc(100, 1024);
  facts[6] = aligned != nullptr && reinterpret_cast<uintptr_t>(aligned) % 1024 == 0;
  free(aligned);
}

int main() {
  constexpr size_t kHeap = 16 << 20;
  CHECK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, kHeap));
  char* text = shared_array<char>(8);
  std::strcpy(text, "global");
  int* facts = shared_array<int>(8);
  integers<<<1, 1>>>(42, -1234567890123);
  reals<<<1, 1>>>(1.5e-5F, 1234.5678);
  texts<<<1, 1>>>(text, nullptr);
  unusual<<<1, 1>>>(42);
  counts<<<1, 1>>>(facts, nullptr);
  in_lane_order<<<1, 32>>>();
  finish();
  std::printf("printf returned %d %d %d %d\n", facts[0], facts[1], facts[2], facts[3]);

  facts = shared_array<int>(8);
  int** blocks = shared_array<int*>(512);
  allocate<<<4, 128>>>(blocks, facts);
  release<<<4, 128>>>(blocks, facts);
  limits<<<1, 1>>>(facts, kHeap, shared_array<Counter*>(1));
  finish();
  std::printf(
      "misaligned %d, sum %d, refused too much %d, reused %d, null for nothing %d, "
      "new %d, aligned %d\n",
      facts[0], facts[1], facts[2], facts[3], facts[4], facts[5], facts[6]);
  SHOW(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 2 * kHeap));
}
