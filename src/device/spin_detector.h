// Finds kernels whose warps all wait in loops that nothing will end.
#pragma once

#include <chrono>
#include <memory>
#include <set>

#include "device/device.h"

namespace warpsim::device {

class SpinDetector {
 public:
  explicit SpinDetector(const config::Config& config);
  ~SpinDetector();

  [[nodiscard]] bool is_due() const { return std::chrono::steady_clock::now() >= next_look_; }
  // At all that have work, while the host waits. `host_now` shows whether another thread has made
  // a call. If nothing has changed for long, a kernel ends with Status::kDeadlock when it next
  // runs.
  void look(const std::set<Device*>& devices, Time host_now, u32 waiting_threads);

 private:
  struct Suspicion;

  const std::chrono::duration<double> patience_;
  std::chrono::steady_clock::time_point next_look_;
  std::chrono::seconds rest_{1};  // after a suspicion that was wrong
  std::unique_ptr<Suspicion> suspicion_;
};

}  // namespace warpsim::device
