#include "common/nodes.h"

#include <algorithm>

#include "common/executable.h"

namespace warpsim::cuda {
namespace {

bool contains(const Work& work, cudaGraph_t graph) {
  return std::ranges::any_of(graphs_in(work), [=](const std::shared_ptr<Graph>& inner) {
    return inner->handle == graph || std::ranges::any_of(inner->nodes, [=](const auto& node) {
             return contains(node->work, graph);
           });
  });
}

}  // namespace

cudaError_t add_node(const NewNode& node, const Describe& describe) {
  return call([&](Call& call) {
    require(node.handle != nullptr);
    Work work = describe(call);
    check(call, work);
    require(!contains(work, node.graph));
    const Node& added = graph_of(node.graph)
                            .add_new(std::move(work), list_of(node.dependencies, node.count),
                                     edges_of(node.edges, node.count));
    for (const std::shared_ptr<Graph>& inner : graphs_in(added.work)) take_from_program(*inner);
    if (const auto* choice = std::get_if<Conditional>(&added.work))
      choice->condition->is_used = true;
    *node.handle = added.handle;
  });
}

cudaError_t set_node(cudaGraphNode_t node, const Describe& describe) {
  return call([&](Call& call) { replace_work(call, node_of(node), describe(call)); });
}

cudaError_t set_node(cudaGraphExec_t executable, cudaGraphNode_t node, const Describe& describe) {
  return call([&](Call& call) {
    Executables::all()[executable]->replace_work(call, node, describe(call));
  });
}

}  // namespace warpsim::cuda
