// Decides whether a thread stops at the breakpoints of a session, and counts their hits.
#pragma once

#include "debugger/session.h"

namespace warpsim::debugger {

// Why the program stops. Several things may be so at once.
struct Stop {
  // The first reason chooses the thread.
  void make_due(std::optional<ThreadId> at) {
    is_due = true;
    if (!thread) thread = at;
  }

  std::string news{};                 // whole lines
  std::vector<std::string> titles{};  // of breakpoints, which stand before the place
  std::optional<ThreadId> thread{};
  std::vector<std::string> commands{};
  bool is_due = false;
};

class Triggers {
 public:
  explicit Triggers(Session& session) : session_(session) {}

  // Call it whenever the table may have changed.
  void arm();

  // Quick, for each micro-op of the running warp.
  bool has_site_at(const Launch& launch, u32 op) {
    if (!has_locations_) return false;
    if (&launch.grid.kernel() != recent_kernel_) find_sites(launch);
    return !(*recent_sites_)[op].empty();
  }
  // These add to `stop` if one of the threads is to stop.
  void check_site(u32 op, Stop& stop);
  void check_event(std::string_view event, const std::vector<ThreadId>& threads, Stop& stop);
  void check_watches(const exec::MicroOp* next, Stop& stop);
  void check_cycles(const Launch& launch, Cycles after, Cycles now, Stop& stop);

  // The first of a `break cycle` after this one, if any is.
  [[nodiscard]] std::optional<Cycles> next_cycle(Cycles after) const;

 private:
  struct Armed {
    std::optional<Location> location;
    Condition condition;
  };
  using Sites = std::vector<std::vector<u32>>;  // the numbers of breakpoints, by micro-op

  void find_sites(const Launch& launch);
  bool holds(u32 number, ThreadId thread, Stop& stop);
  std::optional<ThreadId> first_that_stops(u32 number, const std::vector<ThreadId>& threads,
                                           Stop& stop);
  bool count_hit(u32 number, std::optional<ThreadId> thread, Stop& stop);

  Session& session_;
  std::map<u32, Armed> armed_;  // those that are enabled
  bool has_locations_ = false;
  std::map<const exec::Kernel*, Sites> sites_;
  const exec::Kernel* recent_kernel_ = nullptr;
  const Sites* recent_sites_ = nullptr;
  std::set<std::pair<u32, u64>>
      entered_;  // a kernel's breakpoint, and a launch that it has stopped
  std::set<u32> warned_;
};

// The lanes of the running warp, as threads.
std::vector<ThreadId> running_threads(const Target& target, LaneMask lanes);

}  // namespace warpsim::debugger
