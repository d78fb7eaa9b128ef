// Blurs a turned image of SIZE by SIZE, with loads and with each kind of fetch.
#define WORKLOAD_NAME "fetches"
#include "way.h"

constexpr int kTaps = 16;

// Every texel is 1, so every sum is known.
template <class Fetch>
__global__ void blur(Fetch fetch, float* out, int side) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  float sum = 0;
  for (int i = 0; i < kTaps; ++i) sum += fetch(0.6F * x + 0.2F * y + 0.7F * i, 0.1F * x + 0.7F * y);
  out[y * side + x] = sum;
}

template <class Fetch>
bool blurs(Fetch fetch, int side) {
  const DeviceBuffer<float> out(size_t(side) * side);
  blur<<<dim3(side / 16, side / 16), dim3(16, 16)>>>(fetch, out.ptr, side);
  return out.download() == std::vector<float>(out.count, kTaps);
}

template <class Texel>
void fill(cudaArray_t array, cudaExtent extent, Texel texel) {
  extent.depth = std::max<size_t>(extent.depth, 1);
  std::vector<Texel> texels(extent.width * extent.height * extent.depth, texel);
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {texels.data(), extent.width * sizeof texel, extent.width, extent.height};
  copy.dstArray = array;
  copy.extent = extent;
  copy.kind = cudaMemcpyHostToDevice;
  CUDA_CHECK(cudaMemcpy3D(&copy));
}

template <class Texel>
cudaResourceDesc array_of(Texel texel, int side, int depth = 0, unsigned flags = 0) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>();
  const cudaExtent extent = make_cudaExtent(side, side, depth);
  cudaResourceDesc resource{cudaResourceTypeArray};
  CUDA_CHECK(cudaMalloc3DArray(&resource.res.array.array, &format, extent, flags));
  fill(resource.res.array.array, extent, texel);
  return resource;
}

cudaResourceDesc mipmap_of(int side, int levels) {
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  cudaMipmappedArray_t& mipmap = resource.res.mipmap.mipmap;
  CUDA_CHECK(cudaMallocMipmappedArray(&mipmap, &format, make_cudaExtent(side, side, 0), levels));
  for (int level = 0; level < levels; ++level) {
    cudaArray_t array = nullptr;
    CUDA_CHECK(cudaGetMipmappedArrayLevel(&array, mipmap, level));
    fill(array, make_cudaExtent(side >> level, side >> level, 0), 1.0F);
  }
  return resource;
}

cudaTextureObject_t texture_of(const cudaResourceDesc& resource, cudaTextureFilterMode filter,
                               bool is_normalised = false,
                               cudaTextureReadMode mode = cudaReadModeElementType) {
  cudaTextureDesc description{};
  description.filterMode = description.mipmapFilterMode = filter;
  description.normalizedCoords = is_normalised;
  description.readMode = mode;
  description.maxMipmapLevelClamp = 8;
  cudaTextureObject_t texture = 0;
  CUDA_CHECK(cudaCreateTextureObject(&texture, &resource, &description, nullptr));
  return texture;
}

bool by_loads(int side) {
  const DeviceBuffer<float> image(std::vector<float>(size_t(side) * side, 1));
  const float* texels = image.ptr;
  return blurs([=] __device__(float x, float y) { return texels[int(y) * side + int(x)]; }, side);
}

bool by_index(int side) {
  const DeviceBuffer<float> image(std::vector<float>(size_t(side) * side, 1));
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {image.ptr, cudaCreateChannelDesc<float>(), image.bytes()};
  const cudaTextureObject_t t = texture_of(resource, cudaFilterModePoint);
  return blurs(
      [=] __device__(float x, float y) { return tex1Dfetch<float>(t, int(y) * side + int(x)); },
      side);
}

template <cudaTextureFilterMode kFilter>
bool from_plane(int side) {
  const cudaTextureObject_t t = texture_of(array_of(1.0F, side), kFilter);
  return blurs([=] __device__(float x, float y) { return tex2D<float>(t, x, y); }, side);
}

bool from_colours(int side) {
  const cudaTextureObject_t t = texture_of(array_of(uchar4{255, 255, 255, 255}, side),
                                           cudaFilterModeLinear, true, cudaReadModeNormalizedFloat);
  return blurs(
      [=] __device__(float x, float y) {
        const float4 colour = tex2D<float4>(t, 2 * x / side, 2 * y / side);
        return colour.x * colour.y * colour.z * colour.w;
      },
      side);
}

bool from_volume(int side) {
  const cudaTextureObject_t t = texture_of(array_of(1.0F, side, 8), cudaFilterModeLinear);
  return blurs([=] __device__(float x, float y) { return tex3D<float>(t, x, y, 8 * x / side); },
               side);
}

bool from_mipmap(int side) {
  const cudaTextureObject_t t = texture_of(mipmap_of(side, 5), cudaFilterModeLinear, true);
  return blurs(
      [=] __device__(float x, float y) {
        return tex2DLod<float>(t, x / side, y / side, 5 * y / side);
      },
      side);
}

bool from_cube(int side) {
  const cudaTextureObject_t t =
      texture_of(array_of(1.0F, side, 6, cudaArrayCubemap), cudaFilterModeLinear, true);
  return blurs([=] __device__(float x, float y) { return texCubemap<float>(t, x, y, 0.3F * side); },
               side);
}

bool from_surface(int side) {
  const cudaResourceDesc resource = array_of(1.0F, side, 0, cudaArraySurfaceLoadStore);
  cudaSurfaceObject_t s = 0;
  CUDA_CHECK(cudaCreateSurfaceObject(&s, &resource));
  return blurs([=] __device__(float x, float y) { return surf2Dread<float>(s, 4 * int(x), y); },
               side);
}

int main(int argc, char** argv) {
  return run_way(argc, argv,
                 {{"loads", by_loads},
                  {"index", by_index},
                  {"nearest", from_plane<cudaFilterModePoint>},
                  {"linear", from_plane<cudaFilterModeLinear>},
                  {"colours", from_colours},
                  {"volume", from_volume},
                  {"mipmap", from_mipmap},
                  {"cube", from_cube},
                  {"surface", from_surface}});
}
