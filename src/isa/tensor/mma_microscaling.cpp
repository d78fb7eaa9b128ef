// The products of sm_120 on numbers of 4, 6 and 8 bits, with or without a scale for each block of
// k. They follow the PTX manual. No such GPU was measured, so sums are rounded once, to nearest.
#include "isa/float/microscaling.h"
#include "isa/numbers.h"

namespace warpsim::isa {
namespace {

constexpr u32 kMostDepth = 64;

enum class Element : u8 { kE4m3, kE5m2, kE3m2, kE2m3, kE2m1 };

// A micro-op's mode.
struct Variant {
  Element left;
  Element right;
  u8 blocks;           // of k, each with a scale; 0 without scales
  bool is_packed : 1;  // two elements to a byte
  bool sums_halves : 1;
  bool scales_are_e4m3 : 1;
  u8 unused : 5;

  [[nodiscard]] u32 depth() const { return is_packed ? 64 : 32; }
};

f32 element_of(Variant variant, Element type, u32 word, u32 index) {
  if (variant.is_packed) return kE2m1.decode(word >> 4 * index);
  const u32 byte = word >> 8 * index;
  switch (type) {
    case Element::kE4m3:
      return half_to_float(e4m3_to_half(byte));
    case Element::kE5m2:
      return half_to_float(e5m2_to_half(byte));
    case Element::kE2m1:
      return kE2m1.decode(byte >> 2);  // it lies in the middle of its byte
    default:
      return (type == Element::kE3m2 ? kE3m2 : kE2m3).decode(byte);
  }
}

// Its sources: four words of A, two of B, C, and then each operand's scales, byte and lane.
void multiply(Context& context, const MicroOp& op, LaneMask mask) {
  const auto variant = std::bit_cast<Variant>(op.mode);
  const auto word = [&](u32 source, u32 lane) {
    return context.lanes<u32>(op.source(source))[lane];
  };
  // The rows of A, and then the columns of B.
  f64 lines[24][kMostDepth];
  const u32 in_word = variant.depth() / 8;
  for (u32 line = 0; line < 24; ++line) {
    const bool is_left = line < 16;
    for (u32 k = 0; k < variant.depth(); ++k) {
      const u32 half = 2 * k / variant.depth();
      const u32 source = is_left ? line / 8 + 2 * half : 4 + half;
      lines[line][k] = element_of(variant, is_left ? variant.left : variant.right,
                                  word(source, line % 8 * 4 + k / in_word % 4), k % in_word);
    }
    if (variant.blocks == 0) continue;
    const u32 first = is_left ? 10 : 13;
    const u32 chosen = word(first + 2, 0) & 0xFFFF;
    const u32 scales = word(first, line % 8 * 4 + (is_left ? 2 * chosen + line / 8 : chosen) % 4) >>
                       word(first + 1, 0) % 4 * 8;
    for (u32 k = 0; k < variant.depth(); ++k) {
      const u32 byte = scales >> k * variant.blocks / variant.depth() * 8;
      lines[line][k] *=
          variant.scales_are_e4m3 ? half_to_float(e4m3_to_half(byte & 0x7F)) : ue8m0_to_float(byte);
    }
  }
  Lanes<u32> results[4] = {};
  for (u32 i = 0; i < 4 * kWarpSize; ++i) {
    const u32 lane = i / 4;
    const u32 own = i % 4;
    f64 sum = variant.sums_halves ? half_to_float(word(6 + own / 2, lane) >> own % 2 * 16)
                                  : std::bit_cast<f32>(word(6 + own, lane));
    for (u32 k = 0; k < variant.depth(); ++k)
      sum += lines[lane / 4 + own / 2 * 8][k] * lines[16 + lane % 4 * 2 + own % 2][k];
    if (variant.sums_halves) {
      results[own / 2][lane] |= kHalf.encode(sum) << own % 2 * 16;
    } else {
      results[own][lane] = to_stored(canonical(static_cast<f32>(sum)));
    }
  }
  for (u32 i = 0; i < op.result_count; ++i)
    write_lanes<u32>(context, op.result(i), mask, [&](u32 lane) { return results[i][lane]; });
}

Semantics bind(const Modifiers& modifiers) {
  const std::vector<std::string_view> types = modifiers.types();
  const auto element = [](std::string_view type) {
    constexpr std::string_view kNames[] = {"e4m3", "e5m2", "e3m2", "e2m3", "e2m1"};
    return static_cast<Element>(std::ranges::find(kNames, type) - kNames);
  };
  const bool is_packed = modifiers.has("m16n8k64");
  const u8 blocks = !modifiers.has("block_scale")    ? 0
                    : modifiers.has("scale_vec::4X") ? 4
                    : is_packed                      ? 2
                                                     : 1;
  const Variant variant{element(types[1]), element(types[2]),      blocks, is_packed,
                        types[0] == "f16", modifiers.has("ue4m3"), 0};
  const Slot sums = variant.sums_halves ? source(Type::kUnsigned, 2) : source(Type::kFloat, 4);
  Semantics semantics{.handlers = exec::scalar(multiply),
                      .slots = {result(sums.type, sums.count), source(Type::kUnsigned, 4),
                                source(Type::kUnsigned, 2), sums},
                      .cost = Cost(Unit::kTensor).beside(Unit::kTensor),
                      .mode = std::bit_cast<u32>(variant),
                      .flow = Flow::kAligned,
                      .effect = Effect::kUsesLanes};
  semantics.cost.factors = exec::TensorFactors::kByte;
  semantics.cost.right_factor = 4;
  // A GeForce slows sums in single precision, but not those with scales.
  semantics.cost.sums =
      variant.sums_halves || blocks != 0 ? exec::TensorSums::kNarrow : exec::TensorSums::kSingle;
  for (int operand = 0; blocks != 0 && operand < 2; ++operand)
    semantics.slots.insert(semantics.slots.end(),
                           {source(Type::kUnsigned), source(Type::kUnsigned, 2)});
  return semantics;
}

const Family kMmaMicroscaling{[](Table& table) {
  const std::string bytes = "mma.sync.aligned.m16n8k32.row.col";
  const std::string nibbles = "mma.sync.aligned.m16n8k64.row.col.block_scale";
  const std::string any = "(.e4m3|.e5m2|.e3m2|.e2m3|.e2m1)";
  table.since(120);
  table.add(bytes + ".kind::f8f6f4.f32" + any + any + ".f32", bind);
  table.add(bytes + ".kind::f8f6f4.f16" + any + any + ".f16", bind);
  table.add(bytes + ".kind::mxf8f6f4.block_scale{.scale_vec::1X}.f32" + any + any + ".f32.ue8m0",
            bind);
  table.add(nibbles + "(.kind::mxf4|.kind::mxf4nvf4){.scale_vec::2X}.f32.e2m1.e2m1.f32.ue8m0",
            bind);
  table.add(nibbles + ".kind::mxf4nvf4.scale_vec::4X.f32.e2m1.e2m1.f32(.ue8m0|.ue4m3)", bind);
}};

}  // namespace
}  // namespace warpsim::isa
