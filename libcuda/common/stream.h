// Streams and events.
#pragma once

#include <vector>

#include "common/context.h"
#include "common/handles.h"
#include "common/launch_attributes.h"

namespace warpsim::cuda {

struct Capture;
class SharedEvent;

// A place in a capture: what the next node would depend on.
struct CapturePoint {
  std::shared_ptr<Capture> capture{};
  std::vector<cudaGraphNode_t> nodes{};
  std::vector<cudaGraphEdgeData> edges{};  // one for each node
  cudaGraphNode_t latest = nullptr;        // the last node that this stream added
};

struct Stream {
  Context& context;
  std::shared_ptr<device::Stream> queue;
  Attributes attributes{};
  CapturePoint captured{};
  // As on hardware, later launches still see the workspace of the stream's last cooperative one.
  std::array<u32, 32> environment{};

  void set(cudaLaunchAttributeID id, const cudaLaunchAttributeValue& value);
  [[nodiscard]] device::Device& device() const { return context.device; }
  [[nodiscard]] bool is_legacy() const { return queue->id == 0; }
};

struct Event {
  device::Device& device;
  const device::Context* owner;
  bool keeps_time = true;
  std::shared_ptr<SharedEvent> shared{};          // if other processes can open it
  std::shared_ptr<const device::Command> mark{};  // null until it is recorded
  CapturePoint captured{};

  void record(device::Scheduler& scheduler, std::shared_ptr<const device::Command> command);
  // What a wait for it must follow, also if another process recorded it.
  std::shared_ptr<const device::Command> latest(device::Scheduler& scheduler) const;
};

using Streams = Handles<cudaStream_t, std::shared_ptr<Stream>>;
using Events = Handles<cudaEvent_t, std::shared_ptr<Event>>;

// In the current context.
std::shared_ptr<Stream> create_stream(Call& call, bool waits_for_default, int priority);

// For work that no graph can hold. Throws if the stream is being captured.
std::shared_ptr<const device::Command> submit(Call& call, const std::shared_ptr<Stream>& stream,
                                              device::Command command);

}  // namespace warpsim::cuda
