// The simulated machine: its devices, their memory and their work. It knows no API.
#pragma once

#include <deque>

#include "device/scheduler.h"

namespace warpsim::device {

class System {
 public:
  // Throws Status::kBadSetting.
  explicit System(const config::Settings& settings);
  System(const System&) = delete;
  ~System();

  // The one that all APIs in this process share, set up from the environment at the first call. A
  // wrong setting ends the process with a message.
  static System& of_process();
  // Null until then, and in the child of a fork.
  static System* if_started();

  [[nodiscard]] u32 device_count() const { return devices_.size(); }
  // Throws Status::kInvalidDevice.
  Device& device(s64 index);
  AddressSpace& memory() { return memory_; }
  Scheduler& scheduler() { return scheduler_; }
  observe::Observer* observer() { return observer_.get(); }
  LaunchPolicy& launch_policy() { return launch_policy_; }
  report::Reporter& reporter() { return reporter_; }

  void wait_for_all();

 private:
  System(const config::Settings& settings, const std::vector<config::Config>& configs);

  config::Settings settings_;
  const std::unique_ptr<links::Fabric> fabric_;
  AddressSpace memory_;
  // Streams share it, since the program may hold them for longer than the system lasts.
  const std::shared_ptr<CommandOrder> order_ = std::make_shared<CommandOrder>();
  const std::unique_ptr<observe::Observer> observer_;  // or null
  LaunchPolicy launch_policy_;
  const std::unique_ptr<Capturer> capturer_;  // or null
  report::Reporter reporter_;
  Workers workers_;
  std::deque<Device> devices_;
  Scheduler scheduler_;
};

}  // namespace warpsim::device
