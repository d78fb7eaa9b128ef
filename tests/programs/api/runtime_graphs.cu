// Graphs, built by hand and by capture, and the errors that they give.
#include <atomic>
#include <thread>

#include "../support.h"

__device__ int symbol[4];

__global__ void step(int* value, int digit) { *value = *value * 10 + digit; }
__global__ void move(int* to, const int* from) { *to = *from; }
__global__ void count_down(cudaGraphConditionalHandle handle, int* left) {
  cudaGraphSetConditional(handle, --*left);
}

void append_nine(void* value) { *static_cast<int*>(value) = *static_cast<int*>(value) * 10 + 9; }

cudaStream_t stream, other;
cudaEvent_t event;
int* value;

cudaGraph_t new_graph() {
  cudaGraph_t graph;
  CHECK(cudaGraphCreate(&graph, 0));
  return graph;
}

struct Step {
  explicit Step(int number) : digit(number) {}

  int digit;
  void* arguments[2] = {&value, &digit};
  cudaKernelNodeParams parameters{reinterpret_cast<void*>(step), 1, 1, 0, arguments};
};

cudaGraphNode_t add_step(cudaGraph_t graph, int digit, std::vector<cudaGraphNode_t> after = {}) {
  cudaGraphNode_t node;
  Step kernel(digit);
  CHECK(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &kernel.parameters));
  return node;
}

void run(const char* what, cudaGraphExec_t executable) {
  *value = 0;
  const cudaError_t status = cudaGraphLaunch(executable, stream);
  CHECK(cudaStreamSynchronize(stream));
  std::printf("%s: %s, %d\n", what, cudaGetErrorName(status), *value);
}

cudaGraphExec_t instantiate(cudaGraph_t graph, unsigned flags = 0) {
  cudaGraphExec_t executable;
  CHECK(cudaGraphInstantiate(&executable, graph, flags));
  return executable;
}

void describe(cudaGraph_t graph) {
  size_t count = 0, roots = 0, edges = 0;
  CHECK(cudaGraphGetNodes(graph, nullptr, &count));
  CHECK(cudaGraphGetRootNodes(graph, nullptr, &roots));
  CHECK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  std::vector<cudaGraphNode_t> nodes(count + 1);
  CHECK(cudaGraphGetNodes(graph, nodes.data(), &++count));
  std::printf("%zu roots, %zu edges, types", roots, edges);
  for (size_t i = 0; i < count; ++i) {
    cudaGraphNodeType type;
    CHECK(cudaGraphNodeGetType(nodes[i], &type));
    std::printf(" %d", type);
  }
  std::printf("\n");
}

void update(cudaGraphExec_t executable, cudaGraph_t graph) {
  cudaGraphExecUpdateResultInfo info{};
  const cudaError_t status = cudaGraphExecUpdate(executable, graph, &info);
  std::printf("update: %s, %d\n", cudaGetErrorName(status), info.result);
}

