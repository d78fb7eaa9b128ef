// A workload for each of the example plug-ins. They are sized for small.config.
//
//     nvcc -arch=sm_90 cases.cu -o cases
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

// Every input is 1, so each thread's sum says how many words it has read.

// Each thread walks along a row of its own, so a warp needs 32 lines for many turns.
__global__ void walk_rows(const int* in, int* sums, int length) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < length; ++i) sum += in[thread * length + i];
  sums[thread] = sum;
}

// One load goes round and round a table that would fit in L1, and the other streams past it.
__global__ void stream_past_table(const int* in, int* sums, int turns) {
  constexpr int kTableWords = 5 * 1024;
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < turns; ++i)
    sum +=
        in[(i * blockDim.x + threadIdx.x) % kTableWords] * in[i * gridDim.x * blockDim.x + thread];
  sums[thread] = sum;
}

// Each thread walks down a column, and waits for every load before the next.
__global__ void walk_columns(const int* in, int* sums, int rows) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = 0;
#pragma unroll 1
  for (int i = 0; i < rows; ++i) sum += in[i * gridDim.x * blockDim.x + thread];
  sums[thread] = sum;
}

// Each warp keeps eight loads under way.
__global__ void stream(const int* in, int* sums, int rows) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  int sum = 0;
#pragma unroll 8
  for (int i = 0; i < rows; ++i) sum += in[i * gridDim.x * blockDim.x + thread];
  sums[thread] = sum;
}

void check(bool holds, const char* what) {
  if (holds) return;
  std::printf("FAIL: %s\n", what);
  std::exit(1);
}

// The buffers and the stream of one launch, whose threads each read `count` words.
struct Job {
  Job(int blocks, int threads, int count) : blocks(blocks), threads(threads), count(count) {
    const std::vector<int> ones(size_t{1} * blocks * threads * count, 1);
    cudaMalloc(&in, ones.size() * sizeof(int));
    cudaMalloc(&sums, blocks * threads * sizeof(int));
    cudaMemcpy(in, ones.data(), ones.size() * sizeof(int), cudaMemcpyHostToDevice);
    cudaStreamCreate(&queue);
  }

  void launch(void (*kernel)(const int*, int*, int)) const {
    kernel<<<blocks, threads, 0, queue>>>(in, sums, count);
  }

  ~Job() {
    std::vector<int> results(blocks * threads);
    check(cudaMemcpy(results.data(), sums, results.size() * sizeof(int), cudaMemcpyDeviceToHost) ==
              cudaSuccess,
          "a CUDA call failed");
    check(results == std::vector<int>(results.size(), count), "a sum is wrong");
  }

  int blocks, threads, count;
  int* in = nullptr;
  int* sums = nullptr;
  cudaStream_t queue = nullptr;
};

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "thrashing") {
    Job(8, 1024, 32).launch(walk_rows);
  } else if (name == "streaming") {
    Job(8, 256, 200).launch(stream_past_table);
  } else if (name == "strided") {
    Job(8, 32, 256).launch(walk_columns);
  } else if (name == "queued") {
    // A short kernel comes just after one that has blocks for a long time.
    Job later(16, 256, 4), first(1024, 256, 4);
    first.launch(stream);
    later.launch(walk_columns);
  } else if (name == "neighbours") {
    // One warp that waits for each of its loads runs beside a kernel that saturates DRAM.
    Job light(1, 32, 32), heavy(8, 512, 256);
    heavy.launch(stream);
    light.launch(walk_columns);
  } else {
    std::fprintf(stderr, "usage: cases thrashing|streaming|strided|queued|neighbours\n");
    return 2;
  }
  std::printf("PASS\n");
}
