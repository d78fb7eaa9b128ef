// Latency and rate of texture fetches and surface loads that hit in L1.
#include "measure.h"

enum class Kind { kLoad, kBuffer, kPlane, kPlaneWide, kBox, kSurface };

// The texels are all zero, so `x` stays where it is.
template <Kind K>
__device__ float fetch(cudaTextureObject_t texture, const float* memory, float x) {
  if (K == Kind::kLoad) return __ldca(memory + __float_as_int(x));
  if (K == Kind::kBuffer) return tex1Dfetch<float>(texture, __float_as_int(x));
  if (K == Kind::kPlane) return tex2D<float>(texture, x, 1);
  if (K == Kind::kBox) return tex3D<float>(texture, x, 1, 1);
  if (K == Kind::kSurface) return surf2Dread<float>(texture, __float_as_int(x), 1);
  const float4 texel = tex2D<float4>(texture, x, 1);
  return (texel.x + texel.y) + (texel.z + texel.w);
}

template <Kind K>
__global__ void chase(cudaTextureObject_t texture, float* memory, int count) {
  float x = fetch<K>(texture, memory, memory[0]);
  Stopwatch stopwatch;
#pragma unroll 8
  for (int i = 0; i < count; ++i) x = fetch<K>(texture, memory, x);
  if (x != 0) memory[0] = x;
}

template <Kind K>
__global__ void stream(cudaTextureObject_t texture, float* memory, int count) {
  const int lane = threadIdx.x % 32;
  float sum = 0;
  Stopwatch stopwatch;
#pragma unroll 8
  for (int i = 0; i < count; ++i) {
    const int x = lane + (i & 255) * 32;
    sum += fetch<K>(texture, memory,
                    K <= Kind::kBuffer    ? __int_as_float(x)
                    : K == Kind::kSurface ? __int_as_float(4 * (x & 511))
                                          : __int_as_float(0x4B000000 + (x & 511)) - 0x1p23F);
  }
  if (sum != 0) memory[0] = sum;
}

template <Kind K>
void measure(const std::string& name, cudaTextureFilterMode filter = cudaFilterModePoint) {
  constexpr int kCount = 512;
  float* memory = zeroed<float>(16384);
  const int rest = K == Kind::kPlaneWide ? 32 : 0;
  const cudaChannelFormatDesc format{32, rest, rest, rest, cudaChannelFormatKindFloat};
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {memory, format, 65536};
  if (K > Kind::kBuffer) {
    resource = {};
    const size_t depth = K == Kind::kBox ? 2 : 0;
    check(cudaMalloc3DArray(&resource.res.array.array, &format, {512, 2, depth},
                            cudaArraySurfaceLoadStore));
    cudaMemcpy3DParms copy{.srcPtr = {memory, 8192, 512, 2},
                           .dstArray = resource.res.array.array,
                           .extent = {512, 2, std::max<size_t>(depth, 1)},
                           .kind = cudaMemcpyDeviceToDevice};
    check(cudaMemcpy3D(&copy));
  }
  const cudaTextureDesc sampler{.filterMode = filter};
  cudaTextureObject_t object = 0;
  check(K == Kind::kSurface ? cudaCreateSurfaceObject(&object, &resource)
                            : cudaCreateTextureObject(&object, &resource, &sampler, nullptr));
  figure("texture." + name + ".latency", "cycles",
         [&] { return cycles([&] { chase<K><<<1, 32>>>(object, memory, kCount); }) / kCount; });
  figure("texture." + name + ".interval", "cycles a warp", [&] {
    return cycles([&] { stream<K><<<1, 1024>>>(object, memory, kCount); }) / kCount / 32;
  });
}

void measure_all() {
  measure<Kind::kLoad>("load");
  measure<Kind::kBuffer>("buffer");
  measure<Kind::kPlane>("2D");
  measure<Kind::kPlane>("2D_filtered", cudaFilterModeLinear);
  measure<Kind::kPlaneWide>("2D_float4");
  measure<Kind::kPlaneWide>("2D_float4_filtered", cudaFilterModeLinear);
  measure<Kind::kBox>("3D");
  measure<Kind::kBox>("3D_filtered", cudaFilterModeLinear);
  measure<Kind::kSurface>("surface");
}
