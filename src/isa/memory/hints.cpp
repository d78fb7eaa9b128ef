// Instructions and modifiers that let the hardware be faster and never change a result.
#include "isa/memory/hints.h"

#include "exec/access.h"
#include "isa/control/ordering.h"

namespace warpsim::isa {
namespace {

using exec::CachePolicy;
using exec::Eviction;

void do_nothing(Context& /*context*/, const MicroOp& /*op*/, LaneMask /*mask*/) {}

Semantics hint(std::vector<Slot> slots) {
  return {.handlers = exec::scalar(do_nothing),
          .slots = std::move(slots),
          .effect = Effect::kUsesLanes};
}

Semantics ignored(std::vector<Slot> slots) {
  Semantics semantics = hint(std::move(slots)).costing(Unit::kStore);
  semantics.doubt = exec::Doubt::kIgnoredHint;
  return semantics;
}

// It asks for whole lines, and passes over addresses that are not in global memory.
void prefetch(Context& context, const MicroOp& op, LaneMask mask) {
  if (context.trace == nullptr) return;
  Lanes<u64> addresses;
  Lanes<u64> physical{};
  exec::load_addresses(context, op, addresses);
  for (const u32 lane : SetBits(mask)) {
    physical[lane] = context.pages->translate(addresses[lane], 1);
    if (physical[lane] == 0) mask &= ~kLaneBit[lane];
  }
  if (mask == 0) return;
  context.addresses->global(*context.trace, addresses, physical, {mask, 1, exec::Intent::kWrite});
  exec::pause_if_trace_is_full(context);
}

// The mode of `createpolicy` is its primary priority, with this bit for the secondary.
constexpr u32 kRestGoesFirst = 4;

Eviction primary_of(const MicroOp& op) { return static_cast<Eviction>(op.mode % kRestGoesFirst); }

void policy_of_fraction(Context& context, const MicroOp& op, LaneMask mask) {
  const Reader<f32> fractions(context, op, 0);
  for (const u32 lane : SetBits(mask)) {
    context.lanes<u64>(op.result())[lane] =
        CachePolicy::of_fraction(primary_of(op), op.mode >= kRestGoesFirst, fractions[lane]).bits;
  }
}

void policy_of_range(Context& context, const MicroOp& op, LaneMask mask) {
  Lanes<u64> addresses;
  exec::load_addresses(context, op, addresses);
  const Reader<u32> primary_bytes(context, op, 1);
  const Reader<u32> total_bytes(context, op, 2);
  for (const u32 lane : SetBits(mask)) {
    context.lanes<u64>(op.result())[lane] =
        CachePolicy::of_range(primary_of(op), op.mode >= kRestGoesFirst, addresses[lane],
                              primary_bytes[lane], total_bytes[lane])
            .bits;
  }
}

Eviction eviction_named(std::string_view word) {
  return word == "L2::evict_first"    ? Eviction::kFirst
         : word == "L2::evict_last"   ? Eviction::kLast
         : word == "L2::evict_normal" ? Eviction::kDemote
                                      : Eviction::kNormal;
}

Semantics creating(exec::Handler handler, const Modifiers& modifiers, std::vector<Slot> slots) {
  std::vector<Eviction> named;
  for (const std::string_view word : modifiers.words()) {
    if (word.starts_with("L2::")) named.push_back(eviction_named(word));
  }
  named.resize(2);
  return {.handlers = exec::scalar(handler),
          .slots = std::move(slots),
          .cost = Unit::kUniform,
          .mode = static_cast<u32>(named[0]) | (named[1] == Eviction::kFirst ? kRestGoesFirst : 0)};
}

const Family kHints{[](Table& table) {
  // A prefetch to L1 also gets no further than L2 (calibrate/hints.cu).
  table.add("prefetch{.global|.local}(.L1|.L2|.L2::evict_last|.L2::evict_normal)",
            [](const Modifiers& modifiers) {
              if (modifiers.has("local")) return ignored({address(Space::kGeneric)});
              Semantics semantics = hint({address(Space::kGeneric)}).costing(Unit::kStore);
              semantics.handlers = exec::scalar(prefetch);
              semantics.hints.is_prefetch = true;
              return hinted(std::move(semantics), modifiers);
            });
  table.add("prefetchu.L1", Unit::kAdd, hint({address(Space::kGeneric)}));
  const Slot number = source(Type::kUnsigned);
  table.add("pmevent{.mask}", Unit::kUniform, hint({number}));

  table.since(80);
  const std::string priorities =
      "{.L2::evict_last|.L2::evict_normal|.L2::evict_first|.L2::evict_unchanged}"
      "{.L2::evict_first|.L2::evict_unchanged}.b64";
  table.add("createpolicy.fractional" + priorities, [](const Modifiers& modifiers) {
    return creating(policy_of_fraction, modifiers,
                    {result(Type::kWide), optional_source(Type::kFloat, std::bit_cast<u32>(1.0F))});
  });
  table.add("createpolicy.range{.global}" + priorities, [number](const Modifiers& modifiers) {
    return creating(policy_of_range, modifiers,
                    {result(Type::kWide), address(Space::kGlobal), number, number});
  });
  table.add("createpolicy.cvt.L2.b64", Unit::kUniform,
            per_lane([](u64 property) { return property; }));
  table.add("applypriority{.global}.L2::evict_normal", Unit::kStore,
            ignored({address(Space::kGlobal), number}));
  // What was discarded may read as anything, and so as what it was.
  table.add("discard{.global}.L2", Unit::kStore, ignored({address(Space::kGlobal), number}));

  table.since(90);
  // Only the cycle model lets the grids of a stream overlap, and it acts on these two.
  table.add("griddepcontrol.launch_dependents", Unit::kAllowGrid,
            ordering(do_nothing, Flow::kNext));
  table.add("griddepcontrol.wait", Unit::kAwaitGrid, ordering(do_nothing, Flow::kOrdered));
  table.add("prefetch{.const|.param}.tensormap", Unit::kUniform, hint({address(Space::kGeneric)}));
  // A block's registers are all its own from its start, however its warps share them out.
  table.add("setmaxnreg(.inc|.dec).sync.aligned.u32", Unit::kUniform, hint({number}));
}};

}  // namespace

Semantics hinted(Semantics semantics, const Modifiers& modifiers) {
  exec::CacheHints& hints = semantics.hints;
  if (modifiers.has("prefetch")) hints.is_prefetch = true;
  hints.fetch =
      static_cast<exec::FetchSize>((modifiers.choice({"L2::64B", "L2::128B", "L2::256B"}) + 1) % 4);
  hints.skips_l1 = modifiers.has("L1::no_allocate");
  // What gets no place in L1 also goes first in L2 (calibrate/hints.cu).
  if (modifiers.has("cs") || modifiers.has("lu") || hints.skips_l1)
    hints.eviction = Eviction::kFirst;
  for (const std::string_view word : modifiers.words()) {
    if (word.starts_with("L2::evict")) hints.eviction = eviction_named(word);
  }
  if (modifiers.has("L1::evict_first") || modifiers.has("L1::evict_last"))
    semantics.doubt = exec::Doubt::kIgnoredHint;
  hints.has_policy = modifiers.has("L2::cache_hint");
  if (hints.has_policy) semantics.slots.push_back(kPolicy);
  return semantics;
}

}  // namespace warpsim::isa
