// Streams, and the calls on the host that they can hold.
#include <algorithm>
#include <thread>

#include "runtime/handles.h"

namespace warpsim::cudart {
namespace {

using StreamPointer = std::shared_ptr<device::Stream>;
using Streams = Handles<cudaStream_t, StreamPointer>;

constexpr int kLeastPriority = 0;
constexpr int kGreatestPriority = -5;

StreamPointer own_stream(Call& call) {
  static auto* const by_thread = new std::map<std::pair<std::thread::id, u32>, StreamPointer>;
  device::Device& device = call.device();
  StreamPointer& stream = (*by_thread)[{std::this_thread::get_id(), device.index()}];
  if (!stream) stream = call.system.scheduler().create_stream(device, true, 0);
  return stream;
}

cudaError_t call_on_host(cudaStream_t stream, bool is_valid,
                         const std::function<void()>& function) {
  return call([&](Call& call) {
    require(is_valid);
    device::Command command;
    command.host_call = function;
    call.system.scheduler().submit(call.stream(stream), std::move(command));
  });
}

}  // namespace

StreamPointer Call::stream(cudaStream_t handle) {
  if (handle == cudaStreamPerThread || (handle == nullptr && this_thread().has_own_default_stream))
    return own_stream(*this);
  if (handle == nullptr || handle == cudaStreamLegacy) return device().default_stream;
  const StreamPointer& found = Streams::all()[handle];
  throw_fault(found->device);
  return found;
}

void forget_streams(const device::Device& device) {
  Streams::all().remove_if(
      [&device](const StreamPointer& stream) { return &stream->device == &device; });
}

}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int priority) {
  return call([=](Call& call) {
    require(stream != nullptr && flags <= cudaStreamNonBlocking);
    *stream = Streams::all().add(call.system.scheduler().create_stream(
        call.device(), flags != cudaStreamNonBlocking,
        std::clamp(priority, kGreatestPriority, kLeastPriority)));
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
    call.wait(call.system.scheduler().submit(stream, {}), stream->device);
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return call([=](Call& call) {
    const StreamPointer stream = call.stream(handle);
    const bool is_done = call.system.scheduler().poll(stream->last);
    throw_fault(stream->device);
    return is_done ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  if (least != nullptr) *least = kLeastPriority;
  if (greatest != nullptr) *greatest = kGreatestPriority;
  return cudaSuccess;
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return call([=](Call& call) { output(priority) = call.stream(stream)->priority; });
}

cudaError_t cudaStreamGetFlags(cudaStream_t stream, unsigned* flags) {
  return call([=](Call& call) {
    output(flags) =
        call.stream(stream)->waits_for_default ? cudaStreamDefault : cudaStreamNonBlocking;
  });
}

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  return call([=](Call& call) { output(id) = call.stream(stream)->id; });
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* index) {
  return call(
      [=](Call& call) { output(index) = static_cast<int>(call.stream(stream)->device.index()); });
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
