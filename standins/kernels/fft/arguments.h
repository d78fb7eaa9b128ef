// What the host passes to the kernels of Fourier transforms.
#pragma once

#include "../arguments.h"

namespace warpsim::kernels {

// How the lines of one side are stored.
enum class Form {
  kComplex,
  kReal,
  kHermitian,  // only up to the middle; the rest is its mirror image
};

// The steps of Bluestein's algorithm around its three transforms.
enum class Chirping { kInput, kKernel, kProduct, kOutput };

// Transforms lines of `length` elements, of which there are `lines`.
struct FourierArguments {
  enum Side { kIn, kOut };

  void* data[2];
  Index strides[2];  // along a line
  Axes<2> line_axes;
  int lines;
  int length;
  int padded_length;     // for Bluestein's algorithm
  const void* spectrum;  // of its chirp
  // If not zero, the lines are the first half of a transform of this length, and the innermost of
  // the line axes counts the other half.
  int whole_length;
  bool is_inverse;
};

}  // namespace warpsim::kernels
