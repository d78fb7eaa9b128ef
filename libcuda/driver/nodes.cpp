// The graph nodes that the driver describes in its own way, or with a context.
#include "common/nodes.h"
#include "driver/copies.h"
#include "driver/image.h"
#include "driver/memory_operations.h"

namespace warpsim::driver {
namespace {

// A kernel comes as a function, or as a library's kernel and the context that it is to run in.
template <class Parameters>
auto context_in(const Parameters* p) {
  return [=](Call& call) {
    return output(p).func != nullptr ? home_of(p->func)(call) : context_named(p->ctx)(call);
  };
}

template <class Parameters>
Describe kernel(const Parameters* parameters) {
  return [=](Call& call) -> Work {
    const Parameters& p = output(parameters);
    return describe_launch(call, p.func != nullptr ? static_cast<void*>(p.func) : p.kern,
                           {{p.gridDimX, p.gridDimY, p.gridDimZ},
                            {p.blockDimX, p.blockDimY, p.blockDimZ},
                            p.sharedMemBytes},
                           p.kernelParams, p.extra);
  };
}

Describe copying(const CUDA_MEMCPY3D* parameters) {
  return [=](Call&) -> Work { return copy_from(parameters); };
}

template <class Parameters>
Describe operating(const Parameters* parameters) {
  return [=](Call& call) -> Work {
    const Parameters& p = output(parameters);
    return work_for(call, context_of(call, p.ctx).device, p.paramArray, p.count, p.flags);
  };
}

// The general calls. The kinds that the runtime lays out alike go to `as_runtime`.
template <class Apply, class AsRuntime>
CUresult any_kind(CUgraphNodeParams* parameters, Apply apply, AsRuntime as_runtime) {
  if (parameters == nullptr) return CUDA_ERROR_INVALID_VALUE;
  const CUgraphNodeParams& p = *parameters;
  const auto shared = [=] {
    return as_runtime(reinterpret_cast<cudaGraphNodeParams*>(parameters));
  };
  switch (p.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return within(context_in(&p.kernel), [&] { return apply(kernel(&p.kernel)); });
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return within(context_named(p.memcpy.copyCtx),
                    [&] { return apply(copying(&p.memcpy.copyParams)); });
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
      return within(context_named(p.memOp.ctx), [&] { return apply(operating(&p.memOp)); });
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return within(context_named(p.memset.ctx), shared);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
      return within(context_named(p.conditional.ctx), shared);
    default:
      return within(context_named(nullptr), shared);
  }
}

const cudaMemsetParams* converted(const CUDA_MEMSET_NODE_PARAMS* parameters) {
  return reinterpret_cast<const cudaMemsetParams*>(parameters);
}

}  // namespace
}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                        const CUgraphEdgeData* edge_data, size_t count,
                        CUgraphNodeParams* parameters) {
  const auto* edges = reinterpret_cast<const cudaGraphEdgeData*>(edge_data);
  return any_kind(
      parameters,
      [=](const Describe& work) {
        return add_node({node, graph, after, count, edges}, work);
      },
      [=](auto* shared) { return cudaGraphAddNode(node, graph, after, edges, count, shared); });
}

extern "C" CUresult cuGraphAddNode_v1(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                      size_t count, CUgraphNodeParams* parameters) {
  return cuGraphAddNode(node, graph, after, nullptr, count, parameters);
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* parameters) {
  return any_kind(
      parameters, [=](const Describe& work) { return set_node(node, work); },
      [=](auto* shared) { return cudaGraphNodeSetParams(node, shared); });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                  CUgraphNodeParams* parameters) {
  return any_kind(
      parameters, [=](const Describe& work) { return set_node(executable, node, work); },
      [=](auto* shared) { return cudaGraphExecNodeSetParams(executable, node, shared); });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return within(context_in(parameters), [=] {
    return add_node({node, graph, after, count}, kernel(parameters));
  });
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return within(context_in(parameters), [=] { return set_node(node, kernel(parameters)); });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* parameters) {
  return within(context_in(parameters),
                [=] { return set_node(executable, node, kernel(parameters)); });
}

// The runtime's structure is the start of the driver's.
CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  return guarded([=] {
    pass_on(
        cudaGraphKernelNodeGetParams(node, reinterpret_cast<cudaKernelNodeParams*>(parameters)));
    parameters->kern = reinterpret_cast<CUkernel>(parameters->func);
    parameters->ctx = handle_of(current_context());
  });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_MEMCPY3D* parameters, CUcontext context) {
  return within(context_named(context), [=] {
    return add_node({node, graph, after, count}, copying(parameters));
  });
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* parameters) {
  return within(context_named(nullptr), [=] { return set_node(node, copying(parameters)); });
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMCPY3D* parameters, CUcontext context) {
  return within(context_named(context),
                [=] { return set_node(executable, node, copying(parameters)); });
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* parameters) {
  return locked(
      [=](Call& call) { output(parameters) = description_of(call, work_of<Copy>(node)); });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS* parameters,
                              CUcontext context) {
  return within(context_named(context), [=] {
    return cudaGraphAddMemsetNode(node, graph, after, count, converted(parameters));
  });
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS* parameters,
                                        CUcontext context) {
  return within(context_named(context), [=] {
    return cudaGraphExecMemsetNodeSetParams(executable, node, converted(parameters));
  });
}

CUresult cuGraphAddBatchMemOpNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                  size_t count, const CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  return within(context_named(nullptr), [=] {
    return add_node({node, graph, after, count}, operating(parameters));
  });
}

CUresult cuGraphBatchMemOpNodeSetParams(CUgraphNode node,
                                        const CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  return within(context_named(nullptr), [=] { return set_node(node, operating(parameters)); });
}

CUresult cuGraphExecBatchMemOpNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            const CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  return within(context_named(nullptr),
                [=] { return set_node(executable, node, operating(parameters)); });
}

CUresult cuGraphBatchMemOpNodeGetParams(CUgraphNode node,
                                        CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  return locked([=](Call&) {
    auto& batch = *std::static_pointer_cast<Batch>(work_of<OtherWork>(node).parameters);
    output(parameters) = {handle_of(current_context()), static_cast<u32>(batch.size()),
                          batch.data()};
  });
}
