// The platform, its devices, and contexts.
#pragma once

#include <set>

#include "platform/call.h"

namespace warpsim::opencl {

using Devices = std::vector<cl_device_id>;

// The limits that the platform both reports and enforces.
constexpr u64 kBaseAlignment = 512;
constexpr u64 kLargestImage2d = 32768;
constexpr u64 kLargestImage3d = 16384;
constexpr u64 kLargestImageBuffer = u64{1} << 28;
constexpr u64 kMostImageLayers = 2048;
constexpr cl_command_queue_properties kQueueProperties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
u64 largest_allocation(const device::Device& device);

cl_platform_id platform();
// Null stands for it too.
void check_platform(cl_platform_id candidate);

const Devices& all_devices();
// Refuses a type that is invalid or that no device has.
Devices devices_of_type(cl_device_type type);
void check_among(const Devices& devices, cl_device_id device);
// The list that a call gave, each once. All must be among `allowed`.
Devices chosen_devices(const Devices& allowed, cl_uint count, const cl_device_id* list);

// For CL_PLATFORM_EXTENSIONS and CL_DEVICE_EXTENSIONS.
void reply_extensions(const Reply& reply, bool with_versions);

struct Context : Handled<_cl_context, CL_INVALID_CONTEXT> {
  // Holds the context's memory, which the other devices reach as peers.
  [[nodiscard]] device::Device& home() const { return *devices[0]->simulated; }

  Devices devices;
  std::vector<cl_context_properties> properties;
  std::function<void(const std::string&)> report_error;  // may be empty
  std::set<u64> shared_allocations;                      // from clSVMAlloc
  DestructorCallbacks destructor_callbacks;
};

}  // namespace warpsim::opencl
