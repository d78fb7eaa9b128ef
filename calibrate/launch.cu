// What launches, other calls and copies take of the host's time.
#include <chrono>

#include "measure.h"

__global__ void empty() {}

template <class Call>
void host_cost(const std::string& name, int count, Call call) {
  const auto read = [&] {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) call();
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    check(cudaDeviceSynchronize());
    return time.count() / count;
  };
  figure(name, "ns on the host", [&] { return median(read); });
}

void measure_all() {
  constexpr size_t kBytes = 64 << 20;
  // Nsight Compute counts the cycles of this first launch.
  empty<<<1, 32>>>();
  char* device = zeroed<char>(kBytes);
  char* pinned = nullptr;
  check(cudaMallocHost(&pinned, kBytes));
  std::vector<char> pageable(kBytes);
  host_cost("host.launch", 500, [] { empty<<<1, 32>>>(); });
  host_cost("host.launch_and_wait", 500, [] { empty<<<1, 32>>>(), cudaDeviceSynchronize(); });
  host_cost("host.query", 500, [] { cudaStreamQuery(nullptr); });
  host_cost("host.copy_4B", 500, [&] { cudaMemcpy(pinned, device, 4, cudaMemcpyDefault); });
  host_cost("host.copy_64MiB_pinned", 2,
            [&] { cudaMemcpy(device, pinned, kBytes, cudaMemcpyDefault); });
  host_cost("host.copy_64MiB_pageable", 2,
            [&] { cudaMemcpy(device, pageable.data(), kBytes, cudaMemcpyDefault); });
}