void by_hand() {
  cudaGraph_t graph = new_graph(), inner = new_graph(), clone;
  cudaGraphNode_t node, host, child, copy, fill;
  cudaGraphNode_t first = add_step(graph, 1), second = add_step(graph, 2, {first});
  cudaGraphNode_t foreign = add_step(inner, 3);
  cudaHostNodeParams call{append_nine, value};
  CHECK(cudaGraphAddHostNode(&host, graph, &second, 1, &call));
  CHECK(cudaGraphAddChildGraphNode(&child, graph, &host, 1, inner));
  SHOW(cudaGraphAddMemcpyNodeToSymbol(&copy, graph, &child, 1, symbol, value, 4, 4,
                                      cudaMemcpyDefault));
  cudaMemsetParams pattern{value + 1, 0, 0x1234, 2, 3, 1};
  SHOW(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &pattern));
  describe(graph);
  cudaGraphExec_t executable = instantiate(graph);
  run("by hand", executable);
  CHECK(cudaMemcpyFromSymbol(value, symbol, 4, 4));
  std::printf("%d %x %x\n", value[0], value[1], value[2]);

  cudaKernelNodeParams kernel;
  cudaMemcpy3DParms copied;
  CHECK(cudaGraphKernelNodeGetParams(second, &kernel));
  CHECK(cudaGraphMemcpyNodeGetParams(copy, &copied));
  std::printf("%d %d; %zu %zu %zu, kind %d\n", kernel.func == step,
              *static_cast<int*>(kernel.kernelParams[1]), copied.extent.width, copied.extent.height,
              copied.extent.depth, copied.kind);
  Step seven(7);
  SHOW(cudaGraphExecKernelNodeSetParams(executable, second, &seven.parameters));
  SHOW(cudaGraphNodeSetEnabled(executable, first, 0));
  SHOW(cudaGraphNodeSetEnabled(executable, host, 0));
  run("changed", executable);
  CHECK(cudaGraphClone(&clone, graph));
  CHECK(cudaGraphNodeFindInClone(&node, second, clone));
  seven.digit = 8;
  CHECK(cudaGraphKernelNodeSetParams(node, &seven.parameters));
  update(executable, clone);
  run("updated", executable);
  SHOW(cudaGraphDestroyNode(node));
  describe(clone);
  update(executable, clone);
  cudaGraph_t empty = new_graph();
  CHECK(cudaGraphAddEmptyNode(&node, empty, nullptr, 0));
  update(instantiate(inner), empty);

  SHOW(cudaGraphCreate(nullptr, 0));
  SHOW(cudaGraphCreate(&clone, 1));
  SHOW(cudaGraphDestroy(nullptr));
  SHOW(cudaGraphLaunch(nullptr, stream));
  SHOW(cudaGraphExecDestroy(nullptr));
  SHOW(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
  SHOW(cudaGraphAddEmptyNode(&node, graph, &foreign, 1));
  SHOW(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  SHOW(cudaGraphAddDependencies(graph, &first, &first, nullptr, 1));
  SHOW(cudaGraphRemoveDependencies(graph, &first, &host, nullptr, 1));
  SHOW(cudaGraphKernelNodeGetParams(host, &kernel));
  SHOW(cudaGraphExecKernelNodeSetParams(executable, foreign, &seven.parameters));
  SHOW(cudaGraphNodeFindInClone(&node, foreign, clone));
  SHOW(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, value, value + 1, 0, cudaMemcpyDefault));
  pattern.elementSize = 3;
  SHOW(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &pattern));
  seven.parameters.blockDim = 2000;
  SHOW(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &seven.parameters));
  SHOW(cudaGraphInstantiate(&executable, graph, 1 << 20));
  SHOW(cudaGraphAddDependencies(graph, &host, &first, nullptr, 1));
  cudaGraphInstantiateParams outcome{};
  SHOW(cudaGraphInstantiateWithParams(&executable, graph, &outcome));
  std::printf("result %d\n", outcome.result_out);
  SHOW(cudaGraphDestroy(graph));
}

void begin(cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal) {
  CHECK(cudaStreamBeginCapture(stream, mode));
  step<<<1, 1, 0, stream>>>(value, 1);
}

void fork_to_other() {
  CHECK(cudaEventRecord(event, stream));
  CHECK(cudaStreamWaitEvent(other, event));
  step<<<1, 1, 0, other>>>(value, 2);
}

void end() {
  cudaGraph_t graph;
  cudaStreamCaptureStatus state;
  CHECK(cudaStreamIsCapturing(stream, &state));
  std::printf("  status %d, end %s\n", state,
              cudaGetErrorName(cudaStreamEndCapture(stream, &graph)));
  cudaGetLastError();
}

#define WHILE_CAPTURING(...) (begin(), SHOW((__VA_ARGS__)), end())

