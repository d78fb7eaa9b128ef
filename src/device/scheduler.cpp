#include "device/scheduler.h"

#include <algorithm>
#include <set>
#include <utility>

namespace warpsim::device {
namespace {

using State = Command::State;
using namespace std::chrono_literals;

const config::Option<u32> kCallCost{
    "host.call_ns", "275", {1, 1e9}, "What an API call takes of the host's time, in ns"};
const config::Option<u32> kLaunchCost{"host.launch_ns", "4300", {1, 1e9}, "The same for a launch"};

constexpr std::size_t kQueueDepth = 1024;  // a launch waits while its stream holds more

constexpr Time kLongestPoll = 20us;
constexpr Time kForever = Time::max();

// The call that new commands are put down to.
thread_local u32 present_cause = 0;

void tell_listener(const Command& command, const Stream& stream, Time duration) {
  if (ActivityListener* listener = ActivityListener::current())
    listener->on_work(command, stream, duration);
}

void end_at(Command& command, Time time) {
  command.end = time;
  command.state = State::kDone;
}

// After a fault a command keeps its place in the order, but does no work.
void cancel(Command& command) {
  const auto* host = std::get_if<HostCall>(&command.work);
  if (host != nullptr && host->after_fault) return host->after_fault();
  command.work = Mark{};
}

}  // namespace

std::atomic<ActivityListener*>& ActivityListener::current() {
  static std::atomic<ActivityListener*> listener;
  return listener;
}

Scheduler::Lock::Lock(Scheduler& scheduler) : scheduler_(scheduler) {
  ++scheduler_.contenders_;
  scheduler_.mutex_.lock();
  --scheduler_.contenders_;
  std::fegetenv(&program_state_);
  std::fesetenv(FE_DFL_ENV);
  entered_ = scheduler_.host_now_;
  listener_ = ActivityListener::current();
  if (listener_ != nullptr) present_cause = listener_->on_call_start();
}

Scheduler::Lock::~Lock() {
  if (listener_ != nullptr) listener_->on_call_end(std::exchange(present_cause, 0));
  if (scheduler_.observer_ != nullptr)
    scheduler_.observer_->on_call(entered_, scheduler_.host_now_);
  std::fesetenv(&program_state_);
  exec::clear_upper_halves();
  scheduler_.mutex_.unlock();
}

Scheduler::Scheduler(const config::Config& host, const AddressSpace& memory,
                     report::Reporter& reporter, observe::Observer* observer)
    : call_cost_(std::chrono::nanoseconds(host[kCallCost])),
      launch_cost_(std::chrono::nanoseconds(host[kLaunchCost])),
      reporter_(reporter),
      observer_(observer),
      spins_(host),
      silence_(memory) {}

Scheduler::~Scheduler() {
  if (!helper_.joinable()) return;
  {
    const Lock lock(*this);
    is_closing_ = true;
  }
  changed_.notify_all();
  helper_.join();
}

std::shared_ptr<Stream> Scheduler::create_stream(const Context& context, bool waits_for_default,
                                                 int priority) {
  std::erase_if(streams_, [](const std::weak_ptr<Stream>& stream) { return stream.expired(); });
  auto stream = std::make_shared<Stream>(
      Stream{context.device, &context, ++streams_created_, waits_for_default, priority});
  streams_.push_back(stream);
  return stream;
}

// The default stream and the ordinary ones wait for each other.
void Scheduler::add_implicit_waits(const Stream& stream, Command& command) {
  if (stream.id != 0) {
    if (stream.waits_for_default) command.after.push_back(stream.context->default_stream->last);
    return;
  }
  for (const std::weak_ptr<Stream>& each : streams_) {
    const std::shared_ptr<Stream> other = each.lock();
    if (other && other->waits_for_default && other->context == stream.context)
      command.after.push_back(other->last);
  }
}

std::shared_ptr<const Command> Scheduler::submit(const std::shared_ptr<Stream>& stream,
                                                 Command request) {
  if (stream->pending.size() >= kQueueDepth) wait(stream->pending.front());
  add_implicit_waits(*stream, request);
  request.after.push_back(stream->device.gate);
  request.earliest = host_now_;
  polling_since_ = host_now_ += request.is<KernelRun>() ? launch_cost_ : call_cost_;
  std::shared_ptr<const Command> command = spawn(stream, std::move(request));
  catch_up();
  return command;
}

std::shared_ptr<const Command> Scheduler::spawn(const std::shared_ptr<Stream>& stream,
                                                Command request) {
  auto command = std::make_shared<Command>(std::move(request));
  command->cause = present_cause;
  command->after.push_back(stream->last);
  std::erase(command->after, nullptr);
  if (exec::Grid* grid = command->grid()) grid->set_id(launches_++);
  if (command->is<KernelRun>() || command->is<HostCall>() || command->is<Condition>())
    start_helper();
  if (silence_.note(*command) || command->is<HostCall>()) changed_.notify_all();
  if (busy_streams_.insert(stream.get()).second) active_streams_.push_back(stream);
  stream->pending.push_back(command);
  stream->last = command;
  return command;
}

bool Scheduler::poll(const std::shared_ptr<const Command>& command) {
  // Polls grow longer, so that a loop which sleeps between them soon ends.
  host_now_ += std::max(call_cost_, std::min((host_now_ - polling_since_) / 32, kLongestPoll));
  catch_up();
  const bool is_done = !command || (command->state == State::kDone && command->end <= host_now_);
  if (is_done || running_.empty()) polling_since_ = host_now_;
  if (!is_done && running_.empty() && command->state == State::kDone) host_now_ = command->end;
  if (is_done) reporter_.flush_output();
  return is_done;
}

void Scheduler::wait(
    std::shared_ptr<const Command> command) {  // NOLINT(*-value-param): its owner may change
  start_ready_commands();
  ++waiting_threads_;
  const std::unique_ptr<u32, void (*)(u32*)> counted(&waiting_threads_,
                                                     [](u32* count) { --*count; });
  while (command && command->state != State::kDone) {
    if (step(kForever)) {
      look_for_spins();
      let_others_in();
    } else {
      start_ready_commands();
      if (command->state != State::kDone && running_.empty()) changed_.wait_for(mutex_, 10ms);
    }
  }
  polling_since_ = host_now_ = std::max(host_now_ + call_cost_, command ? command->end : Time{});
  reporter_.flush_output();
}

std::shared_ptr<const Command> Scheduler::join(Device& device,
                                               std::vector<std::shared_ptr<const Command>> marks) {
  std::erase(marks, nullptr);
  if (marks.size() <= 1) return marks.empty() ? nullptr : marks[0];
  return spawn(std::make_shared<Stream>(Stream{device}), {.after = std::move(marks)});
}

std::shared_ptr<const Command> Scheduler::end_of(Device& device, const Context* context) {
  std::vector<std::shared_ptr<const Command>> marks;
  const auto add = [&](const Stream& stream) {
    if (&stream.device == &device && (context == nullptr || stream.context == context))
      marks.push_back(stream.last);
  };
  for (const std::shared_ptr<Context>& each : device.contexts()) add(*each->default_stream);
  for (const std::weak_ptr<Stream>& each : streams_) {
    if (const std::shared_ptr<Stream> stream = each.lock()) add(*stream);
  }
  // A stream may have been destroyed, and its work go on.
  for (const Stream* stream : busy_streams_) add(*stream);
  return join(device, std::move(marks));
}

std::shared_ptr<const Command> Scheduler::end_of(const Stream& stream) {
  Command mark{.after = {stream.last}};
  if (stream.id == 0) add_implicit_waits(stream, mark);
  // A program may poll, so it gets no new mark each time.
  std::erase(mark.after, nullptr);
  const auto rank = [](const auto& each) {
    return std::pair(each->state != State::kDone, each->end);
  };
  return mark.after.empty() ? nullptr : std::ranges::max(mark.after, {}, rank);
}

void Scheduler::catch_up() {
  start_ready_commands();
  while (step(host_now_)) {
  }
}

// While the host waits. Kernels that only wait too can be freed by a call on the host.
void Scheduler::look_for_spins() {
  if (!spins_.is_due()) return;
  std::set<Device*> devices;
  for (const Running& running : running_) devices.insert(&running.stream->device);
  const bool is_in_callback = std::ranges::any_of(active_streams_, [](const auto& stream) {
    return stream->pending.front()->template is<HostCall>() &&
           stream->pending.front()->state == State::kRunning;
  });
  if (is_in_callback) devices.clear();
  spins_.look(devices, host_now_, waiting_threads_);
}

// A mutex is not fair, and a kernel may be waiting for what another thread is about to do.
void Scheduler::let_others_in() {
  if (contenders_ != 0) changed_.wait_for(mutex_, 100us);
}

bool Scheduler::advance(const std::shared_ptr<Stream>& stream, bool& has_changed) {
  for (; !stream->pending.empty(); stream->pending.pop_front()) {
    Command& command = *stream->pending.front();
    if (command.state == State::kWaiting) has_changed |= try_to_start(*stream, command);
    if (command.state == State::kWaiting && !command.after.empty() &&
        command.after.back()->state != State::kDone) {
      command.after.back()->followers.push_back(stream);
      return false;
    }
    if (command.state != State::kDone) return true;
    std::ranges::move(std::exchange(command.followers, {}), std::back_inserter(active_streams_));
  }
  busy_streams_.erase(stream.get());
  return false;
}

void Scheduler::start_ready_commands() {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    // A command may spawn more, or have followers, so the list can grow.
    for (std::size_t i = 0; i < active_streams_.size(); ++i) {  // NOLINT(modernize-loop-convert)
      const std::shared_ptr<Stream> stream = active_streams_[i];
      if (!advance(stream, has_changed)) active_streams_[i] = nullptr;
    }
    std::erase(active_streams_, nullptr);
  }
  if (busy_streams_.empty()) silence_.note_idle();
}

