// Arrays, their copies, and texture and surface objects, through the runtime and the driver.
#include <cuda.h>

#include "../arrays.h"

#define SHOW_DRIVER(call) std::printf("%s: %d\n", #call, int(call))

const cudaChannelFormatDesc kFloat = channels(1, 32, cudaChannelFormatKindFloat);
const cudaChannelFormatDesc kBytes = channels(4, 8, cudaChannelFormatKindUnsigned);

void show_info(cudaArray_t array) {
  cudaChannelFormatDesc format{};
  cudaExtent extent{};
  unsigned flags = 0;
  CUDA_ARRAY3D_DESCRIPTOR other{};
  CHECK(cudaArrayGetInfo(&format, &extent, &flags, array));
  cuArray3DGetDescriptor(&other, reinterpret_cast<CUarray>(array));
  std::printf("  kind %d of %d %d %d %d, %zu x %zu x %zu, flags %u; format %#x x %u, flags %u\n",
              format.f, format.x, format.y, format.z, format.w, extent.width, extent.height,
              extent.depth, flags, other.Format, other.NumChannels, other.Flags);
}

void try_array(cudaChannelFormatDesc format, Shape shape) {
  const cudaExtent extent{shape.width, shape.height, shape.depth};
  cudaArray_t array = nullptr;
  cudaMipmappedArray_t mipmap = nullptr;
  const cudaError_t status =
      shape.levels == 0
          ? cudaMalloc3DArray(&array, &format, extent, shape.flags)
          : cudaMallocMipmappedArray(&mipmap, &format, extent, shape.levels, shape.flags);
  std::printf("kind %d of %d %d %d %d, %zu x %zu x %zu, flags %u, %u levels: %s\n", format.f,
              format.x, format.y, format.z, format.w, shape.width, shape.height, shape.depth,
              shape.flags, shape.levels, cudaGetErrorName(status));
  if (array != nullptr) {
    show_info(array);
    CHECK(cudaFreeArray(array));
  }
  if (mipmap == nullptr) return;
  unsigned levels = 0;
  for (cudaArray_t level; cudaGetMipmappedArrayLevel(&level, mipmap, levels) == 0; ++levels)
    array = level;
  std::printf("  %u levels, then %s\n", levels, cudaGetErrorName(cudaGetLastError()));
  show_info(array);
  CHECK(cudaFreeMipmappedArray(mipmap));
}

