// Which types a product of cuBLAS or cuBLASLt may have, and what its compute type asks for.
#pragma once

#include "blas/handle.h"
#include "gemm/product.h"

namespace warpsim::standins::blas {

// The type of alpha and beta that goes with it. Throws "invalid value" if it is no compute type.
Type scalar_type_of(cublasComputeType_t compute, Type element);

// The compute type of a function that is named for its elements.
cublasComputeType_t compute_type_of(Type element, cublasMath_t mode);

// Completes a product that has the types of A, B, C and D. Throws "not supported" for a combination
// that NVIDIA's manual does not list.
void set_precision(Product& product, cublasComputeType_t compute, Type scalar, const Gpu& gpu);

}  // namespace warpsim::standins::blas
