// What the host passes to the kernels that multiply matrices. All compute
//
//     D[row, column] = epilogue(sum over k of A[row, k] * B[column, k])
//
// so the rows of B's view are D's columns. An operand is "k-major" if k is its fastest axis.
#pragma once

#include "../arguments.h"

namespace warpsim::kernels {

// The matrix that a convolution multiplies, which is never stored: one line for each pixel of the
// output, and along it each tap of the filter with all its channels. Axes are width, height, depth.
struct Patches {
  Divisor pixels[3];
  Divisor taps[3];
  Divisor channels;
  int sizes[3];   // of the image
  int starts[3];  // of the first patch, so minus the padding
  int steps[3];
  int dilations[3];
  Index strides[4];  // of the image, and then between images; channels are next to each other
};

enum class Activation { kNone, kRelu, kGelu, kReluGradient, kGeluGradient };

// Of GELU's approximation with tanh, which is the one that cuBLASLt documents.
constexpr float kGeluRoot = 0.7978845608F;
constexpr float kGeluCubic = 0.044715F;

// D = d_scale * activation(alpha * scales * factors * sum + beta * c_scale * C + bias)
struct Output {
  View d;
  View c;
  View bias;       // a vector has a stride of zero
  View auxiliary;  // what the activation was given; for ReLU one bit of it
  View factors[2];
  View betas;
  Axes<1> rows;  // in place of the row stride of C and D, where a row is a pixel or a tap
  Scalar alpha;
  Scalar beta;
  // These are for types of eight bits, and may be null.
  const float* scales[2];
  const float* c_scale;
  const float* d_scale;
  const float* auxiliary_scale;
  float* d_maximum;
  float* auxiliary_maximum;
};

// The bytes of a CUtensorMap.
struct alignas(64) TensorMap {
  unsigned char bytes[128];
};

struct GemmArguments {
  TensorMap a_map;
  TensorMap b_map;
  View a;
  View b;
  Patches patches;  // which A is, if it is not a plain matrix
  Output output;
  int rows;
  int columns;
  int depth;

  // A piece of work is one tile of one share of k of one matrix.
  int pieces;
  int row_tiles;
  int column_tiles;
  int splits;
  int steps;  // through all of k
  int steps_per_split;
  Divisor steps_per_tap;      // for patches by TMA
  Divisor threads_per_pixel;  // in the direct kernel
};

// One step of k in a tile for tensor cores. It is as long as TMA's widest swizzle.
constexpr int kLineBytes = 128;

// The elements that lengthen a line of a tile in shared memory, so that lines start in other banks.
constexpr int padding_of(int element_bytes, bool is_k_major) {
  return element_bytes == 8 || (element_bytes == 4 && !is_k_major) ? 32 / element_bytes
                                                                   : 16 / element_bytes;
}

// The same for a tile of sums on its way out.
constexpr int sum_padding(bool is_along_rows) { return is_along_rows ? 4 : 8; }

}  // namespace warpsim::kernels
