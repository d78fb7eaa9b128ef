// The mma instructions, whose fragments have a stated layout, and the moves that feed them.
#include <cstring>

#include "exec/access.h"
#include "isa/lanewise.h"
#include "isa/matrix.h"

namespace warpsim::isa {
namespace {

constexpr u32 kRowBytes = 16;
constexpr u32 kTransposes = 1;

using Tile = std::array<std::array<u16, 8>, 8>;  // also the layout of a register's 32 lanes

Tile transposed_if(bool transposes, const Tile& tile) {
  Tile turned;
  for (u32 i = 0; i < 64; ++i) turned[i / 8][i % 8] = tile[i % 8][i / 8];
  return transposes ? turned : tile;
}

Tile read_tile(const Context& context, exec::Operand operand) {
  Tile tile;
  std::memcpy(&tile, context.lanes<u32>(operand), sizeof tile);
  return tile;
}

void write_tile(const Context& context, exec::Operand operand, LaneMask mask, const Tile& tile) {
  const auto words = std::bit_cast<std::array<u32, kWarpSize>>(tile);
  write_lanes<u32>(context, operand, mask, [&words](u32 lane) { return words[lane]; });
}

// Each group of 8 lanes gives the addresses of one tile's rows.
template <bool kStores>
void transfer(Context& context, const MicroOp& op, LaneMask mask) {
  const u32 tiles = kStores ? op.source_count - 1 : op.result_count;
  Lanes<u64> rows;
  exec::load_addresses(context, op, rows);
  const exec::Access access{op.space, kRowBytes,
                            kStores ? exec::Intent::kWrite : exec::Intent::kRead};
  if (exec::resolve(context, op, access, (u64{1} << 8 * tiles) - 1, rows).must_retry) return;
  for (u32 i = 0; i < tiles; ++i) {
    Tile tile{};
    if (kStores) tile = transposed_if(op.mode == kTransposes, read_tile(context, op.source(1 + i)));
    for (u32 row = 0; row < 8; ++row) {
      void* place = exec::host_pointer(rows[8 * i + row]);
      std::memcpy(kStores ? place : &tile[row], kStores ? &tile[row] : place, kRowBytes);
    }
    if (!kStores)
      write_tile(context, op.result(i), mask, transposed_if(op.mode == kTransposes, tile));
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
          .effect = kStores ? Effect::kWrites : Effect::kReads,
          .space = space};
}

void move_transposed(Context& context, const MicroOp& op, LaneMask mask) {
  write_tile(context, op.result(), mask, transposed_if(true, read_tile(context, op.source())));
}

const Family kMma{[](Table& table) {
  const auto add = [&table](u32 since, const std::string& shapes, const std::string& rest) {
    table.since(since);
    table.add("mma.sync.aligned" + shapes + ".row.col" + rest,
              [](const Modifiers& m) { return multiply_accumulate(m); });
  };
  const std::string halves = "(.f16|.f32).f16.f16(.f16|.f32)";
  const std::string bytes = "{.satfinite}.s32(.s8|.u8)(.s8|.u8).s32";
  const std::string nibbles = "{.satfinite}.s32(.s4|.u4)(.s4|.u4).s32";
  const std::string bits = ".s32.b1.b1.s32(.xor|.and).popc";
  const std::string doubles = "{.rn|.rz|.rm|.rp}.f64.f64.f64.f64";
  add(75, ".m16n8k8", halves);
  add(75, ".m8n8k16", bytes);
  add(75, ".m8n8k32", nibbles);
  add(75, ".m8n8k128", bits);
  add(80, ".m16n8k16", halves);
  add(80, "(.m16n8k8|.m16n8k16)", ".f32.bf16.bf16.f32");
  add(80, "(.m16n8k4|.m16n8k8)", ".f32.tf32.tf32.f32");
  add(80, "(.m16n8k16|.m16n8k32)", bytes);
  add(80, "(.m16n8k32|.m16n8k64)", nibbles);
  add(80, "(.m16n8k128|.m16n8k256)", bits);
  add(80, ".m8n8k4", doubles);
  add(90, "(.m16n8k4|.m16n8k8|.m16n8k16)", doubles);

  const std::string tiles = ".sync.aligned.m8n8(.x1|.x2|.x4){.trans}{.shared|.shared::cta}.b16";
  table.since(75);
  table.add("ldmatrix" + tiles, bind_transfer<false>);
  table.add("movmatrix.sync.aligned.m8n8.trans.b16", Unit::kShuffle,
            {.handlers = exec::scalar(move_transposed),
             .slots = {result(Type::kUnsigned), source(Type::kUnsigned)},
             .effect = Effect::kUsesLanes});
  table.since(90);
  table.add("stmatrix" + tiles, bind_transfer<true>);
}};

}  // namespace
}  // namespace warpsim::isa
