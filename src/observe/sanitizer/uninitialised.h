// Finds reads of memory that nothing has written, where the value then decides a branch or an
// address, or reaches global memory or an atomic.
#pragma once

#include "observe/sanitizer/allocations.h"
#include "observe/sanitizer/garbage.h"

namespace warpsim::observe {

class Uninitialised {
 public:
  Uninitialised(Verdict& verdict, Allocations& allocations, const device::AddressSpace& memory)
      : verdict_(verdict), allocations_(allocations), memory_(memory) {}

  void start(const exec::Block& block);
  void end(const exec::Block& block);
  void execute(const Context& context, const MicroOp& op, LaneMask lanes);
  // For one that is within bounds. `entry` is its allocation, in global memory.
  void access(const Context& context, const MicroOp& op, u32 lane, const Reach& reach,
              Allocations::Entry* entry);
  // The same for a whole warp. Returns false, having done nothing, if garbage may take part.
  bool access_cleanly(const Context& context, const WarpReach& reach, LaneMask lanes,
                      const Lanes<u64>& addresses, Allocations::Entry* entry);

 private:
  struct BlockState {
    Written shared;
    std::vector<GarbageInRegisters> warps;
    // What threads have put in shared or local memory, by key_of() its byte.
    std::unordered_map<u64, Origin> stored{};
  };

  BlockState& state_of(const Context& context);
  // Null where writes are not tracked.
  static Written* written_in(BlockState& state, Space space, Allocations::Entry* entry);
  void load(const Context& context, const MicroOp& op, u32 lane, const Reach& reach, u32 missing);
  void store(const Context& context, const MicroOp& op, u32 lane, const Reach& reach);
  void report(const Origin& origin, std::string_view use = {}, u32 op_of_use = 0);

  Verdict& verdict_;
  Allocations& allocations_;
  const device::AddressSpace& memory_;
  std::unordered_map<const exec::Block*, BlockState> blocks_;
  std::pair<const exec::Block*, BlockState*> last_{};
};

}  // namespace warpsim::observe
