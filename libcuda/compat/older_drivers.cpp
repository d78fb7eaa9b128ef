// Older forms of the driver's functions. Most changed when the runtime's did, and in the same way.
#include <algorithm>

#include "driver/call.h"

using namespace warpsim;
using namespace warpsim::driver;

namespace {

unsigned narrowed(size_t bytes) { return std::min<size_t>(bytes, UINT32_MAX); }

}  // namespace

// The runtime's older forms are in no header.
#define AS_IN_OLDER_RUNTIME(name, function, ...) \
  extern "C" cudaError_t function(__VA_ARGS__);  \
  extern "C" CUresult name(__VA_ARGS__);         \
  SAME_AS(name, function)

AS_IN_OLDER_RUNTIME(cuGraphAddDependencies_v1, cudaGraphAddDependencies_cuda12, CUgraph,
                    const CUgraphNode*, const CUgraphNode*, size_t)
AS_IN_OLDER_RUNTIME(cuGraphRemoveDependencies_v1, cudaGraphRemoveDependencies_cuda12, CUgraph,
                    const CUgraphNode*, const CUgraphNode*, size_t)
AS_IN_OLDER_RUNTIME(cuGraphGetEdges_v1, cudaGraphGetEdges_cuda12, CUgraph, CUgraphNode*,
                    CUgraphNode*, size_t*)
AS_IN_OLDER_RUNTIME(cuGraphNodeGetDependencies_v1, cudaGraphNodeGetDependencies_cuda12, CUgraphNode,
                    CUgraphNode*, size_t*)
AS_IN_OLDER_RUNTIME(cuGraphNodeGetDependentNodes_v1, cudaGraphNodeGetDependentNodes_cuda12,
                    CUgraphNode, CUgraphNode*, size_t*)
AS_IN_OLDER_RUNTIME(cuGraphInstantiate_v2, cudaGraphInstantiate_cuda11, CUgraphExec*, CUgraph,
                    CUgraphNode*, char*, size_t)
AS_IN_OLDER_RUNTIME(cuGraphExecUpdate_v1, cudaGraphExecUpdate_cuda11, CUgraphExec, CUgraph,
                    CUgraphNode*, cudaGraphExecUpdateResult*)
AS_IN_OLDER_RUNTIME(cuMemAdvise_v1, cudaMemAdvise_cuda12, const void*, size_t, cudaMemoryAdvise,
                    int)
AS_IN_OLDER_RUNTIME(cuMemPrefetchAsync_v1, cudaMemPrefetchAsync_cuda12, const void*, size_t, int,
                    CUstream)
AS_IN_OLDER_RUNTIME(cuMemcpyBatchAsync_v1, cudaMemcpyBatchAsync_cuda12, void**, void**, size_t*,
                    size_t, cudaMemcpyAttributes*, size_t*, size_t, size_t*, CUstream)
AS_IN_OLDER_RUNTIME(cuMemcpy3DBatchAsync_v1, cudaMemcpy3DBatchAsync_cuda12, size_t,
                    cudaMemcpy3DBatchOp*, size_t*, unsigned long long, CUstream)
AS_IN_OLDER_RUNTIME(cuStreamGetCaptureInfo_v1, cudaStreamGetCaptureInfo_cuda11, CUstream,
                    cudaStreamCaptureStatus*, unsigned long long*)
AS_IN_OLDER_RUNTIME(cuStreamGetCaptureInfo_v2, cudaStreamGetCaptureInfo_cuda12, CUstream,
                    cudaStreamCaptureStatus*, unsigned long long*, CUgraph*, const CUgraphNode**,
                    size_t*)
AS_IN_OLDER_RUNTIME(cuStreamUpdateCaptureDependencies_v1,
                    cudaStreamUpdateCaptureDependencies_cuda12, CUstream, CUgraphNode*, size_t,
                    unsigned)

extern "C" {

CUresult cuDeviceTotalMem_v1(unsigned* bytes, CUdevice device) {
  return guarded([=] {
    size_t all = 0;
    pass_on(cuDeviceTotalMem(&all, device));
    output(bytes) = narrowed(all);
  });
}

CUresult cuMemGetInfo_v1(unsigned* free, unsigned* total) {
  return guarded([=] {
    size_t wide_free = 0;
    size_t wide_total = 0;
    pass_on(cudaMemGetInfo(&wide_free, &wide_total));
    output_if_wanted(free, narrowed(wide_free));
    output_if_wanted(total, narrowed(wide_total));
  });
}

CUresult cuStreamBeginCapture_v1(CUstream stream) {
  return through(cudaStreamBeginCapture, stream, cudaStreamCaptureModeGlobal);
}

}  // extern "C"

PER_THREAD(cuStreamBeginCapture_v1, _ptsz)
PER_THREAD(cuMemPrefetchAsync_v1, _ptsz)
PER_THREAD(cuMemcpyBatchAsync_v1, _ptsz)
PER_THREAD(cuMemcpy3DBatchAsync_v1, _ptsz)
PER_THREAD(cuStreamGetCaptureInfo_v1, _ptsz)
PER_THREAD(cuStreamGetCaptureInfo_v2, _ptsz)
PER_THREAD(cuStreamUpdateCaptureDependencies_v1, _ptsz)
