// Level 1: the operations that change vectors, and those that make rotations.
#include <algorithm>

#include "blas/vector.h"

using namespace warpsim;
using namespace warpsim::standins;
using namespace warpsim::standins::blas;
using warpsim::kernels::Update;

namespace {

struct Given {
  const void* pointer;
  Type type;
};

void update(Call& call, Update kind, Index n, const Vector& x, const Vector& y,
            const std::vector<Given>& scalars) {
  constexpr const char* kNames[] = {"axpy", "scal", "copy", "swap", "rot", "rotm"};
  constexpr int kThreads = 256;
  const char* name = kNames[static_cast<int>(kind)];
  const Type arithmetic = arithmetic_of(x.type);
  require_support(x.type == y.type, "{} of {} and {}", name, name_of(x.type), name_of(y.type));
  if (n <= 0 || (kind == Update::kScale && x.step <= 0)) return;
  kernels::VectorArguments arguments = arguments_of(n, x, y);
  for (std::size_t i = 0; i < scalars.size(); ++i) {
    require_support(real_part_of(arithmetic_of(scalars[i].type)) == real_part_of(arithmetic) &&
                        (is_complex(x.type) || !is_complex(scalars[i].type)),
                    "{} of {} with scalars of {}", name, name_of(x.type), name_of(scalars[i].type));
    arguments.scalars[i] = call.scalar(scalars[i].pointer, scalars[i].type);
  }
  Kernel kernel(fmt::format("{}_{}", name, name_of(x.type)), "blas/update.cuh", kThreads);
  kernel.type("X", x.type)
      .type("Arithmetic", arithmetic)
      .constant("kUpdate", static_cast<int>(kind))
      .type("First", scalars.empty() ? arithmetic : scalars.front().type)
      .type("Second", scalars.empty() ? arithmetic : scalars.back().type);
  call.queue.launch(kernel, divide_up(n, 4 * kThreads), arguments);
}

cublasStatus_t run(cublasHandle_t handle, Update kind, Index n, const Vector& x, const Vector& y,
                   std::initializer_list<Given> scalars = {}, std::optional<Type> execution = {}) {
  return call(handle, [&](Call& held) {
    require_execution_type(x.type, execution);
    update(held, kind, n, x, y, scalars);
  });
}

cublasStatus_t rotm(cublasHandle_t handle, Index n, const Vector& x, const Vector& y,
                    const void* parameters, Type type, std::optional<Type> execution = {}) {
  return call(handle, [&](Call& held) {
    require_execution_type(x.type, execution);
    require_valid(parameters != nullptr);
    std::vector<Given> scalars(5);
    for (int i = 0; i < 5; ++i) scalars[i] = {moved(parameters, i * bytes_of(type)), type};
    update(held, Update::kRotateModified, n, x, y, scalars);
  });
}

// Operands on the host go to the GPU and back, so that one kernel serves both pointer modes.
void make_rotation(Call& call, Type type, const std::vector<const void*>& operands) {
  const bool is_modified = operands.size() == 5;
  const Type real = real_part_of(type);
  const auto bytes_at = [&](std::size_t i) {
    return i == 4 ? 5 * bytes_of(real) : bytes_of(i == 2 ? real : type);
  };
  kernels::RotationArguments arguments{};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    require_valid(operands[i] != nullptr);
    arguments.operands[i] = call.has_scalars_on_device() ? const_cast<void*>(operands[i])
                                                         : call.queue.temporary(bytes_at(i));
    if (!call.has_scalars_on_device())
      check(cuMemcpyHtoDAsync(address_of(arguments.operands[i]), operands[i], bytes_at(i),
                              call.queue.stream()));
  }
  Kernel kernel(fmt::format("{}_{}", is_modified ? "rotmg" : "rotg", name_of(type)),
                "blas/rotation.cuh", 1);
  call.queue.launch(kernel.type("X", type).type("Real", real).constant("kIsModified", is_modified),
                    1, arguments);
  for (std::size_t i = 0; i < operands.size() && !call.has_scalars_on_device(); ++i) {
    if (!is_modified || i != 3)
      call.queue.fetch(const_cast<void*>(operands[i]), arguments.operands[i], bytes_at(i));
  }
}

}  // namespace

#define SCAL(SIZE, Int, name, T, type, S, s_type)                                               \
  cublasStatus_t cublas##name##_v2##SIZE(cublasHandle_t handle, Int n, const S* alpha, T* x,    \
                                         Int incx) {                                            \
    return run(handle, Update::kScale, n, {x, type, incx}, {x, type, incx}, {{alpha, s_type}}); \
  }

#define ROT(SIZE, Int, name, T, type, Real, S, s_type)                                       \
  cublasStatus_t cublas##name##_v2##SIZE(cublasHandle_t handle, Int n, T* x, Int incx, T* y, \
                                         Int incy, const Real* c, const S* s) {              \
    return run(handle, Update::kRotate, n, {x, type, incx}, {y, type, incy},                 \
               {{c, real_part_of(type)}, {s, s_type}});                                      \
  }

