// Texture fetches, a warp at a time. The operands are in the shape that ptx/textures.h gives them.
#include "base/log.h"
#include "exec/grid.h"
#include "isa/float/formats.h"
#include "isa/texture/addressing.h"
#include "isa/texture/filtering.h"
#include "isa/texture/level_of_detail.h"
#include "isa/texture/texel_reader.h"

namespace warpsim::isa {
namespace {

using exec::Descriptor;

enum class Method : u8 { kBase, kLevel, kGradients, kByIndex, kGather };
enum class Results : u8 { kWords, kHalves, kPairs };

// It is the micro-op's mode.
struct Fetch {
  Geometry geometry;
  Method method;
  Results results;
  u8 component;  // of a gather
};

u32 result_words(Results results) { return results == Results::kPairs ? 2 : 4; }

constexpr u32 kCoordinates = 2;  // the first of them, among the sources
constexpr u32 kDetail = kCoordinates + 4;

void read_lookup(const Context& context, const MicroOp& op, bool has_own_sampler, Lookup& lookup) {
  const auto fetch = std::bit_cast<Fetch>(op.mode);
  const auto words = [&](u32 source) { return context.lanes<u32>(op.source(source)); };
  // The hardware keeps only so many bits of an offset.
  const auto read_offsets = [&](u32 axis, u32 source, u32 first_bit) {
    const u32 unused = fetch.method == Method::kGather ? 26 : 28;
    const u32* offsets = words(op.source_count - 4 + source);
    for (u32 lane = 0; lane < kWarpSize; ++lane)
      lookup.offsets[axis][lane] =
          static_cast<s32>(offsets[lane] << (unused - first_bit)) >> unused;
  };
  lookup.geometry = fetch.geometry;
  lookup.is_by_index = fetch.method == Method::kByIndex;
  u32 next = kCoordinates;
  if (is_layered(fetch.geometry)) lookup.layer = words(next++);
  for (u32 axis = 0; axis < axes_of(fetch.geometry); ++axis) {
    lookup.at[axis] = words(next++);
    read_offsets(axis, axis, 0);
  }
  // CUDA samples a row as the top edge of a plane, which shows where a border is filtered in.
  if (fetch.geometry == Geometry::k1d && has_own_sampler && !lookup.is_by_index) {
    static constexpr Lanes<u32> kZeros{};
    lookup.geometry = Geometry::k2d;
    lookup.at[1] = kZeros.data();
    // The assembler does not mask a row's offset, so its next bits move along the plane.
    read_offsets(1, 0, 4);
  }
}

// In 256ths. No bias moves a fetch that gives no level.
[[gnu::noinline]] void find_levels(const Context& context, const MicroOp& op,
                                   const Sampling& sampling, LaneMask lanes, Lanes<u32>& levels) {
  const Method method = std::bit_cast<Fetch>(op.mode).method;
  levels.fill(bounded_level(sampling, 0));
  if (method == Method::kBase) return;
  for (const u32 lane : SetBits(lanes)) {
    const auto real = [&](u32 source) { return Reader<f32>(context, op, source)[lane]; };
    const auto vector = [&](u32 first) {
      return Vector{real(first), real(first + 1), real(first + 2)};
    };
    const f32 level = method == Method::kLevel ? real(kDetail)
                                               : level_of_gradients(sampling, lane, vector(kDetail),
                                                                    vector(kDetail + 4));
    levels[lane] = bounded_level(sampling, level + sampling.sampler.level_bias);
  }
}

void write_results(const Context& context, const MicroOp& op, LaneMask lanes, WarpTexels& texels) {
  const Results results = std::bit_cast<Fetch>(op.mode).results;
  if (results != Results::kWords) {
    for (Lanes<u32>& values : texels) {
      for (const u32 lane : SetBits(lanes))
        values[lane] = kHalf.encode(from_stored<f32>(values[lane]));
    }
  }
  if (results == Results::kPairs) {
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      texels[0][lane] |= texels[1][lane] << 16;
      texels[1][lane] = texels[2][lane] | texels[3][lane] << 16;
    }
  }
  for (u32 i = 0; i < result_words(results); ++i)
    write_lanes<u32>(context, op.result(i), lanes, [&](u32 lane) { return texels[i][lane]; });
}

void fetch_selection(Context& context, const MicroOp& op, const Sampling& sampling,
                     const Selection& selection) {
  const exec::Simd simd = context.grid->kernel().simd;
  std::array<Tap, kMostTaps> room;
  const std::span<Tap> taps = locate_taps(simd, sampling, selection, room.data());
  read_taps(context, op, sampling, taps);
  WarpTexels texels;
  // A gather gives one component of each texel, anticlockwise from the bottom left.
  constexpr std::array<u32, 4> kGathered{2, 3, 1, 0};
  const bool gathers = selection.pattern == Pattern::kSquare;
  for (u32 i = 0; i < 4; ++i) {
    component_of(simd, sampling.texture, gathers ? std::bit_cast<Fetch>(op.mode).component : i,
                 gathers ? taps.subspan(kGathered[i], 1) : taps, texels[i]);
  }
  write_results(context, op, selection.lanes, texels);
}

// For lanes with one texture and one sampler. Returns the passes that they take.
u32 fetch_from(Context& context, const MicroOp& op, const Descriptor& texture, LaneMask lanes) {
  const Method method = std::bit_cast<Fetch>(op.mode).method;
  const u32 first = std::countr_zero(lanes);
  const u64 sampler = context.lanes<u64>(op.source(1))[first];
  const bool is_own = sampler == context.lanes<u64>(op.source(0))[first];
  Lookup lookup;
  read_lookup(context, op, is_own, lookup);
  const Sampling sampling(texture,
                          is_own ? texture.sampler : sampler_of(context, op, first, sampler),
                          is_own, lookup, lanes);
  Lanes<u32> levels{};
  const bool has_levels = texture.levels > 1 && method <= Method::kGradients;
  if (has_levels) find_levels(context, op, sampling, lanes, levels);
  // Lanes go together if they read the same level, or the same two.
  Lanes<u32> pairs;
  for (u32 lane = 0; lane < kWarpSize; ++lane)
    pairs[lane] = levels[lane] / kWholeWeight + (levels[lane] + kWholeWeight - 1) / kWholeWeight;
  while (lanes != 0) {
    const u32 level = levels[std::countr_zero(lanes)];
    const bool blends = level % kWholeWeight != 0;
    const bool filters = blends || sampling.sampler.filter == exec::Filter::kLinear;
    const LaneMask alike = has_levels ? lanes_like_first(pairs.data(), lanes) : lanes;
    const Selection selection{method == Method::kGather        ? Pattern::kSquare
                              : filters && !lookup.is_by_index ? Pattern::kWeighted
                                                               : Pattern::kSingle,
                              alike, level / kWholeWeight, blends ? levels.data() : nullptr};
    fetch_selection(context, op, sampling, selection);
    lanes &= ~selection.lanes;
  }
  return sampling.rounds() * (lookup.is_by_index ? kPassesByIndex : kPassesBySampling);
}

[[gnu::noinline]] void fetch_from_nothing(const Context& context, const MicroOp& op,
                                          LaneMask lanes) {
  log::warning_once(
      "a kernel fetched from a texture that does not exist or is not bound; as on hardware, it "
      "gets zeros");
  WarpTexels zeros{};
  write_results(context, op, lanes, zeros);
}

void run_fetch(Context& context, const MicroOp& op, LaneMask mask) {
  const u64* handles = context.lanes<u64>(op.source(0));
  const u64* samplers = context.lanes<u64>(op.source(1));
  u32 passes = 0;
  for (LaneMask rest = mask; rest != 0;) {
    const LaneMask lanes = lanes_like_first(samplers, lanes_like_first(handles, rest));
    if (const Descriptor* texture = find_image(context, handles[std::countr_zero(lanes)])) {
      passes = std::max(passes, fetch_from(context, op, *texture, lanes));
    } else {
      fetch_from_nothing(context, op, lanes);
    }
    rest &= ~lanes;
  }
  const u32 count = result_words(std::bit_cast<Fetch>(op.mode).results);
  // No memory here is sparse, so every texel is resident.
  if (op.result_count > count) context.set_predicate(op.result(count), kAllLanes, mask);
  if (context.trace != nullptr) context.trace->records.back().passes += passes;
}

Cost cost_of(const Fetch& fetch) {
  Cost cost;
  if (fetch.geometry >= Geometry::kCube)
    cost = cost.then(Unit::kInteger, 2).then(Unit::kSpecial).beside(Unit::kFp32, 3);
  if (is_layered(fetch.geometry)) cost = cost.then(Unit::kInteger, 2);
  return cost.beside(Unit::kFp16, fetch.results == Results::kWords ? 0 : 2)
      .then(fetch.method == Method::kByIndex ? Unit::kTexture : Unit::kSample);
}

std::optional<Semantics> bind_fetch(const Modifiers& modifiers) {
  const bool by_index = modifiers.types()[1] == "s32";
  const u32 component = modifiers.choice({"r", "g", "b", "a"});
  const Fetch fetch{geometry_of(modifiers),
                    component < 4            ? Method::kGather
                    : modifiers.has("level") ? Method::kLevel
                    : modifiers.has("grad")  ? Method::kGradients
                    : by_index               ? Method::kByIndex
                                             : Method::kBase,
                    static_cast<Results>((modifiers.choice({"f16", "f16x2"}) + 1) % 3),
                    static_cast<u8>(component)};
  if (by_index && (fetch.method != Method::kByIndex || fetch.geometry >= Geometry::kCube))
    return std::nullopt;

  std::vector<Slot> slots{result(Type::kUnsigned, result_words(fetch.results)), kSecondResult,
                          source(Type::kWide), source(Type::kWide)};
  for (u32 i = 0; i < 4; ++i) {
    const bool is_whole = by_index || (i == 0 && is_layered(fetch.geometry));
    slots.push_back(source(is_whole ? Type::kSigned : Type::kFloat));
  }
  if (fetch.method == Method::kLevel) slots.push_back(source(Type::kFloat));
  if (fetch.method == Method::kGradients) slots.insert(slots.end(), 2, source(Type::kFloat, 4));
  slots.push_back(source(Type::kSigned, 4));
  // No sampler of CUDA's or OpenCL's compares depths, so the hardware ignores a reference value.
  slots.push_back(kHint);
  return Semantics{.handlers = exec::vectorised<run_fetch>(),
                   .slots = std::move(slots),
                   .cost = cost_of(fetch),
                   .mode = std::bit_cast<u32>(fetch),
                   .effect = Effect::kReadsConstants};
}

const Family kTexture{[](Table& table) {
  const std::string fetch = "tex{.base|.level|.grad}(.1d|.2d|.3d|.a1d|.a2d|.cube|.acube)";
  table.add(fetch + ".v4(.u32|.s32|.f16|.f32)(.s32|.f32)", bind_fetch);
  table.add(fetch + ".v2.f16x2(.s32|.f32)", bind_fetch);
  table.add("tld4(.r|.g|.b|.a)(.2d|.a2d|.cube|.acube).v4(.u32|.s32|.f32).f32", bind_fetch);
}};

}  // namespace
}  // namespace warpsim::isa
