// Uses a texture and a surface reference as a program of CUDA 11 does, without needing its nvcc.
#include "../support.h"
#include "older_runtime.h"

// What `namespace in { texture<float> source; }` and `surface<void, 1> target;` become.
constexpr char kModule[] = R"(
.version 7.8
.target sm_70
.address_size 64
.global .texref _ZN2in6sourceE;
.global .surfref target;
.visible .entry reverse() {
  .reg .b32 x, from;
  .reg .f32 value<4>;
  mov.u32 x, %tid.x;
  sub.u32 from, 4, x;
  tex.1d.v4.f32.s32 {value0, value1, value2, value3}, [_ZN2in6sourceE, {from}];
  shl.b32 x, x, 2;
  sust.b.1d.b32.trap [target, {x}], {value0};
}
.visible .entry past_end() {
  .reg .f32 value<4>;
  tex.1d.v4.f32.f32 {value0, value1, value2, value3}, [_ZN2in6sourceE, {4.5}];
  sust.b.1d.b32.trap [target, {0}], {value0};
})";

constexpr int kFirstAddressMode = 2;  // among the words of a textureReference
int source[32];
int target[8];
char stub;
char past_end;

int main() {
  soname = "libcudart.so.11.0";
  void** module = call<void**>("__cudaRegisterFatBinary", kModule);
  call("__cudaRegisterFunction", module, &stub, "reverse", "reverse", -1, nullptr, nullptr, nullptr,
       nullptr, nullptr);
  call("__cudaRegisterFunction", module, &past_end, "past_end", "past_end", -1, nullptr, nullptr,
       nullptr, nullptr, nullptr);
  call("__cudaRegisterTexture", module, source, "_ZN2in6sourceE", "::in::source", 1, 0, 0);
  call("__cudaRegisterSurface", module, target, "target", "::target", 1, 0);

  float values[4] = {1, 2, 3, 4};
  const cudaChannelFormatDesc format{32, 0, 0, 0, cudaChannelFormatKindFloat};
  void* memory;
  cudaArray_t array;
  call("cudaMalloc", &memory, sizeof values);
  call("cudaMemcpy", memory, values, sizeof values, cudaMemcpyHostToDevice);
  call("cudaMallocArray", &array, &format, size_t{4}, size_t{0}, cudaArraySurfaceLoadStore);
  std::printf("%d ", call("cudaBindTexture", nullptr, source, memory, &format, sizeof values));
  std::printf("%d ", call("cudaBindSurfaceToArray", target, array, &format));
  std::printf("%d:", call("cudaLaunchKernel", &stub, dim3(1), dim3(4), nullptr, size_t{0},
                          cudaStreamLegacy));
  call("cudaMemcpyFromArray", values, array, size_t{0}, size_t{0}, sizeof values,
       cudaMemcpyDeviceToHost);
  for (const float value : values) std::printf(" %g", value);

  // A change after the binding says what a read past the end finds.
  cudaArray_t input;
  call("cudaMallocArray", &input, &format, size_t{4}, size_t{0}, 0);
  call("cudaMemcpyToArray", input, size_t{0}, size_t{0}, memory, sizeof values,
       cudaMemcpyDeviceToDevice);
  call("cudaBindTextureToArray", source, input, &format);
  for (const cudaTextureAddressMode mode : {cudaAddressModeClamp, cudaAddressModeBorder}) {
    source[kFirstAddressMode] = mode;
    call("cudaLaunchKernel", &past_end, dim3(1), dim3(1), nullptr, size_t{0}, cudaStreamLegacy);
    call("cudaMemcpyFromArray", values, array, size_t{0}, size_t{0}, sizeof values,
         cudaMemcpyDeviceToHost);
    std::printf(", %g", values[0]);
  }
}
