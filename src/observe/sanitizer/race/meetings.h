// Finds barriers and warp operations that not all their threads reach. A thread that has simply
// returned is not waited for, as on hardware; one that went round and worked on is a fault.
#pragma once

#include <map>

#include "observe/sanitizer/reach.h"
#include "observe/sanitizer/verdict.h"

namespace warpsim::observe {

// Of one block.
class Meetings {
 public:
  Meetings(Verdict& verdict, const exec::Block& block);

  void note_access(const Context& context, const MicroOp& op, LaneMask lanes);
  void meet(const Context& context, const MicroOp& op, LaneMask lanes);
  // The warps that a barrier has had.
  void complete(u32 arrived);

 private:
  struct Arrival {
    Site site;
    bool is_for_block = false;  // it names no number of threads
  };

  // Of a warp's lanes: a micro-op since their last barrier, or 0.
  struct LastAccesses {
    u32 of_all = 0;
    LaneMask apart = 0;  // those that have one of their own
    std::array<u32, exec::kWarpSize> by_lane{};
  };

  void set_last_access(u32 warp, LaneMask lanes, u32 op);
  void check_barrier(const Context& context, const MicroOp& op, LaneMask lanes);
  void check_absent(std::string_view kind, const Site& site, u32 warp, LaneMask absent);
  void check_same(const Site& site, const Site& other);
  bool comes_after(u32 op, u32 meeting);

  Verdict& verdict_;
  const exec::Block& block_;
  std::vector<LastAccesses> last_accesses_;  // both by warp
  std::vector<Arrival> arrivals_;
  std::map<u32, std::vector<bool>> reachable_;
};

}  // namespace warpsim::observe
