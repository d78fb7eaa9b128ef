// The kinds of graph node. Each can be added, read, changed, and changed in an executable.
#include <algorithm>

#include "common/executable.h"
#include "common/nodes.h"
#include "runtime/copies.h"

namespace warpsim::cudart {
namespace {

using exec::address_of;

// The structures of the newer, general calls have the same members as the older ones.
template <class Parameters>
Describe kernel(const Parameters* parameters) {
  return [=](Call& call) -> Work {
    const Parameters& p = output(parameters);
    return describe_launch(call, p.func, {p.gridDim, p.blockDim, p.sharedMemBytes}, p.kernelParams,
                           p.extra);
  };
}

template <class Parameters>
Describe filling(const Parameters* parameters) {
  return [=](Call&) -> Work {
    const Parameters& p = output(parameters);
    return Fill{
        {address_of(p.dst), p.pitch}, {p.width * p.elementSize, p.height}, p.value, p.elementSize};
  };
}

template <class Parameters>
Describe host(const Parameters* parameters) {
  return [=](Call&) -> Work { return HostCall{output(parameters).fn, parameters->userData}; };
}

template <class Parameters>
Describe allocation(Parameters* parameters) {
  return [=](Call& call) -> Work {
    const Parameters& p = output(parameters);
    const auto memory =
        GraphMemory::create(call, {p.poolProps, p.accessDescs, p.accessDescCount, p.bytesize});
    parameters->dptr = memory->parameters().dptr;
    return Allocate{memory};
  };
}

Describe freeing(void* pointer) {
  return [=](Call&) -> Work {
    const std::shared_ptr<GraphMemory> memory = GraphMemory::at(address_of(pointer));
    require(memory != nullptr);
    return Free{memory};
  };
}

Describe copying(const cudaMemcpy3DParms* parameters) {
  return [=](Call& call) -> Work { return copy_of(call, output(parameters)); };
}

Describe copying(const SymbolCopy& request) {
  return [=](Call& call) -> Work { return copy_of(call, request); };
}

Describe just(const Work& work) {
  return [=](Call&) { return work; };
}

Describe copying(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return just(linear_copy(address_of(to), address_of(from), bytes, kind));
}

Describe child(cudaGraph_t handle, bool is_moved = false) {
  return [=](Call&) -> Work {
    Graph& graph = graph_of(handle);
    require(is_moved ? graph.of_program != nullptr : !graph.is_unique(),
            is_moved ? cudaErrorInvalidValue : cudaErrorNotSupported);
    return ChildGraph{is_moved ? graph.of_program : graph.clone()};
  };
}

std::shared_ptr<Condition> find_condition(cudaGraphConditionalHandle handle) {
  std::shared_ptr<Condition> found;
  Graphs::all().for_each([&](const Graph* graph) {
    for (const std::shared_ptr<Condition>& condition : graph->conditions) {
      if (condition->address == handle) found = condition;
    }
  });
  require(found != nullptr && !found->is_used);
  return found;
}

Describe conditional(cudaConditionalNodeParams& p) {
  return [&p](Call&) -> Work {
    require(p.size != 0 &&
            (p.type == cudaGraphCondTypeSwitch || (p.type == cudaGraphCondTypeIf && p.size <= 2) ||
             (p.type == cudaGraphCondTypeWhile && p.size == 1)));
    Conditional work{find_condition(p.handle), p.type};
    for (u32 i = 0; i < p.size; ++i)
      work.body_handles.push_back(work.bodies.emplace_back(std::make_shared<Graph>())->handle);
    // The list stays where it is when the work moves into its node.
    p.phGraph_out = work.body_handles.data();
    return work;
  };
}

Describe any_kind(cudaGraphNodeParams* parameters, bool is_new) {
  return [=](Call& call) -> Work {
    cudaGraphNodeParams& p = output(parameters);
    require((p.reserved0[0] | p.reserved0[1] | p.reserved0[2]) == 0 && p.reserved2 == 0);
    switch (p.type) {
      case cudaGraphNodeTypeKernel:
        return kernel(&p.kernel)(call);
      case cudaGraphNodeTypeMemcpy:
        return copy_of(call, p.memcpy.copyParams);
      case cudaGraphNodeTypeMemset:
        return filling(&p.memset)(call);
      case cudaGraphNodeTypeHost:
        return host(&p.host)(call);
      case cudaGraphNodeTypeGraph:

        return child(p.graph.graph,
                     is_new && p.graph.ownership == cudaGraphChildGraphOwnershipMove)(call);
      case cudaGraphNodeTypeEmpty:
        return {};
      case cudaGraphNodeTypeWaitEvent:
        return EventWait{p.eventWait.event};
      case cudaGraphNodeTypeEventRecord:
        return EventRecord{p.eventRecord.event};
      case cudaGraphNodeTypeMemAlloc:
        require(is_new, cudaErrorNotSupported);
        return allocation(&p.alloc)(call);
      case cudaGraphNodeTypeMemFree:
        require(is_new, cudaErrorNotSupported);
        return freeing(p.free.dptr)(call);
      case cudaGraphNodeTypeConditional:
        require(is_new, cudaErrorNotSupported);
        return conditional(p.conditional)(call);
      case cudaGraphNodeTypeExtSemaphoreSignal:
      case cudaGraphNodeTypeExtSemaphoreWait:
        fail(Status::kNotSimulated, "external semaphores are not supported");
      default:
        throw Refusal{cudaErrorInvalidValue};
    }
  };
}

// Only these kinds can be switched off.
bool& is_enabled(cudaGraphExec_t executable, cudaGraphNode_t original) {
  Node& node = Executables::all()[executable]->node(original);
  require(type_of(node.work) <= cudaGraphNodeTypeMemset);
  return node.is_enabled;
}

dim3 to_dim3(Dim3 size) { return {size.x, size.y, size.z}; }

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData* edges, size_t count,
                             cudaGraphNodeParams* parameters) {
  return add_node({node, graph, after, count, edges}, any_kind(parameters, true));
}

cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* parameters) {
  return set_node(node, any_kind(parameters, false));
}

cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                       cudaGraphNodeParams* parameters) {
  return set_node(executable, node, any_kind(parameters, false));
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned enabled) {
  return call([=](Call&) { is_enabled(executable, node) = enabled != 0; });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned* enabled) {
  return call([=](Call&) { output(enabled) = is_enabled(executable, node) ? 1 : 0; });
}

cudaError_t cudaGraphAddEmptyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                  const cudaGraphNode_t* after, size_t count) {
  return add_node({node, graph, after, count}, just({}));
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaKernelNodeParams* parameters) {
  return add_node({node, graph, after, count}, kernel(parameters));
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                         const cudaKernelNodeParams* parameters) {
  return set_node(node, kernel(parameters));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* parameters) {
  return set_node(executable, node, kernel(parameters));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* parameters) {
  return call([=](Call&) {
    const auto& launch = work_of<KernelLaunch>(node);
    output(parameters) = {const_cast<void*>(launch.handle), to_dim3(launch.shape.grid),
                          to_dim3(launch.shape.block),
                          static_cast<unsigned>(launch.shape.dynamic_shared_bytes),
                          launch.arguments->pointers.data()};
  });
}

cudaError_t cudaGraphKernelNodeGetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                            cudaLaunchAttributeValue* value) {
  return call([=](Call&) {
    output(value) = attribute_in(work_of<KernelLaunch>(node).attributes, id, AttributeOwner::kNode);
  });
}

cudaError_t cudaGraphKernelNodeSetAttribute(cudaGraphNode_t node, cudaLaunchAttributeID id,
                                            const cudaLaunchAttributeValue* value) {
  return call([=](Call&) {
    auto& launch = work_of<KernelLaunch>(node);
    set_attribute(launch.attributes, id, output(value), AttributeOwner::kNode,
                  launch.context->device);
  });
}

cudaError_t cudaGraphKernelNodeCopyAttributes(cudaGraphNode_t node, cudaGraphNode_t source) {
  return call([=](Call&) {
    work_of<KernelLaunch>(node).attributes = work_of<KernelLaunch>(source).attributes;
  });
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemcpy3DParms* parameters) {
  return add_node({node, graph, after, count}, copying(parameters));
}

cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node,
                                         const cudaMemcpy3DParms* parameters) {
  return set_node(node, copying(parameters));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* parameters) {
  return set_node(executable, node, copying(parameters));
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, size_t count, void* to,
                                     const void* from, size_t bytes, cudaMemcpyKind kind) {
  return add_node({node, graph, after, count}, copying(to, from, bytes, kind));
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from,
                                           size_t bytes, cudaMemcpyKind kind) {
  return set_node(node, copying(to, from, bytes, kind));
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t executable, cudaGraphNode_t node,
                                               void* to, const void* from, size_t bytes,
                                               cudaMemcpyKind kind) {
  return set_node(executable, node, copying(to, from, bytes, kind));
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                           const cudaGraphNode_t* after, size_t count,
                                           const void* symbol, const void* from, size_t bytes,
                                           size_t offset, cudaMemcpyKind kind) {
  return add_node({node, graph, after, count}, copying({symbol, from, bytes, offset, kind, true}));
}

cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void* symbol,
                                                 const void* from, size_t bytes, size_t offset,
                                                 cudaMemcpyKind kind) {
  return set_node(node, copying({symbol, from, bytes, offset, kind, true}));
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t executable,
                                                     cudaGraphNode_t node, const void* symbol,
                                                     const void* from, size_t bytes, size_t offset,
                                                     cudaMemcpyKind kind) {
  return set_node(executable, node, copying({symbol, from, bytes, offset, kind, true}));
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                             const cudaGraphNode_t* after, size_t count, void* to,
                                             const void* symbol, size_t bytes, size_t offset,
                                             cudaMemcpyKind kind) {
  return add_node({node, graph, after, count}, copying({symbol, to, bytes, offset, kind, false}));
}

cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void* to,
                                                   const void* symbol, size_t bytes, size_t offset,
                                                   cudaMemcpyKind kind) {
  return set_node(node, copying({symbol, to, bytes, offset, kind, false}));
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t executable,
                                                       cudaGraphNode_t node, void* to,
                                                       const void* symbol, size_t bytes,
                                                       size_t offset, cudaMemcpyKind kind) {
  return set_node(executable, node, copying({symbol, to, bytes, offset, kind, false}));
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* parameters) {
  return call([=](Call& call) { output(parameters) = parameters_of(call, work_of<Copy>(node)); });
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                   const cudaGraphNode_t* after, size_t count,
                                   const cudaMemsetParams* parameters) {
  return add_node({node, graph, after, count}, filling(parameters));
}

cudaError_t cudaGraphMemsetNodeSetParams(cudaGraphNode_t node, const cudaMemsetParams* parameters) {
  return set_node(node, filling(parameters));
}

cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaMemsetParams* parameters) {
  return set_node(executable, node, filling(parameters));
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* parameters) {
  return call([=](Call&) {
    const auto& work = work_of<Fill>(node);
    output(parameters) = {
        exec::host_pointer(work.to.address),  work.to.pitch,     work.value, work.value_bytes,
        work.extent.width / work.value_bytes, work.extent.height};
  });
}

cudaError_t cudaGraphAddHostNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                 const cudaGraphNode_t* after, size_t count,
                                 const cudaHostNodeParams* parameters) {
  return add_node({node, graph, after, count}, host(parameters));
}

cudaError_t cudaGraphHostNodeSetParams(cudaGraphNode_t node, const cudaHostNodeParams* parameters) {
  return set_node(node, host(parameters));
}

cudaError_t cudaGraphExecHostNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                           const cudaHostNodeParams* parameters) {
  return set_node(executable, node, host(parameters));
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* parameters) {
  return call([=](Call&) {
    const auto& work = work_of<HostCall>(node);
    output(parameters) = {work.function, work.data};
  });
}

cudaError_t cudaGraphAddEventRecordNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                        const cudaGraphNode_t* after, size_t count,
                                        cudaEvent_t event) {
  return add_node({node, graph, after, count}, just(EventRecord{event}));
}

cudaError_t cudaGraphEventRecordNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return set_node(node, just(EventRecord{event}));
}

cudaError_t cudaGraphExecEventRecordNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaEvent_t event) {
  return set_node(executable, node, just(EventRecord{event}));
}

cudaError_t cudaGraphEventRecordNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return call([=](Call&) { output(event) = work_of<EventRecord>(node).event; });
}

cudaError_t cudaGraphAddEventWaitNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                      const cudaGraphNode_t* after, size_t count,
                                      cudaEvent_t event) {
  return add_node({node, graph, after, count}, just(EventWait{event}));
}

cudaError_t cudaGraphEventWaitNodeSetEvent(cudaGraphNode_t node, cudaEvent_t event) {
  return set_node(node, just(EventWait{event}));
}

cudaError_t cudaGraphExecEventWaitNodeSetEvent(cudaGraphExec_t executable, cudaGraphNode_t node,
                                               cudaEvent_t event) {
  return set_node(executable, node, just(EventWait{event}));
}

cudaError_t cudaGraphEventWaitNodeGetEvent(cudaGraphNode_t node, cudaEvent_t* event) {
  return call([=](Call&) { output(event) = work_of<EventWait>(node).event; });
}

cudaError_t cudaGraphAddChildGraphNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                       const cudaGraphNode_t* after, size_t count,
                                       cudaGraph_t inner) {
  return add_node({node, graph, after, count}, child(inner));
}

cudaError_t cudaGraphExecChildGraphNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                                 cudaGraph_t inner) {
  return set_node(executable, node, child(inner));
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* graph) {
  return call([=](Call&) { output(graph) = work_of<ChildGraph>(node).graph->handle; });
}

cudaError_t cudaGraphAddMemAllocNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                     const cudaGraphNode_t* after, size_t count,
                                     cudaMemAllocNodeParams* parameters) {
  return add_node({node, graph, after, count}, allocation(parameters));
}

cudaError_t cudaGraphMemAllocNodeGetParams(cudaGraphNode_t node,
                                           cudaMemAllocNodeParams* parameters) {
  return call([=](Call&) { output(parameters) = work_of<Allocate>(node).memory->parameters(); });
}

cudaError_t cudaGraphAddMemFreeNode(cudaGraphNode_t* node, cudaGraph_t graph,
                                    const cudaGraphNode_t* after, size_t count, void* pointer) {
  return add_node({node, graph, after, count}, freeing(pointer));
}

cudaError_t cudaGraphMemFreeNodeGetParams(cudaGraphNode_t node, void* pointer) {
  return call([=](Call&) {
    output(static_cast<void**>(pointer)) = work_of<Free>(node).memory->parameters().dptr;
  });
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned value, unsigned flags) {
  return call([=](Call& call) {
    require(handle != nullptr && flags <= cudaGraphCondAssignDefault);
    const auto condition =
        std::make_shared<Condition>(call.system.memory(), call.device().index(),
                                    flags == 0 ? std::nullopt : std::optional(value));
    graph_of(graph).conditions.push_back(condition);
    *handle = condition->address;
  });
}
