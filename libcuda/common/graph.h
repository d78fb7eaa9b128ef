// Graphs: work and its order, as a program builds or captures them.
#pragma once

#include <variant>

#include "common/copy.h"
#include "common/kernel.h"
#include "common/pool.h"

namespace warpsim::cuda {

struct Graph;

// The word that decides a conditional node. Its handle is its address, where kernels store to it.
struct Condition {
  Condition(device::AddressSpace& space, u32 device, std::optional<u32> start);
  Condition(const Condition&) = delete;
  ~Condition();

  device::AddressSpace& memory;
  const u64 address;
  const std::optional<u32> value_at_launch;
  bool is_used = false;
};

struct HostCall {
  cudaHostFn_t function;
  void* data;
};
struct EventRecord {
  cudaEvent_t event;
};
struct EventWait {
  cudaEvent_t event;
};
struct ChildGraph {
  std::shared_ptr<Graph> graph;
};
struct Allocate {
  std::shared_ptr<GraphMemory> memory;
};
struct Free {
  std::shared_ptr<GraphMemory> memory;
};
struct Conditional {
  std::shared_ptr<Condition> condition;
  cudaGraphConditionalNodeType type;
  std::vector<std::shared_ptr<Graph>> bodies;
  std::vector<cudaGraph_t> body_handles{};
};
// A kind of node that only one API has. Its commands run one after another.
struct OtherWork {
  cudaGraphNodeType type;
  std::function<std::vector<device::Command>()> commands;
  std::shared_ptr<void> parameters;
};

using Work = std::variant<std::monostate, KernelLaunch, Copy, Fill, HostCall, EventRecord,
                          EventWait, ChildGraph, Allocate, Free, Conditional, OtherWork>;

cudaGraphNodeType type_of(const Work& work);
// The graphs within it.
std::span<const std::shared_ptr<Graph>> graphs_in(const Work& work);
// Throws if the work could not be done.
void check(Call& call, const Work& work);
// During it, the program's calls of the API are refused.
device::Command command_for(std::function<void()> host_function);

struct Node {
  struct Dependency {
    Node* node;
    cudaGraphEdgeData edge;
  };

  Node(Graph& parent, Work content);
  Node(const Node&) = delete;
  ~Node();

  // The edge must be new.
  void depend_on(cudaGraphNode_t other, cudaGraphEdgeData edge);

  Graph& graph;
  const cudaGraphNode_t handle;
  Work work;
  std::vector<Dependency> dependencies;
  cudaGraphNode_t original = nullptr;  // in a clone
  bool is_enabled = true;
};

// The last reference calls the program's destructor.
struct UserObjectReferences {
  std::shared_ptr<void> object;
  u64 count = 0;
};

struct Graph {
  Graph();
  Graph(const Graph&) = delete;
  ~Graph();

  // `edges` is empty, or has one for each dependency.
  Node& add(Work work, std::span<const cudaGraphNode_t> dependencies,
            std::span<const cudaGraphEdgeData> edges);
  // The same for a node of the program's, which must also keep the rules for freeing memory.
  Node& add_new(Work work, std::span<const cudaGraphNode_t> dependencies,
                std::span<const cudaGraphEdgeData> edges);
  [[nodiscard]] std::shared_ptr<Graph> clone() const;
  // With those of the graphs within.
  [[nodiscard]] std::vector<Node*> all_nodes() const;
  [[nodiscard]] bool holds(std::initializer_list<cudaGraphNodeType> types) const;
  // Such a graph cannot be copied, and has one executable at a time.
  [[nodiscard]] bool is_unique() const {
    return holds(
        {cudaGraphNodeTypeMemAlloc, cudaGraphNodeTypeMemFree, cudaGraphNodeTypeConditional});
  }

  const cudaGraph_t handle;
  std::vector<std::unique_ptr<Node>> nodes;  // in order of creation
  std::vector<std::shared_ptr<Condition>> conditions;
  std::map<cudaUserObject_t, UserObjectReferences> user_objects;
  std::weak_ptr<const Graph> instance;  // its latest executable's
  std::shared_ptr<Graph> of_program;    // itself, while the program and no node owns it
};

using Graphs = Handles<cudaGraph_t, Graph*, cudaErrorInvalidValue>;
using Nodes = Handles<cudaGraphNode_t, Node*, cudaErrorInvalidValue>;

inline Graph& graph_of(cudaGraph_t handle) { return *Graphs::all()[handle]; }
inline Node& node_of(cudaGraphNode_t handle) { return *Nodes::all()[handle]; }

// Throws if the node is of another kind.
template <class Kind>
Kind& work_of(cudaGraphNode_t node) {
  return output(std::get_if<Kind>(&node_of(node).work));
}

// Returns its handle.
cudaGraph_t give_to_program(const std::shared_ptr<Graph>& graph);

// Null if it belongs to a node. Else the graph ends with what this returns.
inline std::shared_ptr<Graph> take_from_program(Graph& graph) {
  return std::move(graph.of_program);
}

// Gives a node other work of the same kind.
void replace_work(Call& call, Node& node, Work work);

inline bool is_same(cudaGraphEdgeData a, cudaGraphEdgeData b) {
  return a.from_port == b.from_port && a.type == b.type;
}

inline std::span<const cudaGraphEdgeData> edges_of(const cudaGraphEdgeData* first, size_t count) {
  return {first, first == nullptr ? 0 : count};
}

}  // namespace warpsim::cuda
