// Streams, and the calls on the host that they can hold.

#include "common/capture.h"
#include "runtime/call.h"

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
  return call([=](Call&) {
    throw_fault(Streams::all()[stream]->device());
    abandon_captures(*Streams::all()[stream]);
    Streams::all().remove(stream);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> stream = call.stream(handle);
    forbid_capture(*stream);
    forbid_unsafe_call();
    // In the legacy stream, a mark also waits for the streams that it is ordered with.
    call.wait(stream->is_legacy() ? submit(call, stream, {}) : stream->queue->last,
              stream->device());
    trim_pools();
  });
}

cudaError_t cudaStreamQuery(cudaStream_t handle) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> stream = call.stream(handle);
    forbid_capture(*stream);
    forbid_unsafe_call();
    device::Scheduler& scheduler = call.system.scheduler();
    bool is_done = false;
    // A poll may end the one command that it was for, and leave another.
    for (std::shared_ptr<const device::Command> polled; !is_done;) {
      polled = scheduler.end_of(*stream->queue);
      if (!scheduler.poll(polled)) break;
      is_done = polled == scheduler.end_of(*stream->queue);
    }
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

cudaError_t cudaStreamGetAttribute(cudaStream_t stream, cudaStreamAttrID id,
                                   cudaStreamAttrValue* value) {
  return call([=](Call& call) {
    output(value) = attribute_in(call.stream(stream)->attributes, id, AttributeOwner::kStream);
  });
}

cudaError_t cudaStreamSetAttribute(cudaStream_t stream, cudaStreamAttrID id,
                                   const cudaStreamAttrValue* value) {
  return call([=](Call& call) { call.stream(stream)->set(id, output(value)); });
}

cudaError_t cudaStreamCopyAttributes(cudaStream_t to, cudaStream_t from) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> target = call.stream(to);
    const std::shared_ptr<Stream> source = call.stream(from);
    require(&target->context == &source->context);
    target->attributes = source->attributes;
    target->queue->priority = source->queue->priority;
  });
}

cudaError_t cudaLaunchHostFunc(cudaStream_t handle, cudaHostFn_t function, void* data) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> stream = call.stream(handle);
    require(function != nullptr);
    if (!capture(call, *stream, HostCall{function, data}))
      submit(call, stream, command_for([=] { function(data); }));
  });
}

// Unlike a host function, it is also called after a fault, which it is told.
cudaError_t cudaStreamAddCallback(cudaStream_t handle, cudaStreamCallback_t callback, void* data,
                                  unsigned flags) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> stream = call.stream(handle);
    require(callback != nullptr && flags == 0);
    const auto status = std::make_shared<cudaError_t>(cudaSuccess);
    device::Command command = command_for([=] { callback(handle, *status, data); });
    std::get<device::HostCall>(command.work).after_fault = [status, &device = stream->device()] {
      *status = fault_of(device);
    };
    submit(call, stream, std::move(command));
  });
}
