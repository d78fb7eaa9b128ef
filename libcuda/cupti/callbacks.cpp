// CUPTI's version and results, and the callbacks that profilers need in order to start: those of a
// context's start and end.
#include <cupti.h>

#include "base/log.h"
#include "common/context.h"

using namespace warpsim;

struct CUpti_Subscriber_st {  // NOLINT(readability-identifier-naming)
  std::atomic<CUpti_CallbackFunc> callback;
  void* data;
};

namespace {

constexpr u32 kVersionOfCuda12 = 28;

CUpti_Subscriber_st subscriber;

template <CUpti_CallbackId kEvent>
void announce(cuda::Context& context) {
  const CUpti_ResourceData resource{reinterpret_cast<CUcontext>(&context)};
  if (const CUpti_CallbackFunc callback = subscriber.callback)
    callback(subscriber.data, CUPTI_CB_DOMAIN_RESOURCE, kEvent, &resource);
}

CUptiResult refuse(const std::string& what) {
  log::error_once(fmt::format("cupti: {} is not supported", what));
  return CUPTI_ERROR_NOT_SUPPORTED;
}

CUptiResult give_version(uint32_t* place, u32 version) {
  if (place == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  *place = version;
  return CUPTI_SUCCESS;
}

}  // namespace

extern "C" {

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc callback,
                           void* data) {
  if (handle == nullptr || callback == nullptr) return CUPTI_ERROR_INVALID_PARAMETER;
  CUpti_CallbackFunc none = nullptr;
  if (!subscriber.callback.compare_exchange_strong(none, callback))
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscriber.data = data;
  *handle = &subscriber;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
  if (handle != &subscriber) return CUPTI_ERROR_INVALID_PARAMETER;
  cuda::on_context_start = cuda::on_context_end = nullptr;
  subscriber.callback = nullptr;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t is_on, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  if (handle != &subscriber) return CUPTI_ERROR_INVALID_PARAMETER;
  if (domain == CUPTI_CB_DOMAIN_RESOURCE && id == CUPTI_CBID_RESOURCE_CONTEXT_CREATED) {
    cuda::on_context_start = is_on != 0 ? announce<CUPTI_CBID_RESOURCE_CONTEXT_CREATED> : nullptr;
  } else if (domain == CUPTI_CB_DOMAIN_RESOURCE &&
             id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) {
    cuda::on_context_end =
        is_on != 0 ? announce<CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING> : nullptr;
  } else if (is_on != 0) {
    return refuse(fmt::format("callback {} of domain {}", id, static_cast<int>(domain)));
  }
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t is_on, CUpti_SubscriberHandle handle,
                              CUpti_CallbackDomain domain) {
  if (is_on != 0)
    return refuse(fmt::format("every callback of domain {}", static_cast<int>(domain)));
  cuptiEnableCallback(0, handle, domain, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING);
  return cuptiEnableCallback(0, handle, domain, CUPTI_CBID_RESOURCE_CONTEXT_CREATED);
}

CUptiResult cuptiGetVersion(uint32_t* version) { return give_version(version, CUPTI_API_VERSION); }
CUptiResult cuptiGetVersion_cuda12(uint32_t* version) {
  return give_version(version, kVersionOfCuda12);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char** text) {
  static constexpr std::pair<CUptiResult, const char*> kNames[] = {
#include "cupti_results.inc"
  };
  for (const auto& [known, name] : kNames) {
    if (known != result || text == nullptr) continue;
    *text = name;
    return CUPTI_SUCCESS;
  }
  return CUPTI_ERROR_INVALID_PARAMETER;
}

}  // extern "C"
