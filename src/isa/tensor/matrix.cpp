#include "isa/tensor/matrix.h"

#include <algorithm>
#include <cstdio>

namespace warpsim::isa {

Element element_named(std::string_view type) {
  static constexpr std::string_view kNames[] = {"f16", "bf16", "tf32", "f32", "f64",  "s32", "s8",
                                                "u8",  "s4",   "u4",   "b1",  "e4m3", "e5m2"};
  return static_cast<Element>(std::ranges::find(kNames, type) - kNames);
}

u32 bits_of(Element element) {
  static constexpr u32 kBitsOf[] = {16, 16, 32, 32, 64, 32, 8, 8, 4, 4, 1, 8, 8};
  return kBitsOf[static_cast<std::size_t>(element)];
}

Type register_type(Element element) {
  return element == Element::kF64   ? Type::kDouble
         : element == Element::kF32 ? Type::kFloat
                                    : Type::kUnsigned;
}

Shape Shape::of(const Modifiers& modifiers) {
  Shape shape;
  for (const std::string_view word : modifiers.words()) {
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the form has checked it
    if (std::sscanf(std::string(word).c_str(), "m%un%uk%u", &shape.m, &shape.n, &shape.k) == 3)
      break;
  }
  return shape;
}

Fragment Fragment::of(Role role, Element element, Shape shape) {
  constexpr u32 kTileSide = 8;
  // m8n32 is held as the transpose of m32n8.
  if (shape.n > 2 * kTileSide) {
    std::swap(shape.m, shape.n);
    if (role != Role::kAccumulator) role = role == Role::kLeft ? Role::kRight : Role::kLeft;
  }
  Fragment fragment{role, element,
                    static_cast<u8>((role == Role::kRight ? shape.n : shape.m) / kTileSide), 0};
  fragment.tile_columns =
      (role == Role::kAccumulator ? shape.n : shape.k) / (4 * fragment.elements());
  return fragment;
}

u32 Fragment::elements() const {
  return role == Role::kAccumulator ? 2 : std::max(32 / bits_of(element), 1U);
}

u32 Fragment::registers_per_tile() const {
  return role == Role::kAccumulator && element != Element::kF16 ? 2 : 1;
}

}  // namespace warpsim::isa
