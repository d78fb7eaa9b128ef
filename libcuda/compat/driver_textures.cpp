// The .texref and .surfref variables of modules, which programs bind in place of passing objects.
#include "common/attributes.h"
#include "common/handles.h"
#include "driver/textures.h"

namespace warpsim::driver {
namespace {

struct Reference {
  ObjectKind kind;
  u64 address;     // of its variable, or 0 if no module has it
  u64 allocation;  // the id, which tells when the module has gone
  std::optional<cudaResourceDesc> resource{};
  CUDA_TEXTURE_DESC sampler{
      {CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP, CU_TR_ADDRESS_MODE_CLAMP}};
  Format format = format_of(CU_AD_FORMAT_FLOAT, 1);
  void* handle = nullptr;
};

using References = Handles<void*, Reference>;

void* add(Call& call, const Reference& reference) {
  void* handle = References::all().add(reference, &call.context());
  return References::all()[handle].handle = handle;
}

template <class Handle>
CUresult find(Handle* handle, CUmodule module, const char* name, ObjectKind kind) {
  return guarded([=] {
    CUdeviceptr address = 0;
    pass_on(cuModuleGetGlobal(&address, nullptr, module, name));
    Call call;
    require(call.system.memory().find(address)->bytes == sizeof(exec::Descriptor) &&
                static_cast<const exec::Descriptor*>(pointer_to(address))->kind == kind,
            CUDA_ERROR_NOT_FOUND);
    const u64 allocation = call.system.memory().find(address)->id;
    void* known = nullptr;
    References::all().for_each([&](const Reference& reference) {
      if (reference.allocation == allocation) known = reference.handle;
    });
    output(handle) =
        static_cast<Handle>(known != nullptr ? known : add(call, {kind, address, allocation}));
  });
}

CUresult change(void* handle, const std::function<void(Call&, Reference&)>& edit) {
  return locked([&](Call& call) {
    Reference changed = References::all()[handle];
    edit(call, changed);
    const device::Allocation* home = call.system.memory().find(changed.address);
    if (changed.resource && home != nullptr && home->id == changed.allocation) {
      Recipe recipe{*changed.resource, sampler_from(changed.sampler)};
      if (recipe.resource.resType == cudaResourceTypeLinear)
        recipe.resource.res.linear.desc = changed.format.description();
      bind_reference(call, changed.address, changed.kind, recipe);
    }
    References::all()[handle] = changed;
  });
}

template <class T>
CUresult set(CUtexref handle, T CUDA_TEXTURE_DESC::*field, T value) {
  return change(handle, [=](Call&, Reference& reference) { reference.sampler.*field = value; });
}

template <class Out, class T>
CUresult get(Out* value, CUtexref handle, T CUDA_TEXTURE_DESC::*field) {
  return locked([=](Call&) { output(value) = References::all()[handle].sampler.*field; });
}

CUresult bind_array(void* handle, void* array, cudaResourceType type) {
  return change(handle, [=](Call& call, Reference& reference) {
    reference.format = format_of(array_of(call, array, type == cudaResourceTypeMipmappedArray));
    reference.resource.emplace(cudaResourceDesc{type}).res.array.array =
        static_cast<cudaArray_t>(array);
  });
}

// Every kind of resource starts with its array or its address.
template <class Out>
CUresult get_bound(Out* bound, void* handle, cudaResourceType least, cudaResourceType most) {
  return locked([=](Call&) {
    const std::optional<cudaResourceDesc>& resource = References::all()[handle].resource;
    require(resource && resource->resType >= least && resource->resType <= most);
    output(bound) = reinterpret_cast<Out>(resource->res.array.array);
  });
}

}  // namespace
}  // namespace warpsim::driver

using namespace warpsim;
using namespace warpsim::driver;

CUresult cuModuleGetTexRef(CUtexref* texture, CUmodule module, const char* name) {
  return find(texture, module, name, ObjectKind::kTexture);
}

CUresult cuModuleGetSurfRef(CUsurfref* surface, CUmodule module, const char* name) {
  return find(surface, module, name, ObjectKind::kSurface);
}

CUresult cuTexRefCreate(CUtexref* texture) {
  return locked([=](Call& call) {
    output(texture) = static_cast<CUtexref>(add(call, {ObjectKind::kTexture, 0, ~u64{0}}));
  });
}

CUresult cuTexRefDestroy(CUtexref texture) {
  return locked([=](Call&) { References::all().remove(texture); });
}

// A module's references serve all its kernels without being named.
CUresult cuParamSetTexRef(CUfunction /*function*/, int unit, CUtexref texture) {
  return locked([=](Call&) {
    References::all()[texture];
    require(unit == CU_PARAM_TR_DEFAULT);
  });
}

CUresult cuTexRefSetArray(CUtexref texture, CUarray array, unsigned /*flags*/) {
  return bind_array(texture, array, cudaResourceTypeArray);
}

CUresult cuTexRefSetMipmappedArray(CUtexref texture, CUmipmappedArray array, unsigned /*flags*/) {
  return bind_array(texture, array, cudaResourceTypeMipmappedArray);
}

CUresult cuSurfRefSetArray(CUsurfref surface, CUarray array, unsigned /*flags*/) {
  return bind_array(surface, array, cudaResourceTypeArray);
}

CUresult cuTexRefSetAddress(size_t* offset, CUtexref texture, CUdeviceptr address, size_t bytes) {
  return change(texture, [=](Call& call, Reference& reference) {
    const u64 before = address % attribute_of(call.device(), cudaDevAttrTextureAlignment);
    require(before == 0 || offset != nullptr);
    output_if_wanted(offset, before);
    reference.resource.emplace(cudaResourceDesc{cudaResourceTypeLinear}).res.linear = {
        pointer_to(address - before), {}, before + bytes};
    if (address == 0) reference.resource.reset();
  });
}

