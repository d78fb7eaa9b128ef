// The platform and the list of its devices. The platform answers without starting the simulator,
// since loaders and nvopencl_wrapper ask every one that is installed.
#include <algorithm>
#include <cstring>

#include "base/text.h"
#include "compiler/options.h"
#include "platform/context.h"

namespace warpsim::opencl {
namespace {

void describe_platform(cl_platform_info query, const Reply& reply) {
  switch (query) {
    case CL_PLATFORM_PROFILE:
      return reply.text("FULL_PROFILE");
    case CL_PLATFORM_VERSION:
      return reply.text("OpenCL 3.0 warpsim " WARPSIM_VERSION);
    case CL_PLATFORM_NUMERIC_VERSION:
      return reply.number(CL_MAKE_VERSION(3, 0, 0));
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
      return reply.text("warpsim");
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return reply.text("WARPSIM");
    case CL_PLATFORM_EXTENSIONS:
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
      return reply_extensions(reply, query != CL_PLATFORM_EXTENSIONS);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
      return reply.wide(0);
    default:
      refuse(CL_INVALID_VALUE);
  }
}

cl_int list_platforms(cl_uint room, cl_platform_id* list, cl_uint* count) {
  if (list != nullptr ? room == 0 : count == nullptr) return CL_INVALID_VALUE;
  if (list != nullptr) *list = platform();
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

cl_int check_device(cl_device_id device) {
  return call([device](Call&) { check_among(all_devices(), device); });
}

}  // namespace

cl_platform_id platform() {
  static _cl_platform_id only;
  return &only;
}

void check_platform(cl_platform_id candidate) {
  require(candidate == nullptr || candidate == platform(), CL_INVALID_PLATFORM);
}

const Devices& all_devices() {
  static const auto* const devices = [] {
    device::System& system = device::System::of_process();
    auto* const all = new Devices;
    for (u32 i = 0; i < system.device_count(); ++i)
      all->emplace_back(new _cl_device_id)->simulated = &system.device(i);
    return all;
  }();
  return *devices;
}

Devices devices_of_type(cl_device_type type) {
  require(type == CL_DEVICE_TYPE_ALL || (type != 0 && type < 2 * CL_DEVICE_TYPE_CUSTOM),
          CL_INVALID_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return all_devices();
  require((type & CL_DEVICE_TYPE_DEFAULT) != 0, CL_DEVICE_NOT_FOUND);
  return {all_devices()[0]};
}

void check_among(const Devices& devices, cl_device_id device) {
  require(std::ranges::count(devices, device) != 0, CL_INVALID_DEVICE);
}

Devices chosen_devices(const Devices& allowed, cl_uint count, const cl_device_id* list) {
  require((count == 0) == (list == nullptr));
  Devices chosen;
  for (cl_device_id device : std::span(list, count)) {
    check_among(allowed, device);
    if (std::ranges::count(chosen, device) == 0) chosen.push_back(device);
  }
  return count == 0 ? allowed : chosen;
}

void reply_extensions(const Reply& reply, bool with_versions) {
  if (!with_versions) return reply.text(kExtensions);
  std::vector<cl_name_version> list;
  for (const std::string& name : split(kExtensions, ' ')) {
    name.copy(list.emplace_back(cl_name_version{CL_MAKE_VERSION(1, 0, 0), {}}).name,
              CL_NAME_VERSION_MAX_NAME_SIZE - 1);
  }
  reply.list(list);
}

}  // namespace warpsim::opencl

using namespace warpsim::opencl;

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id* list, cl_uint* count) {
  return list_platforms(room, list, count);
}

cl_int clGetPlatformInfo(cl_platform_id handle, cl_platform_info query, size_t room, void* out,
                         size_t* size) {
  try {
    check_platform(handle);
    describe_platform(query, {room, out, size});
    return CL_SUCCESS;
  } catch (...) {
    return code_of_exception();
  }
}

void* clGetExtensionFunctionAddress(const char* name) {
  const std::string_view wanted = name != nullptr ? name : "";
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(&list_platforms);
  return wanted == "clGetPlatformInfo" ? reinterpret_cast<void*>(&clGetPlatformInfo) : nullptr;
}

void* clGetExtensionFunctionAddressForPlatform(cl_platform_id handle, const char* name) {
  return handle == platform() ? clGetExtensionFunctionAddress(name) : nullptr;
}

// The compilers are other processes, so none is ever loaded.
cl_int clUnloadCompiler() { return CL_SUCCESS; }

cl_int clUnloadPlatformCompiler(cl_platform_id handle) {
  return handle == platform() ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int clGetDeviceIDs(cl_platform_id handle, cl_device_type type, cl_uint room, cl_device_id* list,
                      cl_uint* count) {
  return call([&](Call&) {
    check_platform(handle);
    require(list != nullptr ? room != 0 : count != nullptr);
    if (count != nullptr) *count = 0;
    const Devices devices = devices_of_type(type);
    if (list != nullptr) std::copy_n(devices.begin(), std::min<size_t>(room, devices.size()), list);
    if (count != nullptr) *count = devices.size();
  });
}

cl_int clRetainDevice(cl_device_id device) { return check_device(device); }
cl_int clReleaseDevice(cl_device_id device) { return check_device(device); }