void allocation() {
  constexpr unsigned kCubes = cudaArrayCubemap | cudaArrayLayered;
  const Shape shapes[] = {{7},
                          {7, 3},
                          {7, 3, 2},
                          {0},
                          {0, 3},
                          {7, 0, 2},
                          {131072},
                          {131073},
                          {1, 65536},
                          {1, 65537},
                          {1, 1, 16385},
                          {1, 1, 32769},
                          {16385, 1, 1},
                          {7, 0, 2, cudaArrayLayered},
                          {7, 3, 0, cudaArrayLayered},
                          {7, 3, 2049, cudaArrayLayered},
                          {32769, 1, 1, cudaArrayLayered},
                          {4, 4, 6, cudaArrayCubemap},
                          {4, 5, 6, cudaArrayCubemap},
                          {4, 4, 12, cudaArrayCubemap},
                          {4, 4, 12, kCubes},
                          {4, 4, 13, kCubes},
                          {7, 3, 0, cudaArrayTextureGather},
                          {7, 0, 0, cudaArrayTextureGather},
                          {7, 3, 2, cudaArrayTextureGather},
                          {32769, 1, 0, cudaArrayTextureGather},
                          {32769, 0, 0, cudaArraySurfaceLoadStore},
                          {7, 3, 0, 0x4000},
                          {20, 3, 0, 0, 2},
                          {20, 3, 0, 0, 99},
                          {4, 2, 20, 0, 99},
                          {4, 2, 20, cudaArrayLayered, 99},
                          {4, 4, 6, cudaArrayCubemap, 99},
                          {32769, 0, 0, 0, 2},
                          {0, 0, 0, 0, 2}};
  for (const Shape& shape : shapes) try_array(kFloat, shape);
  const cudaChannelFormatDesc formats[] = {
      channels(2, 16, cudaChannelFormatKindFloat),
      channels(4, 8, cudaChannelFormatKindSigned),
      channels(3, 8, cudaChannelFormatKindUnsigned),
      channels(1, 8, cudaChannelFormatKindFloat),
      channels(1, 64, cudaChannelFormatKindFloat),
      channels(1, 8, cudaChannelFormatKindNone),
      {8, 16, 0, 0, cudaChannelFormatKindSigned},
      {8, 0, 8, 0, cudaChannelFormatKindSigned},
      channels(2, 8, cudaChannelFormatKindUnsignedNormalized8X2),
      channels(1, 8, cudaChannelFormatKindUnsignedNormalized8X2)};
  for (const cudaChannelFormatDesc& format : formats) try_array(format, {7, 3});

  cudaArray_t array = nullptr;
  cudaMipmappedArray_t mipmap = nullptr;
  SHOW(cudaMallocArray(nullptr, &kFloat, 4, 4));
  SHOW(cudaMallocArray(&array, nullptr, 4, 4));
  SHOW(cudaMallocArray(&array, &kFloat, 0, 0));
  SHOW(cudaMallocArray(&array, &kFloat, 4, 4, cudaArrayLayered));
  SHOW(cudaMallocMipmappedArray(&mipmap, &kFloat, {4, 4, 0}, 0));
  SHOW(cudaFreeArray(nullptr));
  SHOW(cudaFreeMipmappedArray(nullptr));
  SHOW(cudaArrayGetInfo(nullptr, nullptr, nullptr, nullptr));
  cudaChannelFormatDesc format;
  SHOW(cudaGetChannelDesc(&format, nullptr));
  SHOW(cudaGetMipmappedArrayLevel(&array, nullptr, 0));
  CHECK(cudaMallocArray(&array, &kFloat, 4, 4));
  cudaArray_t plane;
  cudaArraySparseProperties sparse;
  cudaArrayMemoryRequirements requirements;
  SHOW(cudaArrayGetPlane(&plane, array, 0));
  SHOW(cudaArrayGetSparseProperties(&sparse, array));
  SHOW(cudaArrayGetMemoryRequirements(&requirements, array, 0));
  for (const cudaChannelFormatDesc& texel :
       {channels(1, 8, cudaChannelFormatKindSigned), kFloat,
        channels(2, 32, cudaChannelFormatKindFloat), channels(4, 32, cudaChannelFormatKindFloat)}) {
    size_t width = 0;
    CHECK(cudaDeviceGetTexture1DLinearMaxWidth(&width, &texel, 0));
    std::printf("widest buffer: %zu\n", width);
  }
}

void copies() {
  const cudaArray_t a = filled_array(kFloat, {10, 6}, random_bits()).res.array.array;
  const cudaArray_t b = filled_array(kBytes, {7, 9}, whole_floats()).res.array.array;
  std::vector<uint32_t> host(100), words;
  std::generate(host.begin(), host.end(), whole_floats());
  uint32_t* device = nullptr;
  CHECK(cudaMalloc(&device, 400));
  CHECK(cudaMemset(device, 7, 400));
  const auto up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;
  const auto across = cudaMemcpyDeviceToDevice;
  SHOW(cudaMemcpy2DToArray(a, 8, 1, host.data(), 20, 12, 3, up));
  SHOW(cudaMemcpy2DToArrayAsync(a, 28, 4, device, 16, 8, 2, across));
  SHOW(cudaMemcpy2DArrayToArray(b, 4, 2, a, 12, 0, 16, 5));
  SHOW(cudaMemcpy2DFromArray(host.data(), 24, b, 8, 1, 20, 4, down));
  SHOW(cudaMemcpy2DFromArrayAsync(device, 24, a, 0, 0, 20, 4, cudaMemcpyDefault));
  SHOW(cudaMemcpyToArray(a, 32, 2, host.data(), 100, up));
  SHOW(cudaMemcpyToArrayAsync(b, 0, 6, device, 56, across));
  SHOW(cudaMemcpyArrayToArray(b, 20, 0, a, 4, 1, 72));
  SHOW(cudaMemcpyFromArray(&host[30], b, 12, 3, 120, down));
  SHOW(cudaMemcpyFromArrayAsync(&host[70], a, 4, 0, 8, down));
  CHECK(cudaDeviceSynchronize());
  show_digest("host", host.data(), host.size());
  for (const cudaArray_t array : {a, b}) {
    copy_whole(array, words);
    show_digest("array", words.data(), words.size());
  }
  SHOW(cudaMemcpy2DToArray(a, 8, 0, host.data(), 40, 40, 1, up));
  SHOW(cudaMemcpy2DToArray(a, 0, 5, host.data(), 40, 40, 2, up));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host.data(), 20, 40, 2, up));
  SHOW(cudaMemcpy2DToArray(a, 2, 0, host.data(), 40, 8, 2, up));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host.data(), 40, 6, 2, up));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host.data(), 40, 40, 2, down));
  SHOW(cudaMemcpy2DToArray(a, 0, 0, host.data(), 40, 0, 2, up));
  SHOW(cudaMemcpy2DToArray(nullptr, 0, 0, host.data(), 40, 40, 2, up));
  SHOW(cudaMemcpy2DFromArray(host.data(), 40, a, 0, 0, 40, 2, up));
  SHOW(cudaMemcpy2DArrayToArray(b, 0, 0, a, 0, 0, 8, 2, up));
  SHOW(cudaMemcpyToArray(a, 0, 0, host.data(), 244, up));
}