#define UPDATES(SIZE, Int, L, T, type)                                                        \
  SCAL(SIZE, Int, L##scal, T, type, T, type)                                                  \
  cublasStatus_t cublas##L##axpy_v2##SIZE(cublasHandle_t handle, Int n, const T* alpha,       \
                                          const T* x, Int incx, T* y, Int incy) {             \
    return run(handle, Update::kAxpy, n, {x, type, incx}, {y, type, incy}, {{alpha, type}});  \
  }                                                                                           \
  cublasStatus_t cublas##L##copy_v2##SIZE(cublasHandle_t handle, Int n, const T* x, Int incx, \
                                          T* y, Int incy) {                                   \
    return run(handle, Update::kCopy, n, {x, type, incx}, {y, type, incy});                   \
  }                                                                                           \
  cublasStatus_t cublas##L##swap_v2##SIZE(cublasHandle_t handle, Int n, T* x, Int incx, T* y, \
                                          Int incy) {                                         \
    return run(handle, Update::kSwap, n, {x, type, incx}, {y, type, incy});                   \
  }

#define REAL_ROTATIONS(SIZE, Int, L, T, type)                                                 \
  ROT(SIZE, Int, L##rot, T, type, T, T, type)                                                 \
  cublasStatus_t cublas##L##rotm_v2##SIZE(cublasHandle_t handle, Int n, T* x, Int incx, T* y, \
                                          Int incy, const T* parameters) {                    \
    return rotm(handle, n, {x, type, incx}, {y, type, incy}, parameters, type);               \
  }

#define WITH_REAL_SCALARS(SIZE, Int, L, l, T, type, Real)        \
  SCAL(SIZE, Int, L##l##scal, T, type, Real, real_part_of(type)) \
  ROT(SIZE, Int, L##rot, T, type, Real, T, type)                 \
  ROT(SIZE, Int, L##l##rot, T, type, Real, Real, real_part_of(type))

#define OF_ANY_TYPE(SIZE, Int, ...)                                                               \
  cublasStatus_t cublasAxpyEx##SIZE(cublasHandle_t handle, Int n, const void* alpha,              \
                                    Type alpha_type, const void* x, Type x_type, Int incx,        \
                                    void* y, Type y_type, Int incy, Type execution) {             \
    return run(handle, Update::kAxpy, n, {x, x_type, incx}, {y, y_type, incy},                    \
               {{alpha, alpha_type}}, execution);                                                 \
  }                                                                                               \
  cublasStatus_t cublasScalEx##SIZE(cublasHandle_t handle, Int n, const void* alpha,              \
                                    Type alpha_type, void* x, Type x_type, Int incx,              \
                                    Type execution) {                                             \
    return run(handle, Update::kScale, n, {x, x_type, incx}, {x, x_type, incx},                   \
               {{alpha, alpha_type}}, execution);                                                 \
  }                                                                                               \
  cublasStatus_t cublasCopyEx##SIZE(cublasHandle_t handle, Int n, const void* x, Type x_type,     \
                                    Int incx, void* y, Type y_type, Int incy) {                   \
    return run(handle, Update::kCopy, n, {x, x_type, incx}, {y, y_type, incy});                   \
  }                                                                                               \
  cublasStatus_t cublasSwapEx##SIZE(cublasHandle_t handle, Int n, void* x, Type x_type, Int incx, \
                                    void* y, Type y_type, Int incy) {                             \
    return run(handle, Update::kSwap, n, {x, x_type, incx}, {y, y_type, incy});                   \
  }                                                                                               \
  cublasStatus_t cublasRotEx##SIZE(cublasHandle_t handle, Int n, void* x, Type x_type, Int incx,  \
                                   void* y, Type y_type, Int incy, const void* c, const void* s,  \
                                   Type cs_type, Type execution) {                                \
    return run(handle, Update::kRotate, n, {x, x_type, incx}, {y, y_type, incy},                  \
               {{c, real_part_of(cs_type)}, {s, cs_type}}, execution);                            \
  }                                                                                               \
  cublasStatus_t cublasRotmEx##SIZE(cublasHandle_t handle, Int n, void* x, Type x_type, Int incx, \
                                    void* y, Type y_type, Int incy, const void* parameters,       \
                                    Type type, Type execution) {                                  \
    return rotm(handle, n, {x, x_type, incx}, {y, y_type, incy}, parameters, type, execution);    \
  }

#define ROTG(L, T, type, Real)                                                          \
  cublasStatus_t cublas##L##rotg_v2(cublasHandle_t handle, T* a, T* b, Real* c, T* s) { \
    return call(handle, [=](Call& held) { make_rotation(held, type, {a, b, c, s}); });  \
  }

#define ROTMG(L, T, type)                                                                   \
  cublasStatus_t cublas##L##rotmg_v2(cublasHandle_t handle, T* d1, T* d2, T* x, const T* y, \
                                     T* parameters) {                                       \
    return call(handle, [=](Call& held) {                                                   \
      make_rotation(held, type, {d1, d2, x, y, parameters});                                \
    });                                                                                     \
  }

extern "C" {
FOUR_TYPES(UPDATES)
REAL_TYPES(REAL_ROTATIONS)
BOTH_SIZES(WITH_REAL_SCALARS, C, s, cuComplex, CUDA_C_32F, float)
BOTH_SIZES(WITH_REAL_SCALARS, Z, d, cuDoubleComplex, CUDA_C_64F, double)
BOTH_SIZES(OF_ANY_TYPE, )
ROTG(S, float, CUDA_R_32F, float)
ROTG(D, double, CUDA_R_64F, double)
ROTG(C, cuComplex, CUDA_C_32F, float)
ROTG(Z, cuDoubleComplex, CUDA_C_64F, double)
ROTMG(S, float, CUDA_R_32F)
ROTMG(D, double, CUDA_R_64F)
}
