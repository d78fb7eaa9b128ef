// Support for the programs that test the driver API.
#pragma once

#include <cuda.h>

#include <initializer_list>
#include <utility>

#include "../support.h"

inline const char* name_of(CUresult result) {
  const char* name = "unknown";
  cuGetErrorName(result, &name);
  return name;
}

#define MUST(call)                                           \
  do {                                                       \
    if (const CUresult must = (call); must != CUDA_SUCCESS)  \
      std::printf("failed: %s: %s\n", #call, name_of(must)); \
  } while (0)

#define TRY(...) std::printf("%s: %s\n", #__VA_ARGS__, name_of(__VA_ARGS__))
#define VALUE(...) std::printf("%s = %lld\n", #__VA_ARGS__, static_cast<long long>(__VA_ARGS__))

constexpr const char* kPtx = R"(
.version 8.0
.target sm_80
.address_size 64
.visible .global .u32 counter = 5;
.visible .const .u32 table[4] = {1, 2, 3, 4};
.visible .global .attribute(.managed) .u32 both = 9;

// data[thread] = data[thread] * factor + term
.visible .entry affine(.param .u8 factor, .param .u64 data, .param .u32 term) {
  .reg .u32 %r<4>;
  .reg .u64 %rd<2>;
  mov.u32 %r0, %ctaid.x;
  mov.u32 %r1, %ntid.x;
  mov.u32 %r2, %tid.x;
  mad.lo.u32 %r0, %r0, %r1, %r2;
  ld.param.u64 %rd0, [data];
  mad.wide.u32 %rd1, %r0, 4, %rd0;
  ld.param.u8 %r1, [factor];
  ld.param.u32 %r2, [term];
  ld.global.u32 %r3, [%rd1];
  mad.lo.u32 %r3, %r3, %r1, %r2;
  st.global.u32 [%rd1], %r3;
  ret;
}

.visible .entry bump() .maxntid 64, 1, 1 {
  .reg .u32 %r<2>;
  .shared .align 4 .u32 staged[1000];
  ld.const.u32 %r0, [table+8];
  st.volatile.shared.u32 [staged], %r0;
  ld.volatile.shared.u32 %r1, [staged];
  red.global.add.u32 [counter], %r1;
  red.global.add.u32 [both], 1;
  ret;
}
)";

// The arguments of `affine`.
struct Affine {
  unsigned char factor;
  CUdeviceptr data;
  unsigned term;
  void* pointers[3] = {&factor, &data, &term};
};

inline CUfunction load_function(const char* name) {
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  MUST(cuModuleLoadData(&module, kPtx));
  MUST(cuModuleGetFunction(&function, module, name));
  return function;
}

inline CUresult launch(CUfunction function, void** arguments, CUstream stream = nullptr) {
  return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr);
}

inline CUdeviceptr device_words(size_t count, unsigned value) {
  CUdeviceptr data = 0;
  MUST(cuMemAlloc(&data, count * 4));
  MUST(cuMemsetD32(data, value, count));
  MUST(cuCtxSynchronize());
  return data;
}

inline unsigned word_at(CUdeviceptr address) {
  unsigned word = 0;
  MUST(cuMemcpyDtoH(&word, address, 4));
  return word;
}

inline CUcontext use_primary_context() {
  CUcontext context = nullptr;
  MUST(cuInit(0));
  MUST(cuDevicePrimaryCtxRetain(&context, 0));
  MUST(cuCtxSetCurrent(context));
  return context;
}

// Runs them all, or only the one that the command line names.
inline void run_sections(char** arguments,
                         std::initializer_list<std::pair<std::string, void (*)()>> sections) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const auto& [name, section] : sections) {
    if (arguments[1] != nullptr && name != arguments[1]) continue;
    std::printf("== %s\n", name.c_str());
    section();
  }
}

#define SECTION(name) \
  { #name, name }
