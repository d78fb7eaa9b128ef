// Convolutions and their gradients, as implicit products of matrices.
#pragma once

#include <array>
#include <optional>

#include "dnn/tensor.h"

namespace warpsim::standins::dnn {

struct Convolution {
  enum class Pass { kForward, kBackwardData, kBackwardFilter };

  Pass pass;
  // One of them is the result, and y is dy in a backward pass. Their channels give the groups.
  Tensor x;
  Tensor w;
  Tensor y;
  // The width first. Padding after the image follows from the size of y.
  std::array<Index, 3> padding{0, 0, 0};
  std::array<Index, 3> steps{1, 1, 1};
  std::array<Index, 3> dilations{1, 1, 1};
  bool flips_filter = false;
  bool allows_tensor_cores = true;

  // result = relu(alpha * convolution + beta * addend + bias), where only a forward pass has all.
  double alpha = 1;
  double beta = 0;
  std::optional<Tensor> addend{};  // if it is not the result itself
  std::optional<Tensor> bias{};
  bool has_relu = false;

  // The size of y along an axis of space.
  [[nodiscard]] Index output_size(int axis, Index padding_after) const;
  // Throws unless the tensors agree with each other and with this padding.
  void check(const std::array<Index, 3>& padding_after) const;
  void check_compute_type(cudnnDataType_t compute) const;

  void run(CUstream stream, void* workspace, Index workspace_bytes) const;
  [[nodiscard]] Index workspace_bytes() const;
};

}  // namespace warpsim::standins::dnn
