// Marks parts of its work for a profiler. Each kernel's name says whether it is launched in one.
#include <cuda.h>
#include <cudaProfiler.h>
#include <cuda_profiler_api.h>

#include <cstdio>

__device__ int launches;

extern "C" __global__ void outside() { ++launches; }
extern "C" __global__ void inside() { ++launches; }

// Holds the stream back, so that every kernel runs after the last of the profiler's calls.
void hold_until(const unsigned* flag) {
  cuStreamWaitValue32(nullptr, reinterpret_cast<CUdeviceptr>(flag), 1, CU_STREAM_WAIT_VALUE_EQ);
}

// Its kernel is chosen only when the graph runs.
cudaGraphExec_t conditional_graph(void (*kernel)()) {
  cudaGraph_t graph;
  cudaGraphCreate(&graph, 0);
  cudaGraphNodeParams choice{cudaGraphNodeTypeConditional};
  cudaGraphConditionalHandleCreate(&choice.conditional.handle, graph, 1,
                                   cudaGraphCondAssignDefault);
  choice.conditional.type = cudaGraphCondTypeIf;
  choice.conditional.size = 1;
  cudaGraphNode_t node;
  cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &choice);
  const cudaKernelNodeParams launch{reinterpret_cast<void*>(kernel), dim3(1), dim3(1)};
  cudaGraphAddKernelNode(&node, choice.conditional.phGraph_out[0], nullptr, 0, &launch);
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph);
  return executable;
}

int main() {
  unsigned* flag;
  cudaMallocHost(&flag, sizeof *flag);
  *flag = 0;
  const cudaGraphExec_t graph = conditional_graph(inside);
  hold_until(flag);

  outside<<<1, 1>>>();
  cudaProfilerStart();
  inside<<<1, 1>>>();
  cudaGraphLaunch(graph, nullptr);
  cudaProfilerStop();
  outside<<<1, 1>>>();
  cuProfilerStart();
  inside<<<1, 1>>>();
  cuProfilerStop();
  outside<<<1, 1>>>();

  *flag = 1;
  int count = 0;
  cudaMemcpyFromSymbol(&count, launches, sizeof count);
  std::printf("profiler_range: %s\n", count == 6 ? "PASS" : "FAIL");
}
