// The mma instructions, whose fragments have a stated layout, and the moves that feed them.
#include <cstring>

#include "exec/access.h"
#include "isa/numbers.h"
#include "isa/tensor/matrix.h"
#include "isa/tensor/tiles.h"

namespace warpsim::isa {
namespace {

constexpr u32 kTransposes = 1;

// Checks rows in the block's own shared memory all at once. Returns false for any others.
bool locate_shared(Context& context, const MicroOp& op, exec::Access access, LaneMask lanes,
                   Lanes<u64>& rows) {
  if (op.space != Space::kShared) return false;
  const u32* bases = context.lanes<u32>(op.source());
  Lanes<u32> offsets{};
  u32 highest = 0;
  u32 all = 0;
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const u32 used = (lanes & kLaneBit[lane]) != 0 ? ~0U : 0;
    offsets[lane] = (bases[lane] + static_cast<u32>(op.immediate) - context.shared_base) & used;
    highest = std::max(highest, offsets[lane]);
    all |= offsets[lane];
    rows[lane] = exec::address_of(context.shared) + offsets[lane];
  }
  if (all % kRowBytes != 0 || u64{highest} + kRowBytes > context.shared_bytes) return false;
  if (context.observer != nullptr)
    exec::show_access(context, op, access, lanes, bases, op.immediate);
  if (context.grid->survey != nullptr) exec::survey_banks(context, offsets, lanes, false);
  if (context.trace != nullptr)
    context.addresses->shared(*context.trace, offsets, {lanes, kRowBytes});
  return true;
}

// Each group of 8 lanes gives the addresses of one tile's rows.
template <bool kStores>
void transfer(Context& context, const MicroOp& op, LaneMask mask) {
  const u32 tiles = kStores ? op.source_count - 1 : op.result_count;
  const auto lanes = static_cast<LaneMask>((u64{1} << 8 * tiles) - 1);
  Lanes<u64> rows;
  const exec::Access access{op.space, kRowBytes,
                            kStores ? exec::Intent::kWrite : exec::Intent::kRead};
  if (!locate_shared(context, op, access, lanes, rows)) {
    exec::load_addresses(context, op, rows);
    if (exec::resolve(context, op, access, lanes, rows).must_retry) return;
  }
  if constexpr (kStores) {
    for (u32 i = 0; i < tiles; ++i) {
      const HalfTile tile =
          transposed_if(op.mode == kTransposes, read_tile(context, op.source(1 + i)));
      for (u32 row = 0; row < 8; ++row)
        std::memcpy(exec::host_pointer(rows[8 * i + row]), &tile[std::size_t{8} * row], kRowBytes);
    }
  } else {
    for (u32 i = 0; i < tiles; ++i)
      load_tile(context, op.result(i), mask, &rows[std::size_t{8} * i], op.mode == kTransposes);
  }
}

template <bool kStores>
Semantics bind_transfer(const Modifiers& modifiers) {
  const u8 tiles = 1 << modifiers.choice({"x1", "x2", "x4"});
  const Space space = modifiers.space();
  return {.handlers = exec::vectorised<transfer<kStores>>(),
          .slots = kStores ? std::vector{address(space), source(Type::kUnsigned, tiles)}
                           : std::vector{result(Type::kUnsigned, tiles), address(space)},
          .cost = kStores ? Unit::kStore : Unit::kLoad,
          .mode = modifiers.has("trans") ? kTransposes : 0,
          .flow = Flow::kAligned,
          .effect = kStores ? Effect::kWrites : Effect::kReads,
          .space = space};
}

void move_transposed(Context& context, const MicroOp& op, LaneMask mask) {
  write_tile(context, op.result(), mask, transposed_if(true, read_tile(context, op.source())));
}

// The modifiers of m8n8k4 on halves, as bits of a mode.
constexpr u32 kLeftByColumns = 1;
constexpr u32 kRightByRows = 2;

// Volta's own shape: four products side by side, each in lanes 4g to 4g+3 and 16 above those. An
// H100 does them with scalar instructions.
void quad_products(Context& context, const MicroOp& op, LaneMask mask) {
  const auto half_at = [&](u32 first, u32 lane, u32 index) {
    return half_to_float(context.lanes<u32>(op.source(first + index / 2))[lane] >> index % 2 * 16);
  };
  const auto position = [](bool is_single, u32 lane, u32 i) {
    return is_single ? std::pair(lane / 16 * 4 + (lane & 1) + (i & 2), (i & 5) + (lane & 2))
                     : std::pair(lane / 16 * 4 + lane % 4, i);
  };
  f32 sums[4][8][8];
  for (u32 lane = 0; lane < kWarpSize; ++lane) {
    const auto factor = [&](u32 first, bool is_across, u32 line, u32 k) {
      const u32 owner = (lane & 12) + line / 4 * 16 + (is_across ? k : line % 4);
      return half_at(first, owner, is_across ? line % 4 : k);
    };
    for (u32 i = 0; i < 8; ++i) {
      const bool is_single = op.source_count == 12;
      const auto [row, column] = position(is_single, lane, i);
      f32 sum = op.result_count == 8 ? 0.F : -0.F;
      for (u32 k = 0; k < 4; ++k) {
        sum += factor(0, (op.mode & kLeftByColumns) != 0, row, k) *
               factor(2, (op.mode & kRightByRows) != 0, column, k);
      }
      sums[lane / 4 % 4][row][column] =
          sum + (is_single ? Reader<f32>(context, op, 4 + i)[lane] : half_at(4, lane, i));
    }
  }
  const bool is_single = op.result_count == 8;
  for (u32 i = 0; i < op.result_count; ++i) {
    write_lanes<u32>(context, op.result(i), mask, [&](u32 lane) {
      const auto [row, column] = position(is_single, lane, is_single ? i : 2 * i);
      const f32* sum = &sums[lane / 4 % 4][row][column];
      return is_single ? to_stored(canonical(*sum))
                       : float_to_half(sum[0]) | float_to_half(sum[1]) << 16;
    });
  }
}

std::optional<Semantics> bind_quads(const Modifiers& modifiers) {
  const std::vector<std::string_view> types = modifiers.types();
  if (types[0] == "f16" && types[3] == "f32") return std::nullopt;
  std::vector<std::string_view> layouts;
  std::ranges::copy_if(modifiers.words(), std::back_inserter(layouts),
                       [](std::string_view word) { return word == "row" || word == "col"; });
  const auto sums = [](Slot::Role role, std::string_view type) {
    return type == "f32" ? Slot{role, Type::kFloat, 8} : Slot{role, Type::kUnsigned, 4};
  };
  return Semantics{
      .handlers = exec::scalar(quad_products),
      .slots = {sums(Slot::Role::kResult, types[0]), source(Type::kUnsigned, 2),
                source(Type::kUnsigned, 2), sums(Slot::Role::kSource, types[3])},
      .cost = Unit::kTensor,
      .mode = (layouts[0] == "col" ? kLeftByColumns : 0) | (layouts[1] == "row" ? kRightByRows : 0),
      .flow = Flow::kAligned,
      .effect = Effect::kUsesLanes};
}

void define_products(Table& table) {
  const auto add = [&table](u32 since, const std::string& shapes, const std::string& rest) {
    table.since(since);
    table.add("mma.sync.aligned" + shapes + ".row.col" + rest,
              [](const Modifiers& m) { return multiply_accumulate(m, Interface::kMma); });
  };
  const auto add_sparse = [&table](u32 since, const std::string& shapes, const std::string& rest) {
    table.since(since);
    table.add("mma(.sp|.sp::ordered_metadata).sync.aligned" + shapes + ".row.col" + rest,
              [](const Modifiers& m) { return multiply_accumulate(m, Interface::kSparse); });
  };
  const std::string halves = "(.f16|.f32).f16.f16(.f16|.f32)";
  const std::string brains = ".f32.bf16.bf16.f32";
  const std::string singles = ".f32.tf32.tf32.f32";
  const std::string eighths = "(.e4m3|.e5m2)(.e4m3|.e5m2)";
  const std::string bytes = "{.satfinite}.s32(.s8|.u8)(.s8|.u8).s32";
  const std::string nibbles = "{.satfinite}.s32(.s4|.u4)(.s4|.u4).s32";
  const std::string bits = ".s32.b1.b1.s32";
  const std::string doubles = "{.rn|.rz|.rm|.rp}.f64.f64.f64.f64";
  table.since(70);
  table.add("mma.sync.aligned.m8n8k4(.row|.col)(.row|.col)" + halves, bind_quads);
  add(75, ".m16n8k8", halves);
  add(75, ".m8n8k16", bytes);
  add(75, ".m8n8k32", nibbles);
  add(75, ".m8n8k128", bits + ".xor.popc");
  add(80, ".m16n8k16", halves);
  add(80, "(.m16n8k8|.m16n8k16)", brains);
  add(80, "(.m16n8k4|.m16n8k8)", singles);
  add(80, "(.m16n8k16|.m16n8k32)", bytes);
  add(80, "(.m16n8k32|.m16n8k64)", nibbles);
  add(80, ".m8n8k128", bits + ".and.popc");
  add(80, "(.m16n8k128|.m16n8k256)", bits + "(.xor|.and).popc");
  add(80, ".m8n8k4", doubles);
  add(89, "(.m16n8k16|.m16n8k32)", ".f32" + eighths + ".f32");
  add(89, "(.m16n8k16|.m16n8k32)", ".f16" + eighths + ".f16");
  add(90, "(.m16n8k4|.m16n8k8|.m16n8k16)", doubles);
  add_sparse(80, "(.m16n8k16|.m16n8k32)", halves);
  add_sparse(80, "(.m16n8k16|.m16n8k32)", brains);
  add_sparse(80, "(.m16n8k8|.m16n8k16)", singles);
  add_sparse(80, "(.m16n8k32|.m16n8k64)", bytes);
  add_sparse(80, "(.m16n8k64|.m16n8k128)", nibbles);
  add_sparse(89, ".m16n8k64", ".f32" + eighths + ".f32");
  add_sparse(120, ".m16n8k64", ".f16" + eighths + ".f16");  // before that, only as a part of wgmma
}

const Family kMma{[](Table& table) {
  define_products(table);
  const std::string tiles = ".sync.aligned.m8n8(.x1|.x2|.x4){.trans}{.shared|.shared::cta}.b16";
  table.since(75);
  table.add("ldmatrix" + tiles, bind_transfer<false>);
  table.add("movmatrix.sync.aligned.m8n8.trans.b16", Unit::kShuffle,
            {.handlers = exec::scalar(move_transposed),
             .slots = {result(Type::kUnsigned), source(Type::kUnsigned)},
             .flow = Flow::kAligned,
             .effect = Effect::kUsesLanes});
  table.since(90);
  table.add("stmatrix" + tiles, bind_transfer<true>);
}};

}  // namespace
}  // namespace warpsim::isa
