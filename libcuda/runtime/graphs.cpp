// Graphs: their shape and their launch. The kinds of node are in nodes.cpp.
#include <algorithm>
#include <fstream>

#include "common/capture.h"
#include "common/executable.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

struct Edge {
  cudaGraphNode_t from;
  cudaGraphNode_t to;
  cudaGraphEdgeData data;
};

// Those that start at `from` and end at `to`, where these are not null.
std::vector<Edge> edges_in(const Graph& graph, const Node* from = nullptr,
                           const Node* to = nullptr) {
  std::vector<Edge> edges;
  for (const std::unique_ptr<Node>& node : graph.nodes) {
    if (to != nullptr && to != node.get()) continue;
    for (const Node::Dependency& before : node->dependencies) {
      if (from == nullptr || from == before.node)
        edges.push_back({before.node->handle, node->handle, before.edge});
    }
  }
  return edges;
}

// With no list to fill, the program asks how many there are. Spare places are cleared.
void report_edges(const std::vector<Edge>& edges, cudaGraphNode_t* from, cudaGraphNode_t* to,
                  cudaGraphEdgeData* data, size_t* count) {
  size_t& room = output(count);
  if (from == nullptr && to == nullptr) {
    require(data == nullptr);
    room = edges.size();
    return;
  }
  require(room != 0);
  for (size_t i = 0; i < room; ++i) {
    const Edge edge = i < edges.size() ? edges[i] : Edge{};
    require(data != nullptr || (edge.data.from_port | edge.data.type) == 0, cudaErrorLossyQuery);
    if (from != nullptr) from[i] = edge.from;
    if (to != nullptr) to[i] = edge.to;
    if (data != nullptr) data[i] = edge.data;
  }
  room = std::min(room, edges.size());
}

void report_nodes(cudaGraph_t graph, bool only_roots, cudaGraphNode_t* nodes, size_t* count) {
  std::vector<Edge> found;
  for (const std::unique_ptr<Node>& node : graph_of(graph).nodes) {
    if (!only_roots || node->dependencies.empty()) found.push_back({node->handle});
  }
  report_edges(found, nodes, nullptr, nullptr, count);
}

// An allocation's lifetime rests on the edges that were there when it was made.
void require_no_memory_nodes(const Graph& graph) {
  require(!graph.holds({cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree}),
          cudaErrorNotSupported);
}

std::string label_of(const Node& node) {
  constexpr const char* kNames[] = {
      "",          "MEMCPY",     "MEMSET",       "HOST",       "GRAPH",
      "EMPTY",     "EVENT_WAIT", "EVENT_RECORD", "",           "",
      "MEM_ALLOC", "MEM_FREE",   "BATCH_MEM_OP", "CONDITIONAL"};
  const auto* launch = std::get_if<KernelLaunch>(&node.work);
  return launch != nullptr ? launch->function.kernel->symbol : kNames[type_of(node.work)];
}

