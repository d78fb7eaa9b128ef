#include "device/running_kernels.h"

#include <algorithm>

#include "device/activity.h"
#include "device/capturer.h"
#include "device/front_end.h"

namespace warpsim::device {

std::set<Device*> RunningKernels::devices() const {
  std::set<Device*> devices;
  for (const Running& running : running_) devices.insert(&running.stream->device);
  return devices;
}

void RunningKernels::start(Command& command, Stream& stream) {
  exec::Grid& grid = *command.grid();
  grid.start = stream.device.frequency().cycle_at(command.earliest);
  grid.overhead = overhead_of(command, stream.device);
  grid.observer = observer_;
  grid.launch.ranges = std::move(command.marking.ranges);
  const bool is_chosen =
      policy_.chooses(grid.kernel().symbol, grid.launch, command.marking.is_profiled);
  grid.is_timed = is_chosen && !policy_.is_functional();
  if (is_chosen && capturer_ != nullptr) capturer_->watch(grid);
  reporter_.kernel_starts(grid, observer_ != nullptr && observer_->needs_profiles);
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
  const Cycle limit = until == kForever ? kNever : device.frequency().cycle_at(until);
  if (device.engine().now() >= limit) return false;

  const Cycle check = reporter_.next_check(device.engine().now());
  const std::vector<exec::Grid*> ended = run(device, std::min(limit, check));
  if (ended.empty()) reporter_.kernel_goes_on(*furthest_behind.command->grid());
  for (const exec::Grid* grid : ended) {
    if (grid->fault) device.fault = grid->fault;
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
  const auto [command, stream] = *found;
  running_.erase(found);
  Device& device = stream->device;
  if (capturer_ != nullptr) capturer_->save(grid, device);
  reporter_.kernel_ended(grid,
                         {device.index(), stream->id, device.config(), device.fault.has_value()});
  if (observer_ != nullptr) observer_->on_kernel_end(grid, {device, stream->id});
  last_end_ = command->end = device.frequency().time_at(grid.end);
  tell_listener(*command, *stream, last_end_ - device.frequency().time_at(grid.start));
  command->state = Command::State::kDone;
  command->work = Mark{};
}

void RunningKernels::check_limits(Device& device) {
  std::vector<report::Reporter::Unfinished> grids;
  for (const Running& running : running_) {
    if (!running.is_on(device)) continue;
    grids.push_back(
        {*running.command->grid(), {device.index(), running.stream->id, device.config(), false}});
  }
  reporter_.check_limits(device.engine(), grids);
}

}  // namespace warpsim::device
