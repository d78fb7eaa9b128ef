#include "device/running_kernels.h"

#include <algorithm>

#include "device/activity.h"
#include "device/capturer.h"
#include "device/family.h"
#include "device/front_end.h"
#include "links/fabric.h"
#include "power/limiter.h"

namespace warpsim::device {
namespace {

// About the latency of a signal from one GPU to another.
constexpr Time kMostLead = std::chrono::microseconds(1);

}  // namespace

std::set<Device*> RunningKernels::devices() const {
  std::set<Device*> devices;
  for (const Running& running : running_) devices.insert(&running.stream->device);
  return devices;
}

void RunningKernels::start(Command& command, Stream& stream) {
  exec::Grid& grid = *command.grid();
  grid.start = stream.device.frequency().cycle_at(command.earliest);
  grid.origin = {grid.start, stream.device.frequency().time_at(grid.start)};
  grid.overhead = overhead_of(command, stream.device);
  grid.observer = observer_;
  // Its children take them from the command.
  ranges::Open open =
      grid.launch.runtime ? command.marking.ranges : std::move(command.marking.ranges);
  grid.launch.ranges = std::move(open.names);
  grid.launch.range_ids = std::move(open.ids);
  const std::optional<KernelRun::Nesting>& nesting = std::get<KernelRun>(command.work).nesting;
  const bool is_chosen =
      (nesting && nesting->is_parent_timed) ||
      policy_.chooses(grid.kernel().symbol, grid.launch, command.marking.is_profiled);
  grid.is_timed = is_chosen && !policy_.is_functional();
  stream.device.memory().fabric->managed.look_at_host();
  if (is_chosen && capturer_ != nullptr) capturer_->watch(grid);
  reporter_.kernel_starts(grid, observer_ != nullptr && observer_->needs_profiles);
  if (observer_ != nullptr)
    observer_->on_command(&grid, {stream.device, stream.id}, command.precedence);
  stream.device.engine().submit(grid);
  running_.push_back({&command, &stream});
  command.end = command.earliest;
  command.state = Command::State::kRunning;
}

bool RunningKernels::step(Time until) {
  if (running_.empty()) return false;
  const auto clock = [](const Running& running) {
    Device& device = running.stream->device;
    return device.frequency().time_at(device.engine().now());
  };
  const Running& furthest_behind = *std::ranges::min_element(running_, {}, clock);
  Device& device = furthest_behind.stream->device;
  Cycle limit = until == kForever ? kNever : device.frequency().cycle_at(until);
  if (device.engine().now() >= limit) return false;
  // GPUs that run together may signal each other, so none gets far ahead.
  for (const Running& other : running_) {
    if (!other.is_on(device) && !device.is_functional())
      limit = std::min(limit, device.frequency().cycle_at(clock(other) + kMostLead));
  }

  const Cycle check = reporter_.next_check(device.engine().now());
  const std::vector<exec::Grid*> ended = run(device, std::min(limit, check));
  if (ended.empty()) reporter_.kernel_goes_on(*furthest_behind.command->grid());
  for (const exec::Grid* grid : ended) {
    if (grid->fault) device.fault = grid->fault;
  }
  for (const Running& running : running_) {
    if (running.command->grid()->has_news()) hand_over_(*running.command, *running.stream);
  }
  for (exec::Grid* grid : ended) finish(*grid);
  if (check != kNever && !device.fault) check_limits(device);
  return true;
}

std::vector<exec::Grid*> RunningKernels::run(Device& device, Cycle until) {
  const auto started = std::chrono::steady_clock::now();
  std::vector<exec::Grid*> ended = device.engine().run(until);
  const std::chrono::duration<double> spent = std::chrono::steady_clock::now() - started;
  const Workers::Seconds divisible = device.workers().take_divisible();
  // Grids that run together share the host's time.
  const auto sharing = static_cast<double>(std::ranges::count_if(
      running_, [&device](const Running& running) { return running.is_on(device); }));
  for (const Running& running : running_) {
    if (!running.is_on(device)) continue;
    running.command->grid()->host_seconds += spent.count() / sharing;
    running.command->grid()->host_divisible_seconds += divisible.count() / sharing;
  }
  return ended;
}

void RunningKernels::finish(exec::Grid& grid) {
  const auto found =
      std::ranges::find(running_, &grid, [](const Running& r) { return r.command->grid(); });
  Command* const command = found->command;
  const Stream* const stream = found->stream;
  running_.erase(found);
  Device& device = stream->device;
  account(grid, device);
  if (capturer_ != nullptr) capturer_->save(grid, device);
  reporter_.kernel_ended(grid,
                         {device.index(), stream->id, device.config(), device.fault.has_value()});
  if (observer_ != nullptr) observer_->on_kernel_end(grid, {device, stream->id});
  last_end_ = command->end = device.frequency().time_at(grid.end);
  if (EnergyMeter* meter = device.energy_meter())
    meter->add(last_end_ - grid.duration, last_end_, grid.energy.dynamic_joules());
  tell_listener(*command, *stream, grid.duration);
  if (Family* family = Family::of(grid); family != nullptr && family->outlast(*command)) return;
  command->state = Command::State::kDone;
  command->work = Mark{};
}

void RunningKernels::account(exec::Grid& grid, Device& device) {
  grid.duration = device.frequency().time_between(grid.start, grid.end);
  const EnergyMeter* meter = device.energy_meter();
  if (meter == nullptr || !grid.is_timed) return;
  grid.energy = meter->model.energy_of(grid.counts, grid.toggles, grid.duration);
  const double others = joules_of_others(grid, device, *meter);
  if (const std::optional<power::Throttling> throttling = power::keep_limit(
          grid.energy, grid.duration, grid.counts[exec::kLoweredCycles], device.config())) {
    device.frequency().delay(grid.end, throttling->delay);
    grid.duration += throttling->delay;
    grid.throttled_mhz = throttling->megahertz;
  }
  grid.energy.parts.push_back({kOtherWork, Domain::kBoard, others});
}

// To gauge a running kernel is slow, so that is done again only when it is a quarter older.
double RunningKernels::joules_of_others(const exec::Grid& grid, Device& device,
                                        const EnergyMeter& meter) {
  const exec::Frequency& frequency = device.frequency();
  double joules = meter.dynamic_joules(frequency.time_at(grid.start), frequency.time_at(grid.end));
  for (Running& running : running_) {
    const exec::Grid& other = *running.command->grid();
    const Cycle began = other.start + other.overhead;
    if (&other == &grid || !running.is_on(device) || !other.is_timed || other.blocks_started == 0 ||
        began >= grid.end)
      continue;
    const Cycle seen_until = std::max({grid.end, other.end, device.engine().now()});
    const Time age = frequency.time_between(began, other.end > began ? other.end : seen_until);
    if (age * 4 > running.gauged_after * 5) {
      running.gauged_after = age;
      running.watts = meter.model.energy_of(device.engine().counts_so_far(other), other.toggles, {})
                          .dynamic_joules() /
                      seconds_of(age);
    }
    const Cycle until = other.end > began ? std::min(other.end, grid.end) : grid.end;
    const Cycle from = std::max(began, grid.start);
    if (until > from) joules += running.watts * seconds_of(frequency.time_between(from, until));
  }
  return joules;
}

void RunningKernels::check_limits(Device& device) {
  std::vector<report::Reporter::Unfinished> grids;
  for (const Running& running : running_) {
    if (!running.is_on(device)) continue;
    grids.push_back(
        {*running.command->grid(), {device.index(), running.stream->id, device.config(), false}});
  }
  reporter_.check_limits(device.engine(), grids, [&](exec::Grid& grid) { account(grid, device); });
}

}  // namespace warpsim::device
