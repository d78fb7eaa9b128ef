// The 128 bytes that describe a tensor to the copy engine. The driver and kernels both write them.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "base/types.h"
#include "exec/cache_hints.h"

namespace warpsim::exec {

struct TensorMap {
  static constexpr u32 kBytes = 128;
  static constexpr u32 kMostDimensions = 5;

  // Numbered as `tensormap.replace` does.
  enum class Element : u8 {
    kU8,
    kU16,
    kU32,
    kS32,
    kU64,
    kS64,
    kF16,
    kF32,
    kF32Ftz,
    kF64,
    kBf16,
    kTf32,
    kTf32Ftz,
  };

  using Coordinates = std::array<s64, kMostDimensions>;

  [[nodiscard]] u32 element_bytes() const;
  [[nodiscard]] u32 dimensions() const { return last_dimension + 1; }
  // A box is a list of rows, each a run of elements along the first dimension.
  [[nodiscard]] u32 rows() const;
  [[nodiscard]] u32 row_bytes() const { return box[0] * element_bytes(); }

  // Calls `visit(row, start)` with the address of that row of the tensor, if the tensor has it.
  // `offsets` are those of an im2col copy.
  void for_each_row(const Coordinates& corner, const Coordinates& offsets,
                    const std::function<void(u32, std::optional<u64>)>& visit) const;

  u64 address = 0;
  u64 unused = 0;  // CUTLASS and Triton clear a bit of the hardware's own here
  std::array<u64, kMostDimensions - 1> strides{};  // in bytes, from the second dimension on
  std::array<u32, kMostDimensions> last_index{};
  std::array<u16, kMostDimensions> box{};  // for im2col, channels and then pixels
  std::array<u8, kMostDimensions> steps{};
  u8 last_dimension = 0;
  Element element = Element::kU8;
  u8 interleave = 0;
  u8 swizzle = 0;  // over 16 << swizzle bytes
  bool fills_with_nan = false;
  bool is_im2col = false;
  // For im2col: how far the box reaches from the image's first and last pixel.
  std::array<s16, kMostDimensions - 2> lower_corner{};
  std::array<s16, kMostDimensions - 2> upper_corner{};
  FetchSize promotion = FetchSize::kUsual;
};
static_assert(sizeof(TensorMap) <= TensorMap::kBytes);

// Within each 128 bytes, pieces of 16 trade places by the number of that line.
constexpr u32 swizzled(u32 offset, u32 swizzle, u32 first_line = 0) {
  return offset ^ (((offset >> 7) - first_line) & ((1U << swizzle) - 1)) << 4;
}

}  // namespace warpsim::exec
