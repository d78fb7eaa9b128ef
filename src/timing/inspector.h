// How a debugger stops the cycle model, and what it sees there.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "exec/kernel.h"

namespace warpsim::exec {
class StoreLog;
class Warp;
}  // namespace warpsim::exec

namespace warpsim::timing {

class Inspector {
 public:
  // A register whose value is not there yet.
  struct Pending {
    exec::Operand operand;
    Cycle ready;  // kNever while its load has had no answer
    std::string_view reason;
  };

  struct WarpState {
    u32 sub_core = 0;
    u32 op = 0;     // that issues next
    u32 ahead = 0;  // the micro-ops from that one on that have been computed already
    Cycle ready;    // to issue; kNever if that is not known yet
    std::string_view reason;
    std::vector<Pending> scoreboard;
  };

  // Or a pipe, which has no entries.
  struct Queue {
    std::string name;
    std::optional<u64> entries{};
    Cycle busy_until{};
  };

  // It gets the last cycle that all SMs have done.
  using Pause = std::function<void(Cycle)>;

  virtual ~Inspector() = default;

  // Calls `pause` once, at the end of this cycle, or of the first that no SM has gone beyond. It
  // takes the place of the request before, and changes no cycles.
  virtual void pause_after(Cycle cycle, Pause pause) = 0;

  // How far the SM has come.
  [[nodiscard]] virtual Cycle cycle_of(u32 sm) const = 0;
  // Nothing once the warp has left.
  [[nodiscard]] virtual std::optional<WarpState> state_of(u32 sm, const exec::Warp& warp) const = 0;
  [[nodiscard]] virtual std::vector<Queue> queues_of(u32 sm) const = 0;
  // Those of L2 and DRAM, which move on only between windows.
  [[nodiscard]] virtual std::vector<Queue> memory_queues() const = 0;
  // The SM's stores that the others cannot see yet, or null.
  [[nodiscard]] virtual exec::StoreLog* unseen_stores(u32 sm) = 0;
};

}  // namespace warpsim::timing