void try_texture(const char* what, const cudaResourceDesc& resource, const cudaTextureDesc& sampler,
                 const cudaResourceViewDesc* view = nullptr) {
  cudaTextureObject_t texture = 0;
  const cudaError_t status = cudaCreateTextureObject(&texture, &resource, &sampler, view);
  std::printf("texture %s: %s\n", what, cudaGetErrorName(status));
  if (status != cudaSuccess) return;
  cudaResourceDesc r{};
  cudaTextureDesc t{};
  cudaResourceViewDesc v{};
  CUDA_TEXTURE_DESC driver{};
  CHECK(cudaGetTextureObjectResourceDesc(&r, texture));
  CHECK(cudaGetTextureObjectTextureDesc(&t, texture));
  const cudaError_t viewed = cudaGetTextureObjectResourceViewDesc(&v, texture);
  cuTexObjectGetTextureDesc(&driver, texture);
  std::printf(
      "  type %d, same %d; modes %d %d %d, filters %d %d, read %d, sRGB %d, normalised %d, "
      "anisotropy %u, levels %g %g %g, flags %#x; view %s %d %zu\n",
      r.resType, std::memcmp(&r.res, &resource.res, sizeof r.res) == 0, t.addressMode[0],
      t.addressMode[1], t.addressMode[2], t.filterMode, t.mipmapFilterMode, t.readMode, t.sRGB,
      t.normalizedCoords, t.maxAnisotropy, t.mipmapLevelBias, t.minMipmapLevelClamp,
      t.maxMipmapLevelClamp, driver.flags, cudaGetErrorName(viewed), view ? v.format : 0,
      view ? v.width : 0);
  CHECK(cudaDestroyTextureObject(texture));
}

