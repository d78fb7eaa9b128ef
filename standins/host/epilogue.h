// From sums to the output, as in kernels/gemm/epilogue.cuh.
#pragma once

#include "host/operand.h"
#include "host/product.h"

namespace warpsim::standins::host {

class Epilogue {
 public:
  using Visit = std::function<void(const Run& run, Index count, bool writes)>;

  // It reads alpha and beta. `batch` counts the splits too.
  Epilogue(const ProductKind& kind, const kernels::Output& output, Index batch);

  // `sums` is a panel with the output's fastest axis, and is overwritten.
  void write(Span rows, Span columns, float* sums) const;
  // Over all that this would read and write.
  void for_each_run(Span rows, Span columns, const Visit& visit) const;

 private:
  // Elements along the output's fastest axis that are evenly spaced in every matrix.
  struct Line {
    Index place;  // among the sums
    Index count;
    Run d;
    Run c;
    Run bias;
  };

  template <class VisitLine>
  void for_each_line(Span rows, Span columns, VisitLine visit) const;
  [[nodiscard]] Run run_at(const View& view, Type type, int row_axes, Index row,
                           Index column) const;

  const ProductKind& kind_;
  const kernels::Output& output_;
  const Index batch_;
  const float alpha_;
  const float beta_;
  const bool reads_c_;
};

}  // namespace warpsim::standins::host
