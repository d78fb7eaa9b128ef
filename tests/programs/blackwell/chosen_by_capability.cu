// As PyTorch does, it picks a kernel by the GPU's capability, and leaves that kernel's body out for
// the others. It is built with machine code for sm_90, but PTX only for sm_120.
#include <cstdio>

__global__ void for_hopper(int* result) {
#if __CUDA_ARCH__ == 900
  *result = 90;
#endif
}

__global__ void for_others(int* result) { *result = 1; }

int main() {
  int major = 0;
  int* result;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  cudaMallocManaged(&result, sizeof *result);
  (major == 9 ? for_hopper : for_others)<<<1, 1>>>(result);
  const cudaError_t launched = cudaGetLastError();
  cudaDeviceSynchronize();
  printf("%s, %d\n", cudaGetErrorName(launched), *result);
}
