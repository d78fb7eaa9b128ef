// A kernel's changes to tensor maps.
#include "isa/memory/tensor_map.h"

#include <cstring>

#include "exec/access.h"
#include "isa/control/ordering.h"

namespace warpsim::isa {
namespace {

using exec::TensorMap;
using Element = TensorMap::Element;

constexpr u32 kGrain = 16;

void write_map(Context& context, const MicroOp& op, u32 lane, u64 address, const void* from,
               u32 bytes) {
  for (u32 done = 0; done < bytes; done += sizeof(u64)) {
    Lanes<u64> place;
    place[lane] = address + done;
    exec::resolve(context, op, {Space::kGeneric, sizeof(u64), exec::Intent::kWrite}, kLaneBit[lane],
                  place);
    std::memcpy(exec::host_pointer(place[lane]), static_cast<const std::byte*>(from) + done,
                sizeof(u64));
  }
}

u64 generic_address(const Context& context, const MicroOp& op, u32 source, u32 lane) {
  const bool is_shared = op.source(source).width == exec::Width::kWord;
  return address_of_lane(context, op, source, lane) + (is_shared ? exec::kSharedWindow : 0);
}

using Setter = void (*)(TensorMap&, u32 axis, u64 value);
constexpr std::pair<std::string_view, Setter> kFields[] = {
    {"box_dim", [](TensorMap& map, u32 axis, u64 value) { map.box[axis] = value; }},
    {"global_dim", [](TensorMap& map, u32 axis, u64 value) { map.last_index[axis] = value - 1; }},
    {"global_stride", [](TensorMap& map, u32 axis, u64 value) { map.strides[axis % 4] = value; }},
    {"element_stride", [](TensorMap& map, u32 axis, u64 value) { map.steps[axis] = value; }},
    {"global_address", [](TensorMap& map, u32, u64 value) { map.address = value; }},
    {"rank", [](TensorMap& map, u32, u64 value) { map.last_dimension = value; }},
    {"elemtype", [](TensorMap& map, u32, u64 value) { map.element = static_cast<Element>(value); }},
    {"interleave_layout", [](TensorMap& map, u32, u64 value) { map.interleave = value; }},
    {"swizzle_mode", [](TensorMap& map, u32, u64 value) { map.swizzle = value; }},
    {"fill_mode", [](TensorMap& map, u32, u64 value) { map.fills_with_nan = value != 0; }}};
constexpr u32 kFieldsWithAxis = 4;

void replace_field(Context& context, const MicroOp& op, LaneMask mask) {
  if (exec::must_settle(context)) return;
  for (const u32 lane : SetBits(mask)) {
    const u64 address = generic_address(context, op, 0, lane);
    TensorMap map = read_map(context, op, lane, address);
    const u32 axis = op.mode < kFieldsWithAxis
                         ? Reader<u32>(context, op, 1)[lane] % TensorMap::kMostDimensions
                         : 0;
    kFields[op.mode].second(map, axis, read_lane(context, op, op.source_count - 1, lane));
    write_map(context, op, lane, address, &map, sizeof map);
  }
}

void publish_map(Context& context, const MicroOp& op, LaneMask mask) {
  if (exec::must_settle(context)) return;
  const u32 lane = std::countr_zero(mask);
  const exec::SharedPlace from = exec::locate_shared(
      context, op, lane, address_of_lane(context, op, 1, lane), TensorMap::kBytes, kGrain);
  write_map(context, op, lane, address_of_lane(context, op, 0, lane), from.data, TensorMap::kBytes);
}

const Family kTensorMap{[](Table& table) {
  table.since(90);
  for (u32 field = 0; field < std::size(kFields); ++field) {
    const std::string_view name = kFields[field].first;
    const bool is_wide = name == "global_address" || name == "global_stride";
    table.add(fmt::format("tensormap.replace.tile.{}{{.global|.shared::cta}}.b1024.b{}", name,
                          is_wide ? 64 : 32),
              [=](const Modifiers& modifiers) {
                std::vector slots{address(modifiers.space()),
                                  source(is_wide ? Type::kWide : Type::kUnsigned)};
                if (field < kFieldsWithAxis)
                  slots.insert(slots.begin() + 1, source(Type::kUnsigned));
                Semantics semantics = ordering(replace_field, Flow::kNext, std::move(slots));
                semantics.space = modifiers.space();
                return std::move(semantics).with_mode(field).costing(Unit::kStore);
              });
  }
  table.add(
      "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release(.cta|.cluster|.gpu|."
      "sys).sync.aligned",
      Unit::kStore,
      ordering(publish_map, Flow::kAligned,
               {address(Space::kGlobal), address(Space::kShared), source(Type::kUnsigned)}));
}};

}  // namespace

TensorMap read_map(Context& context, const MicroOp& op, u32 lane, u64 address) {
  std::array<std::byte, TensorMap::kBytes> bytes;
  for (u32 done = 0; done < sizeof(TensorMap); done += kGrain)
    exec::read_for_lane(context, op, lane, address + done, &bytes[done], kGrain);
  TensorMap map;
  std::memcpy(&map, bytes.data(), sizeof map);
  return map;
}

}  // namespace warpsim::isa
