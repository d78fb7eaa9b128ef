#include "host/operand.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <span>

namespace warpsim::standins::host {
namespace {

using Place = std::array<Index, 3>;

// The channels of one tap that lie within a span of a patch.
struct Tap {
  Place place;
  Index channel;
  Span within;
};

std::vector<Tap> taps_of(const kernels::Patches& patches, int space, Span inner) {
  std::vector<Tap> taps;
  for (Index done = 0; done < inner.count; done += taps.back().within.count) {
    Index index = inner.first + done;
    Tap tap{.channel = divide(index, patches.channels)};
    for (int axis = 0; axis < space; ++axis)
      tap.place[axis] =
          (axis + 1 < space ? divide(index, patches.taps[axis]) : index) * patches.dilations[axis];
    tap.within = {done, std::min(patches.channels.value - tap.channel, inner.count - done)};
    taps.push_back(tap);
  }
  return taps;
}

// Within one image; nothing for padding.
std::optional<Index> offset_of(const kernels::Patches& patches, int space, const Place& corner,
                               const Tap& tap) {
  Index offset = tap.channel;
  for (int axis = 0; axis < space; ++axis) {
    const Index at = corner[axis] + tap.place[axis];
    if (at < 0 || at >= patches.sizes[axis]) return std::nullopt;
    offset += at * patches.strides[axis];
  }
  return offset;
}

}  // namespace

void Operand::for_each_run(Index batch, Span lines, Span depth, const Visit& visit) const {
  const Run matrix = matrix_of(view, type, batch);
  const Span outer = is_k_major ? lines : depth;
  const Span inner = is_k_major ? depth : lines;
  if (space == 0) {
    const Index lead = is_k_major ? view.row_stride : view.column_stride;
    for (Index i = 0; i < outer.count; ++i)
      visit(i * lead_for(inner.count), matrix.from((outer.first + i) * lead + inner.first),
            inner.count);
    return;
  }
  const std::vector<Tap> taps = taps_of(patches, space, inner);
  for (Index i = 0; i < outer.count; ++i) {
    Index image = outer.first + i;
    Place corner{};
    for (int axis = 0; axis < space; ++axis)
      corner[axis] =
          patches.starts[axis] + divide(image, patches.pixels[axis]) * patches.steps[axis];
    for (const Tap& tap : taps) {
      if (const std::optional<Index> offset = offset_of(patches, space, corner, tap))
        visit(i * lead_for(inner.count) + tap.within.first,
              matrix.from(image * patches.strides[3] + *offset), tap.within.count);
    }
  }
}

Index Operand::widen(Index batch, Span lines, Span depth, std::vector<float>& panel) const {
  const Index lead = lead_for((is_k_major ? depth : lines).count);
  const Index size = lead * (is_k_major ? lines : depth).count;
  if (std::ssize(panel) < size) panel.resize(size);
  if (space != 0) std::fill_n(panel.begin(), size, 0);
  for_each_run(batch, lines, depth, [&panel](Index place, const Run& run, Index count) {
    run.read(count, &panel[place]);
  });
  if (!is_tf32) return lead;
  // The kernels round to nearest too. Cutting the bits off would shrink every layer of a model.
  for (float& value : std::span(panel).first(size)) {
    const auto bits = std::bit_cast<std::uint32_t>(value);
    if (std::abs(value) < 3.4e38F) value = std::bit_cast<float>((bits + 0x1000) & ~0x1FFFU);
  }
  return lead;
}

}  // namespace warpsim::standins::host
