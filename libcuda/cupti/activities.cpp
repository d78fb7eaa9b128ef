// CUPTI's activity interface. Records are handed over when the program flushes.

#include "base/log.h"
#include "cupti/recorder.h"

using namespace warpsim;
using cupti::Recorder;

namespace {

CUptiResult enable(CUpti_ActivityKind kind, bool is_on) {
  // Profiling costs the simulated GPU nothing, so there are no such records to give.
  if (kind == CUPTI_ACTIVITY_KIND_OVERHEAD) return CUPTI_SUCCESS;
  if (is_on && cupti::bytes_of_record(kind) == 0) {
    log::error_once(
        fmt::format("cupti: the CUpti_ActivityKind {} is not supported", static_cast<int>(kind)));
    return CUPTI_ERROR_NOT_SUPPORTED;
  }
  Recorder::of_process().enable(kind, is_on);
  return CUPTI_SUCCESS;
}

}  // namespace

extern "C" {

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) { return enable(kind, true); }
CUptiResult cuptiActivityDisable(CUpti_ActivityKind kind) { return enable(kind, false); }

CUptiResult cuptiActivityEnableRuntimeApi(CUpti_CallbackId call, uint8_t is_on) {
  Recorder::of_process().enable_call(CUPTI_ACTIVITY_KIND_RUNTIME, call, is_on != 0);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnableDriverApi(CUpti_CallbackId call, uint8_t is_on) {
  Recorder::of_process().enable_call(CUPTI_ACTIVITY_KIND_DRIVER, call, is_on != 0);
  return CUPTI_SUCCESS;
}

// They all size or place NVIDIA's own buffers, of which there are none here.
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t* size,
                                      void* value) {
  const bool is_known =
      static_cast<unsigned>(attribute) <= CUPTI_ACTIVITY_ATTR_DEVICE_BUFFER_SIZE_DEVICE_GRAPHS;
  return is_known && size != nullptr && value != nullptr ? CUPTI_SUCCESS
                                                         : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
  if (request == nullptr || complete == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  Recorder::of_process().buffers.set_callbacks(request, complete);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  if (clock == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  Recorder::of_process().set_clock(clock);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiGetTimestamp(uint64_t* timestamp) {
  if (timestamp == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  *timestamp = Recorder::of_process().now();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t /*flags*/) {
  const std::vector<cupti::Record> records = Recorder::of_process().take();
  return Recorder::of_process().buffers.deliver(records) || records.empty()
             ? CUPTI_SUCCESS
             : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t used, CUpti_Activity** record) {
  if (buffer == nullptr || record == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  uint8_t* next = *record == nullptr ? buffer
                                     : reinterpret_cast<uint8_t*>(*record) +
                                           cupti::bytes_of_record((*record)->kind);
  if (next >= buffer + used) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(next);
  return cupti::bytes_of_record((*record)->kind) != 0 ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_KIND;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/,
                                              size_t* count) {
  if (count == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  *count = Recorder::of_process().buffers.take_dropped_count();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                   uint64_t id) {
  Recorder::external_ids()[kind].push_back(id);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                  uint64_t* id) {
  std::vector<u64>& ids = Recorder::external_ids()[kind];
  if (ids.empty()) return CUPTI_ERROR_QUEUE_EMPTY;
  if (id != nullptr) *id = ids.back();
  ids.pop_back();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiFinalize() {
  Recorder::of_process().disable_all();
  return CUPTI_SUCCESS;
}

}  // extern "C"
