// Starts commands when what they wait for is done, and runs the devices.
//
// Devices run past the host's clock only while the host waits or has long been silent, so which
// work overlaps does not depend on the wall clock.
#pragma once

#include <atomic>
#include <cfenv>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "device/activity.h"
#include "device/device.h"
#include "device/host_clock.h"
#include "device/running_kernels.h"
#include "device/silence.h"
#include "device/spin_detector.h"
#include "device/stream_set.h"
#include "report/reporter.h"

namespace warpsim::device {

class Scheduler {
 public:
  // Every use of the simulator holds one. It also sets the floating-point state aside.
  class Lock {
   public:
    explicit Lock(Scheduler& scheduler);
    Lock(const Lock&) = delete;
    ~Lock();

   private:
    Scheduler& scheduler_;
    std::fenv_t program_state_{};
    Time entered_{};
    ActivityListener* listener_ = nullptr;
  };

  Scheduler(const config::Config& host, const AddressSpace& memory, LaunchPolicy& policy,
            report::Reporter& reporter, std::shared_ptr<CommandOrder> order,
            observe::Observer* observer, Capturer* capturer);
  Scheduler(const Scheduler&) = delete;
  ~Scheduler();

  std::shared_ptr<Stream> create_stream(const Context& context, bool waits_for_default,
                                        int priority);

  std::shared_ptr<const Command> submit(const std::shared_ptr<Stream>& stream, Command command);

  // Work that the host does not queue piece by piece, such as a graph's. It follows only its own
  // stream and `after`, and costs the host nothing.
  std::shared_ptr<const Command> spawn(const std::shared_ptr<Stream>& stream, Command command);

  // For a replay, whose launches keep their numbers.
  void number_next_launch(u64 number) { launches_ = number; }

  [[nodiscard]] Time now() const { return clock_.now(); }

  // Whether the host would find the command done. Null stands for one that always is.
  bool poll(const std::shared_ptr<const Command>& command);
  // Other threads may take the lock meanwhile.
  void wait(std::shared_ptr<const Command> command);
  // These give a mark that is done when all present work is: of a device, of one context of it, or
  // what a new command of the stream would follow.
  std::shared_ptr<const Command> end_of(Device& device, const Context* context = nullptr);
  std::shared_ptr<const Command> end_of(const Stream& stream);

 private:
  std::shared_ptr<const Command> join(Device& device,
                                      std::vector<std::shared_ptr<const Command>> marks);
  void hand_over(const Command& parent, const Stream& stream);
  void note_seen(const Command* command);
  void wake();
  void rest();
  void start_ready_commands();
  void start_dependents(Stream& stream);
  // These return false if the command has to wait.
  bool try_to_start(Stream& stream, Command& command);
  static bool start(Mark& mark, Command& command, Stream& stream);
  bool start(Condition& condition, Command& command, Stream& stream);
  bool start(Choice& choice, Command& command, Stream& stream);
  bool start(KernelRun& run, Command& command, Stream& stream);
  bool start(Transfer& transfer, Command& command, Stream& stream);
  bool start(HostCall& call, Command& command, Stream& stream);
  // Runs the kernels for a moment, and starts what that frees. False if none is behind `until`.
  bool step(Time until);
  void catch_up();
  void look_for_spins();
  void let_others_in();

  void start_helper();
  void help();

  links::Fabric& fabric_;
  const LaunchPolicy& policy_;
  report::Reporter& reporter_;
  const std::shared_ptr<CommandOrder> order_;
  observe::Observer* const observer_;  // or null
  HostClock clock_;
  StreamSet streams_;
  RunningKernels kernels_;
  SpinDetector spins_;
  Silence silence_;
  u64 launches_ = 0;
  const Command* choosing_ = nullptr;  // while a Choice or a kernel spawns its work
  bool has_waited_ = false;            // since the last rest

  std::mutex mutex_;
  std::atomic<u32> contenders_ = 0;
  u32 waiting_threads_ = 0;
  u64 steps_ = 0;  // tells the helper whether the host is silent
  std::condition_variable_any changed_;

  // The helper thread makes the calls on the host, and runs the devices while the host is silent.
  std::thread helper_;
  std::deque<Command*> host_calls_;
  bool is_closing_ = false;
};

}  // namespace warpsim::device
