// Dynamic parallelism: the work that one grid queues on its GPU. The grid's command is done only
// when all that is, and after it the tail launches.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "device/context.h"
#include "exec/device_runtime.h"

namespace warpsim::device {

class Family : public exec::DeviceRuntime, public std::enable_shared_from_this<Family> {
 public:
  // One of the grid's streams.
  struct Queue {
    enum class Kind : u8 { kInOrder, kFireAndForget, kTail };

    Kind kind = Kind::kInOrder;
    std::pair<u64, u64> name{};  // among those that are in order
  };

  using Spawn =
      std::function<std::shared_ptr<const Command>(const std::shared_ptr<Stream>&, Command)>;

  // Null if its kernel does not call the device runtime.
  static Family* of(const exec::Grid& grid) {
    return static_cast<Family*>(grid.launch.runtime.get());
  }

  // The engine has returned, so its work can go to the scheduler. `home` is the grid's own stream.
  void hand_over(const Stream& home, const Spawn& spawn);
  // Its grid has ended. Makes the command wait for the rest of the family, if there is any, and
  // then returns true.
  bool outlast(Command& command);

 protected:
  Family(Context& context, Module& module) : context_(context), module_(module) {}

  // A call that cannot be answered yet.
  struct NotYet {};

  // Of the kernel that a pointer in the grid's code stands for; null if it is none. It throws
  // NotYet while the kernel is being lowered.
  const Module::Function* function_at(u64 address);
  // Whether there is room for one more pending launch. It may throw NotYet.
  bool has_slot(const exec::Grid& grid);
  // What a call that queues nothing takes.
  [[nodiscard]] Cycles cost_of_call() const;

  // It sets the call's cost.
  void add(exec::RuntimeCall& call, Queue queue, Command command);
  void record(Queue queue, u64 event);
  void await(Queue queue, u64 event);

  Context& context_;

 private:
  struct Step {
    Queue queue;
    Command command{};
    Cycle ready{};
    u64 recorded = 0;  // an event, in place of a command
    u64 awaited = 0;
  };

  std::shared_ptr<Stream> stream_for(Queue queue);
  [[nodiscard]] std::shared_ptr<const Command> next_part(const std::shared_ptr<const Command>& now);

  Module& module_;
  std::set<std::string> unlowered_;
  std::vector<Step> steps_;
  bool is_short_of_slots_ = false;

  Spawn spawn_;
  u64 stream_id_ = 0;
  std::map<std::pair<u64, u64>, std::shared_ptr<Stream>> streams_;
  std::map<u64, std::shared_ptr<const Command>> events_;
  std::vector<std::shared_ptr<const Command>> forgotten_;
  std::vector<Command> tails_;

  // Once its grid has ended.
  std::shared_ptr<void> slot_;
  bool has_children_ = false;
  bool is_root_ = false;
};

}  // namespace warpsim::device
