// Finding the driver's functions by name and version, from either API.
#include <dlfcn.h>

#include <algorithm>
#include <string_view>

#include "base/system.h"
#include "common/kernel.h"
#include "device/bypass.h"
#include "driver/call.h"

namespace warpsim::driver {
namespace {

// The CUDA versions that brought a function, and then its _v2, its _v3 and so on.
struct Revision {
  std::string_view name;
  int version;
};

constexpr Revision kRevisions[] = {
#include "driver_versions.inc"
    {"cuProfilerInitialize", 4000},
    {"cuProfilerStart", 4000},
    {"cuProfilerStop", 4000},
};

constexpr int kFirstWithThreadStreams = 7000;

void* exported(const std::string& name) {
  static void* const library = dlopen((installation_root() / "lib/libcuda.so.1").c_str(), RTLD_NOW);
  if (library == nullptr) fail(Status::kBadSetting, "cannot open warpsim's lib/libcuda.so.1");
  return dlsym(library, name.c_str());
}

void* find_revision(std::string name, int version, bool is_per_thread) {
  const auto revision = std::ranges::count_if(
      kRevisions, [&](const Revision& r) { return r.name == name && r.version <= version; });
  if (revision == 0) return nullptr;
  if (revision > 1) name += fmt::format("_v{}", revision);
  for (const char* suffix : {"_ptsz", "_ptds"}) {
    if (void* variant = is_per_thread ? exported(name + suffix) : nullptr)
      return version < kFirstWithThreadStreams ? nullptr : variant;
  }
  return exported(name);
}

int attach_host_routine(void* kernel, const HostRoutine& routine) {
  return locked([&](Call& call) {
    find_kernel(call, kernel).settings->host_routine = std::make_shared<const HostRoutine>(routine);
  });
}

}  // namespace
}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags,
                          CUdriverProcAddressQueryResult* status) {
  return guarded([=] {
    require(name != nullptr && version <= CUDA_VERSION &&
            flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    output(function) =
        find_revision(name, version, flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    output_if_wanted(status, *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS
                             : find_revision(name, CUDA_VERSION, false) != nullptr
                                 ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT
                                 : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  });
}

extern "C" CUresult cuGetProcAddress_v1(const char* name, void** function, int version,
                                        cuuint64_t flags) {
  const CUresult result = cuGetProcAddress(name, function, version, flags, nullptr);
  return result == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}

// All tables but that of our stand-ins are private to NVIDIA's own libraries.
CUresult cuGetExportTable(const void** table, const CUuuid* id) {
  const void* caller = __builtin_return_address(0);
  return guarded([=] {
    static constexpr HostRoutineTable kOwn{attach_host_routine};
    const bool is_own = id != nullptr && std::ranges::equal(id->bytes, HostRoutineTable::kId);
    output(table) = is_own ? &kOwn : nullptr;
    if (is_own) return;
    device::explain_bypass(caller);
    pass_on(CUDA_ERROR_NOT_SUPPORTED);
  });
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* status) {
  if (flags == cudaEnableDefault && this_thread().has_own_default_stream)
    flags = cudaEnablePerThreadDefaultStream;
  return as_runtime([=] {
    return cuGetProcAddress(name, function, static_cast<int>(version), flags,
                            reinterpret_cast<CUdriverProcAddressQueryResult*>(status));
  });
}

cudaError_t cudaGetDriverEntryPoint(const char* name, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, status);
}

PER_THREAD(cudaGetDriverEntryPoint, _ptsz)
PER_THREAD(cudaGetDriverEntryPointByVersion, _ptsz)
