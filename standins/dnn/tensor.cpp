#include "dnn/tensor.h"

namespace warpsim::standins::dnn {

Type type_of(cudnnDataType_t type) {
  switch (type) {
    case CUDNN_DATA_FLOAT:
      return CUDA_R_32F;
    case CUDNN_DATA_DOUBLE:
      return CUDA_R_64F;
    case CUDNN_DATA_HALF:
      return CUDA_R_16F;
    default:
      require_support(type == CUDNN_DATA_BFLOAT16, "the cudnnDataType_t {}",
                      static_cast<int>(type));
      return CUDA_R_16BF;
  }
}

bool Tensor::is_laid_out_like(const Tensor& other) const {
  if (sizes != other.sizes) return false;
  for (int axis = 0; axis < rank(); ++axis) {
    if (sizes[axis] != 1 && strides[axis] != other.strides[axis]) return false;
  }
  return true;
}

}  // namespace warpsim::standins::dnn
