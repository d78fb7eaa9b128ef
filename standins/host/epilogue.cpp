#include "host/epilogue.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

namespace warpsim::standins::host {
namespace {

float value_of(const Scalar& scalar, Type stored) {
  float value = 0;
  if (scalar.device != nullptr) {
    Run{moved(scalar.device, 0), stored}.read(1, &value);
  } else {
    std::memcpy(&value, scalar.value, sizeof value);
  }
  return value;
}

void activate(kernels::Activation activation, std::span<float> values) {
  using kernels::kGeluCubic;
  using kernels::kGeluRoot;
  if (activation == kernels::Activation::kRelu) {
    for (float& x : values) x = x < 0 ? 0 : x;
  } else if (activation == kernels::Activation::kGelu) {
    for (float& x : values) x /= 1 + std::exp(-2 * kGeluRoot * (x + kGeluCubic * x * x * x));
  }
}

}  // namespace

Epilogue::Epilogue(const ProductKind& kind, const kernels::Output& output, Index batch)
    : kind_(kind),
      output_(output),
      batch_(batch),
      alpha_(value_of(output.alpha, kind.stored_scalar)),
      beta_(value_of(output.beta, kind.stored_scalar)),
      reads_c_(kind.reads_c && beta_ != 0) {}

Run Epilogue::run_at(const View& view, Type type, int row_axes, Index row, Index column) const {
  const Index* const row_strides = row_axes == 1 ? &view.row_stride : output_.rows.strides[0];
  Index offset = column * view.column_stride;
  for (int axis = 0; axis < row_axes; ++axis)
    offset +=
        (axis + 1 < row_axes ? divide(row, output_.rows.extents[axis]) : row) * row_strides[axis];
  Run run = matrix_of(view, type, batch_).from(offset);
  run.stride = kind_.is_along_rows ? row_strides[0] : view.column_stride;
  return run;
}

template <class VisitLine>
void Epilogue::for_each_line(Span rows, Span columns, VisitLine visit) const {
  const Span outer = kind_.is_along_rows ? columns : rows;
  const Span inner = kind_.is_along_rows ? rows : columns;
  const bool is_nested = kind_.is_along_rows && kind_.row_axes > 1;
  const Index extent = output_.rows.extents[0].value;
  for (Index i = 0; i < outer.count; ++i) {
    for (Index done = 0; done < inner.count;) {
      const Index row = rows.first + (kind_.is_along_rows ? done : i);
      const Index column = columns.first + (kind_.is_along_rows ? i : done);
      Line line{i * lead_for(inner.count) + done, inner.count - done,
                run_at(output_.d, kind_.d, kind_.row_axes, row, column)};
      if (is_nested) line.count = std::min(line.count, extent - row % extent);
      if (reads_c_) line.c = run_at(output_.c, kind_.c, kind_.row_axes, row, column);
      if (kind_.has_bias) line.bias = run_at(output_.bias, kind_.bias, 1, row, column);
      visit(line);
      done += line.count;
    }
  }
}

void Epilogue::write(Span rows, Span columns, float* sums) const {
  std::vector<float> terms(std::max(rows.count, columns.count));
  for_each_line(rows, columns, [&](const Line& line) {
    const std::span values(sums + line.place, line.count);
    const auto add = [&](const Run& run, float factor) {
      run.read(line.count, terms.data());
      for (std::size_t i = 0; i < values.size(); ++i) values[i] += factor * terms[i];
    };
    for (const float alpha = alpha_; float& value : values) value *= alpha;
    if (reads_c_) add(line.c, beta_);
    if (kind_.has_bias) add(line.bias, 1);
    activate(kind_.activation, values);
    line.d.write(line.count, values.data());
  });
}

void Epilogue::for_each_run(Span rows, Span columns, const Visit& visit) const {
  for_each_line(rows, columns, [&](const Line& line) {
    if (reads_c_) visit(line.c, line.count, false);
    if (kind_.has_bias) visit(line.bias, line.count, false);
    visit(line.d, line.count, true);
  });
}

}  // namespace warpsim::standins::host
