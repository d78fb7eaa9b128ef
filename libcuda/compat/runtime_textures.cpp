// The texture and surface references of CUDA 11.
#include <cstring>
#include <mutex>

#include "common/attributes.h"
#include "common/context.h"
#include "common/handles.h"
#include "common/kernel.h"
#include "common/registry.h"
#include "common/textures.h"
#include "common/variants.h"
#include "runtime/call.h"

namespace warpsim::cudart {
namespace {

// The start of CUDA 11's `textureReference`, which lives in the program.
struct Settings {
  int is_normalised;
  cudaTextureFilterMode filter;
  std::array<cudaTextureAddressMode, 3> address_modes;
  cudaChannelFormatDesc format;
  int is_srgb;
  unsigned most_anisotropy;
  cudaTextureFilterMode level_filter;
  float level_bias;
  float least_level;
  float most_level;
  int disables_trilinear_optimisation;
};

// Static constructors fill it, before there is any Call.
struct ReadModes {
  std::mutex mutex;
  std::map<const Settings*, cudaTextureReadMode> of;
};

ReadModes& read_modes() {
  static auto* const instance = new ReadModes;
  return *instance;
}

struct Binding {
  const Settings* reference;
  const Context* context;
  cudaResourceDesc resource;
  size_t offset = 0;
  Settings applied{};
};
using Bindings = Handles<void*, Binding>;

Recipe recipe_for(const Binding& binding) {
  const std::scoped_lock lock(read_modes().mutex);
  const auto read_mode = read_modes().of.find(binding.reference);
  require(read_mode != read_modes().of.end(), cudaErrorInvalidTexture);
  const Settings& s = *binding.reference;
  return {binding.resource,
          {{s.address_modes[0], s.address_modes[1], s.address_modes[2]},
           s.filter,
           read_mode->second,
           s.is_srgb,
           {},
           s.is_normalised,
           s.most_anisotropy,
           s.level_filter,
           s.level_bias,
           s.least_level,
           s.most_level,
           s.disables_trilinear_optimisation}};
}

void unbind(Call& call, const Settings* reference) {
  const Context* context = &call.context();
  Bindings::all().remove_if([=](const Binding& binding) {
    return binding.reference == reference && binding.context == context;
  });
}

void bind(Call& call, Binding binding) {
  const Recipe recipe = recipe_for(binding);
  binding.applied = *binding.reference;
  bind_reference(call, find_variable(call, binding.reference).address, ObjectKind::kTexture,
                 recipe);
  unbind(call, binding.reference);
  Bindings::all().add(binding, binding.context);
}

// `resource` starts at `memory`, and is moved back to the alignment that textures need.
cudaError_t bind_memory(size_t* offset, const Settings* reference, const void* memory,
                        const cudaChannelFormatDesc* format, cudaResourceDesc resource) {
  return call([&](Call& call) {
    const u64 address = exec::address_of(memory);
    const device::Allocation* allocation = call.system.memory().find(address);
    const u64 before = address % attribute_of(call.device(), cudaDevAttrTextureAlignment);
    require(allocation != nullptr && (before == 0 || offset != nullptr));
    // Both kinds of resource start with these two fields.
    resource.res.linear.devPtr = exec::host_pointer(address - before);
    resource.res.linear.desc = output(format);
    size_t& size = resource.res.linear.sizeInBytes;
    if (resource.resType == cudaResourceTypeLinear) {
      size = before + std::min(size, allocation->address + allocation->bytes - address);
    } else {
      resource.res.pitch2D.width += before / format_of(*format).texel.bytes();
    }
    bind(call, {reference, &call.context(), resource, before});
    output_if_wanted(offset, before);
  });
}

cudaError_t find_reference(const void** reference, const void* symbol) {
  return call([=](Call& call) {
    find_variable(call, symbol);
    output(reference) = symbol;
  });
}

// A program may change a bound reference's fields at any time; a launch takes them as they are.
void follow_texture_references(Call& call) {
  std::vector<Binding> changed;
  Bindings::all().for_each([&](const Binding& binding) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): it is a copy, bit for bit.
    if (std::memcmp(binding.reference, &binding.applied, sizeof(Settings)) != 0 &&
        binding.context == &call.context())
      changed.push_back(binding);
  });
  for (const Binding& binding : changed) bind(call, binding);
}

cudaError_t launch_with_references(const void* kernel, const cudaLaunchConfig_t* how,
                                   void** arguments) {
  return with_setting<&ThreadState::is_in_older_runtime>([=] {
    return call([=](Call& call) {
      follow_texture_references(call);
      launch(call, kernel, output(how), arguments);
    });
  });
}

}  // namespace
}  // namespace warpsim::cudart