bool Scheduler::try_to_start(Stream& stream, Command& command) {
  for (; !command.after.empty(); command.after.pop_back()) {
    if (command.after.back()->state != State::kDone) return false;
    command.earliest = std::max(command.earliest, command.after.back()->end);
  }
  if (command.is<KernelRun>() && running_.size() >= exec::Engine::kMostGrids) return false;
  if (stream.device.fault) cancel(command);
  return std::visit([&](auto& work) { return start(work, command, stream); }, command.work);
}

bool Scheduler::start(Mark& /*mark*/, Command& command, Stream& /*stream*/) {
  end_at(command, command.earliest);
  return true;
}

bool Scheduler::start(Condition& condition, Command& command, Stream& /*stream*/) {
  if (!condition.holds()) return false;
  command.earliest = std::max({command.earliest, host_now_, last_end_});
  command.work = Mark{};
  end_at(command, command.earliest);
  return true;
}

bool Scheduler::start(Choice& choice, Command& command, Stream& /*stream*/) {
  const auto now =
      std::make_shared<Command>(Command{.state = State::kDone, .end = command.earliest});
  const u32 own_cause = std::exchange(present_cause, command.cause);
  std::shared_ptr<const Command> more = choice.spawn_next(now);
  present_cause = own_cause;
  if (more) {
    command.after.push_back(std::move(more));
  } else {
    command.work = Mark{};
    end_at(command, command.earliest);
  }
  return true;
}

