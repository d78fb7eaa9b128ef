#include "gemm/product.h"

#include <algorithm>
#include <bit>

namespace warpsim::standins {
namespace {

// The largest power of two, up to `most`, that divides all that `multiples` is the union of.
int common_factor(Index multiples, int most) {
  return 1 << std::countr_zero<std::uint64_t>(multiples | most);
}

// In elements, what every line's start is a multiple of.
Index line_starts(const View& view, Type type, Index lead, Index batches,
                  int promised_alignment = 0) {
  const int bytes = bytes_of(type);
  if (view.is_indirect) return lead | view.offset | std::max(promised_alignment / bytes, 1);
  return lead | (batches > 1 ? view.batch_stride : 0) |
         static_cast<Index>(address_of(view.data) / bytes);
}

}  // namespace

bool is_tf32_forbidden() {
  const char* setting = std::getenv("NVIDIA_TF32_OVERRIDE");
  return setting != nullptr && std::string_view(setting) == "0";
}

Product Product::plain(Index rows, Index columns, Index depth, const Operand& a, const Operand& b,
                       const View& d) {
  const Type sum = arithmetic_of(a.type);
  return {.rows = rows,
          .columns = columns,
          .depth = depth,
          .a = a,
          .b = b,
          .sum = sum,
          .scale = sum,
          .stored_scalar = sum,
          .output = {.d = d, .c = d, .alpha = scalar_of(1, sum)},
          .c_type = a.type,
          .d_type = a.type};
}

Product Product::transposed() const {
  Product other = *this;
  std::swap(other.rows, other.columns);
  std::swap(other.a, other.b);
  kernels::Output& out = other.output;
  for (View* view :
       {&out.d, &out.c, &out.bias, &out.auxiliary, &out.factors[0], &out.factors[1], &out.betas})
    *view = standins::transposed(*view);
  return other;
}

bool Product::is_k_major(const Operand& operand) const {
  if (gather && &operand == &a) return gather->pixels_are_rows;
  if (operand.is_padded) return true;
  if (depth == 1) return operand.view.row_stride != 1 || lines_of(operand) == 1;
  return operand.view.column_stride == 1;
}

int Product::vector_of(const Operand& operand) const {
  if (operand.is_padded) return 16 / bytes_of(operand.type);
  Index lead = is_k_major(operand) ? operand.view.row_stride : operand.view.column_stride;
  Index length = is_k_major(operand) ? depth : lines_of(operand);
  if (gather && &operand == &a) {
    lead = 0;
    for (const Index stride : gather->patches.strides) lead |= stride;
    length = gather->patches.channels.value;
  }
  return common_factor(
      length | line_starts(operand.view, operand.type, lead, batches, operand.promised_alignment),
      16 / bytes_of(operand.type));
}

bool Product::is_along_rows() const {
  const Index row_stride = row_axes == 1 ? output.d.row_stride : output.rows.strides[0][0];
  return columns == 1 || (row_stride == 1 && output.d.column_stride != 1 && rows > 1);
}

int Product::output_vector() const {
  const bool along_rows = is_along_rows();
  Index multiples = along_rows ? rows : columns;
  const auto add = [&](const View& view, Type type, bool may_be_nested) {
    View own = view;
    if (may_be_nested && row_axes > 1) {
      own.row_stride = output.rows.strides[0][0];
      for (int axis = 1; axis < row_axes; ++axis) multiples |= output.rows.strides[0][axis];
      if (along_rows) multiples |= output.rows.extents[0].value;
    }
    if (!along_rows) own = standins::transposed(own);
    multiples |= own.row_stride == 1 ? line_starts(own, type, own.column_stride, batches) : 1;
  };
  add(output.d, d_type, true);
  if (reads_c()) add(output.c, c_type, true);
  if (has_bias && (along_rows ? output.bias.row_stride : output.bias.column_stride) != 0)
    add(output.bias, bias_type, false);
  if (has_auxiliary) add(output.auxiliary, auxiliary_type, false);
  // Each size would be one more kernel to compile.
  const int widest = std::min(16 / bytes_of(d_type), 8);
  return common_factor(multiples, widest) == widest ? widest : 1;
}

}  // namespace warpsim::standins
