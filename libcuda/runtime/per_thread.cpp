// With `--default-stream per-thread`, nvcc calls these names, in which stream 0 is the thread's
// own.
#include "runtime/call.h"

extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void**, size_t, cudaStream_t);

namespace warpsim::cudart {
namespace {

template <auto kFunction>
struct PerThread;

template <class... Args, cudaError_t (*kFunction)(Args...)>
struct PerThread<kFunction> {
  static cudaError_t forward(Args... args) {
    this_thread().has_own_default_stream = true;
    const cudaError_t status = kFunction(args...);
    this_thread().has_own_default_stream = false;
    return status;
  }
};

}  // namespace
}  // namespace warpsim::cudart

// An indirect function gives a template's instance a C name, with no need to repeat its parameters.
#define PER_THREAD(name, suffix)                                        \
  extern "C" {                                                          \
  [[gnu::used, gnu::no_sanitize_address,                                \
    gnu::no_sanitize_thread]] static decltype(name)* resolve_##name() { \
    return warpsim::cudart::PerThread<name>::forward;                   \
  }                                                                     \
  [[gnu::ifunc("resolve_" #name)]] decltype(name) name##suffix;         \
  }

PER_THREAD(__cudaLaunchKernel, _ptsz)
PER_THREAD(cudaEventRecord, _ptsz)
PER_THREAD(cudaEventRecordWithFlags, _ptsz)
PER_THREAD(cudaFreeAsync, _ptsz)
PER_THREAD(cudaLaunchCooperativeKernel, _ptsz)
PER_THREAD(cudaLaunchHostFunc, _ptsz)
PER_THREAD(cudaLaunchKernel, _ptsz)
PER_THREAD(cudaLaunchKernelExC, _ptsz)
PER_THREAD(cudaMallocAsync, _ptsz)
PER_THREAD(cudaMemPrefetchAsync, _ptsz)
PER_THREAD(cudaMemcpy, _ptds)
PER_THREAD(cudaMemcpy2D, _ptds)
PER_THREAD(cudaMemcpy2DAsync, _ptsz)
PER_THREAD(cudaMemcpyAsync, _ptsz)
PER_THREAD(cudaMemcpyFromSymbol, _ptds)
PER_THREAD(cudaMemcpyFromSymbolAsync, _ptsz)
PER_THREAD(cudaMemcpyToSymbol, _ptds)
PER_THREAD(cudaMemcpyToSymbolAsync, _ptsz)
PER_THREAD(cudaMemset, _ptds)
PER_THREAD(cudaMemset2D, _ptds)
PER_THREAD(cudaMemset2DAsync, _ptsz)
PER_THREAD(cudaMemsetAsync, _ptsz)
PER_THREAD(cudaStreamAddCallback, _ptsz)
PER_THREAD(cudaStreamAttachMemAsync, _ptsz)
PER_THREAD(cudaStreamGetDevice, _ptsz)
PER_THREAD(cudaStreamGetFlags, _ptsz)
PER_THREAD(cudaStreamGetId, _ptsz)
PER_THREAD(cudaStreamGetPriority, _ptsz)
PER_THREAD(cudaStreamIsCapturing, _ptsz)
PER_THREAD(cudaStreamQuery, _ptsz)
PER_THREAD(cudaStreamSynchronize, _ptsz)
PER_THREAD(cudaStreamWaitEvent, _ptsz)
