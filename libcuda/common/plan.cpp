#include "common/plan.h"

#include <algorithm>
#include <utility>

namespace warpsim::cuda {
namespace {

using device::Command;

std::vector<Command> only(Command command) {
  std::vector<Command> commands;
  commands.push_back(std::move(command));
  return commands;
}

// Makes the model's work anew for each run. An empty copy or fill has none.
template <class Kind>
auto repeating(const Command& model) {
  const Kind* work = std::get_if<Kind>(&model.work);
  return [kept = work != nullptr ? std::optional(*work) : std::nullopt](const auto& /*stream*/) {
    return only(kept ? Command{.work = *kept} : Command{});
  };
}

// Which body runs next; none if it is past the last.
size_t choice_of(const Conditional& conditional, u64 bodies_run) {
  const u32 value =
      *reinterpret_cast<const u32*>(exec::host_pointer(conditional.condition->address));
  if (bodies_run != 0 && conditional.type != cudaGraphCondTypeWhile) return SIZE_MAX;
  if (conditional.type == cudaGraphCondTypeSwitch) return value;
  return value != 0 ? 0 : 1;
}

// Each allocation, with true, and each freeing, in the order in which they run.
void list_memory_nodes(const Graph& graph, std::vector<std::pair<GraphMemory*, bool>>& list) {
  for (const Node* node : in_running_order(graph)) {
    if (const auto* allocate = std::get_if<Allocate>(&node->work))
      list.emplace_back(allocate->memory.get(), true);
    if (const auto* free = std::get_if<Free>(&node->work))
      list.emplace_back(free->memory.get(), false);
    for (const std::shared_ptr<Graph>& inner : graphs_in(node->work))
      list_memory_nodes(*inner, list);
  }
}

}  // namespace

std::vector<const Node*> in_running_order(const Graph& graph) {
  std::map<const Node*, size_t> waiting_for;
  std::map<const Node*, std::vector<const Node*>> dependents;
  std::vector<const Node*> order;
  for (const std::unique_ptr<Node>& node : graph.nodes) {
    waiting_for[node.get()] = node->dependencies.size();
    if (node->dependencies.empty()) order.push_back(node.get());
    for (const Node::Dependency& dependency : node->dependencies)
      dependents[dependency.node].push_back(node.get());
  }
  for (size_t i = 0; i < order.size(); ++i) {
    for (const Node* dependent : dependents[order[i]]) {
      if (--waiting_for[dependent] == 0) order.push_back(dependent);
    }
  }
  return order;
}

void claim_memory(const Graph& graph, bool frees_first) {
  if (!graph.is_unique()) return;
  std::vector<std::pair<GraphMemory*, bool>> changes;
  list_memory_nodes(graph, changes);
  std::map<GraphMemory*, bool> before;
  try {
    for (const auto& [memory, is_used] : changes) {
      require(memory->is_in_use() != is_used || (is_used && frees_first));
      before.emplace(memory, memory->is_in_use());
      memory->set_in_use(is_used);
    }
  } catch (...) {
    for (const auto& [memory, was_used] : before) memory->set_in_use(false);
    for (const auto& [memory, was_used] : before) memory->set_in_use(was_used);
    throw;
  }
}

Plan::Plan(Call& call, device::Device& device, const Graph& graph, std::optional<int> priority)
    : scheduler_(call.system.scheduler()), device_(device), priority_(priority) {
  for (const auto& [handle, references] : graph.user_objects)
    kept_alive_.push_back(references.object);
  std::map<const Node*, size_t> places;
  for (const Node* node : in_running_order(graph)) {
    Step step = node->is_enabled ? step_for(call, node->work) : Step{.device = &device_};
    for (const Node::Dependency& dependency : node->dependencies)
      step.after.push_back(places.at(dependency.node));
    step.is_programmatic =
        !step.after.empty() &&
        std::ranges::all_of(node->dependencies, [](const Node::Dependency& each) {
          return each.edge.type == cudaGraphDependencyTypeProgrammatic;
        });
    places[node] = steps_.size();
    steps_.push_back(std::move(step));
  }
}

Plan::Step Plan::step_for(Call& call, const Work& work) {
  Step step{.device = &device_};
  std::vector<std::shared_ptr<Plan>> inner;
  for (const std::shared_ptr<Graph>& graph : graphs_in(work))
    inner.push_back(std::make_shared<Plan>(call, device_, *graph, priority_));

  if (const auto* launch = std::get_if<KernelLaunch>(&work)) {
    step.device = &launch->context->device;
    KernelLaunch own = *launch;
    if (priority_) own.attributes[cudaLaunchAttributePriority].priority = *priority_;
    step.commands = [own = std::move(own)](const Origin&) { return only(command_for(own)); };
  } else if (const auto* copy = std::get_if<Copy>(&work)) {
    step.commands = repeating<device::Transfer>(command_for(call, device_, *copy));
  } else if (const auto* fill = std::get_if<Fill>(&work)) {
    step.commands = repeating<device::Transfer>(command_for(call, device_, *fill));
  } else if (const auto* host = std::get_if<HostCall>(&work)) {
    step.commands =
        repeating<device::HostCall>(command_for([host = *host] { host.function(host.data); }));
  } else if (const auto* record = std::get_if<EventRecord>(&work)) {
    step.recorded = Events::all()[record->event];
  } else if (const auto* wait = std::get_if<EventWait>(&work)) {
    step.commands = [this, event = Events::all()[wait->event]](const Origin&) {
      return only({.after = {event->latest(scheduler_)}});
    };
  } else if (const auto* allocate = std::get_if<Allocate>(&work)) {
    kept_alive_.push_back(allocate->memory);
  } else if (const auto* free = std::get_if<Free>(&work)) {
    kept_alive_.push_back(free->memory);
  } else if (const auto* other = std::get_if<OtherWork>(&work)) {
    step.commands = [make = other->commands](const Origin&) { return make(); };
  } else if (const auto* conditional = std::get_if<Conditional>(&work)) {
    step.commands = [inner, choice = Conditional{conditional->condition, conditional->type}](
                        const Origin& stream) {
      const auto run_next_body = [=, bodies_run = u64{0}](const Mark& start) mutable -> Mark {
        const size_t body = choice_of(choice, bodies_run++);
        return body < inner.size() ? inner[body]->run(stream, start) : nullptr;
      };
      return only({.work = device::Choice{run_next_body}});
    };
  } else if (!inner.empty()) {
    step.child = inner[0];
  }
  return step;
}

Plan::Mark Plan::run(const Origin& stream, const Mark& start) const {
  // A chain of nodes shares one queue.
  std::vector<std::shared_ptr<device::Stream>> queues;
  std::vector<Mark> ends;
  for (const Step& step : steps_) {
    std::shared_ptr<device::Stream> queue;
    Command ready{.after = {start}};
    for (const size_t before : step.after) {
      ready.after.push_back(ends[before]);
      if (queues[before]->last == ends[before] && &queues[before]->device == step.device)
        queue = queues[before];
    }
    if (!queue)
      queue =
          std::make_shared<device::Stream>(device::Stream{*step.device, stream.context, stream.id});
    const Mark is_ready = scheduler_.spawn(queue, std::move(ready));
    if (step.child) scheduler_.spawn(queue, {.after = {step.child->run(stream, is_ready)}});
    if (step.commands) {
      for (Command& command : step.commands(stream)) {
        command.follows_in_graph = !step.after.empty();
        if (auto* kernel = std::get_if<device::KernelRun>(&command.work))
          kernel->may_start_early = step.is_programmatic;
        scheduler_.spawn(queue, std::move(command));
      }
    }
    if (step.recorded) step.recorded->record(scheduler_, is_ready);
    ends.push_back(queue->last);
    queues.push_back(queue);
  }
  ends.push_back(start);
  return scheduler_.spawn(
      std::make_shared<device::Stream>(device::Stream{device_, stream.context, stream.id}),
      {.after = std::move(ends)});
}

}  // namespace warpsim::cuda
