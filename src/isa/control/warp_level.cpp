// Shuffles, votes and the other operations across the lanes of a warp.
#include <algorithm>

#include "isa/lanewise.h"
#include "isa/vectors.h"

namespace warpsim::isa {
namespace {

enum class Shuffle : u8 { kUp, kDown, kButterfly, kIndex };

template <Shuffle kKind, u32 kWidth>
void shuffle(Context& context, const MicroOp& op, LaneMask mask) {
  const Reader<u32> value(context, op, 0);
  const Reader<u32> selector(context, op, 1);
  const Reader<u32> limits(context, op, 2);
  Lanes<u32> offered;  // a lane that does not take part offers 0
  Lanes<u32> from;
  LaneMask in_range = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    offered[lane] = value[lane] & exec::ones_if_in<u32>(mask, lane);
    const u32 b = selector[lane] % kWarpSize;
    const u32 segment = limits[lane] >> 8 & 31;
    const auto bound = static_cast<s32>((lane & segment) | (limits[lane] & 31 & ~segment));
    const auto wanted =
        static_cast<s32>(kKind == Shuffle::kUp          ? lane - b
                         : kKind == Shuffle::kDown      ? lane + b
                         : kKind == Shuffle::kButterfly ? lane ^ b
                                                        : (lane & segment) | (b & ~segment));
    const bool is_valid = kKind == Shuffle::kUp ? wanted >= bound : wanted <= bound;
    from[lane] = is_valid ? wanted : lane;
    in_range |= kLaneBit[lane] & (is_valid ? ~0U : 0);
  }
  Lanes<u32> taken;
  permute<kWidth>(offered, from, taken);
  write_lanes<u32>(context, op.result(), mask, [&](u32 lane) { return taken[lane]; });
  if (op.result_count > 1) context.set_predicate(op.result(1), in_range, mask);
}

template <Shuffle kKind>
struct Shuffling {
  template <u32 kWidth>
  struct Kernel {
    static void run(Context& context, const MicroOp& op, LaneMask mask) {
      shuffle<kKind, kWidth>(context, op, mask);
    }
  };
};

// Calls `use(members)` once for each set of lanes that gave the same member mask.
template <class Use>
void for_each_team(const Context& context, const MicroOp& op, LaneMask mask, Use use) {
  const Reader<u32> named(context, op, op.source_count - 1);
  while (mask != 0) {
    const u32 own = named[std::countr_zero(mask)];
    LaneMask team = 0;
    for (u32 lane = 0; lane < kWarpSize; ++lane) team |= kLaneBit[lane] & -u32{named[lane] == own};
    use(team & mask, own);
    mask &= ~team;
  }
}

void broadcast(const Context& context, exec::Operand result, LaneMask lanes, u32 value) {
  write_lanes<u32>(context, result, lanes, [value](u32) { return value; });
}

enum class Vote : u8 { kAll, kAny, kUniform, kBallot };

void vote(Context& context, const MicroOp& op, LaneMask mask) {
  const LaneMask votes = context.predicate(op.source());
  for_each_team(context, op, mask, [&](LaneMask team, LaneMask named) {
    const LaneMask voters = mask & named;
    const LaneMask yes = votes & voters;
    const auto kind = static_cast<Vote>(op.mode);
    if (kind == Vote::kBallot) return broadcast(context, op.result(), team, yes);
    const bool outcome =
        kind == Vote::kAny ? yes != 0 : yes == voters || (kind == Vote::kUniform && yes == 0);
    context.set_predicate(op.result(), outcome ? kAllLanes : 0, team);
  });
}

template <class T, bool kAll>
void match(Context& context, const MicroOp& op, LaneMask mask) {
  const Reader<T> value(context, op, 0);
  const Reader<u32> named(context, op, 1);
  Lanes<u32> found{};
  LaneMask unanimous = 0;
  for (const u32 lane : SetBits(mask)) {
    const LaneMask members = mask & named[lane];
    for (const u32 other : SetBits(members))
      found[lane] |= value[other] == value[lane] ? kLaneBit[other] : 0;
    if (found[lane] == members) {
      unanimous |= kLaneBit[lane];
    } else if (kAll) {
      found[lane] = 0;
    }
  }
  write_lanes<u32>(context, op.result(), mask, [&found](u32 lane) { return found[lane]; });
  if (op.result_count > 1) context.set_predicate(op.result(1), unanimous, mask);
}

template <class T, class F>
void reduce(Context& context, const MicroOp& op, LaneMask mask) {
  const Reader<T> value(context, op, 0);
  for_each_team(context, op, mask, [&](LaneMask team, LaneMask) {
    T total = value[std::countr_zero(team)];
    for (const u32 lane : SetBits(team & (team - 1))) total = F{}(total, value[lane]);
    broadcast(context, op.result(), team, total);
  });
}

void elect(Context& context, const MicroOp& op, LaneMask mask) {
  for_each_team(context, op, mask, [&](LaneMask team, LaneMask) {
    broadcast(context, op.result(), team, std::countr_zero(team));
    if (op.result_count > 1) context.set_predicate(op.result(1), team & -team, team);
  });
}

Semantics collective(const exec::Handlers& handlers, std::vector<Slot> slots, u32 mode = 0) {
  slots.push_back(kMemberMask);
  return {.handlers = handlers,
          .slots = std::move(slots),
          .mode = mode,
          .flow = Flow::kCollective,
          .effect = Effect::kUsesLanes};
}

constexpr Slot kWordResult = result(Type::kUnsigned);
constexpr Slot kWord = source(Type::kUnsigned);

// Without `.sync`, as before Volta, it is for the lanes that are there and waits for none.
Semantics among_active_lanes(Semantics semantics) {
  semantics.slots.back() = optional_source(Type::kUnsigned, kAllLanes);
  semantics.flow = Flow::kNext;
  return semantics;
}

template <Shuffle kKind>
void add_shuffle(Table& table, const std::string& name) {
  table.add("shfl{.sync}" + name + ".b32", [](const Modifiers& modifiers) {
    const Semantics semantics = collective(by_width<Shuffling<kKind>::template Kernel>(),
                                           {kWordResult, kSecondResult, kWord, kWord, kWord})
                                    .costing(Unit::kShuffle);
    return modifiers.has("sync") ? semantics : among_active_lanes(semantics);
  });
}

template <class T, class F>
void add_reduction(Table& table, const std::string& modifiers, F /*function*/) {
  table.add("redux.sync" + modifiers, Cost(Unit::kSpecial).then(Unit::kAdd),
            collective(exec::scalar(reduce<T, F>), {kWordResult, kWord}));
}

const Family kWarpLevel{[](Table& table) {
  add_shuffle<Shuffle::kUp>(table, ".up");
  add_shuffle<Shuffle::kDown>(table, ".down");
  add_shuffle<Shuffle::kButterfly>(table, ".bfly");
  add_shuffle<Shuffle::kIndex>(table, ".idx");
  const auto bind_vote = [](const Modifiers& modifiers) {
    const Slot outcome = result(modifiers.has("ballot") ? Type::kUnsigned : Type::kPredicate);
    const Semantics semantics =
        collective(exec::vectorised<vote>(), {outcome, source(Type::kPredicate)},
                   modifiers.choice({"all", "any", "uni", "ballot"}))
            .costing(Unit::kCondition);
    return modifiers.has("sync") ? semantics : among_active_lanes(semantics);
  };
  table.add("vote{.sync}(.all|.any|.uni).pred", bind_vote);
  table.add("vote{.sync}.ballot.b32", bind_vote);
  for_types<u32, u64>([&]<class T>(T, const TypeNames& t) {
    const Slot value = source(kTypeOf<T>);
    table.add("match.any.sync" + t.bits, Unit::kShuffle,
              collective(exec::scalar(match<T, false>), {kWordResult, value}));
    table.add("match.all.sync" + t.bits, Unit::kShuffle,
              collective(exec::scalar(match<T, true>), {kWordResult, kSecondResult, value}));
  });
  table.add("activemask.b32", Unit::kInteger,
            {.handlers = exec::scalar([](Context& context, const MicroOp& op, LaneMask mask) {
               broadcast(context, op.result(), mask, mask);
             }),
             .slots = {kWordResult},
             .effect = Effect::kUsesLanes});
  Semantics synchronise = collective(exec::scalar([](Context&, const MicroOp&, LaneMask) {}), {});
  synchronise.effect = Effect::kOrders;
  table.add("bar.warp.sync", Unit::kUniform, synchronise);

  table.since(80);
  add_reduction<u32>(table, ".add(.u32|.s32)", std::plus<>());
  add_reduction<u32>(table, ".and.b32", std::bit_and<>());
  add_reduction<u32>(table, ".or.b32", std::bit_or<>());
  add_reduction<u32>(table, ".xor.b32", std::bit_xor<>());
  for_types<u32, s32>([&]<class T>(T, const TypeNames& t) {
    add_reduction<T>(table, ".min" + t.own, [](T a, T b) { return std::min(a, b); });
    add_reduction<T>(table, ".max" + t.own, [](T a, T b) { return std::max(a, b); });
  });
  table.since(90);
  table.add("elect.sync", Unit::kInteger,
            collective(exec::scalar(elect), {kWordResult, kSecondResult}));
}};

}  // namespace
}  // namespace warpsim::isa
