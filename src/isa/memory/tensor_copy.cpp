// Bulk copies of a box of a tensor, which a tensor map describes.
#include <algorithm>
#include <cstring>

#include "exec/access.h"
#include "exec/block.h"
#include "isa/float/formats.h"
#include "isa/memory/bulk_copy.h"
#include "isa/memory/tensor_map.h"

namespace warpsim::isa {
namespace {

using exec::BulkAccess;
using exec::TensorMap;
using Element = TensorMap::Element;
using Kind = exec::Transfer::Kind;

// In Reduction::flags.
constexpr u16 kIm2col = 2;
constexpr u16 kDimensionsShift = 2;

constexpr u32 kGrain = 16;
constexpr u32 kMapAlignment = 64;
constexpr u16 kOutOfBoundsNan = 0x7FF7;

// One lane's box, and where it lies in shared memory.
class Box {
 public:
  // The map is source `first`, and its coordinates follow. A prefetch has no `shared_source`.
  Box(Context& context, const MicroOp& op, u32 lane, u32 first, std::optional<u32> shared_source) {
    const u16 flags = std::bit_cast<Reduction>(op.mode).flags;
    const u32 dimensions = flags >> kDimensionsShift;
    const u64 address = address_of_lane(context, op, first, lane);
    const auto require = [&](bool holds, std::string_view cause,
                             Status status = Status::kIllegalInstruction) {
      if (!holds) context.fault(status, op, lane, cause);
    };
    require(address % kMapAlignment == 0, "a tensor map must be aligned to 64 bytes",
            Status::kMisalignedAddress);
    map = read_map(context, op, lane, address);
    require(map.dimensions() == dimensions && map.is_im2col == ((flags & kIm2col) != 0) &&
                map.element <= Element::kTf32Ftz && map.swizzle <= 3 && map.box[0] != 0 &&
                std::all_of(&map.steps[1], &map.steps[dimensions - 1] + 1, std::identity()),
            "this is no tensor map, or one of another rank or mode");
    require(
        map.interleave == 0 || (!map.is_im2col && map.steps[0] == 1 && dimensions >= 3),
        "an interleaved tensor with im2col or with a step along its first axis is not simulated",
        Status::kNotSimulated);
    for (u32 axis = 0; axis < dimensions; ++axis)
      corner[axis] = Reader<s32>(context, op, first + 1 + axis)[lane];
    if (map.interleave != 0) count_in_elements();
    require(corner[0] * map.element_bytes() % kGrain == 0,
            "a box must start at a multiple of 16 bytes");
    pitch_ = map.swizzle == 0 ? map.row_bytes() : std::max(map.row_bytes(), kGrain << map.swizzle);
    if (shared_source) {
      const u32 span = std::min<u64>(u64{map.rows()} * pitch_, 1 << 30);
      place = exec::locate_shared(context, op, lane,
                                  address_of_lane(context, op, *shared_source, lane), span, 128);
      range = {lane, place.rank, place.offset, span};
    }
    const s64 size = map.element_bytes();
    inside_start = std::clamp<s64>(-corner[0], 0, map.box[0]) * size;
    inside_bytes = std::clamp<s64>(s64{map.last_index[0]} + 1 - corner[0], 0, map.box[0]) * size -
                   inside_start;
  }

  [[nodiscard]] u32 bytes() const { return map.rows() * map.row_bytes(); }
  // The address of the first byte of a row that lies inside the tensor.
  [[nodiscard]] u64 first_inside(u64 row_start) const {
    return row_start + corner[0] * map.element_bytes() + inside_start;
  }

  // Calls `visit(packed, shared)` with the two offsets of each 16 bytes.
  template <class Visit>
  void for_each_grain(Visit visit) const {
    const u32 row_bytes = map.row_bytes();
    for (u32 row = 0, rows = map.rows(); row < rows; ++row) {
      for (u32 done = 0; done < row_bytes; done += kGrain)
        visit(row * row_bytes + done,
              exec::swizzled(place.offset + row * pitch_ + done, map.swizzle));
    }
  }

