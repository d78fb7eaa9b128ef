// The descriptors of cuDNN's legacy interface.
#pragma once

#include "dnn/handle.h"

// NOLINTBEGIN(readability-identifier-naming)
struct cudnnTensorStruct {
  cudnnDataType_t type = CUDNN_DATA_FLOAT;
  std::vector<warpsim::standins::Index> sizes;
  std::vector<warpsim::standins::Index> strides;

  // Throws if it has not been set.
  [[nodiscard]] warpsim::standins::dnn::Tensor at(const void* data) const;
};

struct cudnnFilterStruct : cudnnTensorStruct {
  cudnnTensorFormat_t format = CUDNN_TENSOR_NCHW;
};

struct cudnnConvolutionStruct {
  // The outermost axis first.
  std::vector<int> padding;
  std::vector<int> steps;
  std::vector<int> dilations;
  cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  cudnnDataType_t compute = CUDNN_DATA_FLOAT;
  cudnnMathType_t math = CUDNN_DEFAULT_MATH;
  int groups = 1;
};

struct cudnnActivationStruct {
  cudnnActivationMode_t mode = CUDNN_ACTIVATION_SIGMOID;
  cudnnNanPropagation_t nans = CUDNN_NOT_PROPAGATE_NAN;
  double coefficient = 0;
};
// NOLINTEND(readability-identifier-naming)

namespace warpsim::standins::dnn {

// An alpha or a beta, which is a float unless the tensor holds doubles.
inline double factor_at(const void* pointer, const Tensor& tensor) {
  return tensor.type == CUDA_R_64F ? given(static_cast<const double*>(pointer))
                                   : given(static_cast<const float*>(pointer));
}

}  // namespace warpsim::standins::dnn
