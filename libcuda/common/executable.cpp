#include "common/executable.h"

#include <algorithm>

#include "common/capture.h"
#include "common/plan.h"

namespace warpsim::cuda {
namespace {

std::vector<std::shared_ptr<Condition>> conditions_in(const Graph& graph) {
  std::vector<std::shared_ptr<Condition>> all = graph.conditions;
  for (const Node* node : graph.all_nodes()) {
    for (const std::shared_ptr<Graph>& inner : graphs_in(node->work))
      all.insert(all.end(), inner->conditions.begin(), inner->conditions.end());
  }
  return all;
}

bool has_cycle(const Graph& graph) {
  const auto is_cyclic = [](const Graph& each) {
    return in_running_order(each).size() != each.nodes.size();
  };
  for (const Node* node : graph.all_nodes()) {
    for (const std::shared_ptr<Graph>& inner : graphs_in(node->work)) {
      if (is_cyclic(*inner)) return true;
    }
  }
  return is_cyclic(graph);
}

// The body of a conditional node runs on the GPU alone.
bool has_host_work_in_body(const Graph& graph) {
  return std::ranges::any_of(graph.all_nodes(), [](const Node* node) {
    return type_of(node->work) == cudaGraphNodeTypeConditional &&
           std::ranges::any_of(graphs_in(node->work), [](const std::shared_ptr<Graph>& body) {
             return body->holds({cudaGraphNodeTypeHost, cudaGraphNodeTypeEventRecord,
                                 cudaGraphNodeTypeWaitEvent, cudaGraphNodeTypeMemAlloc,
                                 cudaGraphNodeTypeMemFree});
           });
  });
}

bool is_cooperative(const Work& work) {
  const auto* launch = std::get_if<KernelLaunch>(&work);
  return launch != nullptr && shape_of(*launch).is_cooperative;
}

// Only the address and the value of a fill of several rows may change, and no copy of them.
bool may_become(const Work& work, const Work& other) {
  if (const auto* copy = std::get_if<Copy>(&work)) {
    const auto is_one_row = [](const Copy& each) {
      return each.extent.height * each.extent.depth == 1;
    };
    return is_one_row(*copy) && is_one_row(std::get<Copy>(other));
  }
  if (const auto* fill = std::get_if<Fill>(&work)) {
    const Fill& next = std::get<Fill>(other);
    return fill->extent.height == next.extent.height &&
           (fill->extent.height == 1 ||
            (fill->extent.width == next.extent.width && fill->to.pitch == next.to.pitch));
  }
  if (const auto* conditional = std::get_if<Conditional>(&work))
    return conditional->type == std::get<Conditional>(other).type;
  return true;
}

// Nodes are paired in order of creation.
cudaGraphExecUpdateResultInfo compare(const Graph& graph, const Graph& next) {
  if (graph.nodes.size() != next.nodes.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  std::map<const Node*, const Node*> partners;
  for (size_t i = 0; i < graph.nodes.size(); ++i)
    partners[graph.nodes[i].get()] = next.nodes[i].get();
  for (const std::unique_ptr<Node>& node : graph.nodes) {
    const Node& other = *partners.at(node.get());
    const auto inner = graphs_in(node->work);
    if (node->dependencies.size() != other.dependencies.size())
      return {cudaGraphExecUpdateErrorTopologyChanged, other.handle};
    for (size_t i = 0; i < other.dependencies.size(); ++i) {
      const Node* before = other.dependencies[i].node;
      if (partners.at(node->dependencies[i].node) != before ||
          !is_same(node->dependencies[i].edge, other.dependencies[i].edge))
        return {cudaGraphExecUpdateErrorTopologyChanged, other.handle, before->handle};
    }
    if (type_of(node->work) != type_of(other.work))
      return {cudaGraphExecUpdateErrorNodeTypeChanged, other.handle};
    if (!may_become(node->work, other.work) || inner.size() != graphs_in(other.work).size())
      return {cudaGraphExecUpdateErrorParametersChanged, other.handle};
    if (is_cooperative(node->work) != is_cooperative(other.work))
      return {cudaGraphExecUpdateErrorAttributesChanged, other.handle};
    for (size_t i = 0; i < inner.size(); ++i) {
      const cudaGraphExecUpdateResultInfo info = compare(*inner[i], *graphs_in(other.work)[i]);
      if (info.result != cudaGraphExecUpdateSuccess) return info;
    }
  }
  return {};
}

// A clone of `next` that answers to the names of `graph`, which has the same shape.
std::shared_ptr<Graph> successor(const Graph& graph, const Graph& next) {
  std::shared_ptr<Graph> copy = next.clone();
  const std::vector<Node*> before = graph.all_nodes();
  const std::vector<Node*> after = copy->all_nodes();
  for (size_t i = 0; i < before.size(); ++i) {
    after[i]->original = before[i]->original;
    after[i]->is_enabled = before[i]->is_enabled;
  }
  return copy;
}

}  // namespace

Executable::Executable(Graph& source, cudaGraphInstantiateParams& outcome) : flags_(outcome.flags) {
  constexpr u64 kKnownFlags = cudaGraphInstantiateFlagAutoFreeOnLaunch |
                              cudaGraphInstantiateFlagUpload |
                              cudaGraphInstantiateFlagUseNodePriority;
  outcome.result_out = cudaGraphInstantiateError;
  if ((flags_ & cudaGraphInstantiateFlagDeviceLaunch) != 0)
    fail(Status::kNotSimulated, "launching graphs from kernels is not supported");
  require((flags_ & ~kKnownFlags) == 0);
  flags_ &= ~u64{cudaGraphInstantiateFlagUpload};
  require(!source.is_unique() || source.instance.expired(), cudaErrorNotSupported);
  outcome.result_out = cudaGraphInstantiateInvalidStructure;
  require(!has_cycle(source));
  outcome.result_out = cudaGraphInstantiateNodeOperationNotSupported;
  require(!has_host_work_in_body(source));
  outcome.result_out = cudaGraphInstantiateConditionalHandleUnused;
  require(std::ranges::all_of(conditions_in(source), &Condition::is_used));
  outcome.result_out = cudaGraphInstantiateSuccess;
  source.instance = graph_ = source.clone();
  index_nodes();
}

void Executable::index_nodes() {
  nodes_.clear();
  for (Node* node : graph_->all_nodes()) nodes_[node->original] = node;
}

Node& Executable::node(cudaGraphNode_t original) {
  require(nodes_.contains(original));
  return *nodes_.at(original);
}

void Executable::replace_work(Call& call, cudaGraphNode_t original, Work work) {
  Node& target = node(original);
  require(type_of(target.work) == type_of(work) && may_become(target.work, work));
  auto* child = std::get_if<ChildGraph>(&work);
  if (child != nullptr) {
    const Graph& present = *std::get<ChildGraph>(target.work).graph;
    require(compare(present, *child->graph).result == cudaGraphExecUpdateSuccess);
    child->graph = successor(present, *child->graph);
  }
  cuda::replace_work(call, target, std::move(work));
  if (child != nullptr) index_nodes();
}

cudaGraphExecUpdateResultInfo Executable::update(const Graph& source) {
  const cudaGraphExecUpdateResultInfo info = compare(*graph_, source);
  if (info.result == cudaGraphExecUpdateSuccess) {
    graph_ = successor(*graph_, source);
    index_nodes();
  }
  return info;
}

void Executable::launch(Call& call, const std::shared_ptr<Stream>& stream) {
  forbid_capture(*stream);
  std::optional<int> priority;
  if ((flags_ & cudaGraphInstantiateFlagUseNodePriority) == 0) priority = stream->queue->priority;
  const auto plan = std::make_shared<Plan>(call, stream->device(), *graph_, priority);
  claim_memory(*graph_, (flags_ & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0);

  device::Command start;
  start.after = {last_launch_};
  start.work = device::Transfer{[conditions = conditions_in(*graph_)] {
    for (const std::shared_ptr<Condition>& condition : conditions) {
      if (condition->value_at_launch)
        *reinterpret_cast<u32*>(exec::host_pointer(condition->address)) =
            *condition->value_at_launch;
    }
  }};
  device::Command end;
  end.after = {plan->run({stream->queue->context, stream->queue->id},
                         submit(call, stream, std::move(start)))};
  // The program may destroy the graph at once, but what it holds must last.
  end.work = device::Transfer{[plan] {}};
  last_launch_ = call.system.scheduler().submit(stream->queue, std::move(end));
}

}  // namespace warpsim::cuda
