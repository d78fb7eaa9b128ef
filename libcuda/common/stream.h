// Streams and events.
#pragma once

#include <vector>

#include "common/context.h"
#include "common/handles.h"

namespace warpsim::cuda {

struct Capture;

constexpr int kLeastPriority = 0;
constexpr int kGreatestPriority = -5;

// Of a stream or a kernel node, as the program set them.
using Attributes = std::map<cudaLaunchAttributeID, cudaLaunchAttributeValue>;

// A place in a capture: what the next node would depend on.
struct CapturePoint {
  std::shared_ptr<Capture> capture{};
  std::vector<cudaGraphNode_t> nodes{};
  std::vector<cudaGraphEdgeData> edges{};  // one for each node
};

struct Stream {
  Context& context;
  std::shared_ptr<device::Stream> queue;
  Attributes attributes{};
  CapturePoint captured{};

  [[nodiscard]] device::Device& device() const { return context.device; }
  [[nodiscard]] bool is_legacy() const { return queue->id == 0; }
};

struct Event {
  device::Device& device;
  bool keeps_time = true;
  std::shared_ptr<const device::Command> mark{};  // null until it is recorded
  CapturePoint captured{};
};

using Streams = Handles<cudaStream_t, std::shared_ptr<Stream>>;
using Events = Handles<cudaEvent_t, std::shared_ptr<Event>>;

// In the current context.
std::shared_ptr<Stream> create_stream(Call& call, bool waits_for_default, int priority);

// For work that no graph can hold. Throws if the stream is being captured.
std::shared_ptr<const device::Command> submit(Call& call, const std::shared_ptr<Stream>& stream,
                                              device::Command command);

}  // namespace warpsim::cuda