void objects() {
  const cudaResourceDesc floats = filled_array(kFloat, {10, 6}, whole_floats());
  const cudaResourceDesc bytes =
      filled_array(kBytes, {10, 6, 0, cudaArraySurfaceLoadStore}, random_bits());
  const cudaResourceDesc mipmap = filled_array(kFloat, {8, 8, 0, 0, 3}, whole_floats());
  const cudaTextureDesc plain{};
  const cudaTextureDesc linear{{}, cudaFilterModeLinear};
  const cudaTextureDesc as_floats{{}, cudaFilterModePoint, cudaReadModeNormalizedFloat};
  const cudaTextureDesc full{{cudaAddressModeMirror, cudaAddressModeBorder, cudaAddressModeClamp},
                             cudaFilterModeLinear,
                             cudaReadModeNormalizedFloat,
                             1,
                             {1, 2, 3, 4},
                             1,
                             1,
                             cudaFilterModeLinear,
                             0.5F,
                             1,
                             2,
                             1};
  cudaTextureDesc other = plain;
  try_texture("plain", floats, plain);
  try_texture("of integers", bytes, plain);
  try_texture("with every field", bytes, full);
  try_texture("that filters integers", bytes, linear);
  try_texture("that normalises floats", floats, as_floats);
  try_texture("mipmapped", mipmap, plain);
  other.addressMode[0] = cudaTextureAddressMode(7);
  try_texture("with no such mode", floats, other);
  (other = plain).filterMode = cudaTextureFilterMode(7);
  try_texture("with no such filter", floats, other);
  (other = plain).seamlessCubemap = 1;
  try_texture("seamless but flat", floats, other);
  try_texture("of no array", {}, plain);
  try_texture("of no such type", {cudaResourceType(9)}, plain);
  cudaResourceViewDesc view{cudaResViewFormatSignedShort2, 10, 6};
  try_texture("with a view", floats, plain, &view);
  view.width = 9;
  try_texture("with a narrower view", floats, plain, &view);
  view = {cudaResViewFormatFloat2, 10, 6};
  try_texture("with a view of wider texels", floats, plain, &view);
  view = {cudaResViewFormatNone, 8, 8, 0, 1, 2};
  try_texture("with a view of no format", mipmap, plain, &view);
  view = {cudaResViewFormatFloat1, 8, 8, 0, 1, 3};
  try_texture("with a view of too many levels", mipmap, plain, &view);

  char* memory = nullptr;
  CHECK(cudaMalloc(&memory, 4096));
  const auto try_buffer = [&](const char* what, void* start, size_t size, cudaTextureDesc sampler) {
    cudaResourceDesc buffer;
    std::memset(&buffer, 0, sizeof buffer);
    buffer.resType = cudaResourceTypeLinear;
    buffer.res.linear.devPtr = start;
    buffer.res.linear.desc = kFloat;
    buffer.res.linear.sizeInBytes = size;
    try_texture(what, buffer, sampler);
  };
  try_buffer("of a buffer", memory, 4096, linear);
  try_buffer("of a buffer at 4", memory + 4, 64, plain);
  try_buffer("of a buffer at 32", memory + 32, 64, plain);
  try_buffer("of a buffer at 256", memory + 256, 64, plain);
  try_buffer("of an empty buffer", memory, 0, plain);
  try_buffer("of a buffer that overruns", memory, 8192, plain);
  try_buffer("of a vast buffer", memory, size_t{1} << 40, plain);
  try_buffer("of no buffer", nullptr, 64, plain);
  const auto try_pitched = [&](const char* what, void* start, size_t width, size_t pitch) {
    cudaResourceDesc pitched;
    std::memset(&pitched, 0, sizeof pitched);
    pitched.resType = cudaResourceTypePitch2D;
    pitched.res.pitch2D.devPtr = start;
    pitched.res.pitch2D.desc = kFloat;
    pitched.res.pitch2D.width = width;
    pitched.res.pitch2D.height = 4;
    pitched.res.pitch2D.pitchInBytes = pitch;
    try_texture(what, pitched, plain);
  };
  try_pitched("pitched", memory, 10, 64);
  try_pitched("pitched at 32", memory + 32, 10, 64);
  try_pitched("with a pitch of 48", memory, 10, 48);
  try_pitched("wider than its pitch", memory, 20, 64);
  try_pitched("of no width", memory, 0, 64);

  cudaSurfaceObject_t surface = 0;
  cudaResourceDesc found{};
  SHOW(cudaCreateSurfaceObject(&surface, &floats));
  SHOW(cudaCreateSurfaceObject(&surface, &mipmap));
  SHOW(cudaCreateSurfaceObject(&surface, &bytes));
  SHOW(cudaGetSurfaceObjectResourceDesc(&found, surface));
  std::printf("same array: %d\n", found.res.array.array == bytes.res.array.array);
  SHOW(cudaDestroySurfaceObject(surface));
  SHOW(cudaDestroySurfaceObject(surface));
  SHOW(cudaDestroySurfaceObject(0));
  SHOW(cudaDestroyTextureObject(0));
  SHOW(cudaDestroyTextureObject(12345));
  SHOW(cudaGetTextureObjectResourceDesc(&found, 12345));
  SHOW(cudaCreateTextureObject(&surface, &floats, nullptr, nullptr));
}

