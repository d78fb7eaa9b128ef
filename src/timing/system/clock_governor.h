// The SM clock falls as soon as a tensor core is used, however little and on whatever data, and
// comes back once they have all rested for a while (calibrate/clocks.cu). Each GPC of a real card
// does that by itself; here all do it together, from one window to the next.
#pragma once

#include "config/clocks.h"
#include "exec/frequency.h"

namespace warpsim::timing {

class ClockGovernor {
 public:
  // It notes the dips in `frequency`, or else in one of its own.
  ClockGovernor(const config::Config& config, exec::Frequency* frequency);
  ClockGovernor(const ClockGovernor&) = delete;

  [[nodiscard]] const exec::Frequency& frequency() const { return frequency_; }
  // The clocks from `now` on, unless they are those that it gave last.
  const gpu::Clocks* change_at(Cycle now);
  // A window has ended at `now`, in which the tensor cores got work that lasts until `end`.
  void note_products(Cycle now, Cycle end);
  // The dip ends with the GPU's last kernel, so that it leaves no trace in the next launch.
  void note_idle(Cycle since) { frequency_.end_dip(since); }

 private:
  const gpu::Clocks full_;
  const gpu::Clocks lowered_;
  const Cycles hold_;
  exec::Frequency own_;
  exec::Frequency& frequency_;
  bool is_lowered_ = false;
};

}  // namespace warpsim::timing
