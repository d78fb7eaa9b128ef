// Events. The time between two is simulated time.
#include "common/capture.h"
#include "common/sharing.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

bool has_happened(Call& call, const Event& event) {
  const bool is_done = call.system.scheduler().poll(event.latest(call.system.scheduler()));
  throw_fault(event.device);
  return is_done;
}

}  // namespace

}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned flags) {
  return call([=](Call& call) {
    const bool keeps_time = (flags & cudaEventDisableTiming) == 0;
    const bool is_shared = (flags & cudaEventInterprocess) != 0;
    require(event != nullptr && !(is_shared && keeps_time) &&
            flags <= (cudaEventBlockingSync | cudaEventDisableTiming | cudaEventInterprocess));
    const Event created{call.device(), &call.state(), keeps_time,
                        is_shared ? std::make_shared<SharedEvent>() : nullptr};
    *event = Events::all().add(std::make_shared<Event>(created), &call.context());
  });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return cudaEventCreateWithFlags(event, cudaEventDefault);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return call([=](Call&) {
    throw_fault(Events::all()[event]->device);
    Events::all().remove(event);
  });
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags) {
  return call([=](Call& call) {
    require(flags <= cudaEventRecordExternal);
    record_event(call, event, call.stream(stream), flags == cudaEventRecordExternal);
  });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return cudaEventRecordWithFlags(event, stream, cudaEventRecordDefault);
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  return call([=](Call& call) {
    forbid_capture(*Events::all()[event]);
    forbid_unsafe_call();
    return has_happened(call, *Events::all()[event]) ? cudaSuccess : cudaErrorNotReady;
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t handle) {
  return call([=](Call& call) {
    const Event event = *Events::all()[handle];
    forbid_capture(event);
    forbid_unsafe_call();
    call.wait(event.latest(call.system.scheduler()), event.device);
    trim_pools();
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start_handle,
                                 cudaEvent_t end_handle) {
  return call([=](Call& call) {
    require(milliseconds != nullptr);
    const Event start = *Events::all()[start_handle];
    const Event end = *Events::all()[end_handle];
    forbid_capture(start);
    forbid_capture(end);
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
    require(flags <= cudaEventWaitExternal);
    wait_for_event(call, event, call.stream(stream), flags == cudaEventWaitExternal);
  });
}