  TensorMap map;
  TensorMap::Coordinates corner{};
  exec::SharedPlace place{};
  observe::BulkRange range;  // from there on
  u32 inside_start = 0;      // of a row
  u32 inside_bytes = 0;

 private:
  // An interleaved tensor counts its first axis in slices of channels, and a box has just one place
  // along the axis of the slices.
  void count_in_elements() {
    const u32 per_slice = kGrain * map.interleave / map.element_bytes();
    corner[0] *= per_slice;
    map.box[0] *= per_slice;
    map.last_index[0] = (map.last_index[0] + 1) * per_slice - 1;
    map.box[map.last_dimension - 1] = 1;
  }

  u32 pitch_ = 0;
};

// Rows are rounded up, so that a last, short grain stays within the vector.
std::vector<u16> room_for(const Box& box, u16 fill) {
  return std::vector<u16>((box.bytes() + kGrain) / 2, fill);  // NOLINT(*-braced-init-list)
}

void round_to_tf32(std::byte* values, u32 bytes) {
  for (u32& bits : std::span(reinterpret_cast<u32*>(values), bytes / 4)) {
    constexpr Format kTf32{8, 10};
    bits = kTf32.encode(std::bit_cast<f32>(bits)) << 13;
  }
}

// Those of an im2col copy, which follow source `before`.
TensorMap::Coordinates offsets_of(const Context& context, const MicroOp& op, u32 lane,
                                  const TensorMap& map, u32 before) {
  TensorMap::Coordinates offsets{};
  for (u32 axis = 1; map.is_im2col && axis < map.last_dimension; ++axis)
    offsets[axis] = Reader<u16>(context, op, before + axis)[lane];
  return offsets;
}

// Its sources: the target, the map, coordinates, the mbarrier, and for im2col the offsets.
void load(Context& context, const MicroOp& op, LaneMask mask) {
  if (exec::must_settle(context)) return;
  for (const u32 lane : SetBits(mask)) {
    const Box box(context, op, lane, 1, 0);
    const TensorMap& map = box.map;
    const u32 mbarrier = 2 + map.dimensions();
    const TensorMap::Coordinates offsets = offsets_of(context, op, lane, map, mbarrier);

    std::vector<u16> room = room_for(box, map.fills_with_nan ? kOutOfBoundsNan : 0);
    auto* packed = reinterpret_cast<std::byte*>(room.data());
    BulkAccess access(context, op, lane, Kind::kLoad);
    access.promote(map.promotion);
    map.for_each_row(box.corner, offsets, [&](u32 row, std::optional<u64> start) {
      if (!start || box.inside_bytes == 0) return;
      std::byte* to = packed + row * map.row_bytes() + box.inside_start;
      access.read(box.first_inside(*start), to, box.inside_bytes);
      if (map.element >= Element::kTf32) round_to_tf32(to, box.inside_bytes);
    });
    deliver_load(context, op, access, box.range, mbarrier, box.bytes(), [&](std::byte* memory) {
      box.for_each_grain(
          [&](u32 from, u32 to) { std::memcpy(memory + to, packed + from, kGrain); });
    });
  }
}

// Its sources: the map, coordinates, and for im2col the offsets.
void prefetch(Context& context, const MicroOp& op, LaneMask mask) {
  if (exec::must_settle(context)) return;
  for (const u32 lane : SetBits(mask)) {
    const Box box(context, op, lane, 0, std::nullopt);
    if (context.trace == nullptr) continue;
    BulkAccess access(context, op, lane, Kind::kPrefetch);
    box.map.for_each_row(box.corner, offsets_of(context, op, lane, box.map, box.map.dimensions()),
                         [&](u32 /*row*/, std::optional<u64> start) {
                           if (start) access.list(box.first_inside(*start), box.inside_bytes);
                         });
    access.start(0);
  }
}

// Its sources: the map, coordinates, and the origin.
void store(Context& context, const MicroOp& op, LaneMask mask) {
  auto reduction = std::bit_cast<Reduction>(op.mode);
  if (reduction.is_copy() && exec::must_settle(context)) return;
  for (const u32 lane : SetBits(storing_lanes(context, op, mask))) {
    const Box box(context, op, lane, 0, op.source_count - 1);
    if (kLaneBit[lane] == (mask & -mask) && exec::must_hold(context, box.map.address)) return;
    reduction.element = box.map.element;
    if (!reduction.exists())
      context.fault(Status::kIllegalInstruction, op, lane,
                    "the tensor's type does not have this reduction");
    if (std::ranges::min(box.corner) < 0)
      context.fault(Status::kIllegalInstruction, op, lane,
                    "a box that is stored must not start before its tensor");
    show_bulk(context, op, box.range);
    std::vector<u16> room = room_for(box, 0);
    auto* packed = reinterpret_cast<std::byte*>(room.data());
    const std::byte* memory = box.place.data - box.place.offset;
    box.for_each_grain([&](u32 to, u32 from) { std::memcpy(packed + to, memory + from, kGrain); });
    BulkAccess access(context, op, lane, reduction.is_copy() ? Kind::kStore : Kind::kReduce);
    box.map.for_each_row(box.corner, {}, [&](u32 row, std::optional<u64> start) {
      // The hardware writes whole grains, even past the end of a row.
      if (start && box.inside_bytes != 0)
        reduction.apply(context, access, box.first_inside(*start),
                        packed + row * box.map.row_bytes(), round_up(box.inside_bytes, kGrain));
    });
    access.start(box.bytes());
  }
}

u8 dimensions_of(const Modifiers& modifiers) {
  return modifiers.choice({"1d", "2d", "3d", "4d", "5d"}) + 1;
}

std::optional<Semantics> bind(exec::Handler handler, const Modifiers& modifiers,
                              std::vector<Slot> before, std::vector<Slot> after) {
  const u8 dimensions = dimensions_of(modifiers);
  const bool is_im2col = modifiers.has("im2col") || modifiers.has("im2col_no_offs");
  if (is_im2col && dimensions < 3) return std::nullopt;
  std::vector<Slot> slots = std::move(before);
  slots.push_back(address(Space::kGeneric));
  slots.push_back({Slot::Role::kCoordinates, Type::kSigned, dimensions});
  slots.insert(slots.end(), after.begin(), after.end());
  if (modifiers.has("im2col")) slots.push_back(source(Type::kUnsigned, dimensions - 2));
  Semantics semantics = bulk_form(handler, modifiers, std::move(slots),
                                  dimensions << kDimensionsShift | (is_im2col ? kIm2col : 0));
  semantics.space = Space::kGeneric;
  return semantics;
}

const Family kTensorCopy{[](Table& table) {
  const std::string tensor = ".async.bulk.tensor(.1d|.2d|.3d|.4d|.5d){.L2::cache_hint}";
  const std::string outwards = tensor + ".global.shared::cta{.tile|.im2col_no_offs}.bulk_group";
  const auto bind_store = [](const Modifiers& modifiers) {
    return bind(store, modifiers, {}, {address(Space::kShared)});
  };
  table.since(90);
  table.add("cp" + tensor +
                "(.shared::cta|.shared::cluster).global{.tile|.im2col}"
                ".mbarrier::complete_tx::bytes{.multicast::cluster}",
            [](const Modifiers& modifiers) {
              return bind(load, modifiers, {address(Space::kShared)}, {address(Space::kShared)});
            });
  table.add("cp" + outwards, bind_store);
  table.add("cp.reduce" + outwards + std::string(Reduction::kOperations), bind_store);
  table.add("cp" + tensor + ".prefetch.L2.global{.tile|.im2col}",
            [](const Modifiers& modifiers) { return bind(prefetch, modifiers, {}, {}); });
}};

}  // namespace
}  // namespace warpsim::isa
