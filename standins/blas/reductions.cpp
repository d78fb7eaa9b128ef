// Level 1: the operations that give one number.
#include <algorithm>

#include "blas/vector.h"

using namespace warpsim;
using namespace warpsim::standins;
using namespace warpsim::standins::blas;
using warpsim::kernels::Reduction;

namespace {

struct Result {
  void* place;
  Type type;
  int index_bytes = 0;  // if it is an index, and of no type
};

void reduce(Call& call, Reduction kind, Index n, const Vector& x, const Vector& y,
            const Result& result) {
  constexpr const char* kNames[] = {"dot", "dotc", "asum", "nrm2", "iamax", "iamin"};
  constexpr int kThreads = 256;
  const char* name = kNames[static_cast<int>(kind)];
  const bool is_dot = kind <= Reduction::kConjugatedDot;
  require_support(
      x.type == y.type &&
          (result.index_bytes != 0 || result.type == (is_dot ? x.type : real_part_of(x.type))),
      "{} of {} and {} into {}", name, name_of(x.type), name_of(y.type), name_of(result.type));
  require_valid(result.place != nullptr);
  if (n < 0 || (!is_dot && x.step <= 0)) n = 0;
  const Index bytes = result.index_bytes != 0 ? result.index_bytes : bytes_of(result.type);
  const Index blocks = std::clamp<Index>(n / (8 * kThreads), 1, 4 * call.queue.gpu.sms);
  const Type arithmetic = arithmetic_of(x.type);
  Kernel kernel(fmt::format("{}_{}", name, name_of(x.type)), "blas/reduce.cuh", kThreads);
  kernel.type("X", x.type)
      .type("Arithmetic", arithmetic)
      .type("Real", real_part_of(arithmetic))
      .type("Result", result.type)
      .constant("kReduction", static_cast<int>(kind))
      .constant("kResultBytes", result.index_bytes);

  kernels::VectorArguments arguments = arguments_of(n, x, y);
  arguments.result = call.has_scalars_on_device() ? result.place : call.queue.temporary(bytes);
  if (blocks > 1) {
    arguments.partials = call.queue.temporary(blocks * kernels::kPartialBytes);
    call.queue.launch(kernel, blocks, arguments);
    arguments.length = 0;
    arguments.partial_count = blocks;
  }
  call.queue.launch(kernel, 1, arguments);
  if (!call.has_scalars_on_device()) call.queue.fetch(result.place, arguments.result, bytes);
}

cublasStatus_t run(cublasHandle_t handle, Reduction kind, Index n, const Vector& x, const Vector& y,
                   const Result& result, std::optional<Type> execution = {}) {
  return call(handle, [&](Call& held) {
    require_execution_type(x.type, execution);
    reduce(held, kind, n, x, y, result);
  });
}

}  // namespace

#define DOT(SIZE, Int, name, T, type, kind)                                                   \
  cublasStatus_t cublas##name##_v2##SIZE(cublasHandle_t handle, Int n, const T* x, Int incx,  \
                                         const T* y, Int incy, T* result) {                   \
    return run(handle, Reduction::kind, n, {x, type, incx}, {y, type, incy}, {result, type}); \
  }
#define REAL_DOT(SIZE, Int, L, T, type) DOT(SIZE, Int, L##dot, T, type, kDot)
#define COMPLEX_DOTS(SIZE, Int, L, T, type) \
  DOT(SIZE, Int, L##dotu, T, type, kDot) DOT(SIZE, Int, L##dotc, T, type, kConjugatedDot)

#define OF_ONE_VECTOR(SIZE, Int, name, T, type, R, kind, index_bytes)                        \
  cublasStatus_t cublas##name##_v2##SIZE(cublasHandle_t handle, Int n, const T* x, Int incx, \
                                         R* result) {                                        \
    return run(handle, Reduction::kind, n, {x, type, incx}, {x, type, incx},                 \
               {result, real_part_of(type), index_bytes});                                   \
  }
#define SIZES(SIZE, Int, L, l, T, type, Real)                               \
  OF_ONE_VECTOR(SIZE, Int, L##asum, T, type, Real, kAbsoluteSum, 0)         \
  OF_ONE_VECTOR(SIZE, Int, L##nrm2, T, type, Real, kNorm, 0)                \
  OF_ONE_VECTOR(SIZE, Int, I##l##amax, T, type, Int, kLargest, sizeof(Int)) \
  OF_ONE_VECTOR(SIZE, Int, I##l##amin, T, type, Int, kSmallest, sizeof(Int))

#define DOT_EX(SIZE, Int, name, kind)                                                             \
  cublasStatus_t cublas##name##SIZE(cublasHandle_t handle, Int n, const void* x, Type x_type,     \
                                    Int incx, const void* y, Type y_type, Int incy, void* result, \
                                    Type result_type, Type execution) {                           \
    return run(handle, Reduction::kind, n, {x, x_type, incx}, {y, y_type, incy},                  \
               {result, result_type}, execution);                                                 \
  }
#define SIZE_EX(SIZE, Int, name, kind)                                                          \
  cublasStatus_t cublas##name##SIZE(cublasHandle_t handle, Int n, const void* x, Type type,     \
                                    Int incx, void* result, Type result_type, Type execution) { \
    return run(handle, Reduction::kind, n, {x, type, incx}, {x, type, incx},                    \
               {result, result_type}, execution);                                               \
  }
#define INDEX_EX(SIZE, Int, name, kind)                                                     \
  cublasStatus_t cublas##name##SIZE(cublasHandle_t handle, Int n, const void* x, Type type, \
                                    Int incx, Int* result) {                                \
    return run(handle, Reduction::kind, n, {x, type, incx}, {x, type, incx},                \
               {result, type, sizeof(Int)});                                                \
  }

extern "C" {
REAL_TYPES(REAL_DOT)
COMPLEX_TYPES(COMPLEX_DOTS)
BOTH_SIZES(SIZES, S, s, float, CUDA_R_32F, float)
BOTH_SIZES(SIZES, D, d, double, CUDA_R_64F, double)
BOTH_SIZES(SIZES, Sc, c, cuComplex, CUDA_C_32F, float)
BOTH_SIZES(SIZES, Dz, z, cuDoubleComplex, CUDA_C_64F, double)
BOTH_SIZES(DOT_EX, DotEx, kDot)
BOTH_SIZES(DOT_EX, DotcEx, kConjugatedDot)
BOTH_SIZES(SIZE_EX, AsumEx, kAbsoluteSum)
BOTH_SIZES(SIZE_EX, Nrm2Ex, kNorm)
BOTH_SIZES(INDEX_EX, IamaxEx, kLargest)
BOTH_SIZES(INDEX_EX, IaminEx, kSmallest)
}
