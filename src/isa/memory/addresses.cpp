// Addresses between spaces, and between the blocks of a cluster.
#include "exec/block.h"
#include "isa/lanewise.h"

namespace warpsim::isa {
namespace {

using exec::generic_of_shared;
using exec::kSharedWindow;
using exec::shared_of_generic;

// `F(block, address)` or `F(block, address, rank)` gives the value.
template <class F, class Address, class... Rank>
void compute(Context& context, const MicroOp& op, LaneMask mask) {
  for (const u32 lane : SetBits(mask)) {
    write_lane(context, op.result(), lane,
               F{}(*context.block, Reader<Address>(context, op, 0)[lane],
                   Reader<Rank>(context, op, 1)[lane]...));
  }
}

template <class... Sources, class F>
Semantics within_block(F /*function*/) {
  using Result = std::invoke_result_t<F, const exec::Block&, Sources...>;
  return {.handlers = exec::scalar(compute<F, Sources...>),
          .slots = {result(kTypeOf<Result>), source(kTypeOf<Sources>)...},
          .effect = Effect::kReadsConstants};
}

u64 window_of(Space space) {
  return space == Space::kLocal       ? exec::kLocalWindow
         : space == Space::kParameter ? exec::kParameterWindow
                                      : 0;
}

void define_windows(Table& table) {
  table.add("cvta{.to}(.global|.const|.local|.param|.param::entry).u64",
            [](const Modifiers& modifiers) -> Semantics {
              const u64 window = window_of(modifiers.space());
              if (window == 0) return lanewise([](u64 a) { return a; });
              if (modifiers.has("to")) return lanewise([](u64 a) { return a & 0xFFFF'FFFF; });
              return lanewise([](Mode high, u64 a) { return (u64{high.bits} << 32) + a; })
                  .with_mode(window >> 32)
                  .costing(Unit::kAdd);
            });
  table.add("isspacep(.local|.param|.param::entry)", [](const Modifiers& modifiers) {
    return per_lane([](Mode high, u64 a) { return a >> 32 == high.bits; })
        .with_mode(window_of(modifiers.space()) >> 32)
        .costing({Unit::kInteger, 2});
  });
  // The window of the parameters lies within global memory.
  table.add("isspacep.global", {Unit::kInteger, 2}, per_lane([](u64 a) {
              return exec::window_of(a) != kSharedWindow &&
                     exec::window_of(a) != exec::kLocalWindow;
            }));
}

void define_shared(Table& table) {
  using exec::Block;
  const std::string spaces = "(.shared|.shared::cta|.shared::cluster).u64";
  table.add("cvta" + spaces, Unit::kAdd, within_block<u64>([](const Block& block, u64 a) {
              return generic_of_shared(block, a);
            }));
  table.add("cvta.to" + spaces, {}, within_block<u64>([](const Block& block, u64 a) -> u64 {
              return shared_of_generic(block, a);
            }));
  table.add("isspacep(.shared|.shared::cta)", {Unit::kInteger, 2},
            within_block<u64>([](const Block& block, u64 a) {
              return exec::window_of(a) == kSharedWindow &&
                     block.rank_of(shared_of_generic(block, a)) == block.rank();
            }));

  table.since(90);
  table.add("isspacep.shared::cluster", {Unit::kInteger, 2},
            per_lane([](u64 a) { return exec::window_of(a) == kSharedWindow; }));
  table.add("mapa.shared::cluster.u32", Unit::kInteger,
            within_block<u32, u32>(
                [](const Block& block, u32 a, u32 rank) { return block.address_in(rank, a); }));
  table.add("mapa.shared::cluster.u64", Unit::kInteger,
            within_block<u64, u32>([](const Block& block, u64 a, u32 rank) -> u64 {
              return block.address_in(rank, a);
            }));
  table.add("mapa.u64", {Unit::kInteger, 2},
            within_block<u64, u32>([](const Block& block, u64 a, u32 rank) {
              return generic_of_shared(block, block.address_in(rank, a));
            }));
  table.add("getctarank{.shared::cluster}(.u32|.u64)", Unit::kInteger,
            within_block<u32>([](const Block& block, u32 a) { return block.rank_of(a); }));
}

const Family kAddresses{[](Table& table) {
  define_windows(table);
  define_shared(table);
}};

}  // namespace
}  // namespace warpsim::isa
