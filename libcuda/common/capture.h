// Stream capture: work goes into a graph instead of a queue. A call that a capture forbids fails,
// and also spoils that capture.
#pragma once

#include "common/graph.h"

namespace warpsim::cuda {

struct Capture {
  u64 id;
  cudaGraph_t graph;
  bool owns_graph;
  cudaStreamCaptureMode mode;
  std::thread::id thread;
  std::vector<std::shared_ptr<Stream>> streams;  // the first began it; none once it has ended
  bool is_spoiled = false;
};

// Into a new graph if `graph` is null.
void begin_capture(const std::shared_ptr<Stream>& stream, cudaStreamCaptureMode mode,
                   cudaGraph_t graph, std::span<const cudaGraphNode_t> dependencies,
                   std::span<const cudaGraphEdgeData> edges);
cudaGraph_t end_capture(Stream& stream);
cudaStreamCaptureStatus capture_status(const Stream& stream);
void add_capture_dependencies(Stream& stream, std::span<const cudaGraphNode_t> nodes,
                              std::span<const cudaGraphEdgeData> edges, bool replaces);
// These end the captures that began there.
void abandon_captures(const Stream& stream);
void abandon_captures(const Context& context);

// Adds a node if the stream is being captured, and returns whether it is.
bool capture(Call& call, Stream& stream, const Work& work);

void record_event(Call& call, cudaEvent_t event, const std::shared_ptr<Stream>& stream,
                  bool is_external);
void wait_for_event(Call& call, cudaEvent_t event, const std::shared_ptr<Stream>& stream,
                    bool is_external);

// For calls that wait for, or look at, the work of these.
void forbid_capture(const Stream& stream);
void forbid_capture(const Event& event);
void forbid_capture(const Context& context);
// For calls such as cudaMalloc, which a capture would miss. The modes decide which captures object.
void forbid_unsafe_call();

}  // namespace warpsim::cuda
