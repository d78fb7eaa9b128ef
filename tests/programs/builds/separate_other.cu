#include <cstdio>

#include "separate.h"

static __device__ int own = 1000;
static __device__ int negated(int value) { return -value; }

__device__ int counter = 6;
__constant__ int factor;
__device__ int (*operation)(int) = negated;

__device__ int scaled(int value) { return value * factor; }

static __global__ void compute(int* out) {
  out[2] = twice(counter) + own++;
  printf("other\n");
}

void launch_other(int* out) { compute<<<1, 1>>>(out); }