// Texture and surface references exist only in PTX now.
constexpr char kReferences[] = R"(
.version 8.0
.target sm_75
.address_size 64
.global .texref source;
.global .surfref target;
.visible .entry shift() {
  .reg .b32 x, width;
  .reg .f32 at, value<4>;
  mov.u32 x, %tid.x;
  cvt.rn.f32.u32 at, x;
  txq.width.b32 width, [source];
  tex.1d.v4.f32.f32 {value0, value1, value2, value3}, [source, {at}];
  cvt.rn.f32.u32 at, width;
  add.f32 value0, value0, at;
  shl.b32 x, x, 2;
  sust.b.1d.b32.trap [target, {x}], {value0};
})";

void driver() {
  CUarray from, to;
  const CUDA_ARRAY_DESCRIPTOR row{8, 0, CU_AD_FORMAT_FLOAT, 1};
  const CUDA_ARRAY_DESCRIPTOR three{8, 0, CU_AD_FORMAT_FLOAT, 3},
      empty{0, 0, CU_AD_FORMAT_FLOAT, 1};
  const CUDA_ARRAY3D_DESCRIPTOR writable{8, 0, 0, CU_AD_FORMAT_FLOAT, 1, CUDA_ARRAY3D_SURFACE_LDST};
  SHOW_DRIVER(cuArrayCreate(&from, &three));
  SHOW_DRIVER(cuArrayCreate(&from, &empty));
  SHOW_DRIVER(cuArrayDestroy(nullptr));
  SHOW_DRIVER(cuArrayCreate(&from, &row));
  SHOW_DRIVER(cuArray3DCreate(&to, &writable));
  float values[8] = {1, 2, 4, 8, 16, 32, 64, 128};
  const auto show_target = [&] {
    SHOW_DRIVER(cuMemcpyAtoH(values, to, 0, sizeof values));
    for (const float value : values) std::printf("%g ", value);
    std::printf("\n");
  };
  CUdeviceptr memory;
  cuMemAlloc(&memory, 32);
  SHOW_DRIVER(cuMemcpyHtoA(from, 4, values, 32));
  SHOW_DRIVER(cuMemcpyHtoA(from, 0, values, 32));
  SHOW_DRIVER(cuMemcpyAtoD(memory, from, 0, 32));
  SHOW_DRIVER(cuMemcpyDtoA(to, 0, memory, 32));
  SHOW_DRIVER(cuMemcpyAtoA(to, 4, from, 16, 12));
  show_target();

  CUmodule module;
  CUfunction shift;
  CUtexref source;
  CUsurfref target;
  SHOW_DRIVER(cuModuleLoadData(&module, kReferences));
  SHOW_DRIVER(cuModuleGetFunction(&shift, module, "shift"));
  SHOW_DRIVER(cuModuleGetTexRef(&source, module, "absent"));
  SHOW_DRIVER(cuModuleGetTexRef(&source, module, "source"));
  SHOW_DRIVER(cuModuleGetSurfRef(&target, module, "target"));
  SHOW_DRIVER(cuTexRefSetArray(source, from, CU_TRSA_OVERRIDE_FORMAT));
  SHOW_DRIVER(cuTexRefSetFilterMode(source, CU_TR_FILTER_MODE_LINEAR));
  SHOW_DRIVER(cuTexRefSetAddressMode(source, 0, CU_TR_ADDRESS_MODE_BORDER));
  SHOW_DRIVER(cuSurfRefSetArray(target, to, 0));
  SHOW_DRIVER(cuLaunchKernel(shift, 1, 1, 1, 8, 1, 1, 0, nullptr, nullptr, nullptr));
  // A launch takes the settings of its own time.
  SHOW_DRIVER(cuTexRefSetFilterMode(source, CU_TR_FILTER_MODE_POINT));
  show_target();

  CUDA_RESOURCE_DESC resource{CU_RESOURCE_TYPE_ARRAY};
  resource.res.array.hArray = to;
  const CUDA_TEXTURE_DESC sampler{};
  CUtexObject texture;
  CUsurfObject surface;
  SHOW_DRIVER(cuTexObjectCreate(&texture, &resource, &sampler, nullptr));
  SHOW_DRIVER(cuSurfObjectCreate(&surface, &resource));
  SHOW_DRIVER(cuTexObjectDestroy(texture));
  SHOW_DRIVER(cuSurfObjectDestroy(surface));
  SHOW_DRIVER(cuArrayDestroy(to));
}

int main() {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  allocation();
  copies();
  driver();
  objects();
}
