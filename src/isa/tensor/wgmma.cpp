// Warpgroup products. Each warp makes its 16 rows, 8 columns at a time, with the `mma` of the same
// types: 8 rows of 16 bytes in shared memory are just what one of its registers holds.
#include <algorithm>
#include <cstring>

#include "exec/block.h"
#include "exec/memory/tensor_map.h"
#include "isa/control/ordering.h"
#include "isa/tensor/tiles.h"

namespace warpsim::isa {
namespace {

using exec::Queue;
using Tile = Lanes<u32>;

constexpr u32 kWarpsInGroup = 4;
constexpr u32 kLeftTiles = 4;
constexpr u32 kMostRightTiles = 4;
constexpr u32 kMostSums = 128;

struct Types {
  std::string_view sum;
  std::string_view factors;
  u32 k;
  u32 signs;  // the sign bits of a word of A; 0 for integers
  std::string_view more = {};
};

constexpr Types kTypes[] = {{"f32", "f16.f16", 16, 0x8000'8000},
                            {"f16", "f16.f16", 16, 0x8000'8000},
                            {"f32", "bf16.bf16", 16, 0x8000'8000},
                            {"f32", "tf32.tf32", 8, 0x8000'0000},
                            {"f32", "e4m3.e4m3", 32, 0x8080'8080},
                            {"f32", "e4m3.e5m2", 32, 0x8080'8080},
                            {"f32", "e5m2.e4m3", 32, 0x8080'8080},
                            {"f32", "e5m2.e5m2", 32, 0x8080'8080},
                            {"f16", "e4m3.e4m3", 32, 0x8080'8080},
                            {"f16", "e4m3.e5m2", 32, 0x8080'8080},
                            {"f16", "e5m2.e4m3", 32, 0x8080'8080},
                            {"f16", "e5m2.e5m2", 32, 0x8080'8080},
                            {"s32", "s8.s8", 32, 0},
                            {"s32", "s8.u8", 32, 0},
                            {"s32", "u8.s8", 32, 0},
                            {"s32", "u8.u8", 32, 0},
                            {"s32", "s8.s8", 32, 0, ".satfinite"},
                            {"s32", "s8.u8", 32, 0, ".satfinite"},
                            {"s32", "u8.s8", 32, 0, ".satfinite"},
                            {"s32", "u8.u8", 32, 0, ".satfinite"},
                            {"s32", "b1.b1", 256, 0, ".and.popc"}};

// A micro-op's mode.
struct Variant {
  u16 types;  // in kTypes
  bool is_sparse;
  bool has_left_in_registers;

  [[nodiscard]] const Types& about() const { return kTypes[types]; }
  [[nodiscard]] u32 sums_per_tile() const { return about().sum == "f16" ? 2 : 4; }
  [[nodiscard]] u32 right_tiles() const { return is_sparse ? 4 : 2; }
  [[nodiscard]] bool can_transpose() const { return about().k == 16; }
};

// Null if there is none.
const Semantics* tile_product(Variant variant) {
  static const auto* const products = [] {
    auto* found = new std::vector<std::vector<Match>>;
    for (const Types& types : kTypes) {
      for (const bool is_sparse : {false, true}) {
        found->push_back(Table::instance().find(fmt::format(
            "mma{0}.sync.aligned.m16n8k{1}.row.col.{2}.{3}.{2}{4}", is_sparse ? ".sp" : "",
            types.k * (is_sparse ? 2 : 1), types.sum, types.factors, types.more)));
      }
    }
    return found;
  }();
  const std::vector<Match>& matches = (*products)[2 * variant.types + (variant.is_sparse ? 1 : 0)];
  return matches.empty() ? nullptr : &matches[0].semantics;
}

// A matrix in shared memory, as a descriptor gives it.
class SharedMatrix {
 public:
  SharedMatrix(u64 descriptor, bool is_transposed)
      : start_(field(descriptor, 0)),
        leading_(field(descriptor, 16)),
        stride_(field(descriptor, 32)),
        first_line_(descriptor >> 49 & 7),
        swizzle_((4 - (descriptor >> 62)) % 4),
        is_transposed_(is_transposed) {}

  // `across` counts 8 rows of A or columns of B, and `along` 16 bytes of k.
  void read(Context& context, const MicroOp& op, u32 across, u32 along, Tile& tile) const {
    const u32 first = start_of(across, along);
    gather_rows(tile.data(), [&](u32 row) {
      const u32 offset = offset_of(first, row);
      if (offset >= context.shared_bytes) [[unlikely]]
        refuse(context, op, offset);
      return context.shared + offset;
    });
    if (is_transposed_) transpose(tile);
  }

  // Shows the observer the tiles of one `across`, of which there are at most four.
  [[gnu::noinline]] void show(const Context& context, const MicroOp& op, u32 across,
                              u32 tiles) const {
    Lanes<u64> offsets{};
    for (u32 row = 0; row < 8 * tiles; ++row)
      offsets[row] = offset_of(start_of(across, row / 8), row % 8);
    context.observer->on_matrix(context, op, (u64{1} << 8 * tiles) - 1, offsets);
  }

 private:
  [[nodiscard]] u32 start_of(u32 across, u32 along) const {
    if (is_transposed_ && swizzle_ != 0) std::swap(across, along);
    const u32 grains = 1 << swizzle_;  // in a row
    return start_ + across * stride_ + (along >> swizzle_) * leading_ + (along & (grains - 1)) * 16;
  }
  [[nodiscard]] u32 offset_of(u32 start, u32 row) const {
    return exec::swizzled(start + (row * 16 << swizzle_), swizzle_, first_line_);
  }

  [[noreturn, gnu::noinline]] static void refuse(const Context& context, const MicroOp& op,
                                                 u32 offset) {
    context.fault(Status::kIllegalAddress, op, 0,
                  fmt::format("read of a matrix at out-of-range shared address {:#x}", offset));
  }
  static u32 field(u64 descriptor, u32 position) { return (descriptor >> position & 0x3FFF) << 4; }

  u32 start_;
  u32 leading_;
  u32 stride_;
  u32 first_line_;
  u32 swizzle_;
  bool is_transposed_;
};

// The registers that the tile products work on.
struct Scratch {
  Tile left[kLeftTiles];
  Tile right[kMostRightTiles];
  Tile sparsity[2];  // the metadata and its selector
  Tile sums[kMostSums];

  [[nodiscard]] exec::Operand name(const Tile& tile) const {
    return {static_cast<u32>(exec::address_of(&tile) - exec::address_of(this))};
  }
};

[[gnu::noinline]] void multiply_tiles(Context& context, const MicroOp& op, exec::Simd simd,
                                      const SharedMatrix& right, Scratch& scratch) {
  const auto variant = std::bit_cast<Variant>(op.mode);
  const Semantics& product = *tile_product(variant);
  const u32 sums = variant.sums_per_tile();
  std::array<exec::Operand, 18> operands;
  u32 count = sums;
  const auto append = [&](const Tile* tiles, u32 length) {
    for (u32 i = 0; i < length; ++i) operands[count++] = scratch.name(tiles[i]);
  };
  append(scratch.left, kLeftTiles);
  append(scratch.right, variant.right_tiles());
  const u32 addends = count;
  append(scratch.sums, sums);
  if (variant.is_sparse) append(scratch.sparsity, 2);
  MicroOp tile_op = op;
  tile_op.operands = operands.data();
  tile_op.mode = product.mode;
  tile_op.result_count = sums;
  tile_op.source_count = count - sums;

  std::byte* const registers =
      std::exchange(context.banks[0], reinterpret_cast<std::byte*>(&scratch));
  for (u32 tile = 0; tile < op.result_count / sums; ++tile) {
    for (u32 along = 0; along < variant.right_tiles(); ++along)
      right.read(context, op, tile, along, scratch.right[along]);
    for (u32 i = 0; i < sums; ++i)
      operands[i] = operands[addends + i] = scratch.name(scratch.sums[tile * sums + i]);
    product.handlers[static_cast<std::size_t>(simd)](context, tile_op, kAllLanes);
  }
  context.banks[0] = registers;
}

template <u32 kWidth, bool kIsBrain>
void multiply_usual(Context& context, const MicroOp& op, const SharedMatrix& right,
                    Scratch& scratch) {
  const Tile* const a = scratch.left;
  const tensor::SixteenRows<kWidth, kIsBrain> left(
      {a[0].data(), a[1].data(), a[2].data(), a[3].data()});
  auto* sums = reinterpret_cast<tensor::Sums*>(scratch.sums);
  for (u32 tile = 0; tile < op.result_count / 4; ++tile, sums += 2) {
    for (u32 along = 0; along < 2; ++along)
      right.read(context, op, tile, along, scratch.right[along]);
    left.multiply({scratch.right[0].data(), scratch.right[1].data()},
                  {sums[0][0].data(), sums[0][1].data(), sums[1][0].data(), sums[1][1].data()},
                  sums);
  }
}

template <u32 kWidth>
void multiply(Context& context, const MicroOp& op, LaneMask mask) {
  const auto variant = std::bit_cast<Variant>(op.mode);
  u32 next = op.result_count;
  const auto next_tile = [&](Tile& tile) {
    const u32* const lanes = context.lanes<u32>(op.source(next++));
    for (u32 first = 0; first < kWarpSize; first += kWidth)
      vector_at<kWidth>(tile[first]) = vector_at<kWidth>(lanes[first]);
  };
  const auto next_number = [&] { return read_lane(context, op, next++, 0); };

  Scratch scratch;
  const u32 own = context.warp->index() % kWarpsInGroup;
  u64 left_descriptor = 0;
  if (variant.has_left_in_registers) {
    std::ranges::for_each(scratch.left, next_tile);
  } else {
    left_descriptor = next_number();
  }
  const u64 right_descriptor = next_number();
  if (variant.is_sparse) std::ranges::for_each(scratch.sparsity, next_tile);
  const bool keeps_sums = context.predicate(op.source(next++)) != 0;
  bool negates = false;
  for (u32 i = 0; i < 2 && variant.about().signs != 0; ++i)
    negates ^= static_cast<s32>(next_number()) < 0;
  if (!variant.has_left_in_registers) {
    const SharedMatrix left(left_descriptor, variant.can_transpose() && next_number() != 0);
    for (u32 tile = 0; tile < kLeftTiles; ++tile)
      left.read(context, op, own * 2 + tile % 2, tile / 2, scratch.left[tile]);
    for (u32 half = 0; half < 2 && context.observer != nullptr; ++half)
      left.show(context, op, own * 2 + half, kLeftTiles / 2);
  }
  const SharedMatrix right(right_descriptor, variant.can_transpose() && next_number() != 0);
  // All four warps read all of it, so each shows a quarter.
  for (u32 across = own;
       context.observer != nullptr && across < op.result_count / variant.sums_per_tile();
       across += kWarpsInGroup)
    right.show(context, op, across, variant.right_tiles());
  for (u32 i = 0; negates && i < kLeftTiles * kWarpSize; ++i)
    scratch.left[i / kWarpSize][i % kWarpSize] ^= variant.about().signs;

  // All sums are read before any is written, since they may trade registers.
  next = 0;
  for (Tile& sum : std::span(scratch.sums, op.result_count))
    keeps_sums ? next_tile(sum) : sum.fill(0);
  if (variant.is_sparse || variant.about().k != 16 || variant.sums_per_tile() != 4) {
    multiply_tiles(context, op, simd_of(kWidth), right, scratch);
  } else if (variant.about().factors == "bf16.bf16") {
    multiply_usual<kWidth, true>(context, op, right, scratch);
  } else {
    multiply_usual<kWidth, false>(context, op, right, scratch);
  }
  for (u32 i = 0; i < op.result_count; ++i)
    write_lanes<u32>(context, op.result(i), mask, [&](u32 lane) { return scratch.sums[i][lane]; });
  if (context.toggles != nullptr) [[unlikely]] {
    context.toggles->note_factors(context.grid->kernel().infos[op.index].cost,
                                  scratch.left[0].data(), scratch.right[0].data());
  }
}

// A pass over the banks moves a tile, and the group's warps share those of B.
u32 passes_of(const MicroOp& op) {
  const auto variant = std::bit_cast<Variant>(op.mode);
  return divide_up(op.result_count / variant.sums_per_tile() * variant.right_tiles(),
                   kWarpsInGroup) +
         (variant.has_left_in_registers ? 0 : kLeftTiles);
}

template <u32 kWidth>
struct Multiply {
  static void run(Context& context, const MicroOp& op, LaneMask mask) {
    if (!context.grid->skips_products || context.toggles != nullptr)
      multiply<kWidth>(context, op, mask);
    if (context.trace != nullptr) context.trace->records.back().passes = passes_of(op);
  }
};

std::optional<Semantics> bind(const Modifiers& modifiers, bool has_left_in_registers) {
  const std::vector<std::string_view> names = modifiers.types();
  const Types* types = std::ranges::find_if(kTypes, [&](const Types& each) {
    return each.sum == names[0] && each.factors == fmt::format("{}.{}", names[1], names[2]) &&
           (each.more == ".satfinite") == modifiers.has("satfinite") &&
           (each.more == ".and.popc") == (modifiers.has("and") && modifiers.has("popc"));
  });
  if (types == std::end(kTypes)) return std::nullopt;
  const Variant variant{static_cast<u16>(types - kTypes), modifiers.has("sp"),
                        has_left_in_registers};
  u32 n = 8;
  while (n <= 256 &&
         !modifiers.has(fmt::format("m64n{}k{}", n, types->k * (variant.is_sparse ? 2 : 1))))
    n += 8;
  if (n > 256 || tile_product(variant) == nullptr) return std::nullopt;

  const Slot number = source(Type::kUnsigned);
  std::vector slots{
      accumulator(types->sum == "f32" ? Type::kFloat : Type::kUnsigned,
                  n / 8 * variant.sums_per_tile()),
      has_left_in_registers ? source(Type::kUnsigned, kLeftTiles) : source(Type::kWide),
      source(Type::kWide)};
  if (variant.is_sparse) slots.insert(slots.end(), 2, number);
  slots.push_back(source(Type::kPredicate));
  if (types->signs != 0) slots.insert(slots.end(), 2, number);
  if (variant.can_transpose()) slots.insert(slots.end(), has_left_in_registers ? 1 : 2, number);
  Cost cost = Cost(Unit::kWarpgroup).on(Queue::kWarpgroup, n / 4);
  cost.factors = types->k == 8    ? exec::TensorFactors::kTf32
                 : types->k == 16 ? exec::TensorFactors::kHalf
                                  : exec::TensorFactors::kByte;
  return Semantics{.handlers = by_width<Multiply>(),
                   .slots = std::move(slots),
                   .cost = cost,
                   .mode = std::bit_cast<u32>(variant),
                   .flow = Flow::kAligned,
                   .effect = Effect::kOrders};
}

void commit(Context& context, const MicroOp& op, LaneMask /*mask*/) {
  ++context.warp->warpgroup_commits;
  show_commit(context, op);
  context.block->wake_suspended();
}

// A group is finished only when it is in all four warps: one thread may then free its matrices.
void wait(Context& context, const MicroOp& op, LaneMask /*mask*/) {
  const u32 unfinished = record_await(context, op);
  exec::Block& block = *context.block;
  const u32 first = context.warp->index() / kWarpsInGroup * kWarpsInGroup;
  for (const u32 index : SetBits(block.live() & 0xFU << first)) {
    if (block.warp(index).warpgroup_commits + unfinished < context.warp->warpgroup_commits)
      return block.suspend(*context.warp);
  }
  show_await(context, op, unfinished);
}

const Family kWgmma{[](Table& table) {
  std::string shapes;
  for (u32 n = 8; n <= 256; n += 8) {
    for (const u32 k : {8, 16, 32, 64, 256})
      shapes += fmt::format("{}.m64n{}k{}", shapes.empty() ? '(' : '|', n, k);
  }
  const std::string factors = "(.f16|.bf16|.tf32|.e4m3|.e5m2|.s8|.u8|.b1)";
  const std::string pattern = "wgmma.mma_async{.sp}.sync.aligned" + shapes +
                              "){.satfinite}(.f16|.f32|.s32)" + factors + factors + "{.and}{.popc}";
  table.since(90);
  for (const bool in_registers : {false, true})
    table.add(pattern,
              [in_registers](const Modifiers& modifiers) { return bind(modifiers, in_registers); });
  table.add("wgmma.fence.sync.aligned", Unit::kUniform,
            ordering([](Context&, const MicroOp&, LaneMask) {}, Flow::kAligned));
  table.add("wgmma.commit_group.sync.aligned", Cost(Unit::kCommit).on(Queue::kWarpgroup),
            ordering(commit, Flow::kBarrier));
  table.add("wgmma.wait_group.sync.aligned", Cost(Unit::kAwait).on(Queue::kWarpgroup),
            ordering(wait, Flow::kBarrier, {source(Type::kUnsigned)}));
}};

}  // namespace
}  // namespace warpsim::isa
