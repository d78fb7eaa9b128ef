// What a kernel's own launches cost. It needs -rdc=true.
#include "measure.h"

// The handles of the streams that every grid has.
enum Queue : size_t { kOfBlock = 0, kTail = 3, kFireAndForget = 4 };

__device__ long long spent;

__global__ void nothing() {}

// It keeps the GPU busy until the host has queued all that follows.
__global__ void hold(long long span) {
  for (const long long start = clock64(); clock64() - start < span;) __nanosleep(20'000);
}

// Each grid launches the next.
__global__ void chain(int left, Queue queue) {
  if (left > 0) chain<<<1, 1, 0, reinterpret_cast<cudaStream_t>(queue)>>>(left - 1, queue);
}

// Each thread launches so many.
__global__ void spawn(int count, Queue queue) {
  const long long start = clock64();
  for (int i = 0; i < count; ++i) nothing<<<1, 1, 0, reinterpret_cast<cudaStream_t>(queue)>>>();
  if (threadIdx.x == 0 && blockIdx.x == 0) spent = clock64() - start;
}

__global__ void raise(volatile int* flag) { *flag = 1; }

// From the end of the call until the parent sees what its child has stored.
__global__ void await_child(volatile int* flag, Queue queue) {
  *flag = 0;
  raise<<<1, 1, 0, reinterpret_cast<cudaStream_t>(queue)>>>(flag);
  const long long start = clock64();
  while (*flag == 0 && clock64() - start < 1'000'000) continue;
  spent = clock64() - start;
}

__global__ void make_streams(int count) {
  const long long start = clock64();
  for (int i = 0; i < count; ++i) {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    cudaStreamDestroy(stream);
  }
  spent = clock64() - start;
}

template <class Launch>
double cycles_between_events(Launch launch) {
  static cudaEvent_t begin, end;
  if (begin == nullptr) check(cudaEventCreate(&begin)), check(cudaEventCreate(&end));
  return median([&] {
    hold<<<1, 1>>>(200'000);
    check(cudaEventRecord(begin));
    launch();
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, begin, end));
    return milliseconds * attribute(cudaDevAttrClockRate);
  });
}

template <class Launch>
double cycles_inside(Launch launch) {
  return median([&] {
    launch();
    long long cycles = 0;
    check(cudaMemcpyFromSymbol(&cycles, spent, sizeof cycles));
    return cycles;
  });
}

// What each of 8 more adds.
template <class Cycles>
void step(const std::string& name, Cycles cycles_of) {
  figure("nested." + name, "cycles a step", [&] { return (cycles_of(16) - cycles_of(8)) / 8; });
}

void measure(const std::string& name, Queue queue) {
  const auto whole = [&](int blocks, int threads, int count) {
    return cycles_between_events([&] { spawn<<<blocks, threads>>>(count, queue); });
  };
  step("call." + name, [&](int n) { return cycles_inside([&] { spawn<<<1, 1>>>(n, queue); }); });
  step("call.warp." + name,
       [&](int n) { return cycles_inside([&] { spawn<<<1, 32>>>(n, queue); }); });
  step("chain." + name,
       [&](int n) { return cycles_between_events([&] { chain<<<1, 1>>>(n, queue); }); });
  step("siblings." + name, [&](int n) { return whole(1, 1, n); });
  figure("nested.one_child." + name, "cycles", [&] { return whole(1, 1, 1) - whole(1, 1, 0); });
  figure("nested.lanes." + name, "cycles a launch",
         [&] { return (whole(1, 32, 8) - whole(1, 32, 4)) / 128; });
  figure("nested.blocks." + name, "cycles a launch",
         [&] { return (whole(128, 1, 8) - whole(128, 1, 4)) / 512; });
  if (queue == kTail) return;
  int* flag = zeroed<int>(1);
  figure("nested.latency." + name, "cycles",
         [&] { return cycles_inside([&] { await_child<<<1, 1>>>(flag, queue); }); });
}

void measure_all() {
  measure("in_stream", kOfBlock);
  measure("tail", kTail);
  measure("fire_and_forget", kFireAndForget);
  step("stream", [](int n) { return cycles_inside([&] { make_streams<<<1, 1>>>(n); }); });
  figure("nested.no_child", "cycles", [] {
    return cycles_between_events([] { spawn<<<1, 1>>>(0, kOfBlock); }) -
           cycles_between_events([] { nothing<<<1, 1>>>(); });
  });
}
