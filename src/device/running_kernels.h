// The kernels that have started and not ended. It runs their devices, and reports each one's end.
#pragma once

#include <set>
#include <vector>

#include "device/device.h"
#include "device/launch_policy.h"
#include "report/reporter.h"

namespace warpsim::device {

class Capturer;

class RunningKernels {
 public:
  static constexpr Time kForever = Time::max();

  // It passes on the work that a kernel has queued.
  using HandOver = std::function<void(const Command&, const Stream&)>;

  RunningKernels(LaunchPolicy& policy, report::Reporter& reporter, observe::Observer* observer,
                 Capturer* capturer, HandOver hand_over)
      : policy_(policy),
        reporter_(reporter),
        observer_(observer),
        capturer_(capturer),
        hand_over_(std::move(hand_over)) {}

  [[nodiscard]] bool is_empty() const { return running_.empty(); }
  [[nodiscard]] bool is_full() const { return running_.size() >= exec::Engine::kMostGrids; }
  [[nodiscard]] std::set<Device*> devices() const;
  // Of the kernel that ended last.
  [[nodiscard]] Time last_end() const { return last_end_; }

  // Both must last until the command is done.
  void start(Command& command, Stream& stream);
  // Runs the device that is furthest behind for a moment. False if none is behind `until`.
  bool step(Time until);

 private:
  struct Running {
    Command* command;
    Stream* stream;
    // Its own mean power, from when it had run for so long.
    Time gauged_after{};
    double watts = 0;

    [[nodiscard]] bool is_on(const Device& device) const { return &stream->device == &device; }
  };

  // Returns the grids that have ended.
  std::vector<exec::Grid*> run(Device& device, Cycle until);
  void finish(exec::Grid& grid);
  // Gives a grid that has its end and its counts its duration and its energy.
  void account(exec::Grid& grid, Device& device);
  double joules_of_others(const exec::Grid& grid, Device& device, const EnergyMeter& meter);
  void check_limits(Device& device);

  LaunchPolicy& policy_;
  report::Reporter& reporter_;
  observe::Observer* const observer_;  // or null
  Capturer* const capturer_;           // or null
  const HandOver hand_over_;
  std::vector<Running> running_;
  Time last_end_{};
};

}  // namespace warpsim::device
