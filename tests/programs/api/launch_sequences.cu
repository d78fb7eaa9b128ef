// Chains of short kernels: launch_sequences stream|graph [early|copies|fills]
// Each step needs the result of the one before, which that writes only after a long wait. With
// `copies` or `fills`, a small one follows each step.
#include "../support.h"

constexpr int kSteps = 12;
constexpr int kBlocks = 200;
constexpr int kThreads = 64;
constexpr int kCount = kBlocks * kThreads;

__global__ void step(const int* __restrict__ in, int* __restrict__ out) {
  asm volatile("griddepcontrol.launch_dependents;");
  __nanosleep(1000);  // as work that needs nothing of the step before
  asm volatile("griddepcontrol.wait;" ::: "memory");
  const int i = blockIdx.x * kThreads + threadIdx.x;
  const int value = in[kCount - 1 - i];
  __nanosleep(2000);
  out[i] = value + 1;
}

int main(int argc, char** argv) {
  const bool is_graph = argc > 1 && std::string(argv[1]) == "graph";
  const std::string variant = argc > 2 ? argv[2] : "";
  int* spare;
  CHECK(cudaMalloc(&spare, 2 * sizeof *spare));
  int* values[] = {shared_array<int>(kCount), shared_array<int>(kCount)};
  // A fill takes managed memory to the GPU, so that no launch has page faults.
  for (int* each : values) CHECK(cudaMemset(each, 0, kCount * sizeof *each));
  cudaStream_t stream;
  CHECK(cudaStreamCreate(&stream));
  cudaLaunchAttribute early{cudaLaunchAttributeProgrammaticStreamSerialization};
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{kBlocks, kThreads, 0, stream, &early, variant == "early"};
  const auto launch_all = [&] {
    for (int i = 0; i < kSteps; ++i) {
      CHECK(cudaLaunchKernelEx(&config, step, values[i % 2], values[1 - i % 2]));
      if (variant == "copies")
        CHECK(cudaMemcpyAsync(spare, spare + 1, sizeof *spare, cudaMemcpyDefault, stream));
      if (variant == "fills") CHECK(cudaMemsetAsync(spare, 0, sizeof *spare, stream));
    }
  };
  cudaGraphExec_t replay = nullptr;
  if (is_graph) {
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    launch_all();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&replay, graph));
  }
  cudaEvent_t begin, end;
  CHECK(cudaEventCreate(&begin));
  CHECK(cudaEventCreate(&end));
  CHECK(cudaEventRecord(begin, stream));
  if (is_graph) {
    CHECK(cudaGraphLaunch(replay, stream));
  } else {
    launch_all();
  }
  CHECK(cudaEventRecord(end, stream));
  finish();

  float milliseconds = 0;
  CHECK(cudaEventElapsedTime(&milliseconds, begin, end));
  int wrong = 0;
  for (int i = 0; i < kCount; ++i) wrong += values[0][i] != kSteps ? 1 : 0;
  std::printf("%.0f ns, %d wrong\n", 1e6 * milliseconds, wrong);
}