void by_capture() {
  cudaGraph_t graph;
  cudaEvent_t timed, earlier;
  CHECK(cudaEventCreate(&timed));
  CHECK(cudaEventCreate(&earlier));
  CHECK(cudaEventRecord(earlier, other));
  begin();
  fork_to_other();
  CHECK(cudaMemsetAsync(value + 1, 0, 4, stream));
  CHECK(cudaEventRecord(event, other));
  CHECK(cudaStreamWaitEvent(stream, event));
  size_t count = 0;
  cudaStreamCaptureStatus state;
  const cudaGraphNode_t* last;
  CHECK(cudaStreamGetCaptureInfo(stream, &state, nullptr, &graph, &last, nullptr, &count));
  std::printf("status %d, %zu dependencies\n", state, count);
  cudaGraphNode_t added = add_step(graph, 3, {last, last + count});
  SHOW(cudaStreamUpdateCaptureDependencies(stream, &added, nullptr, 1,
                                           cudaStreamSetCaptureDependencies));
  CHECK(cudaLaunchHostFunc(stream, append_nine, value));
  CHECK(cudaMemcpyAsync(value + 1, value, 4, cudaMemcpyDefault, stream));
  CHECK(cudaEventRecordWithFlags(timed, stream, cudaEventRecordExternal));
  CHECK(cudaStreamEndCapture(stream, &graph));
  describe(graph);
  run("captured", instantiate(graph));
  float time = 0;
  SHOW(cudaEventElapsedTime(&time, earlier, timed));
  std::printf("%d %d\n", value[1], time > 0);

  void* pointer;
  int* managed = shared_array<int>(1);
  SHOW(cudaEventQuery(event));
  SHOW(cudaStreamWaitEvent(other, event));
  SHOW(cudaStreamEndCapture(stream, &graph));
  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  SHOW(cudaEventRecordWithFlags(timed, stream, cudaEventRecordExternal));
  WHILE_CAPTURING(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  WHILE_CAPTURING(cudaStreamSynchronize(stream));
  WHILE_CAPTURING(cudaStreamQuery(stream));
  WHILE_CAPTURING(cudaStreamSynchronize(other));
  WHILE_CAPTURING(cudaStreamQuery(other));
  WHILE_CAPTURING(cudaEventElapsedTime(&time, earlier, timed));
  WHILE_CAPTURING(cudaMallocAsync(&pointer, 8, other));
  WHILE_CAPTURING(cudaMemcpyAsync(&time, value, 4, cudaMemcpyDefault, other));
  WHILE_CAPTURING(cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeDevice, 0}, 0, stream));
  WHILE_CAPTURING(cudaEventSynchronize(earlier));
  WHILE_CAPTURING(cudaEventQuery(earlier));
  WHILE_CAPTURING(cudaDeviceSynchronize());
  WHILE_CAPTURING(cudaMalloc(&pointer, 8));
  WHILE_CAPTURING(cudaMallocHost(&pointer, 8));
  WHILE_CAPTURING(cudaFree(nullptr));
  WHILE_CAPTURING(cudaMemcpy(value, value + 1, 4, cudaMemcpyDefault));
  WHILE_CAPTURING(cudaStreamIsCapturing(nullptr, &state));
  WHILE_CAPTURING(cudaStreamWaitEvent(stream, earlier));
  WHILE_CAPTURING(cudaMemsetAsync(nullptr, 0, 4, stream));
  WHILE_CAPTURING(step<<<1, 2000, 0, stream>>>(value, 1), cudaGetLastError());
  WHILE_CAPTURING(cudaStreamAddCallback(
      stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  WHILE_CAPTURING(cudaEventRecord(event, stream), cudaEventQuery(event));
  WHILE_CAPTURING(fork_to_other(), cudaSuccess);
  WHILE_CAPTURING(cudaStreamQuery(stream), cudaMemsetAsync(value, 0, 4, stream));
  cudaGraphExec_t executable = instantiate(new_graph());
  WHILE_CAPTURING(cudaGraphLaunch(executable, stream));
  begin(cudaStreamCaptureModeRelaxed);
  SHOW(cudaMalloc(&pointer, 8));
  end();
  begin(cudaStreamCaptureModeThreadLocal);
  std::thread([&] { SHOW(cudaMalloc(&pointer, 16)); }).join();
  end();
}

void memory_nodes() {
  cudaGraph_t graph, clone;
  cudaGraphExec_t second;
  int* scratch;
  begin();
  CHECK(cudaMallocAsync(&scratch, 1000, stream));
  move<<<1, 1, 0, stream>>>(scratch, value);
  step<<<1, 1, 0, stream>>>(scratch, 5);
  move<<<1, 1, 0, stream>>>(value, scratch);
  CHECK(cudaFreeAsync(scratch, stream));
  CHECK(cudaStreamEndCapture(stream, &graph));
  describe(graph);
  cudaGraphExec_t executable = instantiate(graph);
  run("with scratch", executable);
  run("again", executable);
  SHOW(cudaGraphClone(&clone, graph));
  SHOW(cudaGraphInstantiate(&second, graph));

  for (const unsigned flags : {0, 1}) {
    begin();
    CHECK(cudaMallocAsync(&scratch, 1000, stream));
    CHECK(cudaStreamEndCapture(stream, &graph));
    executable = instantiate(graph, flags);
    run("allocates", executable);
    run("allocates again", executable);
    SHOW(cudaFree(scratch));
    run("after a free", executable);
    SHOW(cudaFreeAsync(scratch, stream));
  }
  uint64_t reserved = 1;
  CHECK(cudaStreamSynchronize(stream));
  CHECK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &reserved));
  std::printf("reserved %lu\n", reserved);
  CHECK(cudaDeviceGraphMemTrim(0));
  CHECK(cudaDeviceGetGraphMemAttribute(0, cudaGraphMemAttrReservedMemCurrent, &reserved));
  std::printf("reserved %lu\n", reserved);
}

