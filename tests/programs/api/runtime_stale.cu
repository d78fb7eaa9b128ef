// Handles that were destroyed. NVIDIA's driver may crash on them, so this is not recorded.
#include "../support.h"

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
}
