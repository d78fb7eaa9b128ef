// What the host passes to the kernels of batch normalisation.
#pragma once

#include "../arguments.h"

namespace warpsim::kernels {

// Training and its gradient each take two launches: one sums, and one applies the sums.
enum class Normalising { kInference, kForwardSums, kForward, kBackwardSums, kBackward };

struct NormalisationArguments {
  enum Tensor { kX, kOut, kGradient };  // the output is y or dx, and may be null

  void* data[3];
  Index channel_strides[3];
  Axes<3> pixel_axes;
  int channels;
  int pixels;
  int pixels_per_block;
  Divisor channel_tiles;
  int splits;      // of the pixels, when they were summed
  void* partials;  // two sums for each split and channel, and then each channel's first element

  // One for each channel. Any may be null.
  const void* scale;
  const void* bias;
  const void* old_mean;
  const void* old_variance;
  void* running_mean;
  void* running_variance;
  void* mean;
  void* inverse_deviation;
  void* scale_gradient;
  void* bias_gradient;

  Scalar epsilon;
  Scalar momentum;
  Scalar alpha;
  Scalar beta;
  Scalar parameter_alpha;  // for the gradients of the scale and the bias
  Scalar parameter_beta;
};

}  // namespace warpsim::kernels
