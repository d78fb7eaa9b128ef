// Finds what a graph of operations computes: a convolution, perhaps with sums and a ReLU after it,
// or a batch normalisation. All of these throw "not supported" for any other graph.
#pragma once

#include <variant>

#include "dnn/backend_descriptor.h"
#include "dnn/convolution.h"
#include "dnn/normalisation.h"

namespace warpsim::standins::dnn {

using Job = std::variant<Convolution, Normalisation>;

// By a tensor's number. It is null until the graph is executed.
using Pointers = const std::map<Index, void*>*;

Tensor tensor_of(const Descriptor& tensor, Pointers pointers = nullptr);
// Of one of the three operations of convolution.
Convolution convolution_of(const Descriptor& operation, Pointers pointers = nullptr);
Job job_of(const Descriptor& graph, Pointers pointers = nullptr);

}  // namespace warpsim::standins::dnn
