// Command queues and events, over the device's streams. A command goes to the device at once,
// unless it depends on a user event that is not yet set: then it is held here.
#pragma once

#include <list>

#include "platform/context.h"

namespace warpsim::opencl {

struct Event;
using Events = std::vector<std::shared_ptr<Event>>;

struct Queue : Handled<_cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
  [[nodiscard]] device::Device& simulated() const { return *device->simulated; }
  [[nodiscard]] bool is_in_order() const {
    return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  }

  std::shared_ptr<Context> context;
  cl_device_id device = nullptr;
  cl_command_queue_properties properties = 0;
  std::vector<cl_queue_properties> property_list;

  std::vector<std::shared_ptr<device::Stream>> streams;  // one, if it is in order
  std::list<std::shared_ptr<Event>> unfinished;
  std::weak_ptr<Event> barrier;  // all later commands follow it
};

struct Event : Handled<_cl_event, CL_INVALID_EVENT> {
  [[nodiscard]] bool has_ended() const { return status <= CL_COMPLETE; }
  // Whether the device could wait for it.
  [[nodiscard]] bool is_released() const { return has_ended() || last != nullptr; }

  std::shared_ptr<Context> context;
  std::shared_ptr<Queue> queue;  // null for a user event
  cl_command_type type = CL_COMMAND_USER;
  cl_int status = CL_QUEUED;

  // While it is held.
  Events needs;    // if one of them fails, so does this
  Events follows;  // by the queue's order
  std::vector<device::Command> work;

  // Until it has ended.
  std::vector<std::shared_ptr<void>> uses;
  std::vector<std::function<void()>> callbacks;

  Time queued{};
  Time submitted{};
  std::shared_ptr<const device::Command> first;
  std::shared_ptr<const device::Command> last;
};

// The three last parameters of every clEnqueue...
struct Order {
  cl_uint count = 0;
  const cl_event* list = nullptr;
  cl_event* out = nullptr;
};

// A command while it is being put together.
class Enqueuing {
 public:
  Enqueuing(Call& call, cl_command_queue queue, cl_command_type type, Order order);

  [[nodiscard]] Queue& queue() const { return *event_->queue; }
  [[nodiscard]] device::Device& device() const { return queue().simulated(); }
  [[nodiscard]] device::AddressSpace& memory() const { return call_.system.memory(); }

  // The object, which must be of the queue's context. It is kept until the command has ended.
  template <class T>
  std::shared_ptr<T> use(typename T::Handle handle) {
    auto object = get<T>(handle);
    require(object->context == event_->context, CL_INVALID_CONTEXT);
    keep(object);
    return object;
  }

  void keep(std::shared_ptr<void> object) { event_->uses.push_back(std::move(object)); }
  void add(device::Command command) { event_->work.push_back(std::move(command)); }
  void finish(cl_bool blocks = CL_FALSE);

 private:
  Call& call_;
  std::shared_ptr<Event> event_;
  cl_event* out_;
};

// Marks the event complete, or failed if `status` is negative.
void end_event(Event& event, cl_int status);
// Gives the device the commands that no longer wait for a user event.
void release_held_commands(Call& call);
// Ends the events whose commands were done by then.
void retire_events(Time until);
// Makes sure that a released event ends even if the program never calls again.
void watch(Call& call, const Event& event);
void wait_for(Call& call, const Event& event);

}  // namespace warpsim::opencl
