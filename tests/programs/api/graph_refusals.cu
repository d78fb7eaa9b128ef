// What a capture, a conditional node's body and an update refuse, and whose memory a graph frees.
#include <cuda.h>

#include <functional>

#include "../support.h"

__global__ void add(int* word) { atomicAdd(word, 1); }
__global__ void other(int* word) { atomicAdd(word, 2); }

cudaStream_t stream, side;
cudaEvent_t event;
int *device, *pinned;
using Action = std::function<int()>;
constexpr cudaMemcpyKind kAny = cudaMemcpyDefault;

cudaGraph_t new_graph() {
  cudaGraph_t graph;
  CHECK(cudaGraphCreate(&graph, 0));
  return graph;
}

int launch(cudaStream_t where, std::vector<cudaLaunchAttribute> attributes = {},
           void (*kernel)(int*) = add) {
  const cudaLaunchConfig_t how{2, 1, 0, where, attributes.data(), unsigned(attributes.size())};
  return cudaLaunchKernelEx(&how, kernel, device);
}

// Its value is a number, or starts with one.
cudaLaunchAttribute attribute(cudaLaunchAttributeID id, int number) {
  cudaLaunchAttribute result{id};
  result.val.cooperative = number;
  return result;
}

void capture(const char* name, const Action& action,
             cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(stream, mode));
  const int status = action();
  const int end = cudaStreamEndCapture(stream, &graph);
  std::printf("%s: %d, end %d", name, status, end);
  cudaGraphNode_t from[8], to[8];
  cudaGraphEdgeData edges[8];
  size_t count = 8;
  if (end == 0) CHECK(cudaGraphGetEdges(graph, from, to, edges, &count));
  for (size_t i = 0; end == 0 && i < count; ++i)
    std::printf(", edge of type %d from port %d", edges[i].type, edges[i].from_port);
  std::puts("");
  cudaGetLastError();
}

int launch_after_event(cudaLaunchAttributeID id, int at_block_start, const Action& follower) {
  cudaLaunchAttribute fires{id};
  fires.val.programmaticEvent = {event, 0, at_block_start};
  const int status = launch(stream, {fires});
  cudaStreamWaitEvent(side, event);
  const int followed = follower();
  cudaEventRecord(event, side);
  cudaStreamWaitEvent(stream, event);
  return status != 0 ? status : followed;
}

void captures() {
  const auto early = attribute(cudaLaunchAttributeProgrammaticStreamSerialization, 1);
  const auto fill = [](cudaStream_t where) { return cudaMemsetAsync(device, 0, 4, where); };
  capture("dependent launch",
          [&] { return launch(stream), launch(stream, {early}), launch(stream); });
  capture("dependent launch, switched off",
          [&] { return launch(stream), launch(stream, {attribute(early.id, 0)}); });
  capture("dependent launch after a fill", [&] { return fill(stream), launch(stream, {early}); });
  const Action kernel = [] { return launch(side); };
  capture("programmatic event",
          [&] { return launch_after_event(cudaLaunchAttributeProgrammaticEvent, 0, kernel); });
  capture("programmatic event at the blocks' start",
          [&] { return launch_after_event(cudaLaunchAttributeProgrammaticEvent, 1, kernel); });
  capture("launch completion event",
          [&] { return launch_after_event(cudaLaunchAttributeLaunchCompletionEvent, 0, kernel); });
  capture("programmatic event before a fill", [&] {
    return launch_after_event(cudaLaunchAttributeProgrammaticEvent, 0, [&] { return fill(side); });
  });

  capture("peer copy", [] { return cudaMemcpyPeerAsync(device + 64, 0, device, 0, 4, stream); });
  capture("peer copy in 3D", [] {
    const cudaMemcpy3DPeerParms how{
        nullptr, {}, {device, 64, 64, 1}, 0, nullptr, {}, {device + 64, 64, 64, 1}, 0, {4, 1, 1}};
    return cudaMemcpy3DPeerAsync(&how, stream);
  });
  capture("batch of copies", [] {
    void *to = device + 64, *from = device;
    size_t bytes = 4, first = 0;
    cudaMemcpyAttributes how{cudaMemcpySrcAccessOrderStream};
    return cudaMemcpyBatchAsync(&to, &from, &bytes, 1, &how, &first, 1, stream);
  });
  for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed}) {
    capture(
        "stack limit", [] { return cudaDeviceSetLimit(cudaLimitStackSize, 2048); }, mode);
    capture(
        "fetch limit", [] { return cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 64); }, mode);
    cudaGraphExec_t executable;
    cudaGraph_t graph = new_graph();
    capture(
        "instantiating another graph", [&] { return cudaGraphInstantiate(&executable, graph); },
        mode);
    capture(
        "instantiating the captured graph",
        [&] {
          cudaStreamCaptureStatus status;
          launch(stream);
          cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph);
          return cudaGraphInstantiate(&executable, graph);
        },
        mode);
  }
}

