// Combines one value from each thread of a block.
#pragma once

#include "memory.cuh"

// Every thread gets the result. The order is always the same, and so are the result's bits.
template <class T, class Combine>
T reduce_block(T value, Combine combine) {
  __shared__ T of_warps[kThreads / 32];
#pragma unroll
  for (int bit = 16; bit != 0; bit /= 2) {
    u32 words[sizeof(T) / 4];
    memcpy(&words, &value, sizeof value);
#pragma unroll
    for (u32& word : words) word = shuffled(word, bit);
    T other;
    memcpy(&other, &words, sizeof other);
    value = combine(value, other);
  }
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = value;
  __syncthreads();
  value = of_warps[0];
#pragma unroll
  for (int warp = 1; warp < kThreads / 32; ++warp) value = combine(value, of_warps[warp]);
  return value;
}
