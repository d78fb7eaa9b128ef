// Particles with lists of neighbours, which are built again every 20 steps.
#define WORKLOAD_NAME "molecules"
#include "iterative.h"

constexpr int kParticles = 2048, kMostNeighbours = 64;

__device__ float3 between(float4 a, float4 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
__device__ float square(float3 r) { return r.x * r.x + r.y * r.y + r.z * r.z; }

__global__ void list_neighbours(const float4* places, int* lists, int* counts) {
  const int i = thread_index();
  int count = 0;
  for (int j = 0; j < kParticles && count < kMostNeighbours; ++j) {
    if (square(between(places[i], places[j])) < 4) lists[count++ * kParticles + i] = j;
  }
  counts[i] = count;
}

__global__ void repel(const float4* places, const int* lists, const int* counts, float4* next) {
  const int i = thread_index();
  float4 place = places[i];
  for (int k = 0; k < counts[i]; ++k) {
    const float3 r = between(places[i], places[lists[k * kParticles + i]]);
    const float push = 0.002F / (square(r) + 0.1F);
    place = {place.x + push * r.x, place.y + push * r.y, place.z + push * r.z};
  }
  next[i] = place;
}

int main() {
  DeviceBuffer<float> even(Rng(5).reals(4 * kParticles, 0, 12)), odd(4 * kParticles);
  DeviceBuffer<int> lists(kParticles * kMostNeighbours), counts(kParticles);
  for (int step = 0; step < 800; ++step) {
    const auto* places = reinterpret_cast<const float4*>(even.ptr);
    if (step % 20 == 0) list_neighbours<<<kParticles / 64, 64>>>(places, lists.ptr, counts.ptr);
    repel<<<kParticles / 64, 64>>>(places, lists.ptr, counts.ptr,
                                   reinterpret_cast<float4*>(odd.ptr));
    std::swap(even.ptr, odd.ptr);
  }
  return print_digest(even);
}
