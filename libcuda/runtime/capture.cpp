// Capturing streams into graphs.
#include "common/capture.h"

#include <utility>

#include "runtime/call.h"

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return call([=](Call& call) { begin_capture(call.stream(stream), mode, nullptr, {}, {}); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* after,
                                          const cudaGraphEdgeData* edges, size_t count,
                                          cudaStreamCaptureMode mode) {
  return call([=](Call& call) {
    begin_capture(call.stream(stream), mode, graph_of(graph).handle, list_of(after, count),
                  edges_of(edges, count));
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call([=](Call& call) {
    output_if_wanted(graph, nullptr);
    output_if_wanted(graph, end_capture(*call.stream(stream)));
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t handle, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** after, const cudaGraphEdgeData** edges,
                                     size_t* count) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> stream = call.stream(handle);
    const CapturePoint& point = stream->captured;
    require(edges == nullptr || after != nullptr);
    const bool is_active =
        (output(status) = capture_status(*stream)) == cudaStreamCaptureStatusActive;
    output_if_wanted(id, is_active ? point.capture->id : 0);
    output_if_wanted(graph, is_active ? point.capture->graph : nullptr);
    output_if_wanted(after, point.nodes.data());
    output_if_wanted(edges, point.edges.data());
    output_if_wanted(count, point.nodes.size());
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after,
                                                const cudaGraphEdgeData* edges, size_t count,
                                                unsigned flags) {
  return call([=](Call& call) {
    require(flags <= cudaStreamSetCaptureDependencies);
    add_capture_dependencies(*call.stream(stream), list_of(after, count), edges_of(edges, count),
                             flags == cudaStreamSetCaptureDependencies);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return call([=](Call&) {
    require(static_cast<u32>(output(mode)) <= cudaStreamCaptureModeRelaxed);
    std::swap(*mode, this_thread().capture_mode);
  });
}
