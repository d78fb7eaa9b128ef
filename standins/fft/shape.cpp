#include "fft/shape.h"

namespace warpsim::standins::fft {
namespace {

struct Array {
  void* data;
  Form form;
  std::vector<Index> strides;  // of each dimension, and then of the batch
};

Array array_of(const Shape& shape, void* data, Form form, const Shape::Layout* layout,
               bool is_in_place) {
  std::vector<Index> extents = layout != nullptr ? layout->extents : shape.sizes;
  const Index half = shape.sizes.back() / 2 + 1;
  // Real data that are transformed in place are padded to the size of the result.
  if (layout == nullptr && form != Form::kComplex)
    extents.back() = form == Form::kHermitian ? half : is_in_place ? 2 * half : extents.back();
  Array array{data, form, std::vector<Index>(extents.size() + 1)};
  Index stride = layout != nullptr ? layout->stride : 1;
  for (std::size_t axis = extents.size(); axis-- > 0; stride *= extents[axis])
    array.strides[axis] = stride;
  array.strides.back() = layout != nullptr ? layout->distance : stride;
  return array;
}

}  // namespace

void Shape::run(Queue& queue, void* input, void* output, bool is_inverse) const {
  const Array source =
      array_of(*this, input, in, layouts ? &layouts->first : nullptr, input == output);
  const Array target =
      array_of(*this, output, out, layouts ? &layouts->second : nullptr, input == output);
  const std::size_t last = sizes.size() - 1;
  const auto along = [&](std::size_t axis, const Array& from, const Array& to) {
    const auto side = [&](const Array& array) {
      return Lines::Side{array.data, array.strides[axis],
                         axis == last ? array.form : Form::kComplex};
    };
    Lines lines{real, sizes[axis], side(from), side(to), {}, is_inverse};
    for (std::size_t other = sizes.size(); other-- > 0;) {
      const Index extent =
          other == last && in != Form::kComplex ? sizes[last] / 2 + 1 : sizes[other];
      if (other != axis) lines.axes.push_back({extent, from.strides[other], to.strides[other]});
    }
    lines.axes.push_back({batches, from.strides.back(), to.strides.back()});
    transform(queue, lines);
  };

  // In place, a block may write only where it has read.
  const Index unit_in = in == Form::kReal ? 1 : 2;
  const Index unit_out = out == Form::kReal ? 1 : 2;
  bool stays = source.strides[last] == target.strides[last] &&
               (in == Form::kComplex || source.strides[last] == 1);
  for (std::size_t axis = 0; axis <= sizes.size(); ++axis) {
    const Index extent = axis < sizes.size() ? sizes[axis] : batches;
    stays &= axis == last || extent == 1 ||
             source.strides[axis] * unit_in == target.strides[axis] * unit_out;
  }
  require_support(input != output || input == nullptr || stays,
                  "a transform in place whose input and output are laid out differently");

  const bool ends_real = out == Form::kReal;
  if (!ends_real) along(last, source, target);
  for (std::size_t axis = last; axis-- > 0;)
    along(axis, ends_real ? source : target, ends_real ? source : target);
  if (ends_real) along(last, source, target);
}

}  // namespace warpsim::standins::fft
