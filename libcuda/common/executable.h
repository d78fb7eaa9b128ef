// An instantiated graph. It is a clone, whose nodes the program names by their originals.
#pragma once

#include "common/graph.h"

namespace warpsim::cuda {

class Executable {
 public:
  // Throws, and says why in `outcome`.
  Executable(Graph& source, cudaGraphInstantiateParams& outcome);

  [[nodiscard]] u64 flags() const { return flags_; }
  // Throws unless the node was in the graph at instantiation.
  Node& node(cudaGraphNode_t original);

  void replace_work(Call& call, cudaGraphNode_t original, Work work);
  // Takes the work of a graph of the same shape, or leaves all as it was.
  cudaGraphExecUpdateResultInfo update(const Graph& source);

  void launch(Call& call, const std::shared_ptr<Stream>& stream);

 private:
  void index_nodes();

  u64 flags_;
  std::shared_ptr<Graph> graph_;
  std::map<cudaGraphNode_t, Node*> nodes_;
  std::shared_ptr<const device::Command> last_launch_;
};

using Executables = Handles<cudaGraphExec_t, std::shared_ptr<Executable>, cudaErrorInvalidValue>;

}  // namespace warpsim::cuda
