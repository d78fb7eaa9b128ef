// What the two separately compiled files share.
#pragma once

extern __device__ int counter;
extern __constant__ int factor;
extern __device__ int (*operation)(int);

__device__ int scaled(int value);
void launch_other(int* out);

// Each file has a weak copy.
template <class T>
__device__ __noinline__ T twice(T value) {
  return 2 * value;
}
