#include "tensor/copy.h"

#include <algorithm>
#include <bit>

namespace warpsim::standins {
namespace {

using Axis = Copy::Axis;
using Arguments = kernels::CopyArguments;

constexpr int kThreads = 256;

// As few as will do, in the order of `to`.
std::vector<Axis> merged(std::vector<Axis> axes) {
  constexpr Index kLongest = Index{1} << 30;
  std::erase_if(axes, [](const Axis& axis) { return axis.extent + axis.padding == 1; });
  std::ranges::stable_sort(axes, {}, [](const Axis& axis) { return std::abs(axis.to); });
  std::vector<Axis> fewer;
  for (const Axis& axis : axes) {
    Axis* last = fewer.empty() ? nullptr : &fewer.back();
    if (last != nullptr && last->padding == 0 && axis.to == last->to * last->extent &&
        axis.from == last->from * last->extent && axis.other == last->other * last->extent &&
        last->extent * axis.extent <= kLongest) {
      last->extent *= axis.extent;
    } else {
      fewer.push_back(axis);
    }
  }
  while (fewer.size() < 3) fewer.push_back({1, 0, 0});
  return fewer;
}

int power_of_two_for(Index extent, Index most) {
  return std::min<Index>(std::bit_ceil<std::size_t>(extent), most);
}

}  // namespace

void copy(Queue& queue, Copy job) {
  Index elements = 1;
  for (const Axis& axis : job.axes) elements *= axis.extent + axis.padding;
  if (elements == 0) return;
  std::vector<Axis> axes = merged(std::move(job.axes));
  require_support(axes.size() <= 2 + kernels::Axes<3>::kMost, "a tensor with {} separate axes",
                  axes.size());
  const auto fastest = std::ranges::min_element(
      axes, {}, [](const Axis& axis) { return axis.from == 0 ? INT64_MAX : std::abs(axis.from); });
  const bool transposes = fastest != axes.begin();
  if (transposes) std::iter_swap(fastest, axes.begin() + 1);
  const Axis& x = axes[0];
  const Axis& y = axes[1];

  // A large tensor takes large tiles, so that each thread has many loads under way.
  const Index full_width = x.extent + x.padding;
  const bool is_large = elements >= Index{4096} * queue.gpu.sms && bytes_of(job.from_type) <= 4;
  const int tile = is_large ? 4096 : 1024;
  const int width = power_of_two_for(
      full_width, tile / power_of_two_for(y.extent, transposes ? (is_large ? 64 : 32) : 1));
  const int height = std::max(power_of_two_for(y.extent, tile / width), kThreads / width);

  Arguments arguments{.data = {job.to, const_cast<void*>(job.from), nullptr},
                      .x_strides = {x.to, x.from, x.other},
                      .y_strides = {y.to, y.from, y.other},
                      .width = divisor_of(full_width).value,
                      .filled_width = static_cast<int>(x.extent),
                      .height = divisor_of(y.extent).value,
                      .x_tiles = divisor_of(divide_up(full_width, width)),
                      .y_tiles = divisor_of(divide_up(y.extent, height))};
  Index blocks = Index{arguments.x_tiles.value} * arguments.y_tiles.value;
  for (std::size_t i = 0; i + 2 < axes.size(); ++i) {
    const Axis& axis = axes[i + 2];
    arguments.outer.extents[i] = divisor_of(axis.extent);
    arguments.outer.strides[Arguments::kTo][i] = axis.to;
    arguments.outer.strides[Arguments::kFrom][i] = axis.from;
    arguments.outer.strides[Arguments::kOther][i] = axis.other;
    blocks *= axis.extent;
  }
  const Copy::Blend blend = job.blend.value_or(Copy::Blend{arithmetic_of(job.to_type)});
  arguments.data[Arguments::kOther] = const_cast<void*>(blend.other);
  arguments.alpha = blend.alpha;
  arguments.beta = blend.beta;
  if (job.blend && is_zero(blend.alpha, blend.scale)) arguments.filled_width = 0;

  Kernel kernel(fmt::format("{}_{}", transposes ? "transpose" : "copy", name_of(job.to_type)),
                "copy.cuh", kThreads);
  kernel.type("To", job.to_type)
      .type("From", job.from_type)
      .type("Scale", blend.scale)
      .constant("kWidth", width)
      .constant("kHeight", height)
      .constant("kOuterAxes", axes.size() - 2)
      .constant("kTransposes", transposes)
      .constant("kScales", job.blend.has_value())
      .constant("kReadsOther", !is_zero(blend.beta, blend.scale))
      .constant("kConjugatesFrom", blend.conjugates_from)
      .constant("kConjugatesOther", blend.conjugates_other);
  queue.launch(kernel, blocks, arguments);
}

}  // namespace warpsim::standins
