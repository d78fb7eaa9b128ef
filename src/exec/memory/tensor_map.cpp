#include "exec/memory/tensor_map.h"

#include <algorithm>
#include <limits>

namespace warpsim::exec {

u32 TensorMap::element_bytes() const {
  static constexpr u8 kSizes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  return kSizes[static_cast<std::size_t>(element)];
}

u32 TensorMap::rows() const {
  if (is_im2col) return box[1];
  u64 count = 1;
  for (u32 axis = 1; axis < dimensions(); ++axis) count *= divide_up<u32>(box[axis], steps[axis]);
  return std::min<u64>(count, 1 << 20);  // far more than any shared memory holds
}

void TensorMap::for_each_row(const Coordinates& corner, const Coordinates& offsets,
                             const std::function<void(u32, std::optional<u64>)>& visit) const {
  // Each axis counts up to its end, and then from its start again.
  Coordinates start = corner;
  Coordinates end{};
  for (u32 axis = 1; axis < dimensions(); ++axis) {
    if (!is_im2col) {
      end[axis] = corner[axis] + box[axis];
    } else if (axis == last_dimension) {
      end[axis] = std::numeric_limits<s64>::max();
    } else {
      start[axis] = lower_corner[axis - 1];
      end[axis] = s64{last_index[axis]} + 1 + upper_corner[axis - 1];
    }
  }
  Coordinates at = corner;
  for (u32 row = 0, count = rows(); row < count; ++row) {
    u64 place = address;
    bool is_inside = true;
    for (u32 axis = 1; axis < dimensions(); ++axis) {
      const s64 index = at[axis] + offsets[axis];
      is_inside &= index >= 0 && index <= last_index[axis];
      place += index * strides[axis - 1];
    }
    visit(row, is_inside ? std::optional(place) : std::nullopt);
    for (u32 axis = 1; axis < dimensions(); ++axis) {
      at[axis] += steps[axis];
      if (at[axis] < end[axis]) break;
      at[axis] = start[axis];
    }
  }
}

}  // namespace warpsim::exec
