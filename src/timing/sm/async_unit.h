// Keeps track of the work that an SM's warps leave in the background: `cp.async` copies, bulk
// copies and warpgroup products. It knows when each group of them ends, and sends the signals that
// follow a copy.
#pragma once

#include <functional>
#include <memory>

#include "exec/cost.h"
#include "timing/sm/background_work.h"
#include "timing/sm/barrier_unit.h"
#include "timing/sm/tma.h"

namespace warpsim::timing {

class AsyncUnit {
 public:
  // `progress(warp, is_done)` is called when a bulk copy has been sent, and when it is done.
  using Progress = std::function<void(u32, bool)>;

  AsyncUnit(SmSite& site, LoadStoreUnit& lsu, BarrierUnit& barriers, Progress progress);

  // A new warp has taken the slot.
  void reset(u32 warp);

  BackgroundWork& work_of(u32 warp, exec::Queue queue);
  void commit(Cycle now, u32 warp, exec::Queue queue);
  void finish_copy(Cycle now, u32 warp, u32 piece, Cycle at);
  // Sends the signal once the warp's `cp.async` copies so far are done.
  void send_after_copies(Cycle now, u32 warp, const exec::Signal& signal);

  void start_bulk_copy(Cycle now, Tma::Job job);
  // Takes a token that is the TMA's.
  void receive(Cycle now, Token token, Cycle at);

  // When advance() has something to do, as of the last call of plan().
  [[nodiscard]] Cycle next() const { return next_; }
  // Call it whenever L1 may have got room for more requests.
  void plan(Cycle now) { next_ = std::min(next_, std::max(tma_.next(), now + Cycles{1})); }
  void advance(Cycle now);

 private:
  struct WarpWork {
    std::array<BackgroundWork, exec::kQueueCount> queues;
    std::vector<std::pair<u32, exec::Signal>> signals;  // each due when so many copies are done
  };

  void send_due_signals(Cycle now, u32 warp);
  void note_progress(Cycle now, const Tma::Job& job);

  Cycle next_ = kNever;
  Tma tma_;
  BarrierUnit& barriers_;
  const Progress progress_;
  std::vector<std::unique_ptr<WarpWork>> warps_;  // null for a warp that has had no such work
};

}  // namespace warpsim::timing
