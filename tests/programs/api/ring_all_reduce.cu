// Sums an array over all GPUs, in a ring, and prints the GB/s that each one sent.
// ring_all_reduce copies|stores|flags MEBIBYTES
//
// With `copies`, a chunk goes by a peer copy and is then added. With `stores`, a kernel adds it and
// stores the sum in the next GPU. With `flags` it does the same, but one kernel on each GPU makes
// all the steps, and its blocks signal their twins.
#include <cuda/atomic>

#include "../support.h"

constexpr int kMostGpus = 8;
constexpr int kBlocks = 128;
constexpr int kThreads = 512;

struct Rank {
  uint4* data;
  uint4* inbox;  // a chunk for each step
  int* steps_arrived;
};

struct Ring {
  // In the first size - 1 steps the chunks are summed, and in the others handed round.
  __host__ __device__ int steps() const { return 2 * (size - 1); }
  __host__ __device__ int chunk_of(int rank, int step) const {
    return (rank + 2 * size - step) % size;
  }

  Rank ranks[kMostGpus];
  int size;
  size_t chunk;  // its elements
};

// Takes in what the step before has brought, and perhaps stores the result in the next GPU.
__device__ void advance(const Ring& ring, int rank, int step, bool sends) {
  const Rank& own = ring.ranks[rank];
  uint4* const data = own.data + ring.chunk_of(rank, step) * ring.chunk;
  uint4* const next = ring.ranks[(rank + 1) % ring.size].inbox + step * ring.chunk;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < ring.chunk; i += kBlocks * kThreads) {
    uint4 value = step < ring.size ? data[i] : uint4{};
    if (step != 0) {
      const uint4 got = own.inbox[(step - 1) * ring.chunk + i];
      data[i] = value = {value.x + got.x, value.y + got.y, value.z + got.z, value.w + got.w};
    }
    if (sends && step < ring.steps()) next[i] = value;
  }
}

__global__ void one_step(Ring ring, int rank, int step, bool sends) {
  advance(ring, rank, step, sends);
}

__global__ void all_steps(Ring ring, int rank) {
  using Flag = cuda::atomic_ref<int, cuda::thread_scope_system>;
  for (int step = 0; step <= ring.steps(); ++step) {
    while (threadIdx.x == 0 &&
           Flag(ring.ranks[rank].steps_arrived[blockIdx.x]).load(cuda::memory_order_acquire) <
               step) {
    }
    __syncthreads();
    advance(ring, rank, step, true);
    __threadfence_system();
    __syncthreads();
    if (threadIdx.x == 0)
      Flag(ring.ranks[(rank + 1) % ring.size].steps_arrived[blockIdx.x]).store(step + 1);
  }
}

void step_by_step(const Ring& ring, bool by_copies, const std::vector<cudaStream_t>& streams) {
  std::vector<cudaEvent_t> sent(ring.size * (ring.steps() + 1));
  for (int step = 0; step <= ring.steps(); ++step) {
    for (int rank = 0; rank < ring.size; ++rank) {
      const int next = (rank + 1) % ring.size;
      CHECK(cudaSetDevice(rank));
      if (step != 0)
        CHECK(cudaStreamWaitEvent(
            streams[rank], sent[(step - 1) * ring.size + (rank + ring.size - 1) % ring.size]));
      if (step != 0 || !by_copies)
        one_step<<<kBlocks, kThreads, 0, streams[rank]>>>(ring, rank, step, !by_copies);
      if (by_copies && step < ring.steps()) {
        CHECK(cudaMemcpyPeerAsync(ring.ranks[next].inbox + step * ring.chunk, next,
                                  ring.ranks[rank].data + ring.chunk_of(rank, step) * ring.chunk,
                                  rank, ring.chunk * sizeof(uint4), streams[rank]));
      }
      cudaEvent_t& event = sent[step * ring.size + rank];
      CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
      CHECK(cudaEventRecord(event, streams[rank]));
    }
  }
}

int main(int, char** argv) {
  const std::string way = argv[1];
  const size_t bytes = std::atoi(argv[2]) * size_t{1 << 20};
  Ring ring{};
  CHECK(cudaGetDeviceCount(&ring.size));
  ring.chunk = bytes / sizeof(uint4) / ring.size;
  std::vector<cudaStream_t> streams(ring.size);
  std::vector<uint32_t> words(bytes / 4);
  for (int rank = 0; rank < ring.size; ++rank) {
    Rank& own = ring.ranks[rank];
    CHECK(cudaSetDevice(rank));
    CHECK(cudaDeviceEnablePeerAccess((rank + 1) % ring.size, 0));
    CHECK(cudaStreamCreate(&streams[rank]));
    CHECK(cudaMalloc(&own.data, bytes));
    CHECK(cudaMalloc(&own.inbox, ring.steps() * ring.chunk * sizeof(uint4)));
    CHECK(cudaMalloc(&own.steps_arrived, kBlocks * sizeof(int)));
    CHECK(cudaMemset(own.steps_arrived, 0, kBlocks * sizeof(int)));
    for (size_t i = 0; i < words.size(); ++i) words[i] = i * (rank + 1);
    CHECK(cudaMemcpy(own.data, words.data(), bytes, cudaMemcpyDefault));
  }

  cudaEvent_t start, end;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&end));
  CHECK(cudaEventRecord(start, streams.back()));
  if (way != "flags") step_by_step(ring, way == "copies", streams);
  for (int rank = 0; way == "flags" && rank < ring.size; ++rank) {
    CHECK(cudaSetDevice(rank));
    all_steps<<<kBlocks, kThreads, 0, streams[rank]>>>(ring, rank);
  }
  CHECK(cudaEventRecord(end, streams.back()));

  size_t wrong = 0;
  for (int rank = 0; rank < ring.size; ++rank) {
    CHECK(cudaSetDevice(rank));
    finish();
    CHECK(cudaMemcpy(words.data(), ring.ranks[rank].data, bytes, cudaMemcpyDefault));
    for (size_t i = 0; i < words.size(); ++i)
      wrong += words[i] != static_cast<uint32_t>(i * (ring.size * (ring.size + 1) / 2));
  }
  float ms = 0;
  CHECK(cudaEventElapsedTime(&ms, start, end));
  std::printf("%s %.1f\n", wrong == 0 ? "PASS" : "FAIL",
              ring.steps() * ring.chunk * sizeof(uint4) / (1e6 * ms));
}
