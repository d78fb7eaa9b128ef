// The wmma instructions: loading, multiplying and storing opaque fragments.
#include <cstring>

#include "exec/access.h"
#include "isa/tensor/matrix.h"
#include "isa/tensor/tiles.h"

namespace warpsim::isa {
namespace {

struct Transfer {
  Role role : 2;
  bool is_transposed : 1;  // in memory, a tile's columns are contiguous, not its rows
  Element element;
  u8 tile_rows;
  u8 tile_columns;
};

// Loads A or B a row of a tile at a time, as the hardware does from shared memory. Returns false
// if that cannot be done, or would make the wrong requests for timing.
bool load_by_rows(Context& context, const MicroOp& op, LaneMask mask, Transfer t, u64 base,
                  u64 stride) {
  const Fragment fragment{t.role, t.element, t.tile_rows, t.tile_columns};
  const u32 bits = bits_of(t.element);
  const u64 pitch = stride * bits / 8;
  const bool has_rows = t.role != Role::kAccumulator && (!t.is_transposed || bits == 16);
  const u32 row_bytes = bits == 64 ? 2 * kRowBytes : kRowBytes;
  if (!has_rows || ((base | pitch) & (row_bytes - 1)) != 0) return false;
  if (bits == 64 && mask != kAllLanes) return false;
  if (context.trace != nullptr && (op.space != Space::kShared || bits == 64)) return false;
  for (u32 first = 0; first < fragment.tiles(); first += 4) {
    const u32 count = std::min(fragment.tiles() - first, 4U);
    Lanes<u64> rows{};
    for (u32 i = 0; i < count; ++i) {
      const Fragment::Position at = fragment.position(first + i);
      const u64 down = t.is_transposed ? at.column : at.row;
      const u64 across = t.is_transposed ? at.row : at.column;
      for (u32 row = 0; row < 8; ++row)
        rows[8 * i + row] = base + (8 * down + row) * pitch + across * row_bytes;
    }
    exec::resolve(context, op, {op.space, row_bytes}, (u64{1} << 8 * count) - 1, rows);
    for (u32 i = 0; i < count; ++i) {
      const u64* of_tile = &rows[std::size_t{8} * i];
      if (bits < 64) {
        load_tile(context, op.result(first + i), mask, of_tile, t.is_transposed);
        continue;
      }
      u64* tile = context.lanes<u64>(op.result(first + i));
      for (std::size_t row = 0; row < 8; ++row)
        std::memcpy(tile + 4 * row, exec::host_pointer(of_tile[row]), 4 * sizeof *tile);
    }
  }
  return true;
}

// Moves a fragment in pieces: what one lane holds of one tile, or one element if that is not
// contiguous.
template <bool kStores>
void transfer(Context& context, const MicroOp& op, LaneMask mask) {
  if (exec::must_settle(context)) return;
  const auto t = std::bit_cast<Transfer>(op.mode);
  const Fragment fragment{t.role, t.element, t.tile_rows, t.tile_columns};
  const u32 bits = bits_of(t.element);
  const u32 elements = fragment.elements();
  const u32 piece = t.is_transposed ? 1 : elements;
  const u32 piece_bytes = piece * bits / 8;
  const u32 register_bytes = bits == 64 ? 8 : 4;
  const exec::Operand* registers = kStores ? op.operands + 1 : op.operands;
  Lanes<u64> bases;
  exec::load_addresses(context, op, bases);
  const u64 stride = Reader<u32>(context, op, op.source_count - 1)[std::countr_zero(mask)];
  const u64 row_step = t.is_transposed ? 1 : stride;
  const u64 column_step = t.is_transposed ? stride : 1;

  const bool is_done =
      !kStores && load_by_rows(context, op, mask, t, bases[std::countr_zero(mask)], stride);
  for (u32 tile = 0; !is_done && tile < fragment.tiles(); ++tile) {
    const Fragment::Position at = fragment.position(tile);
    for (u32 first = 0; first < elements; first += piece) {
      Lanes<u64> places;
      for (u32 lane = 0; lane < kWarpSize; ++lane) {
        const u64 row = at.row * 8 + lane / 4;
        const u64 column = (at.column * 4 + lane % 4) * elements + first;
        places[lane] = bases[lane] + (row * row_step + column * column_step) * bits / 8;
      }
      exec::resolve(context, op,
                    {op.space, piece_bytes, kStores ? exec::Intent::kWrite : exec::Intent::kRead},
                    mask, places);
      for (u32 done = 0; done < piece_bytes; done += register_bytes) {
        const u32 byte = first * bits / 8 + done;
        std::byte* held =
            context.lanes<std::byte>(
                registers[tile * fragment.registers_per_tile() + byte / register_bytes]) +
            byte % register_bytes;
        const auto move = [&](auto size) {
          for (u32 lane = 0; lane < kWarpSize; ++lane) {
            if ((mask & kLaneBit[lane]) == 0) continue;
            std::byte* own = held + std::size_t{lane} * register_bytes;
            std::byte* place = exec::host_pointer(places[lane] + done);
            std::memcpy(kStores ? place : own, kStores ? own : place, size);
          }
        };
        with_constant_size(std::min(piece_bytes, register_bytes), move);
      }
    }
  }
  for (u32 copy = fragment.registers(); !kStores && copy < op.result_count; ++copy) {
    exec::blend(context.lanes<u32>(registers[copy]),
                context.lanes<u32>(registers[copy % fragment.registers()]), mask);
  }
}

std::optional<Semantics> bind_transfer(const Modifiers& modifiers) {
  const Shape shape = Shape::of(modifiers);
  const auto role = static_cast<Role>(modifiers.choice({"a", "b"}));
  const Element element = element_named(modifiers.types()[0]);
  const Fragment fragment = Fragment::of(role, element, shape);
  const bool is_row_major = modifiers.has("row");
  const bool rows_are_columns =
      role == Role::kRight || (role == Role::kAccumulator && shape.n > 16);
  const Transfer t{fragment.role, is_row_major == rows_are_columns, element, fragment.tile_rows,
                   fragment.tile_columns};
  if (t.is_transposed && bits_of(element) < 8) return std::nullopt;

  const u32 rows = role == Role::kRight ? shape.k : shape.m;
  const u32 columns = role == Role::kLeft ? shape.k : shape.n;
  const Slot stride = optional_source(Type::kUnsigned, is_row_major ? columns : rows);
  const u8 count =
      role != Role::kAccumulator && element == Element::kF16 ? 8 : fragment.registers();
  const Space space = modifiers.space();
  Semantics semantics{.mode = std::bit_cast<u32>(t), .flow = Flow::kAligned, .space = space};
  if (modifiers.has("store")) {
    semantics.handlers = exec::vectorised<transfer<true>>();
    semantics.slots = {address(space), source(register_type(element), count), stride};
    semantics.cost = Cost(Unit::kAdd, fragment.tiles()).then(Unit::kStore);
    semantics.effect = Effect::kWrites;
  } else {
    semantics.handlers = exec::vectorised<transfer<false>>();
    semantics.slots = {result(register_type(element), count), address(space), stride};
    semantics.cost = Unit::kLoad;
    semantics.effect = Effect::kReads;
  }
  return semantics;
}

Semantics bind_product(const Modifiers& modifiers) {
  return multiply_accumulate(modifiers, Interface::kWmma);
}

struct Variant {
  u32 since;
  std::string shapes;
  std::string inputs;
  std::string accumulators;
  std::string product;  // the modifiers of wmma.mma
};

const Family kWmma{[](Table& table) {
  const std::string k16 = "(.m16n16k16|.m32n8k16|.m8n32k16)";
  const Variant variants[] = {
      {70, k16, ".f16", "(.f16|.f32)", "(.f16|.f32)(.f16|.f32)"},
      {72, k16, "(.s8|.u8)", ".s32", ".s32(.s8|.u8)(.s8|.u8).s32{.satfinite}"},
      {75, ".m8n8k32", "(.s4|.u4)", ".s32", ".s32(.s4|.u4)(.s4|.u4).s32{.satfinite}"},
      {75, ".m8n8k128", ".b1", ".s32", ".xor.popc.s32.b1.b1.s32"},
      {80, k16, ".bf16", ".f32", ".f32.bf16.bf16.f32"},
      {80, ".m16n16k8", ".tf32", ".f32", ".f32.tf32.tf32.f32"},
      {80, ".m8n8k4", ".f64", ".f64", "{.rn|.rz|.rm|.rp}.f64.f64.f64.f64"}};
  for (const Variant& variant : variants) {
    const std::string common = ".sync{.aligned}(.row|.col)" + variant.shapes;
    const std::string in_memory = common + "{.global|.shared|.shared::cta}";
    table.since(variant.since);
    table.add("wmma.load(.a|.b)" + in_memory + variant.inputs, bind_transfer);
    table.add("wmma.load.c" + in_memory + variant.accumulators, bind_transfer);
    table.add("wmma.store.d" + in_memory + variant.accumulators, bind_transfer);
    table.add("wmma.mma" + common + "(.row|.col)" + variant.product, bind_product);
  }
  table.since(80);
  table.add("wmma.mma.sync.aligned.row.col.m8n8k128.and.popc.s32.b1.b1.s32", bind_product);
}};

}  // namespace
}  // namespace warpsim::isa
