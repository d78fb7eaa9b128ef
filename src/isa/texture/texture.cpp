// Texture fetches, and the queries of textures, samplers and surfaces. The operands are in the
// shape that ptx/textures.h gives them.
#include "base/log.h"
#include "isa/float/formats.h"
#include "isa/texture/direct_fetch.h"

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

constexpr u32 kCoordinates = 2;  // the first of them, among the sources
constexpr u32 kDetail = kCoordinates + 4;

u32 passes_of(const Fetch& fetch, const Sampling& sampling) {
  return sampling.rounds() *
         (fetch.method == Method::kByIndex ? kPassesByIndex : kPassesBySampling);
}

// Returns false, having done nothing, unless the lanes share a texture and fetch_directly() can.
bool fetch_for_warp(Context& context, const MicroOp& op, LaneMask mask, TexelReader& reader,
                    u32& passes) {
  const auto fetch = std::bit_cast<Fetch>(op.mode);
  if (fetch.results != Results::kWords ||
      (fetch.method != Method::kBase && fetch.method != Method::kByIndex)) {
    return false;
  }
  const auto words = [&](u32 source) { return context.lanes<u32>(op.source(source)); };
  const u64* handles = context.lanes<u64>(op.source(0));
  const u64* samplers = context.lanes<u64>(op.source(1));
  const u32 first = std::countr_zero(mask);
  const u32 offsets = op.source_count - 4;
  const std::array offset{words(offsets), words(offsets + 1), words(offsets + 2)};
  u64 oddities = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const u64 odd = (handles[lane] ^ handles[first]) | (samplers[lane] ^ samplers[first]) |
                    offset[0][lane] | offset[1][lane] | offset[2][lane];
    oddities |= odd & -u64{mask >> lane & 1};
  }
  const Descriptor* texture = find_image(context, handles[first]);
  if (oddities != 0 || texture == nullptr) return false;

  const exec::Sampler sampler = sampler_of(context, op, first, samplers[first]);
  const WarpLookup lookup{fetch.geometry,
                          fetch.method == Method::kByIndex,
                          {words(kCoordinates), words(kCoordinates + 1), words(kCoordinates + 2)}};
  const std::optional<WarpTexels> texels = fetch_directly(*texture, sampler, lookup, reader, mask);
  if (!texels) return false;
  for (u32 i = 0; i < 4; ++i)
    write_lanes<u32>(context, op.result(i), mask, [&](u32 lane) { return (*texels)[i][lane]; });
  passes = passes_of(fetch, Sampling(*texture, sampler, {fetch.geometry}, reader, first));
  return true;
}