cudaGraph_t graph_of(const Action& action) {
  cudaGraph_t graph;
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  action();
  CHECK(cudaStreamEndCapture(stream, &graph));
  return graph;
}

void update(const char* name, const Action& before, const Action& after) {
  cudaGraphExec_t executable;
  cudaGraphExecUpdateResultInfo info{};
  CHECK(cudaGraphInstantiate(&executable, graph_of(before)));
  const int status = cudaGraphExecUpdate(executable, graph_of(after), &info);
  std::printf("update of %s: %d, result %d\n", name, status, info.result);
  cudaGetLastError();
}

void updates() {
  const auto rows = [](int* to, size_t pitch, size_t width, size_t height) -> Action {
    return [=] {
      return cudaMemcpy2DAsync(to, pitch, device + 4096, 512, width, height, kAny, stream);
    };
  };
  update("a row's length", rows(device, 512, 64, 1), rows(device, 512, 32, 1));
  update("nothing in rows", rows(device, 512, 64, 2), rows(device, 512, 64, 2));
  update("the target of rows", rows(device, 512, 64, 2), rows(device + 512, 512, 64, 2));
  update("the width of rows", rows(device, 512, 64, 2), rows(device, 512, 32, 2));
  update("the pitch of rows", rows(device, 512, 64, 2), rows(device, 256, 64, 2));
  update("the number of rows", rows(device, 512, 64, 2), rows(device, 512, 64, 3));
  update("a row to rows", rows(device, 512, 64, 1), rows(device, 512, 64, 2));
  update("rows to a row", rows(device, 512, 64, 2), rows(device, 512, 64, 1));

  const auto with = [](cudaLaunchAttribute one) -> Action {
    return [=] { return launch(stream, {one}); };
  };
  const Action plain = [] { return launch(stream); };
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {2, 1, 1};
  update("the kernel", plain, [] { return launch(stream, {}, other); });
  update("plain to cooperative", plain, with(attribute(cudaLaunchAttributeCooperative, 1)));
  update("cooperative to plain", with(attribute(cudaLaunchAttributeCooperative, 1)), plain);
  update("the priority", plain, with(attribute(cudaLaunchAttributePriority, -1)));
  update("the cluster", plain, with(cluster));
  update(
      "an edge's type", [] { return launch(stream), launch(stream); },
      [&] {
        return launch(stream),
               with(attribute(cudaLaunchAttributeProgrammaticStreamSerialization, 1))();
      });
}

cudaMemAllocNodeParams request_for(size_t bytes) {
  cudaMemAllocNodeParams request{};
  request.poolProps.allocType = cudaMemAllocationTypePinned;
  request.poolProps.location = {cudaMemLocationTypeDevice, 0};
  request.bytesize = bytes;
  return request;
}

