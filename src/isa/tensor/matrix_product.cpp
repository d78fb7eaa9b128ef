// Binds mma and wmma.mma: their operands, their cost and the handler for their types.
#include "isa/tensor/product.h"

namespace warpsim::isa {
namespace {

Cost tensor_units(u32 count) {
  return Cost(Unit::kTensor).beside(Unit::kTensor, std::max(count, 1U) - 1);
}

// A unit of work is 16 by 8 by 16 bytes of k; double precision runs at a quarter of that rate.
Cost native_cost(u32 products, Element input, Element sum) {
  constexpr u32 kBitsOfUnit = 16 * 8 * 128;
  Cost cost = tensor_units(input == Element::kF64 ? products / 64
                                                  : products * bits_of(input) / kBitsOfUnit);
  cost.is_smallest_shape =
      input == Element::kF64 ? products < 16 * 8 * 4 : products * bits_of(input) < kBitsOfUnit;
  cost.sums = sum == Element::kF64   ? exec::TensorSums::kDouble
              : sum == Element::kF32 ? exec::TensorSums::kSingle
                                     : exec::TensorSums::kNarrow;
  cost.factors = input == Element::kF64    ? exec::TensorFactors::kDouble
                 : input == Element::kTf32 ? exec::TensorFactors::kTf32
                 : bits_of(input) == 16    ? exec::TensorFactors::kHalf
                                           : exec::TensorFactors::kByte;
  return cost;
}

// Hopper converts fp8 to half precision first.
Cost eight_bit_cost(u32 products, const Fragment& a, const Fragment& b) {
  return Cost(Unit::kInteger)
      .beside(Unit::kInteger, 2 * (a.tiles() + b.tiles()) - 1)
      .then(tensor_units(products / 2048))
      .then(tensor_units(products / 2048))
      .beside(Unit::kFp32, 4);
}

}  // namespace

Semantics multiply_accumulate(const Modifiers& modifiers, Interface interface) {
  const Shape shape = Shape::of(modifiers);
  std::vector<std::string_view> types = modifiers.types();
  // With f16 inputs, wmma names only the types of D and C.
  const bool is_padded = types.size() == 2;
  if (is_padded) types.insert(types.begin() + 1, 2, "f16");
  const bool is_sparse = interface == Interface::kSparse;
  const Fragment d = Fragment::of(Role::kAccumulator, element_named(types[0]), shape);
  const Fragment a = Fragment::of(Role::kLeft, element_named(types[1]),
                                  {shape.m, shape.n, is_sparse ? shape.k / 2 : shape.k});
  const Fragment b = Fragment::of(Role::kRight, element_named(types[2]), shape);
  const Fragment c = Fragment::of(Role::kAccumulator, element_named(types[3]), shape);
  const bool swapped = a.role != Role::kLeft;
  const auto code = [](Element element) { return static_cast<u32>(element); };
  const Packed packed{code((swapped ? b : a).element),
                      code((swapped ? a : b).element),
                      code(c.element),
                      code(d.element),
                      c.tile_rows,
                      c.tile_columns,
                      b.tile_columns,
                      static_cast<u32>(interface),
                      swapped,
                      modifiers.has("satfinite"),
                      modifiers.has("xor"),
                      0};
  const auto count = [&](const Fragment& fragment) -> u8 {
    return is_padded ? 8 : fragment.registers();
  };
  const u32 products = shape.m * shape.n * shape.k / (is_sparse ? 2 : 1);
  Semantics semantics{.handlers = d.element == Element::kF64   ? double_product()
                                  : d.element == Element::kS32 ? integer_product()
                                                               : floating_product(),
                      .slots = {result(register_type(d.element), d.registers()),
                                source(register_type(a.element), count(a)),
                                source(register_type(b.element), count(b)),
                                source(register_type(c.element), c.registers())},
                      .cost = native_cost(products, a.element, d.element),
                      .mode = std::bit_cast<u32>(packed),
                      .flow = Flow::kAligned,
                      .effect = Effect::kUsesLanes};
  if (interface == Interface::kMma && shape.k == 16 && c.element == Element::kF32 &&
      d.element == Element::kF32) {
    if (a.element == Element::kF16 || a.element == Element::kBf16)
      semantics.handlers = usual_product(a.element);
  }
  semantics.cost.right_factor = count(a);
  if (is_eight_bit(a.element)) {
    semantics.cost_on_ada = std::exchange(semantics.cost, eight_bit_cost(products, a, b));
    semantics.cost.right_factor = count(a);
  }
  if (is_sparse) semantics.slots.insert(semantics.slots.end(), 2, source(Type::kUnsigned));
  return std::move(semantics).rounded(modifiers.rounding());
}

}  // namespace warpsim::isa
