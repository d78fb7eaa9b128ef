// Kernels for the debugger's tests. The argument names one, and the tests find lines by their
// marks.
#include <cuda_fp16.h>

#include <cassert>
#include <cstdio>
#include <string>

enum Colour { red, green = 5 };

struct Base {
  short tag;
};

struct Particle : Base {
  float position[3];
  char letter;
  int low : 3;
  unsigned high : 9;
  Particle* next;
};

namespace world {
__device__ int counter = 4;
}
__constant__ float table[4] = {0.5F, 1.5F, 2.5F, 3.5F};

__device__ __forceinline__ int thrice(int value) {
  int tripled = value * 3;
  return tripled;  // inlined
}

__device__ int factorial(int n) {
  if (n <= 1) {
    return 1;  // deepest
  }
  return n * factorial(n - 1);
}

template <class T>
__global__ void variables(T* out, Particle particle, double scale) {
  __shared__ T tile[64];
  int i = threadIdx.x;  // first
  Colour colour = green;
  __half small = __float2half(1.5F);
  float2 pair = {1.0F, 2.0F};
  long long large = -5000000000LL - i;
  tile[i] = i * scale;                                                        // share
  __syncthreads();                                                            // barrier
  int more = thrice(i);                                                       // call inlined
  more += factorial(3);                                                       // call
  atomicAdd(&world::counter, 1);                                              // count
  float rest = colour + __half2float(small) + pair.y + large + particle.low;  // rest
  out[i] = tile[63 - i] + more + table[i % 4] + rest;                         // last
}

__global__ void branches(int* out) {
  int x = 7;
  for (int turn = 0; turn < 3; ++turn) {
    if (threadIdx.x < 8) {
      x = 100 + turn;  // then
    } else {
      out[threadIdx.x] = 1;  // else
      x = 200 + turn;
    }
    if (turn == 1) {
      break;  // leave
    }
  }
  out[threadIdx.x] = x;  // joined
}

__global__ void stray(int* out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  int* target = i == 70 ? nullptr : out + i;
  *target = i;  // fault
}

__global__ void asserts(int* out) {
  assert(threadIdx.x != 33);  // assert
}

__global__ void pauses(int* out) {
  __brkpt();  // brkpt
  out[threadIdx.x] = 1;
}

__global__ void races(int* out) {
  *out += blockIdx.x + 1;  // race
}

__global__ void overruns(int* out) {
  out[threadIdx.x + 193] = 1;  // overrun
}

__global__ void sticks(int* out) {
  if (threadIdx.x < 32) {
    asm volatile("bar.sync 1, 64;");  // one barrier
  } else {
    asm volatile("bar.sync 2, 64;");  // other barrier
  }
}

__global__ void spins(int* out) {
  volatile int* flag = out;
  while (*flag == 0) {  // spin
  }
}

// ptxas fuses these, which changes the last bit of some results.
__global__ void fuses(float* out) {
  float a = 1.0F / (threadIdx.x + 3);
  float product;
  float copy;
  asm("mul.f32 %0, %1, %1;" : "=f"(product) : "f"(a));
  asm("mov.f32 %0, %1;" : "=f"(copy) : "f"(product));
  asm("sub.f32 %0, %1, %2;" : "=f"(out[threadIdx.x]) : "f"(a / 7), "f"(copy));
}

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "variables";
  int* out = nullptr;
  cudaMalloc(&out, 256 * sizeof(int));
  cudaMemset(out, 0, 256 * sizeof(int));
  auto* floats = reinterpret_cast<float*>(out);
  for (int launch = 0; launch < 2 && name == "variables"; ++launch) {
    variables<<<2, 64>>>(floats, Particle{{9}, {1, 2, 3}, 'p', -2, 300, nullptr}, 0.5);
    cudaMemset(out, 0, sizeof(int));
  }
  if (name == "branches") branches<<<1, 32>>>(out);
  if (name == "stray") stray<<<2, 64>>>(out);
  if (name == "asserts") asserts<<<1, 64>>>(out);
  if (name == "pauses") pauses<<<2, 64>>>(out);
  if (name == "races") races<<<2, 1>>>(out);
  if (name == "overruns") overruns<<<1, 64>>>(out);
  if (name == "sticks") sticks<<<1, 64>>>(out);
  if (name == "spins") spins<<<1, 32>>>(out);
  if (name == "fuses") fuses<<<1, 256>>>(floats);
  const cudaError_t status = cudaDeviceSynchronize();
  unsigned words[256] = {};
  cudaMemcpy(words, out, sizeof words, cudaMemcpyDeviceToHost);
  unsigned digest = 0;
  for (const unsigned word : words) digest = digest * 31 + word;
  std::printf("%s: %s, out[1] = %u, digest %08x\n", name.c_str(), cudaGetErrorName(status),
              words[1], digest);
}