bool Scheduler::start(KernelRun& run, Command& command, Stream& stream) {
  exec::Grid& grid = *run.grid;
  grid.start = stream.device.frequency().cycle_at(command.earliest);
  grid.observer = observer_;
  reporter_.kernel_starts(grid, observer_ != nullptr && observer_->needs_profiles);
  stream.device.engine().submit(grid);
  running_.push_back({&command, &stream});
  command.end = command.earliest;
  command.state = State::kRunning;
  return true;
}

bool Scheduler::start(Transfer& transfer, Command& command, Stream& stream) {
  const bool needs_engine = transfer.duration != Time{};
  Time& engine_free = *std::ranges::min_element(stream.device.copy_engines_free);
  if (needs_engine) engine_free = std::max(engine_free, command.earliest) + transfer.duration;
  end_at(command, needs_engine ? engine_free : command.earliest);
  // What it holds goes now, since events may keep the command for long.
  std::exchange(transfer.perform, nullptr)();
  if (transfer.traffic.bytes != 0) tell_listener(command, stream, transfer.duration);
  if (observer_ != nullptr && needs_engine)
    observer_->on_transfer({stream.device, stream.id}, command.end - transfer.duration,
                           command.end);
  return true;
}

bool Scheduler::start(HostCall& /*call*/, Command& command, Stream& /*stream*/) {
  reporter_.flush_output();
  host_calls_.push_back(&command);
  command.end = command.earliest;
  command.state = State::kRunning;
  changed_.notify_all();
  return true;
}

