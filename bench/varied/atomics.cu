// Atomics with and without results, contended and scattered, in global and shared memory.
#define WORKLOAD_NAME "atomics"
#include "elementwise.h"

extern "C" __global__ void compact(const int* in, int* out, int* count) {
  const int value = in[thread_index()];
  if (value % 4 == 0) out[atomicAdd(count, 1)] = value;
}

extern "C" __global__ void scatter_add(const int* keys, float* sums) {
  atomicAdd(&sums[keys[thread_index()]], 1.0f);
}

extern "C" __global__ void insert_keys(const int* keys, int* slots, int mask) {
  const int key = keys[thread_index()] + 1;
  for (int slot = scrambled(key) & mask;; slot = (slot + 1) & mask) {
    const int old = atomicCAS(&slots[slot], 0, key);
    if (old == 0 || old == key) return;
  }
}

extern "C" __global__ void shared_float_sums(const int* keys, float* sums, int count) {
  __shared__ float own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x)
    atomicAdd(&own[keys[i] % 256], 1.0f);
  __syncthreads();
  atomicAdd(&sums[threadIdx.x], own[threadIdx.x]);
}

int main() {
  constexpr int kCount = 1 << 20, kKeys = 1 << 18;
  const Mirrored keys(Rng(3).integers(kCount, kKeys));
  DeviceBuffer<int> kept(kCount), count(1), slots(2 * kKeys);
  DeviceBuffer<float> sums(kKeys), bins(256);
  compact<<<kCount / 256, 256>>>(keys.device.ptr, kept.ptr, count.ptr);
  scatter_add<<<kCount / 256, 256>>>(keys.device.ptr, sums.ptr);
  insert_keys<<<kCount / 256, 256>>>(keys.device.ptr, slots.ptr, 2 * kKeys - 1);
  shared_float_sums<<<264, 256>>>(keys.device.ptr, bins.ptr, kCount);
  finish_kernels();

  std::vector<int> times(kKeys), folded(256);
  for (const int key : keys.host) ++times[key], ++folded[key % 256];
  Checker check;
  check.equal(
      0, count.download()[0],
      std::count_if(keys.host.begin(), keys.host.end(), [](int key) { return key % 4 == 0; }));
  const auto table = slots.download();
  check.equal(1, std::count(table.begin(), table.end(), 0),
              kKeys + std::count(times.begin(), times.end(), 0));
  const auto scattered = sums.download(), gathered = bins.download();
  for (int key = 0; key < kKeys; ++key) check.equal(key, scattered[key], times[key]);
  for (int bin = 0; bin < 256; ++bin) check.equal(bin, gathered[bin], folded[bin]);
  return check.report();
}
