#include "device/scheduler.h"

#include <algorithm>
#include <set>
#include <utility>

#include "device/family.h"
#include "device/front_end.h"
#include "device/ranges.h"
#include "device/transfer_time.h"
#include "links/fabric.h"

namespace warpsim::device {
namespace {

using State = Command::State;
using namespace std::chrono_literals;

constexpr std::size_t kQueueDepth = 1024;  // a launch waits while its stream holds more

constexpr Time kForever = RunningKernels::kForever;

// The call that new commands are put down to.
thread_local u32 present_cause = 0;

void end_at(Command& command, Time time) {
  command.end = time;
  command.state = State::kDone;
}

// While it lasts, what is spawned belongs to `command`. A launch that the GPU refuses throws.
using Choosing = std::unique_ptr<const Command*, void (*)(const Command**)>;
Choosing choose_for(const Command*& choosing, const Command& command) {
  choosing = &command;
  return {&choosing, [](const Command** ended) { *ended = nullptr; }};
}

// After a fault a command keeps its place in the order, but does no work.
void cancel(Command& command) {
  const auto* host = std::get_if<HostCall>(&command.work);
  if (host != nullptr && host->after_fault) return host->after_fault();
  command.work = Mark{};
}

}  // namespace

Scheduler::Lock::Lock(Scheduler& scheduler) : scheduler_(scheduler) {
  ++scheduler_.contenders_;
  scheduler_.mutex_.lock();
  --scheduler_.contenders_;
  std::fegetenv(&program_state_);
  std::fesetenv(FE_DFL_ENV);
  entered_ = scheduler_.clock_.now();
  scheduler_.wake();
  listener_ = ActivityListener::current();
  if (listener_ != nullptr) present_cause = listener_->on_call_start();
}

Scheduler::Lock::~Lock() {
  if (listener_ != nullptr) listener_->on_call_end(std::exchange(present_cause, 0));
  if (scheduler_.observer_ != nullptr)
    scheduler_.observer_->on_call(entered_, scheduler_.clock_.now());
  scheduler_.rest();
  std::fesetenv(&program_state_);
  exec::clear_upper_halves();
  scheduler_.mutex_.unlock();
}

Scheduler::Scheduler(const config::Config& host, const AddressSpace& memory, LaunchPolicy& policy,
                     report::Reporter& reporter, std::shared_ptr<CommandOrder> order,
                     observe::Observer* observer, Capturer* capturer)
    : fabric_(*memory.fabric),
      policy_(policy),
      reporter_(reporter),
      order_(std::move(order)),
      observer_(observer),
      clock_(host),
      streams_(order_),
      kernels_(policy, reporter, observer, capturer, std::bind_front(&Scheduler::hand_over, this)),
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
  return streams_.create(context, waits_for_default, priority);
}

std::shared_ptr<const Command> Scheduler::submit(const std::shared_ptr<Stream>& stream,
                                                 Command request) {
  if (stream->pending.size() >= kQueueDepth) wait(stream->pending.front());
  streams_.add_implicit_waits(*stream, request);
  request.after.push_back(stream->device.gate);
  // A launch reaches the GPU only at the end of its call (link.empty_kernel of calibrate/links.cu).
  const bool is_launch = request.is<KernelRun>();
  if (is_launch) clock_.charge_launch();
  request.earliest = clock_.now();
  if (!is_launch) clock_.charge_call();
  std::shared_ptr<const Command> command = spawn(stream, std::move(request));
  catch_up();
  return command;
}

std::shared_ptr<const Command> Scheduler::spawn(const std::shared_ptr<Stream>& stream,
                                                Command request) {
  auto command = std::make_shared<Command>(std::move(request));
  // What a Choice spawns belongs to the call that queued the Choice, however long ago that was.
  command->cause = choosing_ != nullptr ? choosing_->cause : present_cause;
  if (command->is<KernelRun>() || command->is<Choice>())
    command->marking =
        choosing_ != nullptr ? choosing_->marking : Marking{policy_.is_profiling, ranges::open()};
  // Only what comes through submit() has a time yet. The nodes of a graph are sent with it.
  command->sent = command->earliest == Time{} ? clock_.now() : command->earliest;
  command->precedence.learn(choosing_ != nullptr ? choosing_->precedence : order_->host);
  command->after.push_back(stream->last);
  std::erase(command->after, nullptr);
  if (exec::Grid* grid = command->grid()) grid->set_id(launches_++);
  if (command->is<KernelRun>() || command->is<HostCall>() || command->is<Condition>())
    start_helper();
  if (silence_.note(*command) || command->is<HostCall>()) changed_.notify_all();
  streams_.append(stream, command);
  return command;
}

