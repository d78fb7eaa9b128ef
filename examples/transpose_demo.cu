// An ordinary CUDA program: two ways to transpose a matrix. The simulator shows why one is slow.
#include <cstdio>
#include <numeric>
#include <vector>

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
  constexpr size_t kBytes = kSize * kSize * sizeof(float);
  float* matrix = nullptr;
  float* turned = nullptr;
  float* back = nullptr;
  for (float** each : {&matrix, &turned, &back}) {
    if (cudaMalloc(each, kBytes) != cudaSuccess) return 1;
  }
  std::vector<float> original(kSize * kSize);
  std::iota(original.begin(), original.end(), 0.0F);
  cudaMemcpy(matrix, original.data(), kBytes, cudaMemcpyHostToDevice);

  const dim3 grid(kSize / kTile, kSize / kTile);
  const dim3 block(kTile, kTile);
  direct<<<grid, block>>>(matrix, turned);
  tiled<<<grid, block>>>(turned, back);

  float second = 0;
  std::vector<float> result(original.size());
  cudaMemcpy(&second, turned + 1, sizeof second, cudaMemcpyDeviceToHost);
  if (cudaMemcpy(result.data(), back, kBytes, cudaMemcpyDeviceToHost) != cudaSuccess) return 1;
  const bool is_right = second == original[kSize] && result == original;
  std::printf("%s\n", is_right ? "Both transposes are right." : "The result is wrong.");
  return is_right ? 0 : 1;
}
