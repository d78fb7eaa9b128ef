#include "exec/grid.h"

#include "exec/engine.h"

#include <algorithm>
#include <cstring>

#include "config/clocks.h"

namespace warpsim::exec {

const Counter kPtxInstructions{"ptx_warp_instructions", "warp instructions",
                               "Instructions of the PTX, as written, that a warp executed"};
const Counter kPtxThreadInstructions{"ptx_thread_instructions", "thread instructions",
                                     "Instructions of the PTX, times the lanes that came to them"};
const Counter kLoweredCycles{"clock.lowered_cycles", "cycles",
                             "In which the use of tensor cores kept the SM clock down"};
const Counter kLongestBlock{"blocks.longest_length", "warp instructions",
                            "The most that any one block adds to `blocks.length`"};

namespace {

void spread(u64 value, Width width, std::byte* lanes) {
  switch (width) {
    case Width::kWord:
      std::fill_n(reinterpret_cast<u32*>(lanes), kWarpSize, static_cast<u32>(value));
      break;
    case Width::kWide:
      std::fill_n(reinterpret_cast<u64*>(lanes), kWarpSize, value);
      break;
    case Width::kPredicate:
      *reinterpret_cast<LaneMask*>(lanes) = value != 0 ? kAllLanes : 0;
      break;
  }
}

}  // namespace

Grid::Grid(Launch launched, const config::Config& config)
    : launch(std::move(launched)),
      shared_bytes(kernel().dynamic_shared_start + launch.dynamic_shared_bytes),
      occupancy(Occupancy::of(config, launch.block.volume(), kernel().registers_per_thread,
                              shared_bytes - kernel().shared_gaps, launch.carve_out)),
      wave_blocks(u64{config[gpu::kSms]} * std::max(occupancy.blocks_per_sm, 1U)),
      blocks_to_run(launch.grid.volume()),
      overhead(gpu::Clocks(config).fixed(config[kLaunchCycles])),
      constants_(divide_up<std::size_t>(kernel().constant_bytes, sizeof(Lanes<u32>))),
      thread_ids_(3 * std::size_t{occupancy.per_block.warps}) {
  for (const auto& [constant, offset] : kernel().constants)
    spread(value_of(constant, config), constant.width, constants() + offset);
  for (u32 thread = 0; thread < launch.block.volume(); ++thread) {
    const Dim3 id = launch.block.point(thread);
    Lanes<u32>* axes = &thread_ids_[std::size_t{thread} / kWarpSize * 3];
    axes[0][thread % kWarpSize] = id.x;
    axes[1][thread % kWarpSize] = id.y;
    axes[2][thread % kWarpSize] = id.z;
  }
}

void Grid::set_id(u64 id) {
  launch.id = id;
  for (const auto& [constant, offset] : kernel().constants) {
    if (constant.source == Constant::Source::kLaunch &&
        constant.value == static_cast<u64>(LaunchFact::kGridId))
      spread(id, constant.width, constants() + offset);
  }
}

void Grid::rewind() {
  blocks_started = blocks_finished = 0;
  forming.reset();
  end = {};
  counts = {};
  messages.clear();
  fault.reset();
}

u64 Grid::value_of(const Constant& constant, const config::Config& config) const {
  if (constant.source == Constant::Source::kLiteral) return constant.value;
  if (constant.source == Constant::Source::kParameter) {
    u64 bits = 0;
    std::memcpy(&bits, &launch.arguments[constant.value], constant.bytes);
    const u32 unused = 64 - 8 * constant.bytes;
    return constant.is_signed ? static_cast<s64>(bits << unused) >> unused : bits;
  }
  switch (static_cast<LaunchFact>(constant.value)) {
    case LaunchFact::kBlockX:
      return launch.block.x;
    case LaunchFact::kBlockY:
      return launch.block.y;
    case LaunchFact::kBlockZ:
      return launch.block.z;
    case LaunchFact::kGridX:
      return launch.grid.x;
    case LaunchFact::kGridY:
      return launch.grid.y;
    case LaunchFact::kGridZ:
      return launch.grid.z;
    case LaunchFact::kGridId:
      return launch.id;
    case LaunchFact::kSms:
      return config[gpu::kSms];
    case LaunchFact::kWarpsPerSm:
      return config[gpu::kThreadsPerSm] / kWarpSize;
    case LaunchFact::kDynamicShared:
      return launch.dynamic_shared_bytes;
    case LaunchFact::kTotalShared:
      return occupancy.per_block.shared_bytes - config[gpu::kReservedShared].count;
    case LaunchFact::kAggregateShared:
      return shared_bytes - kernel().shared_gaps;
    case LaunchFact::kClusterX:
      return launch.cluster.x;
    case LaunchFact::kClusterY:
      return launch.cluster.y;
    case LaunchFact::kClusterZ:
      return launch.cluster.z;
    case LaunchFact::kClustersX:
      return launch.grid.x / launch.cluster.x;
    case LaunchFact::kClustersY:
      return launch.grid.y / launch.cluster.y;
    case LaunchFact::kClustersZ:
      return launch.grid.z / launch.cluster.z;
    case LaunchFact::kClusterBlocks:
      return launch.cluster.volume();
    case LaunchFact::kIsClusterExplicit:
      return launch.is_cluster_explicit ? 1 : 0;
    case LaunchFact::kEnvironment:
      break;
  }
  return launch.environment[constant.value - static_cast<u64>(LaunchFact::kEnvironment)];
}

}  // namespace warpsim::exec
