// Batch normalisation: inference, training, and the gradients.
#pragma once

#include "dnn/tensor.h"
#include "kernels/dnn/arguments.h"

namespace warpsim::standins::dnn {

struct Normalisation {
  enum class Pass { kInference, kTraining, kBackward };

  Pass pass;
  Tensor x;
  Tensor out;  // y or dx; with no data, only the statistics or the parameters' gradients are made
  Tensor gradient;
  Tensor parameters;  // the shape and type of all that has one value for each channel
  // It takes the pointers to those, and the scalars, from here.
  kernels::NormalisationArguments values{};

  [[nodiscard]] Scalar scalar(double value) const {
    return scalar_of(value, arithmetic_of(x.type));
  }

  void run(CUstream stream, void* workspace, Index workspace_bytes) const;
  [[nodiscard]] Index workspace_bytes() const;
};

}  // namespace warpsim::standins::dnn
