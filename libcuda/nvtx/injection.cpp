// Takes a program's NVTX ranges, as a profiler does. Marks, colours and payloads are ignored.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <boost/locale/encoding_utf.hpp>
#include <mutex>
#include <set>

#include "device/ranges.h"

namespace {

namespace ranges = warpsim::device::ranges;

std::string text_of(const char* text) { return text == nullptr ? "" : text; }
std::string text_of(const wchar_t* text) {
  return text == nullptr ? "" : boost::locale::conv::utf_to_utf<char>(text);
}

// Equal texts get the same address, which lasts for good.
char* interned(const std::string& text) {
  // Never destroyed: static destructors may still use a handle.
  static auto* const known = new std::set<std::string>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  return const_cast<char*>(known->insert(text).first->c_str());
}

// Of a domain or a registered string.
template <class Handle, class Letter>
Handle handle_of(const Letter* text) {
  return reinterpret_cast<Handle>(interned(text_of(text)));
}

std::string text_of(const nvtxEventAttributes_t* event) {
  switch (event == nullptr ? NVTX_MESSAGE_UNKNOWN : event->messageType) {
    case NVTX_MESSAGE_TYPE_ASCII:
      return text_of(event->message.ascii);
    case NVTX_MESSAGE_TYPE_UNICODE:
      return text_of(event->message.unicode);
    case NVTX_MESSAGE_TYPE_REGISTERED:
      return text_of(reinterpret_cast<const char*>(event->message.registered));
    default:
      return "";
  }
}

template <class Name>
int push(const Name* name) {
  return ranges::push(nullptr, text_of(name));
}
int pop() { return ranges::pop(nullptr); }
template <class Name>
nvtxRangeId_t start(const Name* name) {
  return ranges::start(text_of(name));
}

int push_in(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  return ranges::push(domain, text_of(event));
}
nvtxRangeId_t start_in(nvtxDomainHandle_t /*domain*/, const nvtxEventAttributes_t* event) {
  return start(event);
}
void end_in(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t id) { ranges::end(id); }
template <class Letter>
nvtxStringHandle_t register_in(nvtxDomainHandle_t /*domain*/, const Letter* text) {
  return handle_of<nvtxStringHandle_t>(text);
}

// The functions of one module of the caller's copy of NVTX. An older one has fewer.
class Table {
 public:
  Table(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &slots_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned id, Function* function) const {
    if (id < size_) *slots_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable slots_ = nullptr;
  unsigned size_ = 0;
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): NVTX looks for this name
extern "C" [[gnu::visibility("default")]] int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;
  const Table core(*callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_RangePushA, push<char>);
  core.set(NVTX_CBID_CORE_RangePushW, push<wchar_t>);
  core.set(NVTX_CBID_CORE_RangePushEx, push<nvtxEventAttributes_t>);
  core.set(NVTX_CBID_CORE_RangePop, pop);
  core.set(NVTX_CBID_CORE_RangeStartA, start<char>);
  core.set(NVTX_CBID_CORE_RangeStartW, start<wchar_t>);
  core.set(NVTX_CBID_CORE_RangeStartEx, start<nvtxEventAttributes_t>);
  core.set(NVTX_CBID_CORE_RangeEnd, ranges::end);
  const Table domains(*callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, handle_of<nvtxDomainHandle_t, char>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, handle_of<nvtxDomainHandle_t, wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, register_in<char>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, register_in<wchar_t>);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, push_in);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, ranges::pop);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, start_in);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, end_in);
  return 1;
}
