// Triangular systems. A large one is halved, with a product between the halves, until it is small.
#include <algorithm>

#include "blas/handle.h"
#include "gemm/multiply.h"
#include "kernels/blas/arguments.h"

using namespace warpsim::standins;
using namespace warpsim::standins::blas;
using warpsim::kernels::SolveArguments;

namespace {

// triangle * X = alpha * sides
struct System {
  Queue& queue;
  Type type;
  View triangle;
  View sides;
  Index columns;
  Index batches;
  bool is_lower;
  bool is_conjugated;
  bool has_unit_diagonal;

  void solve(Index first, Index rows, const Scalar& alpha) const {
    if (rows <= SolveArguments::kMostRows) return substitute(first, rows, alpha);
    const Index upper_rows = round_up(rows / 2, SolveArguments::kMostRows);
    std::pair<Index, Index> earlier{first, upper_rows};
    std::pair<Index, Index> later{first + upper_rows, rows - upper_rows};
    if (!is_lower) std::swap(earlier, later);
    solve(earlier.first, earlier.second, alpha);
    Product update =
        Product::plain(later.second, columns, is_zero(alpha, type) ? 0 : earlier.second,
                       {part_of(triangle, type, later.first, earlier.first), type, is_conjugated},
                       {transposed(part_of(sides, type, earlier.first, 0)), type},
                       part_of(sides, type, later.first, 0));
    update.batches = batches;
    update.output.alpha = scalar_of(-1, type);
    update.output.beta = alpha;
    multiply(queue, update);
    solve(later.first, later.second, is_zero(alpha, type) ? alpha : scalar_of(1, type));
  }

  void substitute(Index first, Index rows, const Scalar& alpha) const {
    constexpr int kThreads = 64;
    const Index start = is_lower ? first : first + rows - 1;
    SolveArguments arguments{part_of(triangle, type, start, start),
                             part_of(sides, type, start, 0),
                             static_cast<int>(rows),
                             divisor_of(columns).value,
                             divisor_of(divide_up(columns, kThreads)),
                             alpha,
                             has_unit_diagonal};
    for (Index* stride : {&arguments.triangle.row_stride, &arguments.triangle.column_stride,
                          &arguments.sides.row_stride})
      *stride *= is_lower ? 1 : -1;
    Kernel kernel(fmt::format("trsm_{}", name_of(type)), "blas/solve.cuh", kThreads);
    queue.launch(kernel.type("X", type).constant("kConjugates", is_conjugated && is_complex(type)),
                 arguments.blocks_per_matrix.value * batches, arguments);
  }
};

struct Triangle {
  cublasFillMode_t fill;
  cublasOperation_t operation;
  cublasDiagType_t diagonal;
  Batch batch;
  Index lead;

  [[nodiscard]] System system(Queue& queue, Type type, Index rows, const View& sides, Index columns,
                              Index batches) const {
    require_operation(operation);
    require_valid(static_cast<unsigned>(fill) <= CUBLAS_FILL_MODE_UPPER &&
                  static_cast<unsigned>(diagonal) <= CUBLAS_DIAG_UNIT);
    require_valid(rows >= 0 && columns >= 0 && batches >= 0 && lead >= std::max<Index>(rows, 1));
    return {queue,
            type,
            batch.view(lead, operation),
            sides,
            columns,
            batches,
            (fill == CUBLAS_FILL_MODE_LOWER) == (operation == CUBLAS_OP_N),
            operation == CUBLAS_OP_C,
            diagonal == CUBLAS_DIAG_UNIT};
  }
};

void trsm(Call& call, cublasSideMode_t side, const Triangle& a, Index m, Index n, const void* alpha,
          const Batch& b, Index ldb, Index batches, Type type) {
  require_valid(static_cast<unsigned>(side) <= CUBLAS_SIDE_RIGHT && ldb >= std::max<Index>(m, 1));
  if (side == CUBLAS_SIDE_RIGHT) std::swap(m, n);
  System system = a.system(call.queue, type, m, b.view(ldb), n, batches);
  if (side == CUBLAS_SIDE_RIGHT) {
    system.triangle = transposed(system.triangle);
    system.sides = transposed(system.sides);
    system.is_lower = !system.is_lower;
  }
  if (m != 0 && n != 0) system.solve(0, m, call.scalar(alpha, type));
}

void trsv(Call& call, const Triangle& a, Index n, void* x, Index step, Type type) {
  require_valid(step != 0);
  const System system =
      a.system(call.queue, type, n, {first_element(x, type, n, step), step, 1}, 1, 1);
  if (n != 0) system.solve(0, n, scalar_of(1, type));
}

}  // namespace

#define TRIANGLE cublasFillMode_t fill, cublasOperation_t operation, cublasDiagType_t diagonal
#define SOLVERS(SIZE, Int, L, T, type)                                                             \
  cublasStatus_t cublas##L##trsm_v2##SIZE(cublasHandle_t handle, cublasSideMode_t side, TRIANGLE,  \
                                          Int m, Int n, const T* alpha, const T* a, Int lda, T* b, \
                                          Int ldb) {                                               \
    return call(handle, trsm, side, Triangle{fill, operation, diagonal, {a}, lda}, m, n, alpha,    \
                Batch{b}, ldb, 1, type);                                                           \
  }                                                                                                \
  cublasStatus_t cublas##L##trsmBatched##SIZE(                                                     \
      cublasHandle_t handle, cublasSideMode_t side, TRIANGLE, Int m, Int n, const T* alpha,        \
      const T* const a[], Int lda, T* const b[], Int ldb, Int count) {                             \
    return call(handle, trsm, side,                                                                \
                Triangle{fill, operation, diagonal, Batch::of_pointers(a), lda}, m, n, alpha,      \
                Batch::of_pointers(b), ldb, count, type);                                          \
  }                                                                                                \
  cublasStatus_t cublas##L##trsv_v2##SIZE(cublasHandle_t handle, TRIANGLE, Int n, const T* a,      \
                                          Int lda, T* x, Int incx) {                               \
    return call(handle, trsv, Triangle{fill, operation, diagonal, {a}, lda}, n, x, incx, type);    \
  }

extern "C" {
FOUR_TYPES(SOLVERS)
}