std::string dot_of(const Graph& graph) {
  const auto name = [](const void* handle) { return fmt::format("\"{}\"", handle); };
  std::string text = fmt::format("subgraph \"cluster_{}\" {{\n", static_cast<void*>(graph.handle));
  for (const std::unique_ptr<Node>& node : graph.nodes) {
    text += fmt::format("{} [label=\"{}\"];\n", name(node->handle), label_of(*node));
    for (const std::shared_ptr<Graph>& inner : graphs_in(node->work)) text += dot_of(*inner);
  }
  for (const Edge& edge : edges_in(graph))
    text += fmt::format("{} -> {};\n", name(edge.from), name(edge.to));
  return text + "}\n";
}

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return call([=](Call&) {
    require(graph != nullptr && flags == 0);
    *graph = give_to_program(std::make_shared<Graph>());
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([=](Call&) { require(take_from_program(graph_of(graph)) != nullptr); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t original) {
  return call([=](Call&) {
    require(clone != nullptr);
    require(!graph_of(original).is_unique(), cudaErrorNotSupported);
    *clone = give_to_program(graph_of(original).clone());
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original,
                                     cudaGraph_t clone) {
  return call([=](Call&) {
    const std::vector<Node*> nodes = graph_of(clone).all_nodes();
    const auto found = std::ranges::find(nodes, node_of(original).handle, &Node::original);
    require(found != nodes.end());
    output(node) = (*found)->handle;
  });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  return call([=](Call&) { output(type) = type_of(node_of(node).work); });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t handle) {
  return call([=](Call&) {
    const Node* doomed = &node_of(handle);
    Graph& graph = doomed->graph;
    require_no_memory_nodes(graph);
    for (const std::unique_ptr<Node>& node : graph.nodes)
      std::erase_if(node->dependencies, [=](const auto& before) { return before.node == doomed; });
    std::erase_if(graph.nodes, [=](const auto& node) { return node.get() == doomed; });
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call([=](Call&) { report_nodes(graph, false, nodes, count); });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call([=](Call&) { report_nodes(graph, true, nodes, count); });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              cudaGraphEdgeData* data, size_t* count) {
  return call([=](Call&) {
    require((from == nullptr) == (to == nullptr));
    report_edges(edges_in(graph_of(graph)), from, to, data, count);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t handle, cudaGraphNode_t* nodes,
                                         cudaGraphEdgeData* data, size_t* count) {
  return call([=](Call&) {
    const Node& node = node_of(handle);
    report_edges(edges_in(node.graph, nullptr, &node), nodes, nullptr, data, count);
  });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t handle, cudaGraphNode_t* nodes,
                                           cudaGraphEdgeData* data, size_t* count) {
  return call([=](Call&) {
    const Node& node = node_of(handle);
    report_edges(edges_in(node.graph, &node), nullptr, nodes, data, count);
  });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t handle, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData* data,
                                     size_t count) {
  return call([=](Call&) {
    const Graph& graph = graph_of(handle);
    for (size_t i = 0; i < count; ++i) {
      Node& node = node_of(list_of(to, count)[i]);
      require(&node.graph == &graph);
      node.depend_on(list_of(from, count)[i], data == nullptr ? cudaGraphEdgeData{} : data[i]);
    }
  });
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t handle, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, const cudaGraphEdgeData* data,
                                        size_t count) {
  return call([=](Call&) {
    const Graph& graph = graph_of(handle);
    require_no_memory_nodes(graph);
    for (size_t i = 0; i < count; ++i) {
      Node& node = node_of(list_of(to, count)[i]);
      const Node* before = &node_of(list_of(from, count)[i]);
      const cudaGraphEdgeData edge = data == nullptr ? cudaGraphEdgeData{} : data[i];
      require(&node.graph == &graph);
      require(std::erase_if(node.dependencies, [&](const Node::Dependency& each) {
                return each.node == before && is_same(each.edge, edge);
              }) != 0);
    }
  });
}

// The flags ask for more detail, of which this gives none.
cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned /*flags*/) {
  return call([=](Call&) {
    require(path != nullptr);
    const std::string text = dot_of(graph_of(graph));
    std::ofstream file(path);
    file << "digraph dot {\n" << text << "}\n" << std::flush;
    require(file.good(), cudaErrorOperatingSystem);
  });
}

cudaError_t cudaGraphInstantiateWithParams(cudaGraphExec_t* executable, cudaGraph_t graph,
                                           cudaGraphInstantiateParams* parameters) {
  return call([=](Call& call) {
    output(parameters).errNode_out = nullptr;
    parameters->result_out = cudaGraphInstantiateError;
    require(executable != nullptr);
    forbid_unsafe_call();
    *executable = Executables::all().add(std::make_shared<Executable>(graph_of(graph), *parameters),
                                         &call.context());
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  // An upload needs a stream, which only the other call takes.
  if ((flags & cudaGraphInstantiateFlagUpload) != 0) return call([](Call&) { require(false); });
  cudaGraphInstantiateParams parameters{flags};
  return cudaGraphInstantiateWithParams(executable, graph, &parameters);
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecGetFlags(cudaGraphExec_t executable, unsigned long long* flags) {
  return call([=](Call&) { output(flags) = Executables::all()[executable]->flags(); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call([=](Call&) { Executables::all().remove(executable); });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* info) {
  return call([=](Call&) {
    output(info) = {cudaGraphExecUpdateError};
    *info = Executables::all()[executable]->update(graph_of(graph));
    require(info->result == cudaGraphExecUpdateSuccess, cudaErrorGraphExecUpdateFailure);
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return call([=](Call& call) {
    require(Executables::all().find(executable) != nullptr);
    submit(call, call.stream(stream), {});
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t handle, cudaStream_t stream) {
  return call([=](Call& call) {
    const std::shared_ptr<Executable> executable = Executables::all()[handle];
    executable->launch(call, call.stream(stream));
  });
}
