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

  void check_barrier(const Context& context, const MicroOp& op, LaneMask lanes);
  void check_absent(std::string_view kind, const Site& site, u32 warp, LaneMask absent);
  void check_same(const Site& site, const Site& other);
  bool comes_after(u32 op, u32 meeting);

  Verdict& verdict_;
  const exec::Block& block_;
  std::vector<u32> last_access_;   // by thread: a micro-op since its last barrier, or 0
  std::vector<Arrival> arrivals_;  // by warp
  std::map<u32, std::vector<bool>> reachable_;
};

}  // namespace warpsim::observe