using namespace warpsim;
using namespace warpsim::cudart;

extern "C" {

void __cudaRegisterVar(void**, char*, char*, const char*, int, size_t, int, int);

// NVIDIA's header calls `name` a device address. It is the one that the PTX uses.
void __cudaRegisterSurface(void** handle, void* reference, const char* name,
                           const char* /*name_in_source*/, int /*dimensions*/, int /*is_extern*/) {
  __cudaRegisterVar(handle, static_cast<char*>(reference), nullptr, name, 0, 0, 0, 0);
}

void __cudaRegisterTexture(void** handle, void* reference, const char* name,
                           const char* /*name_in_source*/, int /*dimensions*/, int read_mode,
                           int /*is_extern*/) {
  __cudaRegisterVar(handle, static_cast<char*>(reference), nullptr, name, 0, 0, 0, 0);
  const std::scoped_lock lock(read_modes().mutex);
  read_modes().of[static_cast<Settings*>(reference)] = static_cast<cudaTextureReadMode>(read_mode);
}

cudaError_t cudaBindTexture(size_t* offset, const void* reference, const void* memory,
                            const cudaChannelFormatDesc* format, size_t bytes) {
  return bind_memory(offset, static_cast<const Settings*>(reference), memory, format,
                     {cudaResourceTypeLinear, {.linear = {.sizeInBytes = bytes}}});
}

cudaError_t cudaBindTexture2D(size_t* offset, const void* reference, const void* memory,
                              const cudaChannelFormatDesc* format, size_t width, size_t height,
                              size_t pitch) {
  return bind_memory(offset, static_cast<const Settings*>(reference), memory, format,
                     {cudaResourceTypePitch2D, {.pitch2D = {nullptr, {}, width, height, pitch}}});
}

cudaError_t cudaBindTextureToArray(const void* reference, cudaArray_t array,
                                   const cudaChannelFormatDesc* /*format*/) {
  return call([=](Call& call) {
    bind(call, {static_cast<const Settings*>(reference),
                &call.context(),
                {cudaResourceTypeArray, {.array = {array}}}});
  });
}

cudaError_t cudaBindTextureToMipmappedArray(const void* reference, cudaMipmappedArray_t array,
                                            const cudaChannelFormatDesc* /*format*/) {
  return call([=](Call& call) {
    bind(call, {static_cast<const Settings*>(reference),
                &call.context(),
                {cudaResourceTypeMipmappedArray, {.mipmap = {array}}}});
  });
}

cudaError_t cudaUnbindTexture(const void* reference) {
  return call([=](Call& call) { unbind(call, static_cast<const Settings*>(reference)); });
}

cudaError_t cudaGetTextureAlignmentOffset(size_t* offset, const void* reference) {
  return call([=](Call& call) {
    std::optional<size_t> found;
    Bindings::all().for_each([&](const Binding& binding) {
      if (binding.reference == reference && binding.context == &call.context())
        found = binding.offset;
    });
    require(found.has_value(), cudaErrorInvalidTextureBinding);
    output(offset) = *found;
  });
}

cudaError_t cudaBindSurfaceToArray(const void* reference, cudaArray_t array,
                                   const cudaChannelFormatDesc* /*format*/) {
  return call([=](Call& call) {
    bind_reference(call, find_variable(call, reference).address, ObjectKind::kSurface,
                   {{cudaResourceTypeArray, {.array = {array}}}});
  });
}

cudaError_t cudaGetTextureReference(const void** reference, const void* symbol) {
  return find_reference(reference, symbol);
}

cudaError_t cudaGetSurfaceReference(const void** reference, const void* symbol) {
  return find_reference(reference, symbol);
}

cudaError_t cudaLaunchKernel_cuda11(const void* kernel, dim3 grid, dim3 block, void** arguments,
                                    size_t shared_bytes, cudaStream_t stream) {
  const cudaLaunchConfig_t how{grid, block, shared_bytes, stream};
  return launch_with_references(kernel, &how, arguments);
}

cudaError_t cudaLaunchKernelExC_cuda11(const cudaLaunchConfig_t* how, const void* kernel,
                                       void** arguments) {
  return launch_with_references(kernel, how, arguments);
}

}  // extern "C"

PER_THREAD(cudaLaunchKernel_cuda11, _ptsz)
PER_THREAD(cudaLaunchKernelExC_cuda11, _ptsz)
