#include "common/graph.h"

#include <algorithm>

namespace warpsim::cuda {
namespace {

Work clone_of(Work work) {
  if (auto* child = std::get_if<ChildGraph>(&work)) child->graph = child->graph->clone();
  if (auto* conditional = std::get_if<Conditional>(&work)) {
    for (std::shared_ptr<Graph>& body : conditional->bodies) body = body->clone();
  }
  return work;
}

void check_edge(const Node& from, const Node& to, cudaGraphEdgeData edge) {
  const auto is_kernel = [](const Node& node) {
    return type_of(node.work) == cudaGraphNodeTypeKernel;
  };
  require(edge.to_port == 0 && edge.from_port <= cudaGraphKernelNodePortLaunchCompletion &&
          edge.type <= cudaGraphDependencyTypeProgrammatic);
  require(edge.from_port == 0 || is_kernel(from));
  require(edge.type == cudaGraphDependencyTypeDefault || (is_kernel(from) && is_kernel(to)));
}

}  // namespace

Condition::Condition(device::AddressSpace& space, u32 device, std::optional<u32> start)
    : memory(space),
      address(space.allocate({.bytes = sizeof(u32),
                              .kind = device::MemoryKind::kInternal,
                              .device = device,
                              .survives_reset = true})),
      value_at_launch(start) {
  *reinterpret_cast<u32*>(exec::host_pointer(address)) = 0;
}

Condition::~Condition() { memory.release(address); }

cudaGraphNodeType type_of(const Work& work) {
  // In the order of the variant.
  constexpr cudaGraphNodeType kTypes[] = {
      cudaGraphNodeTypeEmpty,     cudaGraphNodeTypeKernel,     cudaGraphNodeTypeMemcpy,
      cudaGraphNodeTypeMemset,    cudaGraphNodeTypeHost,       cudaGraphNodeTypeEventRecord,
      cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeGraph,      cudaGraphNodeTypeMemAlloc,
      cudaGraphNodeTypeMemFree,   cudaGraphNodeTypeConditional};
  const auto* other = std::get_if<OtherWork>(&work);
  return other != nullptr ? other->type : kTypes[work.index()];
}

std::span<const std::shared_ptr<Graph>> graphs_in(const Work& work) {
  if (const auto* child = std::get_if<ChildGraph>(&work)) return {&child->graph, 1};
  if (const auto* conditional = std::get_if<Conditional>(&work)) return conditional->bodies;
  return {};
}

void check(Call& call, const Work& work) {
  if (const auto* launch = std::get_if<KernelLaunch>(&work)) command_for(*launch);
  if (const auto* copy = std::get_if<Copy>(&work)) {
    require(!copy->extent.is_empty());
    command_for(call, call.device(), *copy);
  }
  if (const auto* fill = std::get_if<Fill>(&work)) {
    require(!fill->extent.is_empty());
    command_for(call, call.device(), *fill);
  }
  if (const auto* host = std::get_if<HostCall>(&work)) require(host->function != nullptr);
  if (const auto* record = std::get_if<EventRecord>(&work))
    require(Events::all().find(record->event) != nullptr);
  if (const auto* wait = std::get_if<EventWait>(&work))
    require(Events::all().find(wait->event) != nullptr);
}

device::Command command_for(std::function<void()> host_function) {
  return {.work = device::HostCall{[function = std::move(host_function)] {
            this_thread().is_in_callback = true;
            function();
            this_thread().is_in_callback = false;
          }}};
}

Node::Node(Graph& parent, Work content)
    : graph(parent), handle(Nodes::all().add(this)), work(std::move(content)) {}

Node::~Node() { Nodes::all().erase(handle); }

void Node::depend_on(cudaGraphNode_t other, cudaGraphEdgeData edge) {
  Node& before = node_of(other);
  require(&before.graph == &graph && &before != this &&
          std::ranges::count(dependencies, &before, &Dependency::node) == 0);
  check_edge(before, *this, edge);
  dependencies.push_back({&before, edge});
}

Graph::Graph() : handle(Graphs::all().add(this)) {}

Graph::~Graph() { Graphs::all().erase(handle); }

Node& Graph::add(Work work, std::span<const cudaGraphNode_t> dependencies,
                 std::span<const cudaGraphEdgeData> edges) {
  auto node = std::make_unique<Node>(*this, std::move(work));
  for (size_t i = 0; i < dependencies.size(); ++i)
    node->depend_on(dependencies[i], edges.empty() ? cudaGraphEdgeData{} : edges[i]);
  return *nodes.emplace_back(std::move(node));
}

// Memory is freed once by its own graph, or else at most once by each of any others.
Node& Graph::add_new(Work work, std::span<const cudaGraphNode_t> dependencies,
                     std::span<const cudaGraphEdgeData> edges) {
  if (const auto* free = std::get_if<Free>(&work)) {
    const GraphMemory& memory = *free->memory;
    require(!memory.freed_in.contains(handle) && !memory.freed_in.contains(memory.allocated_in) &&
            (memory.allocated_in != handle || memory.freed_in.empty()));
  }
  Node& node = add(std::move(work), dependencies, edges);
  if (const auto* allocate = std::get_if<Allocate>(&node.work))
    allocate->memory->allocated_in = handle;
  if (const auto* free = std::get_if<Free>(&node.work)) free->memory->freed_in.insert(handle);
  return node;
}

std::shared_ptr<Graph> Graph::clone() const {
  auto copy = std::make_shared<Graph>();
  copy->conditions = conditions;
  copy->user_objects = user_objects;
  std::map<const Node*, Node*> twins;
  for (const std::unique_ptr<Node>& node : nodes) {
    Node* twin = twins[node.get()] = &copy->add(clone_of(node->work), {}, {});
    twin->original = node->handle;
  }
  for (const auto& [node, twin] : twins) {
    for (const Node::Dependency& dependency : node->dependencies)
      twin->dependencies.push_back({twins.at(dependency.node), dependency.edge});
  }
  return copy;
}

std::vector<Node*> Graph::all_nodes() const {
  std::vector<Node*> all;
  for (const std::unique_ptr<Node>& node : nodes) {
    all.push_back(node.get());
    for (const std::shared_ptr<Graph>& inner : graphs_in(node->work))
      std::ranges::copy(inner->all_nodes(), std::back_inserter(all));
  }
  return all;
}

bool Graph::holds(std::initializer_list<cudaGraphNodeType> types) const {
  return std::ranges::any_of(all_nodes(), [types](const Node* node) {
    return std::ranges::count(types, type_of(node->work)) != 0;
  });
}

cudaGraph_t give_to_program(const std::shared_ptr<Graph>& graph) {
  graph->of_program = graph;
  return graph->handle;
}

void replace_work(Call& call, Node& node, Work work) {
  require(type_of(work) == type_of(node.work));
  if (auto* launch = std::get_if<KernelLaunch>(&work))
    launch->attributes = std::get<KernelLaunch>(node.work).attributes;
  check(call, work);
  node.work = std::move(work);
}

}  // namespace warpsim::cuda
