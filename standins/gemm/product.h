// A product of matrices, as every library poses it. kernels/gemm/arguments.h has the formula.
#pragma once

#include <optional>

#include "common/types.h"
#include "kernels/gemm/arguments.h"

namespace warpsim::standins {

using kernels::Activation;

struct Operand {
  View view;  // its columns run along k
  Type type;
  bool is_conjugated = false;
  bool is_padded = false;      // its lines, along k, go on with zeros to a multiple of 16 bytes
  int promised_alignment = 0;  // in bytes, of the matrices of an indirect view
};

// A is the patches of an image, which its view points to.
struct Gather {
  kernels::Patches patches;
  int space;             // the axes of the image
  bool pixels_are_rows;  // and else they run along k
  bool is_depthwise;
  Index images;
  Index all_channels;  // of all groups, which are the batch
};

struct Product {
  Index rows;
  Index columns;
  Index depth;
  Index batches = 1;
  bool sums_batches = false;  // into one output
  Operand a;
  Operand b;
  std::optional<Gather> gather{};

  Type sum;
  Type scale;
  Type stored_scalar;  // of an alpha or a beta on the device
  bool allows_tf32 = false;
  bool allows_tensor_cores = true;
  bool accumulates_fast = false;  // 8-bit floats, in the tensor core's own precision

  kernels::Output output{};
  int row_axes = 1;  // if more, output.rows has them
  Type c_type;
  Type d_type;
  Type bias_type = CUDA_R_32F;
  Type auxiliary_type = CUDA_R_32F;
  Activation activation = Activation::kNone;
  bool has_bias = false;
  bool has_auxiliary = false;

  // D = A * B in the usual arithmetic of their type.
  static Product plain(Index rows, Index columns, Index depth, const Operand& a, const Operand& b,
                       const View& d);

  // The same work with the roles of rows and columns exchanged. A must be a plain matrix.
  [[nodiscard]] Product transposed() const;

  // The rows of D for A, and its columns for B.
  [[nodiscard]] Index lines_of(const Operand& operand) const {
    return &operand == &a ? rows : columns;
  }
  [[nodiscard]] bool is_k_major(const Operand& operand) const;
  // The most elements of the operand, up to 16 bytes, that can be read at once.
  [[nodiscard]] int vector_of(const Operand& operand) const;
  [[nodiscard]] bool reads_c() const { return !is_zero(output.beta, scale); }
  // Whether the output's fastest axis is that of the rows.
  [[nodiscard]] bool is_along_rows() const;
  // The elements of the output that can be written at once.
  [[nodiscard]] int output_vector() const;
};

// By NVIDIA_TF32_OVERRIDE=0, as for NVIDIA's libraries.
bool is_tf32_forbidden();

}  // namespace warpsim::standins
