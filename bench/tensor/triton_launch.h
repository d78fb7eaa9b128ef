// Launches a kernel that compile_triton.py made, as Triton's own launcher would.
#pragma once

#include <cuda.h>

#include <tuple>

#include "cases.h"

#define DRIVER_CHECK(call) CUDA_CHECK(cudaError_t(call))

// Triton passes a tensor's extents and strides after its map.
struct Descriptor {
  // Of a dense matrix. A box is 128 bytes wide, and swizzled.
  Descriptor(half* data, int rows, int columns, int box_rows)
      : extents{rows, columns}, strides{columns, 1} {
    const cuuint64_t size[] = {cuuint64_t(columns), cuuint64_t(rows)}, pitch = 2 * columns;
    const cuuint32_t box[] = {64, cuuint32_t(box_rows)}, steps[] = {1, 1};
    DRIVER_CHECK(cuTensorMapEncodeTiled(
        &map, CU_TENSOR_MAP_DATA_TYPE_FLOAT16, 2, data, size, &pitch, box, steps,
        CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  }

  CUtensorMap map;
  int32_t extents[2];
  int64_t strides[2];
};

template <class T>
void add_parameter(std::vector<void*>& list, T& value) {
  list.push_back(&value);
}

inline void add_parameter(std::vector<void*>& list, Descriptor& d) {
  list.insert(list.end(), {&d.map, &d.extents[0], &d.extents[1], &d.strides[0], &d.strides[1]});
}

struct TritonKernel {
  template <class... Arguments>
  void launch(dim3 grid, Arguments... arguments) const {
    CUmodule module;
    CUfunction function;
    DRIVER_CHECK(cuModuleLoadData(&module, cubin));
    DRIVER_CHECK(cuModuleGetFunction(&function, module, name));
    DRIVER_CHECK(
        cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared));
    std::vector<void*> parameters;
    (add_parameter(parameters, arguments), ...);
    // Every kernel ends with two pointers to scratch memory, which these do not use.
    void* scratch = nullptr;
    parameters.insert(parameters.end(), 2, &scratch);
    DRIVER_CHECK(cuLaunchKernel(function, grid.x, grid.y, grid.z, threads, 1, 1, shared, nullptr,
                                parameters.data(), nullptr));
  }

  const char* name;
  int threads, shared;
  int height, width;  // of a block's tile
  const char* cubin;
};
