// The queries of textures, samplers and surfaces.
#include "isa/texture/texels.h"

namespace warpsim::isa {
namespace {

using exec::Descriptor;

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

const Family kTextureQueries{[](Table& table) {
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
