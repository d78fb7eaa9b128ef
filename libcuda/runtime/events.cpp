// Events. The time between two is simulated time.
#include "common/stream.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

bool has_happened(Call& call, const Event& event) {
  const bool is_done = call.system.scheduler().poll(event.mark);
  throw_fault(event.device);
  return is_done;
}

}  // namespace

}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([=](Call& call) {
    if ((flags & cudaEventInterprocess) != 0)
      fail(Status::kNotSimulated, "events between processes are not supported");
    require(event != nullptr && flags <= (cudaEventBlockingSync | cudaEventDisableTiming));
    *event = Events::all().add(
        std::make_shared<Event>(Event{call.device(), (flags & cudaEventDisableTiming) == 0}),
        &call.context());
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([=](Call&) { Events::all().remove(event); });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t handle, unsigned flags) {
  return call([=](Call& call) {
    const std::shared_ptr<Stream> stream = call.stream(handle);
    require(flags == cudaEventRecordDefault);
    require(&Events::all()[event]->device == &stream->device(), cudaErrorInvalidResourceHandle);
    const auto mark = submit(call, stream, {});
    Events::all()[event]->mark = mark;
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call([=](Call& call) {
    return has_happened(call, *Events::all()[event]) ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return call([=](Call& call) {
    const Event event = *Events::all()[handle];
    call.wait(event.mark, event.device);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start_handle,
                                 cudaEvent_t end_handle) {
  return call([=](Call& call) {
    require(milliseconds != nullptr);
    const Event start = *Events::all()[start_handle];
    const Event end = *Events::all()[end_handle];
    require(start.mark && end.mark && start.keeps_time && end.keeps_time,
            cudaErrorInvalidResourceHandle);
    if (!has_happened(call, start) || !has_happened(call, end)) return cudaErrorNotReady;
    *milliseconds =
        std::chrono::duration<float, std::milli>(end.mark->end - start.mark->end).count();
    return cudaSuccess;
  });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags) {
  return call([=](Call& call) {
    require(flags == cudaEventWaitDefault);
    device::Command wait;
    wait.after = {Events::all()[event]->mark};
    submit(call, call.stream(stream), std::move(wait));
  });
}
