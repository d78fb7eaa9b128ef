// Streams, and the calls on the host that they can hold.
#include <algorithm>
#include <thread>

#include "common/stream.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

using StreamPointer = std::shared_ptr<Stream>;

cudaError_t call_on_host(cudaStream_t stream, bool is_valid,
                         const std::function<void()>& function) {
  return call([&](Call& call) {
    require(is_valid);
    device::Command command;
    command.host_call = function;
    submit(call, call.stream(stream), std::move(command));
  });
}

}  // namespace

}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([=](Call& call) {
    require(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = Streams::all().add(create_stream(call, flags != cudaStreamNonBlocking, priority),
                                 &call.context());
  });
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  return cudaStreamCreateWithPriority(stream, flags, kLeastPriority);
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return call([=](Call&) { Streams::all().remove(stream); });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return call([=](Call& call) {
    const StreamPointer stream = call.stream(handle);
    // A mark also waits for what the rules of the default stream imply.
    call.wait(submit(call, stream, {}), stream->device());
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return call([=](Call& call) {
    const StreamPointer stream = call.stream(handle);
    const bool is_done = call.system.scheduler().poll(stream->queue->last);
    throw_fault(stream->device());
    return is_done ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = kLeastPriority;
  if (greatest != nullptr) *greatest = kGreatestPriority;
  return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([=](Call& call) { output(priority) = call.stream(stream)->queue->priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([=](Call& call) {
    output(flags) =
        call.stream(stream)->queue->waits_for_default ? cudaStreamDefault : cudaStreamNonBlocking;
  });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return call([=](Call& call) { output(id) = call.stream(stream)->queue->id; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* index) {
  return call(
      [=](Call& call) { output(index) = static_cast<int>(call.stream(stream)->device().index()); });
}

// No capture can begin, so none is under way.
cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return call([=](Call& call) {
    call.stream(stream);
    output(status) = cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* data) {
  return call_on_host(stream, function != nullptr, [=] { function(data); });
}

cudaError_t cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return call_on_host(stream, callback != nullptr && flags == 0,
                      [=] { callback(stream, cudaSuccess, data); });
}
