// One launch of a graph. It has all that it needs, so that the body of a conditional node can be
// queued long after the call that launched it.
#pragma once

#include "common/graph.h"

namespace warpsim::cuda {

// Each node follows its dependencies. Those in a cycle, and behind one, are left out.
std::vector<const Node*> in_running_order(const Graph& graph);

// Notes which of its allocations a launch leaves in use. Throws if one already is, or if it would
// free one that is not.
void claim_memory(const Graph& graph, bool frees_first);

class Plan {
 public:
  using Mark = std::shared_ptr<const device::Command>;

  // The stream that it was launched in.
  struct Origin {
    const device::Context* context;
    u64 id;
  };

  // Throws if an operand is gone. With no `priority`, each kernel has its own.
  Plan(Call& call, device::Device& device, const Graph& graph, std::optional<int> priority);

  // Queues it all after `start`, under this stream's number, and returns its end.
  [[nodiscard]] Mark run(const Origin& stream, const Mark& start) const;

 private:
  struct Step {
    std::vector<size_t> after{};
    device::Device* device = nullptr;
    bool is_programmatic = false;  // all edges that lead to it
    std::function<std::vector<device::Command>(const Origin& stream)> commands{};
    std::shared_ptr<Event> recorded{};
    std::shared_ptr<Plan> child{};
  };

  Step step_for(Call& call, const Work& work);

  device::Scheduler& scheduler_;
  device::Device& device_;
  const std::optional<int> priority_;
  std::vector<Step> steps_;
  std::vector<std::shared_ptr<void>> kept_alive_;
};

}  // namespace warpsim::cuda
