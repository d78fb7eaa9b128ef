// The cost of a launch and of starting blocks. Read the cycles from Nsight Compute
// (gpc__cycles_elapsed.max) or from the simulator's summary; the host's costs are printed.
#include <chrono>

#include "measure.h"

__global__ void empty() {}

__global__ void one_store(int* out) {
  if (threadIdx.x == 0) out[0] = 1;
}

__global__ void one_copy(int* out) {
  if (threadIdx.x == 0) out[0] = out[1024];
}

// Holds its SM for `hold` cycles; one block fits at a time, so the rest is the turn-around.
__global__ void hold_sm(long long hold) {
  for (const long long start = clock64(); clock64() - start < hold;) {
  }
}

template <class Call>
void host_cost(const std::string& name, int count, Call call) {
  call();
  check(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  for (int i = 0; i < count; ++i) call();
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  check(cudaDeviceSynchronize());
  report(name, time.count() / count, "ns");
}

static void host_costs(int* out) {
  constexpr size_t kBytes = 64 << 20;
  char* device = zeroed<char>(kBytes);
  char* pinned = nullptr;
  check(cudaMallocHost(&pinned, kBytes));
  std::vector<char> pageable(kBytes);
  host_cost("host.launch", 500, [] { empty<<<1, 32>>>(); });
  host_cost("host.launch_and_wait", 500, [] { empty<<<1, 32>>>(), cudaDeviceSynchronize(); });
  host_cost("host.query", 500, [] { cudaStreamQuery(nullptr); });
  host_cost("copy.4B", 500, [&] { cudaMemcpy(pinned, out, 4, cudaMemcpyDefault); });
  host_cost("copy.64MiB_pinned", 5, [&] { cudaMemcpy(device, pinned, kBytes, cudaMemcpyDefault); });
  host_cost("copy.64MiB_pageable", 5,
            [&] { cudaMemcpy(device, pageable.data(), kBytes, cudaMemcpyDefault); });
}

int main(int argc, char** argv) {
  int* out = zeroed<int>(2048);
  if (argc > 1 && std::string(argv[1]) == "host") return host_costs(out), 0;
  const int sms = sm_count();
  empty<<<1, 32>>>();
  one_store<<<1, 32>>>(out);
  one_copy<<<1, 32>>>(out);
  for (int threads : {32, 128, 256, 512, 1024})
    for (int waves : {1, 200}) empty<<<sms * waves, threads>>>();
  constexpr int kMostOfShared = 200 << 10;
  check(cudaFuncSetAttribute(hold_sm, cudaFuncAttributeMaxDynamicSharedMemorySize, kMostOfShared));
  for (int threads : {32, 256, 1024})
    for (int waves : {1, 51}) hold_sm<<<sms * waves, threads, kMostOfShared>>>(1000);
  check(cudaDeviceSynchronize());
}