void in_body(const char* name, const std::function<int(cudaGraphNode_t*, cudaGraph_t)>& add_to) {
  cudaGraph_t graph = new_graph();
  cudaGraphNodeParams parameters{cudaGraphNodeTypeConditional};
  CHECK(cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph));
  parameters.conditional.type = cudaGraphCondTypeWhile;
  parameters.conditional.size = 1;
  cudaGraphNode_t node;
  CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
  const int added = add_to(&node, parameters.conditional.phGraph_out[0]);
  cudaGraphExec_t executable;
  cudaGraphInstantiateParams outcome{};
  const int status = cudaGraphInstantiateWithParams(&executable, graph, &outcome);
  std::printf("%s in a body: %d, instantiated %d, result %d\n", name, added, status,
              outcome.result_out);
  cudaGetLastError();
}

void bodies() {
  const cudaHostNodeParams call{[](void*) {}, nullptr};
  in_body("a host node", [&](auto* node, auto body) {
    return cudaGraphAddHostNode(node, body, nullptr, 0, &call);
  });
  in_body("a record", [](auto* node, auto body) {
    return cudaGraphAddEventRecordNode(node, body, nullptr, 0, event);
  });
  in_body("a wait", [](auto* node, auto body) {
    return cudaGraphAddEventWaitNode(node, body, nullptr, 0, event);
  });
  cudaMemAllocNodeParams request = request_for(64);
  in_body("an allocation", [&](auto* node, auto body) {
    return cudaGraphAddMemAllocNode(node, body, nullptr, 0, &request);
  });
  in_body("a copy to pinned memory", [](auto* node, auto body) {
    return cudaGraphAddMemcpyNode1D(node, body, nullptr, 0, pinned, device, 4, kAny);
  });
  in_body("a child with a host node", [&](auto* node, auto body) {
    cudaGraph_t child = new_graph();
    cudaGraphAddHostNode(node, child, nullptr, 0, &call);
    return cudaGraphAddChildGraphNode(node, body, nullptr, 0, child);
  });
}

void memory() {
  cudaGraphNode_t allocation, node;
  cudaGraph_t graph = new_graph();
  cudaMemAllocNodeParams request = request_for(64);
  CHECK(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &request));
  cudaGraph_t elsewhere = new_graph();
  SHOW(cudaGraphAddMemFreeNode(&node, elsewhere, nullptr, 0, request.dptr));
  SHOW(cudaGraphAddMemFreeNode(&node, elsewhere, nullptr, 0, request.dptr));
  SHOW(cudaGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, request.dptr));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, &allocation, 1, request.dptr));
  CHECK(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &request));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, &allocation, 1, request.dptr));
  SHOW(cudaGraphAddMemFreeNode(&node, graph, &allocation, 1, request.dptr));
  SHOW(cudaGraphAddMemFreeNode(&node, elsewhere, nullptr, 0, request.dptr));
  cudaGetLastError();

  // Memory is taken only from a node's launch until it is freed.
  size_t free_bytes, total;
  CHECK(cudaMemGetInfo(&free_bytes, &total));
  const size_t third = total / 3 >> 21 << 21;
  for (int round = 0; round < 4; ++round) {
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, graph_of([=] {
      for (int step = 0; step < 4; ++step) {
        void* scratch;
        CHECK(cudaMallocAsync(&scratch, third, stream));
        CHECK(cudaMemsetAsync(scratch, 1, 4, stream));
        CHECK(cudaFreeAsync(scratch, stream));
      }
      return 0;
    })));
    SHOW(cudaGraphLaunch(executable, stream));
    finish();
  }
}

int main() {
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamCreate(&side));
  CHECK(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
  CHECK(cudaMalloc(&device, 1 << 16));
  CHECK(cudaMallocHost(&pinned, 64));
  launch(stream);
  launch(stream, {}, other);
  finish();
  captures();
  updates();
  bodies();
  memory();
}
