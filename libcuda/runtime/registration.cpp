// The calls that nvcc's start-up code makes for each fatbinary.
#include "common/registry.h"
#include "runtime/call.h"

using namespace warpsim;
using namespace warpsim::cudart;

namespace {

RegisteredImage* image_of(void** handle) { return reinterpret_cast<RegisteredImage*>(handle); }

}  // namespace

extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  return reinterpret_cast<void**>(new RegisteredImage{wrapper});
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}

void __cudaRegisterFunction(void** handle, const char* host_function, char* /*device_function*/,
                            const char* name, int /*thread_limit*/, uint3* /*thread*/,
                            uint3* /*block*/, dim3* /*block_size*/, dim3* /*grid_size*/,
                            int* /*warp_size*/) {
  register_function(*image_of(handle), host_function, name);
}

void __cudaRegisterVar(void** handle, char* host_variable, char* /*device_address*/,
                       const char* name, int /*is_extern*/, size_t /*size*/, int /*is_constant*/,
                       int /*is_global*/) {
  register_variable(*image_of(handle), host_variable, name);
}

void __cudaRegisterManagedVar(void** handle, void** host_pointer, char* /*device_address*/,
                              const char* name, int /*is_extern*/, size_t /*size*/,
                              int /*is_constant*/, int /*is_global*/) {
  image_of(handle)->managed_pointers[name] = host_pointer;
}

// Called before the host first touches a managed variable.
char __cudaInitModule(void** handle) {
  return call([handle](Call& call) { load(call, *image_of(handle)); }) == cudaSuccess ? 1 : 0;
}

// At exit, or when a library is closed. Kernels still in flight finish, so that they are reported.
void __cudaUnregisterFatBinary(void** handle) {
  const std::unique_ptr<RegisteredImage> image(image_of(handle));
  if (device::System::if_started() != nullptr) {
    call([&image](Call& call) {
      call.system.wait_for_all();
      for (u32 i = 0; i < call.system.device_count(); ++i)
        call.system.device(i).unload(image.get());
    });
  }
  forget_symbols(*image);
}

}  // extern "C"
