// What the host passes to kernels of every kind. NVRTC compiles it too, so it includes nothing.
#pragma once

namespace warpsim::kernels {

using Index = long long;

// Divides numbers below 2^31 with a multiplication and a shift (Granlund and Montgomery, 1994).
struct Divisor {
  int value = 1;
  unsigned multiplier = 0;
  unsigned shift = 0;
};

// One index that stands for several, the innermost first.
template <int kTensors>
struct Axes {
  static constexpr int kMost = 5;

  Divisor extents[kMost];
  Index strides[kTensors][kMost];
};

// A batch of matrices. Strides count elements.
struct View {
  void* data = nullptr;
  Index row_stride = 0;
  Index column_stride = 0;
  Index batch_stride = 0;
  bool is_indirect = false;  // `data` is an array of pointers, one for each matrix
  Index offset = 0;          // from each of those pointers
};

// An alpha or a beta: its value in the type of the arithmetic, unless it is on the device.
struct Scalar {
  alignas(16) unsigned char value[16] = {};
  const void* device = nullptr;
};

// to = alpha * from + beta * other, for tensors of any strides. `x` is the fastest axis of `to`.
struct CopyArguments {
  enum Tensor { kTo, kFrom, kOther };

  void* data[3];
  Index x_strides[3];
  Index y_strides[3];
  Axes<3> outer;
  int width;
  int filled_width;  // beyond it, `from` counts as zero
  int height;
  Divisor x_tiles;
  Divisor y_tiles;
  Scalar alpha;
  Scalar beta;
};

struct SumArguments {
  View to;
  View from;
  int rows;
  int columns;
  Divisor blocks_per_matrix;
  const float* scale;  // or null
};

}  // namespace warpsim::kernels