void Scheduler::hand_over(const Command& parent, const Stream& stream) {
  const Choosing choosing = choose_for(choosing_, parent);
  Family::of(*parent.grid())->hand_over(stream, std::bind_front(&Scheduler::spawn, this));
}

bool Scheduler::poll(const std::shared_ptr<const Command>& command) {
  clock_.charge_poll();
  catch_up();
  const bool is_done = !command || (command->state == State::kDone && command->end <= clock_.now());
  if (is_done || kernels_.is_empty()) clock_.end_polling();
  if (!is_done && kernels_.is_empty() && command->state == State::kDone)
    clock_.skip_to(command->end);
  if (is_done) note_seen(command.get());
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
      if (command->state != State::kDone && kernels_.is_empty()) changed_.wait_for(mutex_, 10ms);
    }
  }
  wake();  // Another thread may have left meanwhile.
  clock_.charge_wait(command ? command->end : Time{});
  note_seen(command.get());
}

// The host has found the command done.
void Scheduler::note_seen(const Command* command) {
  has_waited_ = true;
  if (command != nullptr) order_->host.learn(command->precedence);
  if (order_->is_kept && streams_.is_idle()) order_->note_idle();
  reporter_.flush_output();
}

void Scheduler::wake() {
  if (observer_ != nullptr) observer_->on_wake();
}

void Scheduler::rest() {
  if (observer_ != nullptr) observer_->on_rest(std::exchange(has_waited_, false));
}

std::shared_ptr<const Command> Scheduler::join(Device& device,
                                               std::vector<std::shared_ptr<const Command>> marks) {
  std::erase(marks, nullptr);
  if (marks.size() <= 1) return marks.empty() ? nullptr : marks[0];
  return spawn(std::make_shared<Stream>(Stream{device}), {.after = std::move(marks)});
}

std::shared_ptr<const Command> Scheduler::end_of(Device& device, const Context* context) {
  order_->host.learn(order_->orphans);
  return join(device, streams_.last_commands(device, context));
}

std::shared_ptr<const Command> Scheduler::end_of(const Stream& stream) {
  Command mark{.after = {stream.last}};
  if (stream.id == 0) streams_.add_implicit_waits(stream, mark);
  // A program may poll, so it gets no new mark each time.
  std::erase(mark.after, nullptr);
  const auto rank = [](const auto& each) {
    return std::pair(each->state != State::kDone, each->end);
  };
  if (mark.after.empty()) return nullptr;
  std::shared_ptr<const Command> last = std::ranges::max(mark.after, {}, rank);
  // It stands for the others too.
  if (last->state == State::kDone && last->end <= clock_.now()) {
    order_->host.learn(mark.precedence);
    for (const auto& each : mark.after) order_->host.learn(each->precedence);
  }
  return last;
}

void Scheduler::catch_up() {
  start_ready_commands();
  while (step(clock_.now())) {
  }
}

// While the host waits. Kernels that only wait too can be freed by a call on the host.
void Scheduler::look_for_spins() {
  if (!spins_.is_due()) return;
  spins_.look(streams_.is_in_host_call() ? std::set<Device*>{} : kernels_.devices(), clock_.now(),
              waiting_threads_);
}

// A mutex is not fair, and a kernel may be waiting for what another thread is about to do.
void Scheduler::let_others_in() {
  if (contenders_ != 0) changed_.wait_for(mutex_, 100us);
}

void Scheduler::start_ready_commands() {
  if (!streams_.is_idle()) wake();
  streams_.start_ready_commands([this](Stream& stream, Command& command) {
    const bool has_started = command.state == State::kWaiting && try_to_start(stream, command);
    if (command.state == State::kRunning && command.is<KernelRun>()) start_dependents(stream);
    return has_started;
  });
  if (streams_.is_idle()) silence_.note_idle();
  if (kernels_.is_empty()) fabric_.managed.hand_to_host();
}

