// Prints what it is told of each GPU and runs a kernel there. Its argument picks an ending.
#include <csignal>

#include "../support.h"

namespace demo {
__global__ void fill(int* out, int value) { out[blockIdx.x * blockDim.x + threadIdx.x] = value; }
}  // namespace demo

__global__ void not_simulated(int* out) {
#if __CUDA_ARCH__ >= 900
  asm volatile("multimem.st.global.u32 [%0], 1;" : : "l"(out));
#endif
}

__global__ void greet() { printf("device\n"); }

__global__ void spin(volatile int* flag) {
  while (*flag != -1) {
  }
}

__global__ void never_meets(int*) {
  if (threadIdx.x < 32) {
    asm volatile("bar.sync 1, 64;");
  } else {
    asm volatile("bar.sync 2, 64;");
  }
}

int main(int argc, char** argv) {
  const std::string ending = argc > 1 ? argv[1] : "";
  int count = 0;
  CHECK(cudaGetDeviceCount(&count));
  int* out = nullptr;
  for (int i = 0; i < count; ++i) {
    cudaDeviceProp properties;
    CHECK(cudaGetDeviceProperties(&properties, i));
    CHECK(cudaSetDevice(i));
    out = shared_array<int>(256);
    if (ending == "unsupported") {
      SHOW((not_simulated<<<1, 1>>>(out), cudaGetLastError()));
      SHOW((cudaGraphicsMapResources(0, nullptr), cudaGetLastError()));
    }
    demo::fill<<<4, 64>>>(out, 7 + i);
    finish();
    std::printf("%s, %d SMs: %d\n", properties.name, properties.multiProcessorCount, out[255]);
  }
  std::fflush(stdout);
  if (ending == "greeting") greet<<<1, 1>>>(), std::printf("host\n"), finish();
  for (int i = 0; ending == "many" && i < 100; ++i) demo::fill<<<1, 64>>>(out, i);
  if (ending == "killed") std::raise(SIGKILL);
  if (ending == "endless") spin<<<1, 1>>>(out), finish();
  if (ending == "vast") SHOW(cudaMalloc(&out, size_t{64} << 30));
  if (ending == "unfinished") demo::fill<<<4096, 64>>>(shared_array<int>(4096 * 64), 0);
  if (ending == "deadlock") SHOW((never_meets<<<1, 64>>>(out), cudaDeviceSynchronize()));
  return ending == "status" ? 42 : 0;
}