// Out of line, or each SIMD back end would hold a copy.
[[gnu::noinline]] Texel fetch_for_lane(Context& context, const MicroOp& op, u32 lane,
                                       TexelReader& reader, u32& passes) {
  const auto fetch = std::bit_cast<Fetch>(op.mode);
  const auto word = [&](u32 source) { return Reader<u32>(context, op, source)[lane]; };
  const auto real = [&](u32 source) { return from_stored<f32>(word(source)); };
  const auto vector = [&](u32 first) {
    return Vector{real(first), real(first + 1), real(first + 2)};
  };

  const u64 handle = Reader<u64>(context, op, 0)[lane];
  const u64 sampler = Reader<u64>(context, op, 1)[lane];
  const Descriptor* found = find_image(context, handle);
  if (found == nullptr) {
    log::warning_once(
        "a kernel fetched from a texture that does not exist or is not bound; as on hardware, it "
        "gets zeros");
    return {};
  }
  const Descriptor& texture = *found;
  Lookup lookup{fetch.geometry};
  u32 next = kCoordinates;
  if (is_layered(fetch.geometry)) lookup.layer = word(next++);
  // The hardware keeps only so many bits of an offset.
  const u32 unused = fetch.method == Method::kGather ? 26 : 28;
  for (u32 axis = 0; axis < axes_of(fetch.geometry); ++axis) {
    lookup.at[axis] = word(next++);
    lookup.offsets[axis] = static_cast<s32>(word(op.source_count - 4 + axis) << unused) >> unused;
  }
  // CUDA samples a row as the top edge of a plane, which shows where a border is filtered in.
  if (fetch.geometry == Geometry::k1d && sampler == handle && fetch.method != Method::kByIndex) {
    lookup.geometry = Geometry::k2d;
    // The assembler does not mask a row's offset, so its next bits move along the plane.
    lookup.offsets[1] = static_cast<s32>(word(op.source_count - 4) << 24) >> 28;
  }
  Sampling sampling(texture,
                    sampler == handle ? texture.sampler : sampler_of(context, op, lane, sampler),
                    lookup, reader, lane);
  passes = std::max(passes, passes_of(fetch, sampling));
  switch (fetch.method) {
    case Method::kBase:
      return sampling.sample(std::nullopt);
    case Method::kLevel:
      return sampling.sample(real(kDetail));
    case Method::kGradients:
      return sampling.sample(sampling.level_of_gradients(vector(kDetail), vector(kDetail + 4)));
    case Method::kByIndex:
      // CUDA's own sampler has no say in such a fetch, but one that the instruction names does.
      return sampling.load(sampler != handle);
    default:
      return sampling.gather(fetch.component);
  }
}

