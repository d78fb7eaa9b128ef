// Kernels that go wrong, and what the runtime says afterwards. An argument picks one of them.
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>

#include "../support.h"

__global__ void wild_write(int* data) { data[threadIdx.x == 37 ? 1LL << 36 : 0] = 1; }
__global__ void null_read(int* data) { data[0] = *reinterpret_cast<int*>(data[1]); }
__global__ void misaligned(int* data) {
  *reinterpret_cast<int*>(reinterpret_cast<char*>(data) + 2 + data[1]) = 1;
}
__global__ void traps(int*) { __trap(); }
__global__ void asserts(int* data) { assert(threadIdx.x != 3 || data[0] == 1); }

__global__ void shared_overrun(int* data) {
  __shared__ int values[64];
  values[threadIdx.x + 50000 + data[1]] = 1;
  __syncthreads();
  data[0] = values[data[2]];
}

__device__ __noinline__ int descend(int* data, int depth) {
  return data[1] != 0 ? 0 : descend(data, depth + 1) * depth + data[2];
}
__global__ void stack_overflow(int* data) { data[0] = descend(data, 0); }

struct Fault {
  std::string name;
  void (*kernel)(int*);
};

void provoke(const Fault& fault) {
  int* data = nullptr;
  CHECK(cudaMalloc(&data, 64));
  CHECK(cudaMemset(data, 0, 64));
  fault.kernel<<<1, 64>>>(data);
  std::printf("%s\n", fault.name.c_str());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaGetLastError());
  SHOW(cudaGetLastError());
  SHOW(cudaMemset(data, 0, 4));
  SHOW(cudaFree(data));
}

int main(int argc, char** argv) {
  const Fault faults[] = {{"wild_write", wild_write},
                          {"null_read", null_read},
                          {"misaligned", misaligned},
                          {"trap", traps},
                          {"assert", asserts},
                          {"shared_overrun", shared_overrun},
                          {"stack_overflow", stack_overflow}};
  for (const Fault& fault : faults) {
    if (argc > 1 && fault.name != argv[1]) continue;
    // A fault lasts as long as its process.
    if (fork() == 0) {
      provoke(fault);
      return 0;
    }
    wait(nullptr);
  }
}