void conditional(cudaGraphConditionalNodeType type, unsigned bodies, unsigned start) {
  cudaGraph_t graph = new_graph();
  cudaGraphNode_t node;
  cudaGraphNodeParams parameters{cudaGraphNodeTypeConditional};
  CHECK(cudaGraphConditionalHandleCreate(&parameters.conditional.handle, graph, start,
                                         cudaGraphCondAssignDefault));
  parameters.conditional.type = type;
  parameters.conditional.size = bodies;
  CHECK(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &parameters));
  for (unsigned i = 0; i < bodies; ++i) {
    CHECK(cudaStreamBeginCaptureToGraph(stream, parameters.conditional.phGraph_out[i], nullptr,
                                        nullptr, 0, cudaStreamCaptureModeGlobal));
    step<<<1, 1, 0, stream>>>(value, i + 1);
    count_down<<<1, 1, 0, stream>>>(parameters.conditional.handle, value + 1);
    CHECK(cudaStreamEndCapture(stream, nullptr));
  }
  add_step(graph, 9, {node});
  value[1] = 3;
  run("conditional", instantiate(graph));
}

// An allocation that another graph frees, a graph that moves into its parent, and edges with data.
void across_graphs() {
  cudaGraph_t first = new_graph(), second = new_graph(), parent = new_graph();
  cudaGraphNode_t node, twice;
  cudaMemAllocNodeParams request{
      {cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeDevice}}, nullptr, 0, 64};
  SHOW(cudaGraphAddMemAllocNode(&node, first, nullptr, 0, &request));
  SHOW(cudaGraphDestroyNode(node));
  SHOW(cudaGraphAddMemFreeNode(&node, second, nullptr, 0, value));
  SHOW(cudaGraphAddMemFreeNode(&node, second, nullptr, 0, request.dptr));
  SHOW(cudaGraphAddChildGraphNode(&twice, parent, nullptr, 0, first));
  cudaGraphExec_t frees = instantiate(second);
  run("allocates", instantiate(first));
  run("frees", frees);
  run("frees again", frees);

  cudaGraph_t inner = new_graph();
  cudaGraphNode_t from = add_step(inner, 6), to = add_step(inner, 0);
  cudaGraphEdgeData edge{cudaGraphKernelNodePortProgrammatic, 0,
                         cudaGraphDependencyTypeProgrammatic};
  size_t count = 1;
  SHOW(cudaGraphAddDependencies(inner, &from, &to, &edge, 1));
  SHOW(cudaGraphGetEdges(inner, &node, &twice, nullptr, &count));
  SHOW(cudaGraphRemoveDependencies(inner, &from, &to, &edge, 1));
  SHOW(cudaGraphAddDependencies(inner, &from, &to, nullptr, 1));
  cudaKernelNodeAttrValue attribute{};
  attribute.priority = -1;
  SHOW(cudaGraphKernelNodeSetAttribute(from, cudaKernelNodeAttributePriority, &attribute));
  SHOW(cudaGraphKernelNodeGetAttribute(to, cudaLaunchAttributeSynchronizationPolicy, &attribute));
  cudaGraphNodeParams moved{cudaGraphNodeTypeGraph};
  moved.graph = {inner, cudaGraphChildGraphOwnershipMove};
  SHOW(cudaGraphAddNode(&node, parent, nullptr, nullptr, 0, &moved));
  SHOW(cudaGraphDestroy(inner));
  run("moved", instantiate(parent));
}

void user_objects() {
  static std::atomic<int> destroyed;
  cudaUserObject_t object;
  cudaGraph_t graph = new_graph();
  const auto destroy = [](void*) { ++destroyed; };
  SHOW(cudaUserObjectCreate(&object, &destroyed, destroy, 1, 0));
  SHOW(cudaUserObjectCreate(&object, &destroyed, destroy, 0, cudaUserObjectNoDestructorSync));
  SHOW(cudaUserObjectCreate(&object, &destroyed, destroy, 2, cudaUserObjectNoDestructorSync));
  SHOW(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  SHOW(cudaUserObjectRelease(object));
  add_step(graph, 4);
  cudaGraphExec_t executable = instantiate(graph);
  CHECK(cudaGraphDestroy(graph));
  run("with an object", executable);
  std::printf("destroyed %d\n", destroyed.load());
  CHECK(cudaGraphExecDestroy(executable));
  for (int i = 0; i < 5000 && destroyed == 0; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  std::printf("destroyed %d\n", destroyed.load());
}

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamCreate(&other));
  CHECK(cudaEventCreate(&event));
  CHECK(cudaMallocHost(&value, 16));
  std::memset(value, 0, 16);
  by_hand();
  by_capture();
  memory_nodes();
  user_objects();
  for (const unsigned start : {0, 1, 2}) {
    conditional(cudaGraphCondTypeIf, 2, start);
    conditional(cudaGraphCondTypeWhile, 1, start);
    conditional(cudaGraphCondTypeSwitch, 2, start);
  }
  across_graphs();
}
