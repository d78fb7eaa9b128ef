// Graphs, but for the nodes that the driver describes in its own way.
#include "driver/call.h"

using namespace warpsim::driver;

SAME_AS(cuGraphCreate, cudaGraphCreate)
SAME_AS(cuGraphDestroy, cudaGraphDestroy)
SAME_AS(cuGraphClone, cudaGraphClone)
SAME_AS(cuGraphNodeFindInClone, cudaGraphNodeFindInClone)
SAME_AS(cuGraphDebugDotPrint, cudaGraphDebugDotPrint)
SAME_AS(cuGraphGetNodes, cudaGraphGetNodes)
SAME_AS(cuGraphGetRootNodes, cudaGraphGetRootNodes)
SAME_AS(cuGraphGetEdges_v2, cudaGraphGetEdges)
SAME_AS(cuGraphAddDependencies_v2, cudaGraphAddDependencies)
SAME_AS(cuGraphRemoveDependencies_v2, cudaGraphRemoveDependencies)
SAME_AS(cuGraphDestroyNode, cudaGraphDestroyNode)
SAME_AS(cuGraphNodeGetType, cudaGraphNodeGetType)
SAME_AS(cuGraphNodeGetDependencies_v2, cudaGraphNodeGetDependencies)
SAME_AS(cuGraphNodeGetDependentNodes_v2, cudaGraphNodeGetDependentNodes)
SAME_AS(cuGraphNodeGetEnabled, cudaGraphNodeGetEnabled)
SAME_AS(cuGraphNodeSetEnabled, cudaGraphNodeSetEnabled)

SAME_AS(cuGraphInstantiateWithFlags, cudaGraphInstantiateWithFlags)
SAME_AS(cuGraphInstantiateWithParams, cudaGraphInstantiateWithParams)
SAME_AS(cuGraphExecDestroy, cudaGraphExecDestroy)
SAME_AS(cuGraphExecGetFlags, cudaGraphExecGetFlags)
SAME_AS(cuGraphExecUpdate_v2, cudaGraphExecUpdate)
SAME_AS(cuGraphUpload, cudaGraphUpload)
SAME_AS(cuGraphLaunch, cudaGraphLaunch)
PER_THREAD(cuGraphInstantiateWithParams, _ptsz)
PER_THREAD(cuGraphUpload, _ptsz)
PER_THREAD(cuGraphLaunch, _ptsz)

SAME_AS(cuGraphAddEmptyNode, cudaGraphAddEmptyNode)

SAME_AS(cuGraphAddKernelNode_v1, cudaGraphAddKernelNode)
SAME_AS(cuGraphKernelNodeGetParams_v1, cudaGraphKernelNodeGetParams)
SAME_AS(cuGraphKernelNodeSetParams_v1, cudaGraphKernelNodeSetParams)
SAME_AS(cuGraphExecKernelNodeSetParams_v1, cudaGraphExecKernelNodeSetParams)
SAME_AS(cuGraphKernelNodeGetAttribute, cudaGraphKernelNodeGetAttribute)
SAME_AS(cuGraphKernelNodeSetAttribute, cudaGraphKernelNodeSetAttribute)
SAME_AS(cuGraphKernelNodeCopyAttributes, cudaGraphKernelNodeCopyAttributes)

SAME_AS(cuGraphMemsetNodeGetParams, cudaGraphMemsetNodeGetParams)
SAME_AS(cuGraphMemsetNodeSetParams, cudaGraphMemsetNodeSetParams)

SAME_AS(cuGraphAddHostNode, cudaGraphAddHostNode)
SAME_AS(cuGraphHostNodeGetParams, cudaGraphHostNodeGetParams)
SAME_AS(cuGraphHostNodeSetParams, cudaGraphHostNodeSetParams)
SAME_AS(cuGraphExecHostNodeSetParams, cudaGraphExecHostNodeSetParams)

SAME_AS(cuGraphAddChildGraphNode, cudaGraphAddChildGraphNode)
SAME_AS(cuGraphChildGraphNodeGetGraph, cudaGraphChildGraphNodeGetGraph)
SAME_AS(cuGraphExecChildGraphNodeSetParams, cudaGraphExecChildGraphNodeSetParams)

SAME_AS(cuGraphAddEventRecordNode, cudaGraphAddEventRecordNode)
SAME_AS(cuGraphEventRecordNodeGetEvent, cudaGraphEventRecordNodeGetEvent)
SAME_AS(cuGraphEventRecordNodeSetEvent, cudaGraphEventRecordNodeSetEvent)
SAME_AS(cuGraphExecEventRecordNodeSetEvent, cudaGraphExecEventRecordNodeSetEvent)
SAME_AS(cuGraphAddEventWaitNode, cudaGraphAddEventWaitNode)
SAME_AS(cuGraphEventWaitNodeGetEvent, cudaGraphEventWaitNodeGetEvent)
SAME_AS(cuGraphEventWaitNodeSetEvent, cudaGraphEventWaitNodeSetEvent)
SAME_AS(cuGraphExecEventWaitNodeSetEvent, cudaGraphExecEventWaitNodeSetEvent)

SAME_AS(cuGraphAddMemAllocNode, cudaGraphAddMemAllocNode)
SAME_AS(cuGraphMemAllocNodeGetParams, cudaGraphMemAllocNodeGetParams)
SAME_AS(cuGraphAddMemFreeNode, cudaGraphAddMemFreeNode)
SAME_AS(cuGraphMemFreeNodeGetParams, cudaGraphMemFreeNodeGetParams)
SAME_AS(cuDeviceGetGraphMemAttribute, cudaDeviceGetGraphMemAttribute)
SAME_AS(cuDeviceSetGraphMemAttribute, cudaDeviceSetGraphMemAttribute)
SAME_AS(cuDeviceGraphMemTrim, cudaDeviceGraphMemTrim)

SAME_AS(cuUserObjectCreate, cudaUserObjectCreate)
SAME_AS(cuUserObjectRetain, cudaUserObjectRetain)
SAME_AS(cuUserObjectRelease, cudaUserObjectRelease)
SAME_AS(cuGraphRetainUserObject, cudaGraphRetainUserObject)
SAME_AS(cuGraphReleaseUserObject, cudaGraphReleaseUserObject)

CUresult cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph,
                                        CUcontext context, unsigned value, unsigned flags) {
  return within(context_named(context), [=] {
    return cudaGraphConditionalHandleCreate(reinterpret_cast<cudaGraphConditionalHandle*>(handle),
                                            graph, value, flags);
  });
}
