// What the host passes to the kernels of BLAS that are no products.
#pragma once

#include "../arguments.h"

namespace warpsim::kernels {

enum class Update { kAxpy, kScale, kCopy, kSwap, kRotate, kRotateModified };
enum class Reduction { kDot, kConjugatedDot, kAbsoluteSum, kNorm, kLargest, kSmallest };

struct VectorArguments {
  void* x;  // the first element, which is the last in memory if the step is negative
  void* y;
  Index x_step;
  Index y_step;
  Index length;
  Scalar scalars[5];
  void* partials;  // of a reduction, one for each block
  int partial_count;
  void* result;
};

// Room for the state of any reduction.
constexpr int kPartialBytes = 32;

// The operands of rotg or rotmg, in their order.
struct RotationArguments {
  void* operands[5];
};

// Solves a triangle of up to 32 rows, from the first down. Negative strides turn it over.
struct SolveArguments {
  static constexpr int kMostRows = 32;

  View triangle;
  View sides;  // the right-hand sides, which become the solutions
  int rows;
  int columns;
  Divisor blocks_per_matrix;
  Scalar alpha;
  bool has_unit_diagonal;
};

}  // namespace warpsim::kernels