bool Scheduler::step(Time until) {
  ++steps_;
  if (running_.empty()) return false;
  const auto clock = [](const Running& running) {
    Device& device = running.stream->device;
    return device.frequency().time_at(device.engine().now());
  };
  Device& device = std::ranges::min_element(running_, {}, clock)->stream->device;
  const Cycle limit = until == kForever ? kNever : device.frequency().cycle_at(until);
  if (device.engine().now() >= limit) return false;

  const auto started = std::chrono::steady_clock::now();
  const Cycle check = reporter_.next_check(device.engine().now());
  const std::vector<exec::Grid*> ended = device.engine().run(std::min(limit, check));
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - started;
  // Grids that run together share the time.
  const auto is_here = [&device](const Running& running) {
    return &running.stream->device == &device;
  };
  const auto sharing = static_cast<double>(std::ranges::count_if(running_, is_here));
  const Workers::Seconds divisible = device.workers().take_divisible();
  for (const Running& running : running_) {
    if (!is_here(running)) continue;
    running.command->grid()->host_seconds += spent.count() / sharing;
    running.command->grid()->host_divisible_seconds += divisible.count() / sharing;
  }
  if (ended.empty())
    reporter_.kernel_goes_on(*std::ranges::find_if(running_, is_here)->command->grid());

  for (const exec::Grid* grid : ended) {
    if (grid->fault) device.fault = grid->fault;
  }
  for (exec::Grid* grid : ended) finish(*grid);
  if (check != kNever && !device.fault) {
    std::vector<report::Reporter::Unfinished> grids;
    for (const Running& running : running_) {
      if (!is_here(running)) continue;
      grids.push_back(
          {*running.command->grid(), {device.index(), running.stream->id, device.config(), false}});
    }
    reporter_.check_limits(device.engine(), grids);
  }
  start_ready_commands();
  return true;
}

void Scheduler::finish(exec::Grid& grid) {
  const auto found =
      std::ranges::find(running_, &grid, [](const Running& r) { return r.command->grid(); });
  const auto [command, stream] = *found;
  running_.erase(found);
  Device& device = stream->device;
  reporter_.kernel_ended(grid,
                         {device.index(), stream->id, device.config(), device.fault.has_value()});
  if (observer_ != nullptr) observer_->on_kernel_end(grid, {device, stream->id});
  last_end_ = command->end = device.frequency().time_at(grid.end);
  tell_listener(*command, *stream, last_end_ - device.frequency().time_at(grid.start));
  command->state = State::kDone;
  command->work = Mark{};
}

void Scheduler::start_helper() {
  if (!helper_.joinable()) helper_ = start_thread([this] { help(); });
}

void Scheduler::help() {
  const Lock lock(*this);
  for (u64 steps_seen = 0; !is_closing_;) {
    if (!host_calls_.empty()) {
      Command& command = *host_calls_.front();
      host_calls_.pop_front();
      mutex_.unlock();
      std::get<HostCall>(command.work).call();
      mutex_.lock();
      command.state = State::kDone;
      start_ready_commands();
      changed_.notify_all();
    } else if (steps_seen == steps_ && step(kForever)) {
      steps_seen = steps_;
      let_others_in();
    } else {
      steps_seen = steps_;
      if (changed_.wait_for(mutex_, silence_.limit()) != std::cv_status::timeout) steps_seen = 0;
      if (steps_seen == steps_) silence_.note_passed();
      start_ready_commands();
    }
  }
}

}  // namespace warpsim::device
