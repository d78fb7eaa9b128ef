// Power iteration on a graph with uneven degrees. The host reads the change after each step.
#define WORKLOAD_NAME "page_rank"
#include "iterative.h"

constexpr int kPages = 1 << 15;

__global__ void pull(const int* starts, const int* links, const float* rank, float* next,
                     int* change) {
  const int page = thread_index();
  float sum = 0;
  for (int link = starts[page]; link < starts[page + 1]; ++link) sum += rank[links[link]];
  next[page] = 0.15F + 0.85F * sum / (starts[page + 1] - starts[page]) * (1 + page % 3) / 2;
  const int most = __reduce_max_sync(~0U, __float_as_int(fabsf(next[page] - rank[page])));
  if (threadIdx.x % 32 == 0) atomicMax(change, most);
}

int main() {
  Rng rng(2);
  std::vector<int> firsts{0};
  for (int page = 0; page < kPages; ++page)
    firsts.push_back(firsts.back() + 1 + 60 / (1 + rng.below(30)));
  DeviceBuffer<int> starts(firsts), links(rng.integers(firsts.back(), kPages)), change(1);
  DeviceBuffer<float> even(kPages), odd(kPages);
  for (int step = 0; step < 300; ++step) {
    CUDA_CHECK(cudaMemsetAsync(change.ptr, 0, change.bytes()));
    pull<<<kPages / kThreads, kThreads>>>(starts.ptr, links.ptr, even.ptr, odd.ptr, change.ptr);
    change.download();
    std::swap(even.ptr, odd.ptr);
  }
  return print_digest(even);
}
