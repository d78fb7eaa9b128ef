// Whole calls that add and change nodes, for any way of describing their work.
#pragma once

#include "common/graph.h"

namespace warpsim::cuda {

using Describe = std::function<Work(Call&)>;

struct NewNode {
  cudaGraphNode_t* handle;
  cudaGraph_t graph;
  const cudaGraphNode_t* dependencies;
  size_t count;
  const cudaGraphEdgeData* edges = nullptr;
};

cudaError_t add_node(const NewNode& node, const Describe& describe);
cudaError_t set_node(cudaGraphNode_t node, const Describe& describe);
cudaError_t set_node(cudaGraphExec_t executable, cudaGraphNode_t node, const Describe& describe);

}  // namespace warpsim::cuda
