// Launches that reach memory in every way that a capture must follow. Each prints what it found.
#include "../support.h"

struct Link {
  Link* next;
  int value;
};

__constant__ int factor;
__device__ int total = 100;
__device__ int* on_heap;

__device__ __noinline__ int doubled(int value) { return 2 * value; }
__device__ __noinline__ int negated(int value) { return -value; }
__device__ int (*chosen)(int) = doubled;

extern "C" __global__ void walk(const Link* link) {
  for (; link != nullptr; link = link->next) total += factor * chosen(link->value);
  chosen = negated;
  std::printf("total %d\n", total);
}

extern "C" __global__ void fetch(cudaTextureObject_t texture, const int* registered) {
  std::printf("texel %g, registered %d\n", tex2D<float>(texture, 1, 0.5F), registered[1]);
}

extern "C" __global__ void allocate() {
  int* const fresh = static_cast<int*>(malloc(sizeof(int)));
  *fresh = on_heap == nullptr ? 1 : *on_heap + 1;
  std::printf("heap %d, apart %d\n", *fresh, fresh != on_heap);
  on_heap = fresh;
}

extern "C" __global__ void spread(float* data) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = data[blockIdx.x * blockDim.x + threadIdx.x];
  __syncthreads();
  data[blockIdx.x * blockDim.x + threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x] + 1;
}

extern "C" __global__ void by_sm_count(const float* data, float* out) {
  unsigned sms;
  asm("mov.u32 %0, %%nsmid;" : "=r"(sms));
  *out = data[sms * 4096];
}

int main() {
  Link* links = nullptr;
  for (int value = 1; value <= 3; ++value) {
    const Link link{links, value};
    CHECK(cudaMalloc(&links, 3 << 20));
    CHECK(cudaMemcpy(links, &link, sizeof link, cudaMemcpyHostToDevice));
  }
  const int ten = 10;
  CHECK(cudaMemcpyToSymbol(factor, &ten, sizeof ten));
  for (int turn = 0; turn < 2; ++turn) walk<<<1, 1>>>(links);

  const float texels[] = {1, 2};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  CHECK(cudaMallocArray(&resource.res.array.array, &format, 2, 1));
  CHECK(cudaMemcpy2DToArray(resource.res.array.array, 0, 0, texels, sizeof texels, sizeof texels, 1,
                            cudaMemcpyHostToDevice));
  cudaTextureDesc sampler{};
  sampler.filterMode = cudaFilterModeLinear;
  cudaTextureObject_t texture;
  CHECK(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
  alignas(4096) static struct {
    int registered[4] = {6, 7};
    char secret[16] = "not for others";
  } host;
  CHECK(cudaHostRegister(host.registered, sizeof host.registered, 0));
  fetch<<<1, 1>>>(texture, host.registered);

  for (int turn = 0; turn < 2; ++turn) allocate<<<1, 1>>>();

  float* data;
  constexpr int kShared = 100 << 10;
  CHECK(cudaMalloc(&data, 1 << 30));
  CHECK(cudaFuncSetAttribute(spread, cudaFuncAttributeMaxDynamicSharedMemorySize, kShared));
  for (int turn = 0; turn < 2; ++turn) spread<<<200, 128, kShared>>>(data);
  by_sm_count<<<1, 1>>>(data, data);
  finish();
}
