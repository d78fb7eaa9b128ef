// The life of a command: held, given to the device, ended.
#include <algorithm>
#include <atomic>
#include <utility>

#include "platform/queue.h"

namespace warpsim::opencl {
namespace {

using State = device::Command::State;

constexpr std::size_t kMostStreams = 32;  // of a queue that is out of order

struct Traffic {
  std::list<std::shared_ptr<Event>> held;  // oldest first, so each comes after all that it needs
  std::vector<std::shared_ptr<Queue>> busy_queues;
  bool is_releasing = false;
  std::atomic<u32> releases = 0;  // wakes the threads that wait for a held command
};

Traffic& traffic() {
  static auto* const traffic = new Traffic;
  return *traffic;
}

bool is_done_by(const device::Command& command, Time time) {
  return command.state == State::kDone && command.end <= time;
}

std::shared_ptr<device::Stream> stream_for(device::Scheduler& scheduler, Queue& queue) {
  for (const std::shared_ptr<device::Stream>& stream : queue.streams) {
    if (queue.is_in_order() || is_done_by(*stream->last, scheduler.now())) return stream;
  }
  if (queue.streams.size() < kMostStreams)
    return queue.streams.emplace_back(
        scheduler.create_stream(queue.simulated().common_context(), false, 0));
  std::ranges::rotate(queue.streams, queue.streams.begin() + 1);
  return queue.streams.back();
}

void submit(Call& call, Event& event) {
  if (std::ranges::any_of(event.needs, [](const auto& other) { return other->status < 0; }))
    return end_event(event, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  if (event.work.empty()) event.work.emplace_back();
  for (Events* others : {&event.needs, &event.follows}) {
    for (const std::shared_ptr<Event>& other : std::exchange(*others, {}))
      event.work[0].after.push_back(other->last);
  }
  device::Scheduler& scheduler = call.system.scheduler();
  const std::shared_ptr<device::Stream> stream = stream_for(scheduler, *event.queue);
  event.submitted = scheduler.now();
  std::shared_ptr<const device::Command> last;
  for (device::Command& command : std::exchange(event.work, {})) {
    last = scheduler.submit(stream, std::move(command));
    if (!event.first) event.first = last;
  }
  event.last = last;
  event.status = CL_SUBMITTED;
  if (!event.callbacks.empty()) watch(call, event);
}

bool can_be_released(const std::shared_ptr<Event>& event) {
  return std::ranges::all_of(event->needs, &Event::is_released) &&
         std::ranges::all_of(event->follows, &Event::is_released);
}

void retire_from(Queue& queue, Time until) {
  const std::optional<Error>& fault = queue.simulated().fault;
  for (auto next = queue.unfinished.begin(); next != queue.unfinished.end();) {
    Event& event = **next;
    if (!event.has_ended() && event.last && is_done_by(*event.last, until)) {
      if (fault && queue.context->report_error) queue.context->report_error(fault->what());
      end_event(event, fault ? CL_OUT_OF_RESOURCES : CL_COMPLETE);
    }
    if (!event.has_ended() && queue.is_in_order()) return;
    next = event.has_ended() ? queue.unfinished.erase(next) : std::next(next);
  }
}

}  // namespace

Enqueuing::Enqueuing(Call& call, cl_command_queue queue, cl_command_type type, Order order)
    : call_(call), event_(std::make_shared<Event>()), out_(order.out) {
  event_->queue = get<Queue>(queue);
  event_->context = event_->queue->context;
  event_->type = type;
  require((order.count == 0) == (order.list == nullptr), CL_INVALID_EVENT_WAIT_LIST);
  for (cl_event handle : std::span(order.list, order.count)) {
    event_->needs.push_back(get<Event>(handle, CL_INVALID_EVENT_WAIT_LIST));
    require(event_->needs.back()->context == event_->context, CL_INVALID_CONTEXT);
  }
}

void Enqueuing::finish(cl_bool blocks) {
  require(!device().fault, CL_OUT_OF_RESOURCES);
  Queue& into = queue();
  const bool is_barrier = event_->type == CL_COMMAND_BARRIER;
  if (!into.is_in_order() && event_->needs.empty() &&
      (is_barrier || event_->type == CL_COMMAND_MARKER)) {
    event_->follows.assign(into.unfinished.begin(), into.unfinished.end());
  }
  if (const std::shared_ptr<Event> barrier = into.barrier.lock())
    event_->follows.push_back(barrier);
  if (is_barrier || into.is_in_order()) into.barrier = event_;

  if (std::ranges::count(traffic().busy_queues, event_->queue) == 0)
    traffic().busy_queues.push_back(event_->queue);
  into.unfinished.push_back(event_);
  event_->queued = call_.system.scheduler().now();
  traffic().held.push_back(event_);
  release_held_commands(call_);
  if (blocks != CL_FALSE) {
    wait_for(call_, *event_);
    require(event_->status == CL_COMPLETE, event_->status);
  }
  if (out_ != nullptr) *out_ = event_->hand_out();
}

void end_event(Event& event, cl_int status) {
  event.status = status;
  for (std::function<void()>& callback : std::exchange(event.callbacks, {}))
    call_back(std::move(callback));
  event.needs.clear();
  event.follows.clear();
  event.work.clear();
  event.uses.clear();
}

void release_held_commands(Call& call) {
  Traffic& all = traffic();
  // A full stream makes submit() wait, and lets in other threads. Theirs are released here too.
  if (std::exchange(all.is_releasing, true)) return;
  for (;;) {
    const auto next = std::ranges::find_if(all.held, can_be_released);
    if (next == all.held.end()) break;
    const std::shared_ptr<Event> event = std::move(*next);
    all.held.erase(next);
    try {
      submit(call, *event);
    } catch (...) {
      end_event(*event, code_of_exception());
    }
  }
  all.is_releasing = false;
  ++all.releases;
  all.releases.notify_all();
}

void retire_events(Time until) {
  for (const std::shared_ptr<Queue>& queue : traffic().busy_queues) retire_from(*queue, until);
  std::erase_if(traffic().busy_queues, [](const auto& queue) { return queue->unfinished.empty(); });
}

void watch(Call& call, const Event& event) {
  device::Command alarm;
  alarm.after = {event.last};
  alarm.work = device::HostCall{
      [watched = event.last] { opencl::call([&watched](Call&) { retire_events(watched->end); }); }};
  device::Scheduler& scheduler = call.system.scheduler();
  scheduler.submit(scheduler.create_stream(event.queue->simulated().common_context(), false, 0),
                   std::move(alarm));
}

void wait_for(Call& call, const Event& event) {
  while (!event.is_released())
    call.unlocked([seen = traffic().releases.load()] { traffic().releases.wait(seen); });
  call.system.scheduler().wait(event.last);
  retire_events(call.system.scheduler().now());
}

}  // namespace warpsim::opencl
