// An ordinary CUDA program: two ways to transpose a matrix. The simulator shows why one is slow.
#include <cstdio>

constexpr int kSize = 1024;
constexpr int kTile = 32;

// Neighbouring threads write far apart, so each store is a request of its own.
__global__ void direct(const float* in, float* out) {
  const int x = blockIdx.x * kTile + threadIdx.x;
  const int y = blockIdx.y * kTile + threadIdx.y;
  out[x * kSize + y] = in[y * kSize + x];
}

// The tile turns in shared memory, so both reads and writes are contiguous.
__global__ void tiled(const float* in, float* out) {
  __shared__ float tile[kTile][kTile + 1];
  const int x = blockIdx.x * kTile;
  const int y = blockIdx.y * kTile;
  tile[threadIdx.y][threadIdx.x] = in[(y + threadIdx.y) * kSize + x + threadIdx.x];
  __syncthreads();
  out[(x + threadIdx.y) * kSize + y + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

int main() {
  float* matrix = nullptr;
  float* turned = nullptr;
  float* back = nullptr;
  for (float** each : {&matrix, &turned, &back}) {
    if (cudaMallocManaged(each, kSize * kSize * sizeof(float)) != cudaSuccess) return 1;
  }
  for (int i = 0; i < kSize * kSize; ++i) matrix[i] = static_cast<float>(i);

  const dim3 grid(kSize / kTile, kSize / kTile);
  const dim3 block(kTile, kTile);
  direct<<<grid, block>>>(matrix, turned);
  tiled<<<grid, block>>>(turned, back);
  if (cudaDeviceSynchronize() != cudaSuccess) return 1;

  int wrong = turned[1] == matrix[kSize] ? 0 : 1;
  for (int i = 0; i < kSize * kSize; ++i) wrong += back[i] != matrix[i] ? 1 : 0;
  std::printf("%s\n", wrong == 0 ? "Both transposes are right." : "The result is wrong.");
  return wrong == 0 ? 0 : 1;
}
