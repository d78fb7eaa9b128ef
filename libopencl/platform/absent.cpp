// The optional parts of OpenCL that the platform does not offer. Each function gives the error that
// the specification has for a device without its feature, and says so once.
#include "base/log.h"
#include "platform/call.h"

namespace {

cl_int lacks(const char* feature, cl_int code, cl_int* status = nullptr) {
  warpsim::log::warning_once(fmt::format("warpsim's OpenCL platform has no {}", feature));
  if (status != nullptr) *status = code;
  return code;
}

}  // namespace

#define ABSENT(feature, code, function, ...) \
  cl_int function(__VA_ARGS__) { return lacks(feature, code); }
#define ABSENT_MAKER(feature, code, Handle, function, ...) \
  Handle function(__VA_ARGS__, cl_int* status) {           \
    lacks(feature, code, status);                          \
    return nullptr;                                        \
  }
#define QUERY cl_uint, size_t, void*, size_t*
#define ORDER cl_uint, const cl_event*, cl_event*

// clang-format off
ABSENT("sub-devices", CL_INVALID_VALUE, clCreateSubDevices,
       cl_device_id, const cl_device_partition_property*, cl_uint, cl_device_id*, cl_uint*)
ABSENT("sub-devices", CL_INVALID_VALUE, clCreateSubDevicesEXT,
       cl_device_id, const cl_device_partition_property_ext*, cl_uint, cl_device_id*, cl_uint*)
ABSENT("sub-devices", CL_INVALID_DEVICE, clRetainDeviceEXT, cl_device_id)
ABSENT("sub-devices", CL_INVALID_DEVICE, clReleaseDeviceEXT, cl_device_id)
ABSENT("host timer", CL_INVALID_OPERATION, clGetHostTimer, cl_device_id, cl_ulong*)
ABSENT("host timer", CL_INVALID_OPERATION, clGetDeviceAndHostTimer,
       cl_device_id, cl_ulong*, cl_ulong*)

ABSENT("queues that can be changed", CL_INVALID_OPERATION, clSetCommandQueueProperty,
       cl_command_queue, cl_command_queue_properties, cl_bool, cl_command_queue_properties*)
ABSENT("queues on the device", CL_INVALID_OPERATION, clSetDefaultDeviceCommandQueue,
       cl_context, cl_device_id, cl_command_queue)
ABSENT_MAKER("pipes", CL_INVALID_OPERATION, cl_mem, clCreatePipe,
             cl_context, cl_mem_flags, cl_uint, cl_uint, const cl_pipe_properties*)
ABSENT("pipes", CL_INVALID_MEM_OBJECT, clGetPipeInfo, cl_mem, QUERY)

ABSENT_MAKER("built-in kernels", CL_INVALID_VALUE, cl_program, clCreateProgramWithBuiltInKernels,
             cl_context, cl_uint, const cl_device_id*, const char*)
ABSENT_MAKER("SPIR-V", CL_INVALID_OPERATION, cl_program, clCreateProgramWithIL,
             cl_context, const void*, size_t)
ABSENT("SPIR-V", CL_INVALID_OPERATION, clSetProgramSpecializationConstant,
       cl_program, cl_uint, size_t, const void*)
ABSENT("destructors in programs", CL_INVALID_OPERATION, clSetProgramReleaseCallback,
       cl_program, void (*)(cl_program, void*), void*)
ABSENT("native kernels", CL_INVALID_OPERATION, clEnqueueNativeKernel,
       cl_command_queue, void (*)(void*), void*, size_t, cl_uint, const cl_mem*, const void**, ORDER)
ABSENT("sub-groups", CL_INVALID_OPERATION, clGetKernelSubGroupInfo,
       cl_kernel, cl_device_id, cl_uint, size_t, const void*, size_t, void*, size_t*)
ABSENT("sub-groups", CL_INVALID_OPERATION, clGetKernelSubGroupInfoKHR,
       cl_kernel, cl_device_id, cl_uint, size_t, const void*, size_t, void*, size_t*)

#define GL "sharing with OpenGL or EGL"
ABSENT_MAKER(GL, CL_INVALID_CONTEXT, cl_mem, clCreateFromGLBuffer, cl_context, cl_mem_flags, cl_GLuint)
ABSENT_MAKER(GL, CL_INVALID_CONTEXT, cl_mem, clCreateFromGLRenderbuffer,
             cl_context, cl_mem_flags, cl_GLuint)
ABSENT_MAKER(GL, CL_INVALID_CONTEXT, cl_mem, clCreateFromGLTexture,
             cl_context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint)
ABSENT_MAKER(GL, CL_INVALID_CONTEXT, cl_mem, clCreateFromGLTexture2D,
             cl_context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint)
ABSENT_MAKER(GL, CL_INVALID_CONTEXT, cl_mem, clCreateFromGLTexture3D,
             cl_context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint)
ABSENT_MAKER(GL, CL_INVALID_CONTEXT, cl_event, clCreateEventFromGLsyncKHR, cl_context, cl_GLsync)
ABSENT(GL, CL_INVALID_GL_OBJECT, clGetGLObjectInfo, cl_mem, cl_gl_object_type*, cl_GLuint*)
ABSENT(GL, CL_INVALID_GL_OBJECT, clGetGLTextureInfo, cl_mem, QUERY)
ABSENT(GL, CL_INVALID_OPERATION, clGetGLContextInfoKHR, const cl_context_properties*, QUERY)
ABSENT(GL, CL_INVALID_CONTEXT, clEnqueueAcquireGLObjects,
       cl_command_queue, cl_uint, const cl_mem*, ORDER)
ABSENT(GL, CL_INVALID_CONTEXT, clEnqueueReleaseGLObjects,
       cl_command_queue, cl_uint, const cl_mem*, ORDER)
ABSENT_MAKER(GL, CL_INVALID_OPERATION, cl_mem, clCreateFromEGLImageKHR,
             cl_context, CLeglDisplayKHR, CLeglImageKHR, cl_mem_flags,
             const cl_egl_image_properties_khr*)
ABSENT_MAKER(GL, CL_INVALID_OPERATION, cl_event, clCreateEventFromEGLSyncKHR,
             cl_context, CLeglSyncKHR, CLeglDisplayKHR)
ABSENT(GL, CL_INVALID_OPERATION, clEnqueueAcquireEGLObjectsKHR,
       cl_command_queue, cl_uint, const cl_mem*, ORDER)
ABSENT(GL, CL_INVALID_OPERATION, clEnqueueReleaseEGLObjectsKHR,
       cl_command_queue, cl_uint, const cl_mem*, ORDER)
// clang-format on
