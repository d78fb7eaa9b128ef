// Each kernel is slow for the one cause that it is named after; those named `sound` are not.
#include <cuda_fp16.h>
#include <nvtx3/nvToolsExt.h>

#include "../support.h"

#define I (blockIdx.x * blockDim.x + threadIdx.x)

__device__ float iterate(float x, int turns) {
  for (int i = 0; i < turns; ++i) x = x * x + 0.25f;
  return x;
}

__global__ void imbalance(float* data) {
  data[I] = iterate(data[I], blockIdx.x == 7 ? 16000 : 400);
}

__global__ void partial_wave(float* data) {
  __shared__ float tile[10000];  // so that an SM holds five
  tile[threadIdx.x] = data[I];
  data[I] = iterate(tile[threadIdx.x], 4000);
}

__global__ void sound_waves(float* data) { data[I] = iterate(data[I], 1000); }

__global__ void double_precision(float* data) {
  float x = data[I];
  for (int i = 0; i < 100; ++i) x = x * 0.9 + 0.1;
  data[I] = x;
}

__global__ void sound_doubles(double* data, float scale) {
  double x = data[I];
  for (int i = 0; i < 400; ++i) x = x * scale + 0.1;
  data[I] = x;
}

__global__ void __launch_bounds__(256, 8) spills(float* data, int turns) {
  float values[64];
#pragma unroll
  for (int i = 0; i < 64; ++i) values[i] = data[threadIdx.x] + i;
  for (int turn = 0; turn < turns; ++turn) {
#pragma unroll
    for (int i = 0; i < 64; ++i) values[i] = values[i] * values[(i + 31) % 64] + 1;
  }
  float sum = 0;
#pragma unroll
  for (int i = 0; i < 64; ++i) sum += values[i];
  data[I + 256] = sum;
}

constexpr int kSide = 384;

__global__ void idle_tensor_cores(const half* a, const half* b, float* c) {
  __shared__ half left[16][16], right[16][16];
  const int x = threadIdx.x, y = threadIdx.y;
  const int row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
  float sum = 0;
  for (int k = 0; k < kSide; k += 16) {
    left[y][x] = a[row * kSide + k + x];
    right[y][x] = b[(k + y) * kSide + column];
    __syncthreads();
    for (int i = 0; i < 16; ++i) sum += float(left[y][i]) * float(right[i][x]);
    __syncthreads();
  }
  c[row * kSide + column] = sum;
}

__global__ void sound_halves(const half* a, const half* b, float* c) {
  c[I] = float(a[I]) * float(b[I]);
}

__global__ void launch_gaps(float* data) { data[I] += 1; }

__global__ void sound_sequence(float* data) { data[I] = iterate(data[I], 2000); }

int main(int, char** argv) {
  const std::string name = argv[1];
  float* data;
  CHECK(cudaMalloc(&data, 32 << 20));
  CHECK(cudaMemset(data, 0, 32 << 20));
  const half* halves = reinterpret_cast<half*>(data + (4 << 20));
  if (name == "imbalance") imbalance<<<264, 128>>>(data);
  if (name == "partial_wave") partial_wave<<<5 * 132 + 4, 32>>>(data);
  if (name == "sound_waves") sound_waves<<<8 * 132, 256>>>(data);
  if (name == "double_precision") double_precision<<<528, 256>>>(data);
  if (name == "sound_doubles") sound_doubles<<<528, 256>>>(reinterpret_cast<double*>(data), 0.9f);
  if (name == "spills") spills<<<528, 256>>>(data, 8);
  if (name == "idle_tensor_cores")
    idle_tensor_cores<<<dim3(kSide / 16, kSide / 16), dim3(16, 16)>>>(halves, halves + (1 << 20),
                                                                      data);
  if (name == "sound_halves") sound_halves<<<8192, 256>>>(halves, halves + (4 << 20), data);
  for (int i = 0; i < 20; ++i) {
    if (name == "launch_gaps") launch_gaps<<<132, 256>>>(data), finish();
    if (name == "sound_sequence") sound_sequence<<<132, 128>>>(data);
  }
  for (int step = 0; step < 2 && name == "layers"; ++step) {
    nvtxRangePushA("step");
    nvtxRangePushA("light <b>");
    launch_gaps<<<132, 256>>>(data);
    nvtxRangePop();
    nvtxRangePushA("heavy");
    for (int i = 0; i < 2; ++i) sound_sequence<<<132, 128>>>(data);
    nvtxRangePop();
    nvtxRangePop();
  }
  finish();
}
