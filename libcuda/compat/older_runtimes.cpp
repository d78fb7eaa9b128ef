// The functions whose parameters or structures differ in CUDA 12 or 11. runtime/CMakeLists.txt says
// under which names each library exports them.
#include <cstddef>
#include <cstring>

#include "common/variants.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

constexpr int kCuda12 = 12090;
constexpr int kCuda11 = 11080;

cudaMemLocation location_of(int device) {
  return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

constexpr size_t kResourceBytes =
    offsetof(cudaResourceDesc, res) + sizeof(cudaResourceDesc{}.res.pitch2D);
constexpr size_t kViewBytes = offsetof(cudaResourceViewDesc, reserved);
constexpr size_t kTextureBytes = offsetof(cudaTextureDesc, seamlessCubemap);

// These two are for a structure that has since grown at its end.
template <class Structure>
class Grown {
 public:
  Grown(const void* old, size_t bytes) : is_null_(old == nullptr) {
    if (!is_null_) std::memcpy(&whole_, old, bytes);
  }
  [[nodiscard]] const Structure* get() const { return is_null_ ? nullptr : &whole_; }

 private:
  Structure whole_{};
  bool is_null_;
};

template <class Structure, class Get>
cudaError_t get_start_of(void* old, size_t bytes, Get get) {
  Structure whole{};
  const cudaError_t status = get(old == nullptr ? nullptr : &whole);
  if (status == cudaSuccess) std::memcpy(old, &whole, bytes);
  return status;
}

// Which of the copies was wrong is not known.
cudaError_t with_failure_index(size_t* index, cudaError_t status) {
  if (status != cudaSuccess) output_if_wanted(index, SIZE_MAX);
  return status;
}

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim::cudart;

extern "C" {

cudaError_t cudaRuntimeGetVersion_cuda12(int* version) {
  return call([=](Call&) { output(version) = kCuda12; });
}

cudaError_t cudaRuntimeGetVersion_cuda11(int* version) {
  return call([=](Call&) { output(version) = kCuda11; });
}

cudaError_t cudaPointerGetAttributes_cuda12(void* attributes, const void* pointer) {
  return get_start_of<cudaPointerAttributes>(
      attributes, offsetof(cudaPointerAttributes, reserved),
      [=](auto* whole) { return cudaPointerGetAttributes(whole, pointer); });
}

cudaError_t cudaFuncGetAttributes_cuda11(void* attributes, const void* kernel) {
  return get_start_of<cudaFuncAttributes>(
      attributes, offsetof(cudaFuncAttributes, clusterDimMustBeSet),
      [=](auto* whole) { return cudaFuncGetAttributes(whole, kernel); });
}

cudaError_t cudaMemAdvise_cuda12(const void* pointer, size_t bytes, cudaMemoryAdvise advice,
                                 int device) {
  return cudaMemAdvise(pointer, bytes, advice, location_of(device));
}

cudaError_t cudaMemPrefetchAsync_cuda12(const void* pointer, size_t bytes, int device,
                                        cudaStream_t stream) {
  return cudaMemPrefetchAsync(pointer, bytes, location_of(device), 0, stream);
}

cudaError_t cudaMemcpyBatchAsync_cuda12(void** to, void** from, size_t* sizes, size_t count,
                                        cudaMemcpyAttributes* attributes, size_t* starts,
                                        size_t attribute_count, size_t* failure,
                                        cudaStream_t stream) {
  return with_failure_index(failure, cudaMemcpyBatchAsync(to, from, sizes, count, attributes,
                                                          starts, attribute_count, stream));
}

cudaError_t cudaMemcpy3DBatchAsync_cuda12(size_t count, cudaMemcpy3DBatchOp* copies,
                                          size_t* failure, unsigned long long flags,
                                          cudaStream_t stream) {
  return with_failure_index(failure, cudaMemcpy3DBatchAsync(count, copies, flags, stream));
}

cudaError_t cudaGraphAddNode_cuda12(cudaGraphNode_t* node, cudaGraph_t graph,
                                    const cudaGraphNode_t* after, size_t count,
                                    cudaGraphNodeParams* parameters) {
  return cudaGraphAddNode(node, graph, after, nullptr, count, parameters);
}

cudaError_t cudaGraphGetEdges_cuda12(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                                     size_t* count) {
  return cudaGraphGetEdges(graph, from, to, nullptr, count);
}

cudaError_t cudaGraphAddDependencies_cuda12(cudaGraph_t graph, const cudaGraphNode_t* from,
                                            const cudaGraphNode_t* to, size_t count) {
  return cudaGraphAddDependencies(graph, from, to, nullptr, count);
}

cudaError_t cudaGraphRemoveDependencies_cuda12(cudaGraph_t graph, const cudaGraphNode_t* from,
                                               const cudaGraphNode_t* to, size_t count) {
  return cudaGraphRemoveDependencies(graph, from, to, nullptr, count);
}

cudaError_t cudaGraphNodeGetDependencies_cuda12(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                                size_t* count) {
  return cudaGraphNodeGetDependencies(node, nodes, nullptr, count);
}

cudaError_t cudaGraphNodeGetDependentNodes_cuda12(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                                  size_t* count) {
  return cudaGraphNodeGetDependentNodes(node, nodes, nullptr, count);
}

cudaError_t cudaGraphInstantiate_cuda11(cudaGraphExec_t* executable, cudaGraph_t graph,
                                        cudaGraphNode_t* failed_node, char* log, size_t log_bytes) {
  output_if_wanted(failed_node, nullptr);
  if (log_bytes != 0) output_if_wanted(log, '\0');
  return cudaGraphInstantiate(executable, graph, 0);
}

cudaError_t cudaGraphExecUpdate_cuda11(cudaGraphExec_t executable, cudaGraph_t graph,
                                       cudaGraphNode_t* failed_node,
                                       cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo info{};
  const cudaError_t status = cudaGraphExecUpdate(executable, graph, &info);
  output_if_wanted(failed_node, info.errorNode);
  output_if_wanted(result, info.result);
  return status;
}

cudaError_t cudaStreamGetCaptureInfo_cuda11(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                            unsigned long long* id) {
  return cudaStreamGetCaptureInfo(stream, status, id);
}

cudaError_t cudaStreamGetCaptureInfo_cuda12(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                            unsigned long long* id, cudaGraph_t* graph,
                                            const cudaGraphNode_t** after, size_t* count) {
  return cudaStreamGetCaptureInfo(stream, status, id, graph, after, nullptr, count);
}

cudaError_t cudaStreamUpdateCaptureDependencies_cuda12(cudaStream_t stream, cudaGraphNode_t* after,
                                                       size_t count, unsigned flags) {
  return cudaStreamUpdateCaptureDependencies(stream, after, nullptr, count, flags);
}

cudaError_t cudaCreateTextureObject_cuda12(cudaTextureObject_t* texture, const void* resource,
                                           const cudaTextureDesc* description, const void* view) {
  return cudaCreateTextureObject(texture, Grown<cudaResourceDesc>(resource, kResourceBytes).get(),
                                 description, Grown<cudaResourceViewDesc>(view, kViewBytes).get());
}

cudaError_t cudaCreateTextureObject_cuda11(cudaTextureObject_t* texture, const void* resource,
                                           const void* description, const void* view) {
  return cudaCreateTextureObject_cuda12(
      texture, resource, Grown<cudaTextureDesc>(description, kTextureBytes).get(), view);
}

cudaError_t cudaCreateSurfaceObject_cuda12(cudaSurfaceObject_t* surface, const void* resource) {
  return cudaCreateSurfaceObject(surface, Grown<cudaResourceDesc>(resource, kResourceBytes).get());
}

cudaError_t cudaGetSurfaceObjectResourceDesc_cuda12(void* resource, cudaSurfaceObject_t surface) {
  return get_start_of<cudaResourceDesc>(resource, kResourceBytes, [=](auto* whole) {
    return cudaGetSurfaceObjectResourceDesc(whole, surface);
  });
}

cudaError_t cudaGetTextureObjectResourceDesc_cuda12(void* resource, cudaTextureObject_t texture) {
  return get_start_of<cudaResourceDesc>(resource, kResourceBytes, [=](auto* whole) {
    return cudaGetTextureObjectResourceDesc(whole, texture);
  });
}

cudaError_t cudaGetTextureObjectResourceViewDesc_cuda12(void* view, cudaTextureObject_t texture) {
  return get_start_of<cudaResourceViewDesc>(view, kViewBytes, [=](auto* whole) {
    return cudaGetTextureObjectResourceViewDesc(whole, texture);
  });
}

cudaError_t cudaGetTextureObjectTextureDesc_cuda11(void* description, cudaTextureObject_t texture) {
  return get_start_of<cudaTextureDesc>(description, kTextureBytes, [=](auto* whole) {
    return cudaGetTextureObjectTextureDesc(whole, texture);
  });
}

cudaError_t cudaGetDriverEntryPoint_cuda12(const char* name, void** function,
                                           unsigned long long flags,
                                           cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, kCuda12, flags, status);
}

cudaError_t cudaGetDriverEntryPoint_cuda11(const char* name, void** function,
                                           unsigned long long flags) {
  return cudaGetDriverEntryPointByVersion(name, function, kCuda11, flags, nullptr);
}

// Every simulated GPU has doubles, so there is nothing to convert.
cudaError_t cudaSetDoubleForDevice(double* value) {
  return call([=](Call&) { output(value); });
}

// These versions have an error of their own for a grid or a block of the wrong size.
cudaError_t cudaLaunchKernel_cuda12(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                    size_t shared_bytes, cudaStream_t stream) {
  return with_setting<&ThreadState::is_in_older_runtime>(
      [=] { return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream); });
}

cudaError_t cudaLaunchKernelExC_cuda12(const cudaLaunchConfig_t* how, const void* kernel,
                                       void** arguments) {
  return with_setting<&ThreadState::is_in_older_runtime>(
      [=] { return cudaLaunchKernelExC(how, kernel, arguments); });
}

}  // extern "C"

PER_THREAD(cudaGetDriverEntryPoint_cuda11, _ptsz)
PER_THREAD(cudaGetDriverEntryPoint_cuda12, _ptsz)
PER_THREAD(cudaLaunchKernel_cuda12, _ptsz)
PER_THREAD(cudaLaunchKernelExC_cuda12, _ptsz)
PER_THREAD(cudaMemPrefetchAsync_cuda12, _ptsz)
PER_THREAD(cudaMemcpy3DBatchAsync_cuda12, _ptsz)
PER_THREAD(cudaMemcpyBatchAsync_cuda12, _ptsz)
PER_THREAD(cudaStreamGetCaptureInfo_cuda11, _ptsz)
PER_THREAD(cudaStreamGetCaptureInfo_cuda12, _ptsz)
PER_THREAD(cudaStreamUpdateCaptureDependencies_cuda12, _ptsz)
