// The program as the debugger knows it: its launches, their resident blocks, and what each warp
// has done so far.
#pragma once

#include "debugger/code/code_map.h"
#include "device/address_space.h"
#include "exec/block.h"
#include "timing/inspector.h"

namespace warpsim::debugger {

using exec::kWarpSize;
using exec::LaneMask;

struct ThreadId {
  [[nodiscard]] u32 warp() const { return thread / kWarpSize; }
  [[nodiscard]] u32 lane() const { return thread % kWarpSize; }
  [[nodiscard]] ThreadId with_lane(u32 lane) const {
    return {launch, block, warp() * kWarpSize + lane};
  }
  [[nodiscard]] bool shares_warp_with(ThreadId other) const {
    return with_lane(0) == other.with_lane(0);
  }
  bool operator==(const ThreadId&) const = default;

  u64 launch = 0;
  u64 block = 0;  // in the order of starting
  u32 thread = 0;
};

struct WarpRecord {
  // The lanes that have given this register of a call a value.
  LaneMask& written(const exec::Frame* call, exec::Operand operand) {
    const u32 slot = (call == nullptr ? 0 : call->first_register[operand.bank]) +
                     operand.offset / exec::register_bytes(operand.width);
    std::vector<LaneMask>& masks = written_by_slot[operand.bank];
    if (slot >= masks.size()) masks.resize(slot + 1);
    return masks[slot];
  }

  // What it has begun last.
  const exec::MicroOp* op = nullptr;
  LaneMask active = 0;
  std::array<std::vector<LaneMask>, exec::kWidthCount> written_by_slot;
};

struct Launch;

struct Resident {
  [[nodiscard]] ThreadId thread(u32 warp, u32 lane) const {
    return {block.grid().launch.id, block.index(), warp * kWarpSize + lane};
  }
  // Its first lane that has not finished.
  [[nodiscard]] ThreadId first_of(u32 warp) const;
  // Also if it has been computed to its end, but the cycle model still issues it.
  [[nodiscard]] bool has(u32 warp) const;
  [[nodiscard]] std::optional<timing::Inspector::WarpState> timing_of(u32 warp) const;

  Launch& launch;
  exec::Block& block;
  std::vector<WarpRecord> warps;
};

struct Launch {
  const exec::Grid& grid;
  timing::Inspector* model = nullptr;  // if it is timed
  Cycles paused{-1};                   // No `break cycle` up to here is due any more.
  std::map<u64, Resident> blocks{};
};

class Target {
 public:
  // The warp that is within a micro-op, or has done one last.
  struct Running {
    [[nodiscard]] ThreadId thread(u32 lane) const { return resident->thread(warp, lane); }
    [[nodiscard]] WarpRecord& record() const { return resident->warps[warp]; }

    Resident* resident = nullptr;
    u32 warp = 0;
    LaneMask enabled = 0;
    std::shared_ptr<const exec::Frame> call{};
  };

  explicit Target(const device::AddressSpace& memory) : memory(memory) {}

  Launch& add(const exec::Grid& grid);
  void remove(const exec::Grid& grid);
  // No warp may be running for these two.
  void add(const exec::Block& block);
  void remove(const exec::Block& block);
  // A warp begins a micro-op. Returns false if it only tries that again.
  bool begin(const exec::Context& context, const exec::MicroOp& op, LaneMask enabled);
  // No warp is within a micro-op.
  void settle();

  // Null if its block is not resident.
  Resident* find(ThreadId id);
  // The first that is resident, if any is.
  static std::optional<ThreadId> first_thread(const Launch& launch);
  CodeMap& code_of(const std::shared_ptr<const exec::Kernel>& kernel);
  CodeMap& code_of(const Launch& launch) { return code_of(launch.grid.launch.kernel); }

  const device::AddressSpace& memory;
  std::map<u64, Launch> launches;
  Running running;
  std::shared_ptr<const exec::Kernel> last_kernel;  // that has started

 private:
  void note_results();

  std::map<const std::string*, PtxText> texts_;
  std::map<const exec::Kernel*, CodeMap> maps_;
};

}  // namespace warpsim::debugger
