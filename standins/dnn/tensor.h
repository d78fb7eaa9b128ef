// A tensor as cuDNN describes it: images, channels, and then the axes of space, the outermost
// first.
#pragma once

#include <cudnn.h>

#include <array>
#include <vector>

#include "common/queue.h"

namespace warpsim::standins::dnn {

constexpr Library kLibrary{"cudnn",
                           {CUDNN_STATUS_NOT_SUPPORTED, CUDNN_STATUS_NOT_INITIALIZED,
                            CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED,
                            CUDNN_STATUS_EXECUTION_FAILED, CUDNN_STATUS_INTERNAL_ERROR}};

inline void require_valid(bool holds) { require(holds, CUDNN_STATUS_BAD_PARAM); }

// Throws unless it is a floating-point type of 16 bits or more.
Type type_of(cudnnDataType_t type);

struct Tensor {
  Type type = CUDA_R_32F;
  std::vector<Index> sizes;
  std::vector<Index> strides;
  void* data = nullptr;

  [[nodiscard]] int rank() const { return static_cast<int>(sizes.size()); }
  // Of an axis of space, the width first. There are always three.
  [[nodiscard]] Index size_along(int axis) const {
    return axis + 2 < rank() ? sizes[rank() - 1 - axis] : 1;
  }
  [[nodiscard]] Index stride_along(int axis) const {
    return axis + 2 < rank() ? strides[rank() - 1 - axis] : 0;
  }
  [[nodiscard]] Index pixels() const {
    return sizes[0] * size_along(0) * size_along(1) * size_along(2);
  }
  // Whether elements of the same index lie at the same offset.
  [[nodiscard]] bool is_laid_out_like(const Tensor& other) const;
};

}  // namespace warpsim::standins::dnn