void run_fetch(Context& context, const MicroOp& op, LaneMask mask) {
  const Results results = std::bit_cast<Fetch>(op.mode).results;
  const u32 count = results == Results::kPairs ? 2 : 4;
  TexelReader reader(context, op);
  u32 passes = 0;
  const LaneMask one_by_one = fetch_for_warp(context, op, mask, reader, passes) ? 0 : mask;
  for (const u32 lane : SetBits(one_by_one)) {
    Texel texel = fetch_for_lane(context, op, lane, reader, passes);
    if (results != Results::kWords) {
      for (u32& value : texel) value = kHalf.encode(from_stored<f32>(value));
    }
    if (results == Results::kPairs) texel = {texel[0] | texel[1] << 16, texel[2] | texel[3] << 16};
    for (u32 i = 0; i < count; ++i) write_lane(context, op.result(i), lane, texel[i]);
  }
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

  std::vector<Slot> slots{result(Type::kUnsigned, fetch.results == Results::kPairs ? 2 : 4),
                          kSecondResult, source(Type::kWide), source(Type::kWide)};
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

enum class Query : u8 {
  kWidth,
  kHeight,
  kDepth,
  kDataType,
  kOrder,
  kLayers,
  kLevels,
  kSamples,
  kLayout,
  // From here on, of a sampler.
  kNormalised,
  kUnnormalised,
  kFilter,
  kFirstAddressMode,
};

u32 answer(Query query, const Descriptor& descriptor, u32 level) {
  if (level >= descriptor.levels) return 0;
  const exec::Image image = descriptor.image.level(level);
  // The layers take the place of the first dimension that is not used.
  const bool has_rows = descriptor.dimensions == 1 && image.layers != 0;
  switch (query) {
    case Query::kWidth:
      return image.width;
    case Query::kHeight:
      if (has_rows) return descriptor.layers();
      return descriptor.dimensions == 1 && descriptor.kind == Descriptor::Kind::kSurface
                 ? 0
                 : image.height;
    case Query::kDepth:
      if (descriptor.is_cubemap) return image.layers == 6 ? 0 : descriptor.layers() / 6;
      return has_rows ? 0 : descriptor.dimensions < 3 ? descriptor.layers() : image.depth;
    case Query::kDataType:
      return descriptor.channel_data_type;
    case Query::kOrder:
      return descriptor.channel_order;
    case Query::kLayers:
      return descriptor.layers();
    case Query::kLevels:
      return descriptor.levels > 1 ? descriptor.levels : 0;
    case Query::kLayout:
      return descriptor.is_buffer || descriptor.is_pitched ? 1 : 0;
    default:
      return 0;
  }
}

u32 answer(Query query, const exec::Sampler& sampler) {
  if (query < Query::kFilter) return sampler.is_normalised == (query == Query::kNormalised) ? 1 : 0;
  if (query == Query::kFilter) return static_cast<u32>(sampler.filter);
  return static_cast<u32>(
      sampler.address_modes[static_cast<u32>(query) - static_cast<u32>(Query::kFirstAddressMode)]);
}

void run_query(Context& context, const MicroOp& op, LaneMask mask) {
  const auto query = static_cast<Query>(op.mode);
  for (const u32 lane : SetBits(mask)) {
    const u64 handle = Reader<u64>(context, op, 0)[lane];
    const u32 level = op.source_count > 1 ? Reader<u32>(context, op, 1)[lane] : 0;
    write_lane(context, op.result(), lane,
               query >= Query::kNormalised
                   ? answer(query, sampler_of(context, op, lane, handle))
                   : answer(query, descriptor_of(context, op, lane, handle), level));
  }
}

Semantics bind_query(const Modifiers& modifiers) {
  Semantics semantics{
      .handlers = exec::scalar(run_query),
      .slots = {result(Type::kUnsigned), source(Type::kWide)},
      .cost = Unit::kConstant,
      .mode = modifiers.choice({"width", "height", "depth", "channel_data_type", "channel_order",
                                "array_size", "num_mipmap_levels", "num_samples", "memory_layout",
                                "normalized_coords", "force_unnormalized_coords", "filter_mode",
                                "addr_mode_0", "addr_mode_1", "addr_mode_2"}),
      .effect = Effect::kReadsConstants};
  if (modifiers.has("level")) semantics.slots.push_back(source(Type::kSigned));
  return semantics;
}

void run_type_test(Context& context, const MicroOp& op, LaneMask mask) {
  for (const u32 lane : SetBits(mask)) {
    const Descriptor* found = find_descriptor(context, Reader<u64>(context, op, 0)[lane]);
    write_lane(context, op.result(), lane,
               found != nullptr && found->is_reference && static_cast<u32>(found->kind) == op.mode);
  }
}

const Family kTexture{[](Table& table) {
  const std::string fetch = "tex{.base|.level|.grad}(.1d|.2d|.3d|.a1d|.a2d|.cube|.acube)";
  table.add(fetch + ".v4(.u32|.s32|.f16|.f32)(.s32|.f32)", bind_fetch);
  table.add(fetch + ".v2.f16x2(.s32|.f32)", bind_fetch);
  table.add("tld4(.r|.g|.b|.a)(.2d|.a2d|.cube|.acube).v4(.u32|.s32|.f32).f32", bind_fetch);
  table.add(
      "txq(.width|.height|.depth|.channel_data_type|.channel_order|.array_size|.num_mipmap_levels|"
      ".num_samples|.normalized_coords|.force_unnormalized_coords|.filter_mode|.addr_mode_0|"
      ".addr_mode_1|.addr_mode_2).b32",
      bind_query);
  table.add("txq.level(.width|.height|.depth).b32", bind_query);
  table.add(
      "suq(.width|.height|.depth|.channel_data_type|.channel_order|.array_size|.memory_layout).b32",
      bind_query);
  table.add("istypep(.texref|.samplerref|.surfref)", [](const Modifiers& modifiers) {
    return Semantics{.handlers = exec::scalar(run_type_test),
                     .slots = {result(Type::kPredicate), source(Type::kWide)},
                     .cost = {Unit::kInteger, 2},
                     .mode = static_cast<u32>(Descriptor::Kind::kTexture) +
                             modifiers.choice({"texref", "samplerref", "surfref"}),
                     .effect = Effect::kReadsConstants};
  });
}};

}  // namespace
}  // namespace warpsim::isa
