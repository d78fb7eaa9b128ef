#include "blas/precision.h"

namespace warpsim::standins::blas {
namespace {

bool is_pedantic(cublasComputeType_t compute) {
  return compute == CUBLAS_COMPUTE_16F_PEDANTIC || compute == CUBLAS_COMPUTE_32F_PEDANTIC ||
         compute == CUBLAS_COMPUTE_64F_PEDANTIC || compute == CUBLAS_COMPUTE_32I_PEDANTIC;
}

bool is_listed(const Product& product, Type computed, Type scalar) {
  const Type a = product.a.type;
  const Type c = product.c_type;
  const Type d = product.d_type;
  if (is_eight_bit_float(a)) {
    const bool is_narrow = c == CUDA_R_16F || c == CUDA_R_16BF;
    const bool has_wide_range = a == CUDA_R_8F_E5M2 || product.b.type == CUDA_R_8F_E5M2;
    return is_eight_bit_float(product.b.type) &&
           (a == CUDA_R_8F_E4M3 || product.b.type == CUDA_R_8F_E4M3) && computed == CUDA_R_32F &&
           scalar == computed &&
           ((d == c && (is_narrow || c == CUDA_R_32F)) ||
            (is_narrow && (d == CUDA_R_8F_E4M3 || (d == CUDA_R_8F_E5M2 && has_wide_range))));
  }
  if (a != product.b.type || c != d) return false;
  if (computed == CUDA_R_32I)
    return a == CUDA_R_8I &&
           (scalar == CUDA_R_32I ? c == CUDA_R_32I : scalar == CUDA_R_32F && c == CUDA_R_8I);
  if (scalar != computed) return false;
  if (computed == CUDA_R_32F && (a == CUDA_R_16F || a == CUDA_R_16BF))
    return c == a || c == CUDA_R_32F;
  return c == computed && (a == computed || (a == CUDA_R_8I && computed == CUDA_R_32F));
}

}  // namespace

Type scalar_type_of(cublasComputeType_t compute, Type element) {
  switch (compute) {
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
      return CUDA_R_16F;
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case CUBLAS_COMPUTE_32F_EMULATED_16BFX9:
      return is_complex(element) ? CUDA_C_32F : CUDA_R_32F;
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT:
      return is_complex(element) ? CUDA_C_64F : CUDA_R_64F;
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
      return CUDA_R_32I;
  }
  throw Refusal{CUBLAS_STATUS_NOT_SUPPORTED};
}

cublasComputeType_t compute_type_of(Type element, cublasMath_t mode) {
  const int kind = mode & 7;
  const bool is_strict = kind == CUBLAS_PEDANTIC_MATH;
  switch (real_part_of(element)) {
    case CUDA_R_16F:
      return is_strict ? CUBLAS_COMPUTE_16F_PEDANTIC : CUBLAS_COMPUTE_16F;
    case CUDA_R_64F:
      return is_strict ? CUBLAS_COMPUTE_64F_PEDANTIC : CUBLAS_COMPUTE_64F;
    case CUDA_R_32I:
      return is_strict ? CUBLAS_COMPUTE_32I_PEDANTIC : CUBLAS_COMPUTE_32I;
    default:
      if (kind == CUBLAS_TF32_TENSOR_OP_MATH || kind == CUBLAS_TENSOR_OP_MATH)
        return CUBLAS_COMPUTE_32F_FAST_TF32;
      return is_strict ? CUBLAS_COMPUTE_32F_PEDANTIC : CUBLAS_COMPUTE_32F;
  }
}

void set_precision(Product& product, cublasComputeType_t compute, Type scalar, const Gpu& gpu) {
  require_support(is_listed(product, scalar_type_of(compute, product.d_type), scalar),
                  "a product of {} and {} into {}, with compute type {} and scalars of {},",
                  name_of(product.a.type), name_of(product.b.type), name_of(product.d_type),
                  static_cast<int>(compute), name_of(scalar));
  require_support(!is_eight_bit_float(product.a.type) || gpu.architecture >= 89, "fp8 on sm_{}",
                  gpu.architecture);
  product.sum = arithmetic_of(product.a.type);
  product.stored_scalar = scalar;
  product.scale = arithmetic_of(scalar);
  product.allows_tensor_cores = !is_pedantic(compute);
  // Where halves would do, tf32 does too.
  product.allows_tf32 =
      (compute == CUBLAS_COMPUTE_32F_FAST_TF32 || compute == CUBLAS_COMPUTE_32F_FAST_16F ||
       compute == CUBLAS_COMPUTE_32F_FAST_16BF) &&
      !is_tf32_forbidden();
}

}  // namespace warpsim::standins::blas
