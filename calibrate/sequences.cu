// What one launch adds to a sequence of them, in a stream and in a graph.
#include "measure.h"

enum Work { kNothing, kStore, kLoadAndStore };

// With kEarly the next launch may begin at once, and waits inside.
template <Work kWork, bool kEarly>
__global__ void step(int* data) {
#if __CUDA_ARCH__ >= 900
  if (kEarly) asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#endif
  int* own = data + blockIdx.x * blockDim.x + threadIdx.x;
  if (kWork != kNothing) *own = kWork == kStore ? 0 : *own + 1;
}

// It keeps the GPU busy until the host has queued all that follows.
__global__ void hold(long long span) {
  for (const long long start = clock64(); clock64() - start < span;) __nanosleep(20'000);
}

static cudaStream_t stream;
static int* data;

constexpr int kSteps = 32;

// The cycles between two events that have `send()` between them.
template <class Send>
double cycles_of(Send send) {
  static cudaEvent_t begin, end;
  if (begin == nullptr) check(cudaEventCreate(&begin)), check(cudaEventCreate(&end));
  return median([&] {
    hold<<<1, 1, 0, stream>>>(1'500'000);
    check(cudaEventRecord(begin, stream));
    send();
    check(cudaEventRecord(end, stream));
    check(cudaEventSynchronize(end));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, begin, end));
    return milliseconds * attribute(cudaDevAttrClockRate);
  });
}

template <class Send>
double cycles_in_graph(Send send) {
  cudaGraph_t graph;
  cudaGraphExec_t replay;
  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  send();
  check(cudaStreamEndCapture(stream, &graph));
  check(cudaGraphInstantiate(&replay, graph, 0));
  check(cudaGraphLaunch(replay, stream));
  return cycles_of([&] { check(cudaGraphLaunch(replay, stream)); });
}

template <class Send>
void measure(const std::string& name, Send send) {
  const auto times = [&](int count) {
    return [&, count] {
      for (int i = 0; i < count; ++i) send();
    };
  };
  figure("stream." + name, "cycles a step",
         [&] { return (cycles_of(times(2 * kSteps)) - cycles_of(times(kSteps))) / kSteps; });
  figure("graph." + name, "cycles a step", [&] {
    return (cycles_in_graph(times(2 * kSteps)) - cycles_in_graph(times(kSteps))) / kSteps;
  });
}

template <Work kWork, bool kEarly = false>
void launch(int blocks) {
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(blocks), dim3(256), 0, stream, &early, kEarly};
  check(cudaLaunchKernelEx(&config, step<kWork, kEarly>, data));
}

void measure_all() {
  check(cudaStreamCreate(&stream));
  data = zeroed<int>(256 * 4 * kMaxSms);
  const int all = 4 * sm_count();
  measure("empty", [] { launch<kNothing>(1); });
  measure("store", [] { launch<kStore>(1); });
  measure("load_and_store", [] { launch<kLoadAndStore>(1); });
  measure("empty.all_sms", [&] { launch<kNothing>(all); });
  measure("store.all_sms", [&] { launch<kStore>(all); });
  measure("load_and_store.all_sms", [&] { launch<kLoadAndStore>(all); });
  measure("memset", [] { check(cudaMemsetAsync(data, 0, 4096, stream)); });
  measure("copy",
          [] { check(cudaMemcpyAsync(data, data + 1024, 4096, cudaMemcpyDefault, stream)); });
  if (attribute(cudaDevAttrComputeCapabilityMajor) >= 9) {
    measure("dependent.empty", [] { launch<kNothing, true>(1); });
    measure("dependent.load_and_store", [] { launch<kLoadAndStore, true>(1); });
    measure("dependent.load_and_store.all_sms", [&] { launch<kLoadAndStore, true>(all); });
  }
  figure("stream.between_events.nothing", "cycles", [] { return cycles_of([] {}); });
  figure("stream.between_events.one_launch", "cycles",
         [] { return cycles_of([] { launch<kNothing>(1); }); });
  figure("graph.between_events.one_launch", "cycles",
         [] { return cycles_in_graph([] { launch<kNothing>(1); }); });
}
