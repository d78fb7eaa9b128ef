// Loading modules and libraries, from either API, and finding their kernels and variables.
#include "driver/image.h"
#include "driver/jit_options.h"
#include "ptx/image.h"

namespace warpsim::driver {
namespace {

constexpr const char* kUnnamed = "a loaded image";

std::string copy_of(const void* image) {
  require(image != nullptr);
  return std::string(ptx::image_at(image));
}

template <class Handle>
void load(Call& call, Handle* handle, std::string bytes, const char* name, JitOptions options) {
  Handle& out = output(handle);
  Context* owner = nullptr;
  if constexpr (std::is_same_v<Handle, CUmodule>) {
    throw_fault(call.context().device);
    owner = &call.context();
  }
  if (ptx::is_text(bytes) && !options.for_ptxas.empty()) {
    bytes.resize(std::min(bytes.find('\0'), bytes.size()));
    ptx::attach_options(bytes, options.for_ptxas);
  }
  options.run([&] {
    auto image = std::make_unique<Image>(call, std::move(bytes), name, owner);
    Image& loaded = *image;
    out = as<Handle>(loaded.handle = Images::all().add(std::move(image), owner));
  });
}

Image& image_of(const void* handle) { return *Images::all()[handle]; }

Image& library_of(CUlibrary handle) {
  require(image_of(handle).is_library(), CUDA_ERROR_INVALID_HANDLE);
  return image_of(handle);
}

// They say where the image may stay, and what the host's side of unified functions is.
void check_library_options(unsigned count, const CUlibraryOption* options) {
  require(count == 0 || options != nullptr);
  for (const CUlibraryOption option : std::span(options, count))
    require(static_cast<u32>(option) < CU_LIBRARY_NUM_OPTIONS);
}

template <class Handle>
void find_by_name(Handle* handle, const Image& image, const char* name) {
  require(handle != nullptr && name != nullptr);
  const auto kernel = image.kernels().find(name);
  require(kernel != image.kernels().end(), CUDA_ERROR_NOT_FOUND);
  *handle = as<Handle>(kernel->second);
}

template <class Handle>
void enumerate(Handle* handles, unsigned room, const Image& image) {
  require(handles != nullptr);
  for (const auto& [name, kernel] : image.kernels()) {
    if (room-- == 0) return;
    *handles++ = as<Handle>(kernel);
  }
}

void find_global(Call& call, CUdeviceptr* address, size_t* bytes, Image& image, const char* name) {
  require(name != nullptr && (address != nullptr || bytes != nullptr) &&
          !image.kernels().contains(name));
  try {
    const device::Module::Variable variable = image.module(call).variable(name);
    output_if_wanted(address, variable.address);
    output_if_wanted(bytes, variable.bytes);
  } catch (const Error& error) {
    require(error.status() != Status::kNotFound, CUDA_ERROR_NOT_FOUND);
    throw;
  }
}

void unload(Call& call, const void* handle) {
  call.system.wait_for_all();
  Images::all().remove(handle);
}

}  // namespace
}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count,
                            CUjit_option* options, void** values) {
  return locked([=](Call& call) {
    load(call, module, copy_of(image), kUnnamed, {count, options, values});
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) {
  return cuModuleLoadData(module, image);
}

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return locked([=](Call& call) {
    load(call, module, read_image(path), path, {0, nullptr, nullptr});
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return locked([=](Call& call) {
    require(!image_of(module).is_library(), CUDA_ERROR_NOT_PERMITTED);
    unload(call, module);
  });
}

// A kernel is lowered at its first use.
CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  return locked([=](Call&) { output(mode) = CU_MODULE_LAZY_LOADING; });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return locked([=](Call&) { find_by_name(function, image_of(module), name); });
}

CUresult cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  return locked([=](Call&) { output(count) = image_of(module).kernels().size(); });
}

CUresult cuModuleEnumerateFunctions(CUfunction* functions, unsigned room, CUmodule module) {
  return locked([=](Call&) { enumerate(functions, room, image_of(module)); });
}

CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return locked([=](Call& call) { find_global(call, address, bytes, image_of(module), name); });
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* options,
                           void** values, unsigned count, CUlibraryOption* library_options,
                           void** /*library_values*/, unsigned library_count) {
  return locked([=](Call& call) {
    check_library_options(library_count, library_options);
    load(call, library, copy_of(image), kUnnamed, {count, options, values});
  });
}

CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* options,
                               void** values, unsigned count, CUlibraryOption* library_options,
                               void** /*library_values*/, unsigned library_count) {
  return locked([=](Call& call) {
    check_library_options(library_count, library_options);
    load(call, library, read_image(path), path, {count, options, values});
  });
}

CUresult cuLibraryUnload(CUlibrary library) {
  return locked([=](Call& call) { unload(call, library_of(library).handle); });
}

CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return locked([=](Call&) { find_by_name(kernel, library_of(library), name); });
}

CUresult cuLibraryGetKernelCount(unsigned* count, CUlibrary library) {
  return locked([=](Call&) { output(count) = library_of(library).kernels().size(); });
}

CUresult cuLibraryEnumerateKernels(CUkernel* kernels, unsigned room, CUlibrary library) {
  return locked([=](Call&) { enumerate(kernels, room, library_of(library)); });
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return locked([=](Call& call) {
    library_of(library).module(call);
    output(module) = as<CUmodule>(library);
  });
}

CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                            const char* name) {
  return locked([=](Call& call) { find_global(call, address, bytes, library_of(library), name); });
}

CUresult cuLibraryGetManaged(CUdeviceptr* address, size_t* bytes, CUlibrary library,
                             const char* name) {
  return locked([=](Call& call) {
    require(name == nullptr || library_of(library).is_managed(name), CUDA_ERROR_NOT_FOUND);
    find_global(call, address, bytes, library_of(library), name);
  });
}

cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* image, cudaJitOption* options,
                                void** values, unsigned count, cudaLibraryOption* library_options,
                                void** library_values, unsigned library_count) {
  return as_runtime([=] {
    return cuLibraryLoadData(library, image, as<CUjit_option*>(options), values, count,
                             as<CUlibraryOption*>(library_options), library_values, library_count);
  });
}

cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path,
                                    cudaJitOption* options, void** values, unsigned count,
                                    cudaLibraryOption* library_options, void** library_values,
                                    unsigned library_count) {
  return as_runtime([=] {
    return cuLibraryLoadFromFile(library, path, as<CUjit_option*>(options), values, count,
                                 as<CUlibraryOption*>(library_options), library_values,
                                 library_count);
  });
}

cudaError_t cudaLibraryUnload(cudaLibrary_t library) {
  return as_runtime([=] { return cuLibraryUnload(library); });
}

cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return as_runtime([=] { return cuLibraryGetKernel(kernel, library, name); });
}

cudaError_t cudaLibraryGetKernelCount(unsigned* count, cudaLibrary_t library) {
  return as_runtime([=] { return cuLibraryGetKernelCount(count, library); });
}

cudaError_t cudaLibraryEnumerateKernels(cudaKernel_t* kernels, unsigned room,
                                        cudaLibrary_t library) {
  return as_runtime([=] { return cuLibraryEnumerateKernels(kernels, room, library); });
}

cudaError_t cudaLibraryGetGlobal(void** address, size_t* bytes, cudaLibrary_t library,
                                 const char* name) {
  return as_runtime(
      [=] { return cuLibraryGetGlobal(as<CUdeviceptr*>(address), bytes, library, name); });
}

cudaError_t cudaLibraryGetManaged(void** address, size_t* bytes, cudaLibrary_t library,
                                  const char* name) {
  return as_runtime(
      [=] { return cuLibraryGetManaged(as<CUdeviceptr*>(address), bytes, library, name); });
}
