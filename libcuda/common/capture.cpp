#include "common/capture.h"

#include <algorithm>
#include <set>
#include <utility>

namespace warpsim::cuda {
namespace {

std::vector<std::shared_ptr<Capture>>& captures() {
  static auto* const under_way = new std::vector<std::shared_ptr<Capture>>;
  return *under_way;
}

[[noreturn]] void spoil(Capture& capture, cudaError_t code) {
  capture.is_spoiled = true;
  throw Refusal{code};
}

template <class Predicate>
void spoil_if(cudaError_t code, Predicate objects) {
  bool has_objected = false;
  for (const std::shared_ptr<Capture>& capture : captures()) {
    if (objects(*capture)) has_objected = capture->is_spoiled = true;
  }
  require(!has_objected, code);
}

// The legacy stream would have to wait for captured work.
bool blocks(const Capture& capture, const Stream& legacy) {
  return legacy.is_legacy() && std::ranges::any_of(capture.streams, [&](const auto& stream) {
           return &stream->context == &legacy.context && stream->queue->waits_for_default;
         });
}

// Null if the stream is not being captured. Throws if it can take no work.
Capture* capture_for_work(const Stream& stream) {
  spoil_if(cudaErrorStreamCaptureImplicit, [&](const Capture& c) { return blocks(c, stream); });
  Capture* capture = stream.captured.capture.get();
  require(capture == nullptr || !capture->is_spoiled, cudaErrorStreamCaptureInvalidated);
  return capture;
}

void add_dependency(CapturePoint& point, cudaGraphNode_t node, cudaGraphEdgeData edge) {
  if (std::ranges::count(point.nodes, node) != 0) return;
  point.nodes.push_back(node);
  point.edges.push_back(edge);
}

bool may_start_early(const Work& work) {
  const auto* launch = std::get_if<KernelLaunch>(&work);
  return launch != nullptr &&
         attribute_in(launch->attributes, cudaLaunchAttributeProgrammaticStreamSerialization,
                      AttributeOwner::kLaunch)
                 .programmaticStreamSerializationAllowed != 0;
}

// Whether the first stream waits for all that the others hold.
bool is_joined(const Capture& capture) {
  std::vector<cudaGraphNode_t> frontier = capture.streams[0]->captured.nodes;
  std::set<cudaGraphNode_t> reached;
  while (!frontier.empty()) {
    Node* const* node = Nodes::all().find(frontier.back());
    frontier.pop_back();
    if (node == nullptr || !reached.insert((*node)->handle).second) continue;
    for (const Node::Dependency& before : (*node)->dependencies)
      frontier.push_back(before.node->handle);
  }
  return std::ranges::all_of(capture.streams, [&](const auto& stream) {
    return !stream->captured.latest || reached.contains(stream->captured.latest) ||
           stream == capture.streams[0];
  });
}

void close(const std::shared_ptr<Capture>& capture, bool keeps_graph) {
  for (const std::shared_ptr<Stream>& stream : std::exchange(capture->streams, {}))
    stream->captured = {};
  Graph* const* graph = Graphs::all().find(capture->graph);
  if (!keeps_graph && capture->owns_graph && graph != nullptr) take_from_program(**graph);
  std::erase(captures(), capture);
}

}  // namespace

void begin_capture(const std::shared_ptr<Stream>& stream, cudaStreamCaptureMode mode,
                   cudaGraph_t graph, std::span<const cudaGraphNode_t> dependencies,
                   std::span<const cudaGraphEdgeData> edges) {
  static u64 captures_begun = 0;
  require(static_cast<u32>(mode) <= cudaStreamCaptureModeRelaxed);
  require(!stream->is_legacy(), cudaErrorStreamCaptureUnsupported);
  require(!stream->captured.capture, cudaErrorIllegalState);
  for (cudaGraphNode_t node : dependencies) require(node_of(node).graph.handle == graph);
  const bool is_new = graph == nullptr;
  stream->captured.capture = captures().emplace_back(
      std::make_shared<Capture>(Capture{++captures_begun,
                                        is_new ? give_to_program(std::make_shared<Graph>()) : graph,
                                        is_new,
                                        mode,
                                        std::this_thread::get_id(),
                                        {stream}}));
  add_capture_dependencies(*stream, dependencies, edges, true);
}

cudaGraph_t end_capture(Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.captured.capture;
  require(capture != nullptr, cudaErrorIllegalState);
  if (capture->streams[0].get() != &stream) spoil(*capture, cudaErrorStreamCaptureUnmatched);
  const bool is_right_thread = capture->mode == cudaStreamCaptureModeRelaxed ||
                               capture->thread == std::this_thread::get_id();
  const cudaError_t status = !is_right_thread      ? cudaErrorStreamCaptureWrongThread
                             : capture->is_spoiled ? cudaErrorStreamCaptureInvalidated
                             : is_joined(*capture) ? cudaSuccess
                                                   : cudaErrorStreamCaptureUnjoined;
  close(capture, status == cudaSuccess);
  require(status == cudaSuccess, status);
  return capture->graph;
}

cudaStreamCaptureStatus capture_status(const Stream& stream) {
  for (const std::shared_ptr<Capture>& capture : captures())
    require(!blocks(*capture, stream), cudaErrorStreamCaptureImplicit);
  if (!stream.captured.capture) return cudaStreamCaptureStatusNone;
  return stream.captured.capture->is_spoiled ? cudaStreamCaptureStatusInvalidated
                                             : cudaStreamCaptureStatusActive;
}

void add_capture_dependencies(Stream& stream, std::span<const cudaGraphNode_t> nodes,
                              std::span<const cudaGraphEdgeData> edges, bool replaces) {
  const Capture* capture = capture_for_work(stream);
  require(capture != nullptr, cudaErrorIllegalState);
  // The program may pass the stream's own lists.
  CapturePoint point = replaces ? CapturePoint{stream.captured.capture} : stream.captured;
  for (size_t i = 0; i < nodes.size(); ++i) {
    require(node_of(nodes[i]).graph.handle == capture->graph);
    add_dependency(point, nodes[i], edges.empty() ? cudaGraphEdgeData{} : edges[i]);
  }
  stream.captured = std::move(point);
}

void abandon_captures(const Stream& stream) {
  const std::shared_ptr<Capture> capture = stream.captured.capture;
  if (capture && capture->streams[0].get() == &stream) close(capture, false);
}

void abandon_captures(const Context& context) {
  for (const std::shared_ptr<Capture>& capture : std::vector(captures())) {
    if (&capture->streams[0]->context == &context) close(capture, false);
  }
}

bool capture(Call& call, Stream& stream, const Work& work) {
  Capture* capture = capture_for_work(stream);
  if (capture == nullptr) return false;
  CapturePoint& point = stream.captured;
  try {
    // As on hardware, a wrong fill is found only later.
    if (!std::holds_alternative<Fill>(work)) check(call, work);
    Node& node = graph_of(capture->graph).add_new(work, point.nodes, {});
    for (size_t i = 0; i < point.edges.size(); ++i) {
      Node::Dependency& dependency = node.dependencies[i];
      dependency.edge = point.edges[i];
      if (may_start_early(work) && type_of(dependency.node->work) == cudaGraphNodeTypeKernel &&
          dependency.edge.from_port == 0)
        dependency.edge = {cudaGraphKernelNodePortProgrammatic, 0,
                           cudaGraphDependencyTypeProgrammatic};
    }
    point.latest = node.handle;
  } catch (...) {
    capture->is_spoiled = true;
    throw;
  }
  point.nodes = {point.latest};
  point.edges = {{}};
  return true;
}

void record_event(Call& call, cudaEvent_t handle, const std::shared_ptr<Stream>& stream,
                  bool is_external) {
  const std::shared_ptr<Event> event = Events::all()[handle];
  require(event->owner == stream->queue->context, cudaErrorInvalidResourceHandle);
  if (is_external)
    return require(capture(call, *stream, EventRecord{handle}), cudaErrorIllegalState);
  if (capture_for_work(*stream) == nullptr)
    return event->record(call.system.scheduler(),
                         submit(call, stream, {.work = device::Mark{event->keeps_time}}));
  event->mark = nullptr;
  event->captured = stream->captured;
}

void wait_for_event(Call& call, cudaEvent_t handle, const std::shared_ptr<Stream>& stream,
                    bool is_external) {
  const std::shared_ptr<Event> event = Events::all()[handle];
  if (is_external) return require(capture(call, *stream, EventWait{handle}), cudaErrorIllegalState);
  Capture* own = capture_for_work(*stream);
  const std::shared_ptr<Capture>& other = event->captured.capture;
  if (!other) {
    if (own == nullptr) submit(call, stream, {.after = {event->latest(call.system.scheduler())}});
    if (own != nullptr && event->mark) spoil(*own, cudaErrorStreamCaptureIsolation);
    return;
  }
  require(!other->streams.empty());
  if (stream->is_legacy()) spoil(*other, cudaErrorStreamCaptureImplicit);
  if (own != nullptr && own != other.get()) {
    other->is_spoiled = true;
    spoil(*own, cudaErrorStreamCaptureMerge);
  }
  if (own == nullptr) other->streams.push_back(stream);
  stream->captured.capture = other;
  add_capture_dependencies(*stream, event->captured.nodes, event->captured.edges, false);
}

void forbid_capture(const Stream& stream) {
  if (Capture* capture = capture_for_work(stream))
    spoil(*capture, cudaErrorStreamCaptureUnsupported);
}

void forbid_capture(const Event& event) {
  if (!event.captured.capture) return;
  require(!event.captured.capture->streams.empty());
  spoil(*event.captured.capture, cudaErrorCapturedEvent);
}

void forbid_capture(const Context& context) {
  spoil_if(cudaErrorStreamCaptureUnsupported, [&](const Capture& capture) {
    return std::ranges::any_of(capture.streams,
                               [&](const auto& stream) { return &stream->context == &context; });
  });
}

void forbid_unsafe_call() {
  const cudaStreamCaptureMode own_mode = this_thread().capture_mode;
  if (own_mode == cudaStreamCaptureModeRelaxed) return;
  spoil_if(cudaErrorStreamCaptureUnsupported, [&](const Capture& capture) {
    return capture.thread == std::this_thread::get_id()
               ? capture.mode != cudaStreamCaptureModeRelaxed
               : capture.mode == cudaStreamCaptureModeGlobal &&
                     own_mode == cudaStreamCaptureModeGlobal;
  });
}

}  // namespace warpsim::cuda
