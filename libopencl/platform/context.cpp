#include "platform/context.h"

namespace warpsim::opencl {
namespace {

using Notify = void(CL_CALLBACK*)(const char*, const void*, size_t, void*);

std::shared_ptr<Context> context_with(const cl_context_properties* properties, Notify notify,
                                      void* data) {
  auto context = std::make_shared<Context>();
  context->properties = property_list(properties, CL_INVALID_PROPERTY);
  for (std::size_t i = 1; i < context->properties.size(); i += 2) {
    if (properties[i - 1] == CL_CONTEXT_PLATFORM) {
      require(properties[i] == reinterpret_cast<cl_context_properties>(platform()),
              CL_INVALID_PLATFORM);
    } else {
      require(properties[i - 1] == CL_CONTEXT_INTEROP_USER_SYNC, CL_INVALID_PROPERTY);
    }
  }
  require(notify != nullptr || data == nullptr);
  if (notify != nullptr) {
    context->report_error = [=](const std::string& message) {
      call_back([=] { notify(message.c_str(), nullptr, 0, data); });
    };
  }
  return context;
}

}  // namespace
}  // namespace warpsim::opencl

using namespace warpsim::opencl;

cl_context clCreateContext(const cl_context_properties* properties, cl_uint count,
                           const cl_device_id* devices, Notify notify, void* data, cl_int* status) {
  return create(status, [&](Call&) {
    const auto context = context_with(properties, notify, data);
    require(count != 0);
    context->devices = chosen_devices(all_devices(), count, devices);
    return context->hand_out();
  });
}

cl_context clCreateContextFromType(const cl_context_properties* properties, cl_device_type type,
                                   Notify notify, void* data, cl_int* status) {
  return create(status, [&](Call&) {
    const auto context = context_with(properties, notify, data);
    context->devices = devices_of_type(type);
    return context->hand_out();
  });
}

cl_int clRetainContext(cl_context context) { return retain<Context>(context); }
cl_int clReleaseContext(cl_context context) { return release<Context>(context); }

cl_int clGetContextInfo(cl_context handle, cl_context_info query, size_t room, void* out,
                        size_t* size) {
  return call([&](Call&) {
    const auto context = get<Context>(handle);
    const Reply reply{room, out, size};
    switch (query) {
      case CL_CONTEXT_REFERENCE_COUNT:
        return reply.number(context->references());
      case CL_CONTEXT_NUM_DEVICES:
        return reply.number(context->devices.size());
      case CL_CONTEXT_DEVICES:
        return reply.list(context->devices);
      case CL_CONTEXT_PROPERTIES:
        return reply.list(context->properties);
      default:
        refuse(CL_INVALID_VALUE);
    }
  });
}

cl_int clSetContextDestructorCallback(cl_context handle,
                                      void(CL_CALLBACK* notify)(cl_context, void*), void* data) {
  return call([&](Call&) {
    const auto context = get<Context>(handle);
    require(notify != nullptr);
    context->destructor_callbacks.all.emplace_back([=] { notify(handle, data); });
  });
}
