// How TMA brings a product's operands to the kernel of kernels/gemm/hopper.cuh.
#pragma once

#include "gemm/plan.h"

namespace warpsim::standins {

// Whether TMA can read the operand as it is, in a layout that wgmma takes.
bool can_load_by_tma(const Product& product, const Operand& operand);

// The columns in one box of a B that is not k-major.
int span_of(const Plan& plan);

kernels::TensorMap tensor_map_of(const Product& product, const Operand& operand, const Plan& plan);

}  // namespace warpsim::standins
