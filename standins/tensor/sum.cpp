#include "tensor/sum.h"

namespace warpsim::standins {

void sum_rows(Queue& queue, const View& to, Type to_type, const View& from, Type from_type,
              Index rows, Index columns, Index batches, const float* scale) {
  constexpr int kThreads = 512;
  const int rows_per_block = from.row_stride == 1 ? 16 : 4;
  const kernels::SumArguments arguments{to,
                                        from,
                                        divisor_of(rows).value,
                                        divisor_of(columns).value,
                                        divisor_of(divide_up(rows, rows_per_block)),
                                        scale};
  Kernel kernel(fmt::format("sum_rows_{}", name_of(from_type)), "sum_rows.cuh", kThreads);
  kernel.type("To", to_type)
      .type("From", from_type)
      .type("Sum", arithmetic_of(from_type))
      .constant("kRows", rows_per_block);
  queue.launch(kernel, arguments.blocks_per_matrix.value * batches, arguments);
}

}  // namespace warpsim::standins
