// Moves and packing. The assembler makes nearly all of them vanish.
#include <algorithm>

#include "isa/lanewise.h"

namespace warpsim::isa {
namespace {

void move_predicate(Context& context, const MicroOp& op, LaneMask mask) {
  context.set_predicate(op.result(), context.predicate(op.source()), mask);
}

// Results cannot overlap the source, which has another width.
void split_wide(Context& context, const MicroOp& op, LaneMask mask) {
  const Reader<u64> whole(context, op, 0);
  write_lanes<u32>(context, op.result(0), mask, [whole](u32 lane) -> u32 { return whole[lane]; });
  write_lanes<u32>(context, op.result(1), mask,
                   [whole](u32 lane) -> u32 { return whole[lane] >> 32; });
}

void split_word(Context& context, const MicroOp& op, LaneMask mask) {
  Lanes<u32> whole;
  std::copy_n(context.lanes<u32>(op.source()), kWarpSize, whole.begin());
  write_lanes<u32>(context, op.result(0), mask,
                   [&whole](u32 lane) { return whole[lane] & 0xFFFF; });
  write_lanes<u32>(context, op.result(1), mask, [&whole](u32 lane) { return whole[lane] >> 16; });
}

// Reads all elements first, since a move may permute them.
template <class T>
void move_vector(Context& context, const MicroOp& op, LaneMask mask) {
  Lanes<T> elements[4];
  for (u32 i = 0; i < op.source_count; ++i)
    std::copy_n(context.lanes<T>(op.source(i)), kWarpSize, elements[i].begin());
  for (u32 i = 0; i < op.result_count; ++i)
    exec::blend(context.lanes<T>(op.result(i)), elements[i].data(), mask);
}

Semantics vector_move(Type type, u8 count) {
  return {exec::scalar(width_of(type) == exec::Width::kWide ? move_vector<u64> : move_vector<u32>),
          {result(type, count), source(type, count)}};
}

template <class Whole, class Part, std::size_t kCount = sizeof(Whole) / sizeof(Part)>
Semantics unpack() {
  return with_slots(
      per_lane([](Whole whole) { return std::bit_cast<std::array<Part, kCount>>(whole); }),
      {result(Type::kUnsigned, kCount), source(kTypeOf<Whole>)});
}

Semantics pack(Semantics semantics) {
  const Slot parts = source(Type::kUnsigned, semantics.slots.size() - 1);
  const Slot whole = semantics.slots[0];
  return with_slots(std::move(semantics), {whole, parts});
}

void define_moves(Table& table) {
  const Semantics word = lanewise([](u32 a) { return a; });
  const Semantics wide = lanewise([](u64 a) { return a; });
  table.add("mov(.b16|.u16|.s16|.b32|.u32|.s32)", {}, word);
  table.add("mov(.b64|.u64|.s64)", {}, wide);
  table.add("mov.f32", {}, with_slots(word, {result(Type::kFloat), source(Type::kFloat)}));
  table.add("mov.f64", {}, with_slots(wide, {result(Type::kDouble), source(Type::kDouble)}));
  table.add("mov.pred", {},
            {exec::scalar(move_predicate), {result(Type::kPredicate), source(Type::kPredicate)}});

  table.add("mov.b64", {}, pack(lanewise([](u32 low, u32 high) { return u64{high} << 32 | low; })));
  table.add("mov.b32", Unit::kInteger,
            pack(lanewise([](u32 low, u32 high) { return high << 16 | (low & 0xFFFF); })));
  table.add("mov.b16", Unit::kInteger,
            pack(per_lane([](u8 low, u8 high) -> u32 { return high << 8 | low; })));
  table.add("mov.b64", {Unit::kInteger, 2}, pack(per_lane([](u16 a, u16 b, u16 c, u16 d) {
              return std::bit_cast<u64>(std::array{a, b, c, d});
            })));
  table.add("mov.b32", {Unit::kInteger, 3}, pack(per_lane([](u8 a, u8 b, u8 c, u8 d) {
              return std::bit_cast<u32>(std::array{a, b, c, d});
            })));
  table.add("mov.b64", {},
            {exec::vectorised<split_wide>(), {result(Type::kUnsigned, 2), source(Type::kWide)}});
  table.add(
      "mov.b32", {},
      {exec::vectorised<split_word>(), {result(Type::kUnsigned, 2), source(Type::kUnsigned)}});
  table.add("mov.b16", Unit::kInteger, unpack<u16, u8>());
  table.add("mov.b64", {}, unpack<u64, u16>());
  table.add("mov.b32", {Unit::kInteger, 3}, unpack<u32, u8>());
}

// A 128-bit register is a vector of two wide ones.
void define_vectors(Table& table) {
  table.add("mov(.v2|.v4)(.b16|.u16|.s16|.b32|.u32|.s32|.f32|.b64|.u64|.s64|.f64)",
            [](const Modifiers& modifiers) {
              const Type type = modifiers.has("f32")                   ? Type::kFloat
                                : modifiers.has("f64")                 ? Type::kDouble
                                : modifiers.types()[0].ends_with("64") ? Type::kWide
                                                                       : Type::kUnsigned;
              return vector_move(type, modifiers.has("v2") ? 2 : 4);
            });
  table.since(70);
  table.add("mov.b128", {}, vector_move(Type::kWide, 2));
  table.add("mov.b128", {},
            with_slots(per_lane([](u32 a, u32 b, u32 c, u32 d) {
                         return std::bit_cast<std::array<u64, 2>>(std::array{a, b, c, d});
                       }),
                       {result(Type::kWide, 2), source(Type::kUnsigned, 4)}));
  table.add("mov.b128", {},
            with_slots(per_lane([](u64 low, u64 high) {
                         return std::bit_cast<std::array<u32, 4>>(std::array{low, high});
                       }),
                       {result(Type::kUnsigned, 4), source(Type::kWide, 2)}));
  table.since(0);
}

void frame_address(Context& context, const MicroOp& op, LaneMask mask) {
  const u64 base = context.stack_base;
  write_lanes<u64>(context, op.result(), mask, [base](u32) { return base; });
}

const Family kMove{[](Table& table) {
  define_moves(table);
  define_vectors(table);
  // Made by lowering. `frame` is where the running function's frame starts in local memory.
  table.add("frame", Unit::kAdd, {exec::scalar(frame_address), {result(Type::kWide)}});
  const exec::Handlers idle = exec::scalar([](Context&, const MicroOp&, LaneMask) {});
  table.add("nothing", {}, {idle});
  for (const char* name : {"await_load", "await_readers"})
    table.add(name, {}, {.handlers = idle, .flow = Flow::kAwait});
}};

}  // namespace
}  // namespace warpsim::isa