CUresult cuTexRefSetAddress2D(CUtexref texture, const CUDA_ARRAY_DESCRIPTOR* shape,
                              CUdeviceptr address, size_t pitch) {
  return change(texture, [=](Call&, Reference& reference) {
    require(shape != nullptr);
    reference.format = format_of(shape->Format, shape->NumChannels);
    reference.resource.emplace(cudaResourceDesc{cudaResourceTypePitch2D}).res.pitch2D = {
        pointer_to(address), reference.format.description(), shape->Width, shape->Height, pitch};
  });
}

CUresult cuTexRefSetFormat(CUtexref texture, CUarray_format format, int channels) {
  return change(texture, [=](Call&, Reference& reference) {
    reference.format = format_of(format, channels);
  });
}

CUresult cuTexRefSetAddressMode(CUtexref texture, int axis, CUaddress_mode mode) {
  return change(texture, [=](Call&, Reference& reference) {
    require(axis >= 0 && axis < 3);
    reference.sampler.addressMode[axis] = mode;
  });
}

CUresult cuTexRefSetMipmapLevelClamp(CUtexref texture, float least, float most) {
  return change(texture, [=](Call&, Reference& reference) {
    reference.sampler.minMipmapLevelClamp = least;
    reference.sampler.maxMipmapLevelClamp = most;
  });
}

CUresult cuTexRefSetBorderColor(CUtexref texture, float* colour) {
  return change(texture, [=](Call&, Reference& reference) {
    std::copy_n(&output(colour), 4, reference.sampler.borderColor);
  });
}

CUresult cuTexRefSetFilterMode(CUtexref texture, CUfilter_mode mode) {
  return set(texture, &CUDA_TEXTURE_DESC::filterMode, mode);
}

CUresult cuTexRefSetMipmapFilterMode(CUtexref texture, CUfilter_mode mode) {
  return set(texture, &CUDA_TEXTURE_DESC::mipmapFilterMode, mode);
}

CUresult cuTexRefSetMipmapLevelBias(CUtexref texture, float bias) {
  return set(texture, &CUDA_TEXTURE_DESC::mipmapLevelBias, bias);
}

CUresult cuTexRefSetMaxAnisotropy(CUtexref texture, unsigned most) {
  return set(texture, &CUDA_TEXTURE_DESC::maxAnisotropy, most);
}

CUresult cuTexRefSetFlags(CUtexref texture, unsigned flags) {
  return set(texture, &CUDA_TEXTURE_DESC::flags, flags);
}

CUresult cuTexRefGetArray(CUarray* array, CUtexref texture) {
  return get_bound(array, texture, cudaResourceTypeArray, cudaResourceTypeArray);
}

CUresult cuSurfRefGetArray(CUarray* array, CUsurfref surface) {
  return get_bound(array, surface, cudaResourceTypeArray, cudaResourceTypeArray);
}

CUresult cuTexRefGetMipmappedArray(CUmipmappedArray* array, CUtexref texture) {
  return get_bound(array, texture, cudaResourceTypeMipmappedArray, cudaResourceTypeMipmappedArray);
}

CUresult cuTexRefGetAddress(CUdeviceptr* address, CUtexref texture) {
  return get_bound(address, texture, cudaResourceTypeLinear, cudaResourceTypePitch2D);
}

CUresult cuTexRefGetFormat(CUarray_format* format, int* channels, CUtexref texture) {
  return locked([=](Call&) {
    const Format& known = References::all()[texture].format;
    output_if_wanted(format, known.driver);
    output_if_wanted(channels, static_cast<int>(known.channels));
  });
}

CUresult cuTexRefGetAddressMode(CUaddress_mode* mode, CUtexref texture, int axis) {
  return locked([=](Call&) {
    require(axis >= 0 && axis < 3);
    output(mode) = References::all()[texture].sampler.addressMode[axis];
  });
}

CUresult cuTexRefGetMipmapLevelClamp(float* least, float* most, CUtexref texture) {
  return locked([=](Call&) {
    output(least) = References::all()[texture].sampler.minMipmapLevelClamp;
    output(most) = References::all()[texture].sampler.maxMipmapLevelClamp;
  });
}

CUresult cuTexRefGetBorderColor(float* colour, CUtexref texture) {
  return locked([=](Call&) {
    std::ranges::copy(References::all()[texture].sampler.borderColor, &output(colour));
  });
}

CUresult cuTexRefGetFilterMode(CUfilter_mode* mode, CUtexref texture) {
  return get(mode, texture, &CUDA_TEXTURE_DESC::filterMode);
}

CUresult cuTexRefGetMipmapFilterMode(CUfilter_mode* mode, CUtexref texture) {
  return get(mode, texture, &CUDA_TEXTURE_DESC::mipmapFilterMode);
}

CUresult cuTexRefGetMipmapLevelBias(float* bias, CUtexref texture) {
  return get(bias, texture, &CUDA_TEXTURE_DESC::mipmapLevelBias);
}

CUresult cuTexRefGetMaxAnisotropy(int* most, CUtexref texture) {
  return get(most, texture, &CUDA_TEXTURE_DESC::maxAnisotropy);
}

CUresult cuTexRefGetFlags(unsigned* flags, CUtexref texture) {
  return get(flags, texture, &CUDA_TEXTURE_DESC::flags);
}
