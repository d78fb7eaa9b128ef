#include "gemm/tensor_maps.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "common/status.h"

namespace warpsim::standins {
namespace {

using kernels::kLineBytes;

// TMA rounds to tf32 as it reads.
CUtensorMapDataType element_of(Type type) {
  const int bytes = bytes_of(type);
  return bytes == 4   ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
         : bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                      : CU_TENSOR_MAP_DATA_TYPE_UINT8;
}

// The last patch's start, counted from the image's last pixel.
int upper_corner(const kernels::Patches& patches, int axis) {
  return patches.starts[axis] + (patches.pixels[axis].value - 1) * patches.steps[axis] + 1 -
         patches.sizes[axis];
}

bool can_gather(const Product& product) {
  const Gather& gather = *product.gather;
  const kernels::Patches& patches = gather.patches;
  for (int axis = 0; axis < 2; ++axis) {
    if (std::max(std::abs(patches.starts[axis]), std::abs(upper_corner(patches, axis))) > 127 ||
        patches.steps[axis] > 8 || (patches.taps[axis].value - 1) * patches.dilations[axis] > 255)
      return false;
  }
  // Only past the tensor's last channel does TMA fill a box with zeros.
  const bool has_whole_boxes = patches.channels.value * bytes_of(product.a.type) % kLineBytes == 0;
  return gather.space <= 2 && product.vector_of(product.a) * bytes_of(product.a.type) == 16 &&
         (has_whole_boxes || (gather.pixels_are_rows && product.batches == 1));
}

CUtensorMap map_of_patches(const Product& product, const Plan& plan) {
  const Gather& gather = *product.gather;
  const kernels::Patches& patches = gather.patches;
  const Index bytes = bytes_of(product.a.type);
  const auto size = [](Index value) { return static_cast<cuuint64_t>(value); };
  const cuuint64_t sizes[] = {size(gather.all_channels), size(patches.sizes[0]),
                              size(patches.sizes[1]), size(gather.images)};
  const cuuint64_t strides[] = {size(patches.strides[0] * bytes), size(patches.strides[1] * bytes),
                                size(patches.strides[3] * bytes)};
  const int upper[] = {upper_corner(patches, 0), upper_corner(patches, 1)};
  const cuuint32_t steps[] = {1, static_cast<cuuint32_t>(patches.steps[0]),
                              static_cast<cuuint32_t>(patches.steps[1]), 1};
  CUtensorMap map;
  check(cuTensorMapEncodeIm2col(
      &map, element_of(product.a.type), 4, product.a.view.data, sizes, strides, patches.starts,
      upper, kLineBytes / bytes, gather.pixels_are_rows ? plan.tile.rows : plan.tile.depth, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  return map;
}

CUtensorMap map_of_matrix(const Product& product, const Operand& operand, const Plan& plan) {
  const bool is_a = &operand == &product.a;
  const bool is_k_major = product.is_k_major(operand);
  const cuuint64_t bytes = bytes_of(operand.type);
  const cuuint64_t lines = product.lines_of(operand);
  const cuuint64_t depth = product.depth;
  const cuuint64_t batches = operand.view.batch_stride == 0 ? 1 : product.batches;
  const cuuint64_t lead =
      (is_k_major ? operand.view.row_stride : operand.view.column_stride) * bytes;
  const cuuint64_t sizes[] = {is_k_major ? depth : lines, is_k_major ? lines : depth, batches};
  const cuuint64_t strides[] = {lead, batches == 1 ? lead : operand.view.batch_stride * bytes};
  const cuuint32_t inner = is_k_major || is_a ? kLineBytes / bytes : span_of(plan);
  const cuuint32_t outer = !is_k_major ? plan.tile.depth
                           : is_a      ? plan.tile.rows
                                       : plan.tile.columns;
  const cuuint32_t box[] = {inner, is_a ? outer : outer / plan.cluster, 1};
  const cuuint32_t steps[] = {1, 1, 1};
  // The swizzles of 32, 64 and 128 bytes are numbers 1 to 3.
  const auto swizzle = static_cast<CUtensorMapSwizzle>(std::countr_zero(inner * bytes / 16));
  CUtensorMap map;
  check(cuTensorMapEncodeTiled(&map, element_of(operand.type), 3, operand.view.data, sizes, strides,
                               box, steps, CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
                               CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                               CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
  return map;
}

}  // namespace

bool can_load_by_tma(const Product& product, const Operand& operand) {
  const int bytes = bytes_of(operand.type);
  const bool is_k_major = product.is_k_major(operand);
  if (!is_k_major && bytes != 2 && (bytes != 4 || &operand != &product.a)) return false;
  if (product.gather && &operand == &product.a) return can_gather(product);
  const View& view = operand.view;
  const Index lead = is_k_major ? view.row_stride : view.column_stride;
  const Index batch_stride = product.batches == 1 ? 0 : view.batch_stride;
  return !view.is_indirect && lead > 0 && batch_stride >= 0 &&
         ((lead | batch_stride) * bytes | address_of(view.data)) % 16 == 0;
}

int span_of(const Plan& plan) { return std::gcd(plan.tile.columns, kLineBytes / 2); }

kernels::TensorMap tensor_map_of(const Product& product, const Operand& operand, const Plan& plan) {
  const bool gathers = product.gather && &operand == &product.a;
  return std::bit_cast<kernels::TensorMap>(gathers ? map_of_patches(product, plan)
                                                   : map_of_matrix(product, operand, plan));
}

}  // namespace warpsim::standins
