// Two launches that each read 96 KiB again and again, so that the size of L2 matters. With the
// argument `together`, they run in two streams.
#include <cstdio>
#include <cstring>

constexpr int kWords = 24 * 1024;
constexpr int kBlocks = 64;
constexpr int kThreads = 128;
constexpr int kReads = 24;

__global__ void sum(const int* in, int* out) {
  const int thread = blockIdx.x * kThreads + threadIdx.x;
  int total = 0;
#pragma unroll 1
  for (int i = 0; i < kReads; ++i) total += __ldcg(&in[(thread + i * kBlocks * kThreads) % kWords]);
  out[thread] = total;
}

int main(int argc, char** argv) {
  cudaDeviceProp gpu;
  if (cudaGetDeviceProperties(&gpu, 0) != cudaSuccess) return 1;
  std::printf("%d SMs, %d KiB of L2\n", gpu.multiProcessorCount, gpu.l2CacheSize / 1024);

  int* in = nullptr;
  int* out = nullptr;
  cudaMalloc(&in, kWords * sizeof(int));
  cudaMalloc(&out, kBlocks * kThreads * sizeof(int));
  cudaMemset(in, 1, kWords * sizeof(int));
  cudaStream_t streams[2] = {};
  for (cudaStream_t& stream : streams) {
    if (argc > 1 && std::strcmp(argv[1], "together") == 0) cudaStreamCreate(&stream);
    sum<<<kBlocks, kThreads, 0, stream>>>(in, out);
  }
  int total = 0;
  cudaMemcpy(&total, out, sizeof total, cudaMemcpyDeviceToHost);
  return total == kReads * 0x01010101 ? 0 : 1;
}