// The stream's first command is a running kernel. Those behind it that may start early go to the
// engine, if they wait for nothing but what is before them in the stream.
void Scheduler::start_dependents(Stream& stream) {
  constexpr std::ptrdiff_t kMostAhead = 6;  // commands; in a graph, a mark precedes each kernel
  if (stream.device.fault || !stream.device.starts_kernels_early()) return;
  const auto first = stream.pending.begin();
  const exec::Grid* before = (*first)->grid();
  Time earliest{};
  Precedence precedence = (*first)->precedence;
  for (auto next = first + 1; next != stream.pending.end() && next - first <= kMostAhead; ++next) {
    Command& command = **next;
    const auto* mark = std::get_if<Mark>(&command.work);
    const auto* run = std::get_if<KernelRun>(&command.work);
    if (run != nullptr ? !run->may_start_early : mark == nullptr || mark->is_stamped) return;
    for (const std::shared_ptr<const Command>& other : command.after) {
      if (std::find(first, next, other) != next) continue;
      if (other->state != State::kDone) return;
      earliest = std::max(earliest, other->end);
      precedence.learn(other->precedence);
    }
    precedence.learn(command.precedence);
    if (run == nullptr) continue;
    // The engine would not wait for its children.
    if (before->kernel().calls_runtime) return;
    if (command.state == State::kWaiting) {
      if (kernels_.is_full()) return;
      command.after.clear();
      command.earliest = std::max(command.earliest, earliest);
      command.precedence = precedence;
      run->grid->prerequisite = before;
      kernels_.start(command, stream);
      precedence = command.precedence;
    }
    before = run->grid.get();
  }
}

bool Scheduler::try_to_start(Stream& stream, Command& command) {
  for (; !command.after.empty(); command.after.pop_back()) {
    if (command.after.back()->state != State::kDone) return false;
    command.earliest = std::max(command.earliest, command.after.back()->end);
    command.precedence.learn(command.after.back()->precedence);
  }
  if (command.is<KernelRun>() && kernels_.is_full()) return false;
  if (stream.device.fault) cancel(command);
  return std::visit([&](auto& work) { return start(work, command, stream); }, command.work);
}

bool Scheduler::start(Mark& mark, Command& command, Stream& stream) {
  end_at(command, command.earliest + duration_of(mark, stream.device));
  return true;
}

bool Scheduler::start(Condition& condition, Command& command, Stream& /*stream*/) {
  if (!condition.holds()) return false;
  // Any of them may have made it hold.
  command.precedence = order_->everything();
  command.earliest = std::max({command.earliest, clock_.now(), kernels_.last_end()});
  command.work = Mark{};
  end_at(command, command.earliest);
  return true;
}

bool Scheduler::start(Choice& choice, Command& command, Stream& /*stream*/) {
  const auto now = std::make_shared<Command>(
      Command{.precedence = command.precedence, .state = State::kDone, .end = command.earliest});
  const Choosing choosing = choose_for(choosing_, command);
  std::shared_ptr<const Command> more = choice.spawn_next(now);
  if (more) {
    command.after.push_back(std::move(more));
  } else {
    command.work = Mark{};
    end_at(command, command.earliest);
  }
  return true;
}

bool Scheduler::start(KernelRun& /*run*/, Command& command, Stream& stream) {
  kernels_.start(command, stream);
  return true;
}

bool Scheduler::start(Transfer& transfer, Command& command, Stream& stream) {
  if (observer_ != nullptr)
    observer_->on_command(nullptr, {stream.device, stream.id}, command.precedence);
  transfer.duration += overhead_of(transfer, command, stream.device);
  end_at(command, run_transfer(transfer, command.earliest, stream.device));
  if (transfer.traffic.bytes != 0 && !transfer.prefetch_to)
    tell_listener(command, stream, transfer.duration);
  if (observer_ != nullptr && transfer.duration != Time{})
    observer_->on_transfer({stream.device, stream.id}, command.end - transfer.duration,
                           command.end);
  return true;
}

bool Scheduler::start(HostCall& /*call*/, Command& command, Stream& /*stream*/) {
  note_seen(&command);
  host_calls_.push_back(&command);
  command.end = command.earliest;
  command.state = State::kRunning;
  changed_.notify_all();
  return true;
}

bool Scheduler::step(Time until) {
  ++steps_;
  if (!kernels_.is_empty()) wake();
  if (!kernels_.step(until)) return false;
  start_ready_commands();
  return true;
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
      rest();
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
      if (waiting_threads_ == 0) rest();
      if (changed_.wait_for(mutex_, silence_.limit()) != std::cv_status::timeout) steps_seen = 0;
      if (steps_seen == steps_) silence_.note_passed();
      start_ready_commands();
    }
  }
}

}  // namespace warpsim::device
