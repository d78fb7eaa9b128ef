// Handles and memory that are gone. NVIDIA's driver may crash on them, so this is not recorded.
#include "../support.h"

__global__ void slow() { __nanosleep(100000); }

// The fill is still waiting when another stream frees its memory.
cudaError_t fill_freed_memory() {
  cudaStream_t late, early;
  void* pointer;
  CHECK(cudaStreamCreate(&late));
  CHECK(cudaStreamCreate(&early));
  CHECK(cudaMallocAsync(&pointer, 4 << 20, early));
  slow<<<1, 1, 0, late>>>();
  CHECK(cudaMemsetAsync(pointer, 1, 4 << 20, late));
  CHECK(cudaFreeAsync(pointer, early));
  return cudaDeviceSynchronize();
}

int main() {
  cudaStream_t stream;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphNodeType type;
  cudaGraphExec_t executable;
  cudaMemPool_t pool;
  const cudaMemPoolProps properties{cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeDevice}};
  void* pointer;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaEventCreate(&event));
  CHECK(cudaGraphCreate(&graph, 0));
  CHECK(cudaGraphAddEventRecordNode(&node, graph, nullptr, 0, event));
  CHECK(cudaGraphInstantiate(&executable, graph));
  CHECK(cudaMemPoolCreate(&pool, &properties));
  CHECK(cudaStreamDestroy(stream));
  CHECK(cudaEventDestroy(event));
  CHECK(cudaGraphDestroy(graph));
  CHECK(cudaMemPoolDestroy(pool));
  for (const cudaError_t status :
       {cudaStreamSynchronize(stream), cudaStreamDestroy(stream), cudaEventRecord(event),
        cudaGraphLaunch(executable, nullptr), cudaGraphDestroy(graph),
        cudaGraphNodeGetType(node, &type), cudaMallocFromPoolAsync(&pointer, 4, pool, nullptr),
        cudaGraphExecDestroy(executable), cudaGraphExecDestroy(executable)}) {
    std::printf("%d ", status);
  }
  std::printf("%d", fill_freed_memory());
}
