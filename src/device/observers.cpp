#include "device/observers.h"

#include "base/error.h"
#include "base/text.h"

namespace warpsim::observe {
namespace {

using exec::LaneMask;
using exec::MicroOp;

class Several : public Observer {
 public:
  explicit Several(Setup setup) {
    setup.all = this;
    allows_threads = skips_instructions = true;
    for (const std::string& name : setup.settings.observers) {
      Observer& added = *all_.emplace_back(Plugin::make(name, setup));
      if (added.watches_execution) watchers_.push_back(&added);
      watches_execution |= added.watches_execution;
      skips_instructions &= added.skips_instructions || !added.watches_execution;
      keeps_in_step |= added.keeps_in_step;
      watches_issues |= added.watches_issues;
      needs_profiles |= added.needs_profiles;
      allows_threads &= added.allows_threads;
    }
  }

  void on_call(Time start, Time end) override { tell(&Observer::on_call, start, end); }
  void on_wake() override { tell(&Observer::on_wake); }
  void on_rest(bool has_waited) override { tell(&Observer::on_rest, has_waited); }
  void on_allocate(const device::Allocation& allocation) override {
    tell(&Observer::on_allocate, allocation);
  }
  void on_release(const device::Allocation& allocation) override {
    tell(&Observer::on_release, allocation);
  }
  void on_command(const exec::Grid* grid, const Queue& queue,
                  device::Precedence& precedence) override {
    for (const auto& each : all_) each->on_command(grid, queue, precedence);
  }
  void on_write(const Write& write) override { tell(&Observer::on_write, write); }
  void on_transfer(const Queue& queue, Time start, Time end) override {
    tell(&Observer::on_transfer, queue, start, end);
  }
  void on_kernel_end(const exec::Grid& grid, const Queue& queue) override {
    tell(&Observer::on_kernel_end, grid, queue);
  }
  void on_block_start(const exec::Block& block) override { show(&Observer::on_block_start, block); }
  void on_block_end(const exec::Block& block) override { show(&Observer::on_block_end, block); }
  void on_execute(const exec::Context& context, const MicroOp& op, LaneMask lanes) override {
    show(&Observer::on_execute, context, op, lanes);
  }
  void on_access(const exec::Context& context, const MicroOp& op, const exec::Access& access,
                 LaneMask lanes, const exec::Lanes<u64>& addresses) override {
    show(&Observer::on_access, context, op, access, lanes, addresses);
  }
  bool on_shared(const exec::Context& context, const MicroOp& op, const exec::Access& access,
                 LaneMask lanes, const u32* bases, u32 displacement) override {
    return watchers_.size() == 1 &&
           watchers_[0]->on_shared(context, op, access, lanes, bases, displacement);
  }
  void on_range(const exec::Context& context, const MicroOp& op, const exec::Access& access,
                u32 lane, u64 address) override {
    show(&Observer::on_range, context, op, access, lane, address);
  }
  void on_bulk(const exec::Context& context, const MicroOp& op, const BulkRange& range) override {
    show(&Observer::on_bulk, context, op, range);
  }
  void on_matrix(const exec::Context& context, const MicroOp& op, LaneMask rows,
                 const exec::Lanes<u64>& offsets) override {
    show(&Observer::on_matrix, context, op, rows, offsets);
  }
  void on_sync(const exec::Context& context, const MicroOp& op, const Sync& sync) override {
    show(&Observer::on_sync, context, op, sync);
  }
  void on_phase(const exec::Block& block, u32 offset) override {
    show(&Observer::on_phase, block, offset);
  }
  void on_meet(const exec::Context& context, const MicroOp& op, LaneMask lanes) override {
    show(&Observer::on_meet, context, op, lanes);
  }
  void on_barrier(const exec::Block& block, u32 arrived, u32 waiting) override {
    show(&Observer::on_barrier, block, arrived, waiting);
  }
  bool on_brkpt(const exec::Context& context, LaneMask lanes) override {
    return std::ranges::any_of(watchers_,
                               [&](Observer* each) { return each->on_brkpt(context, lanes); });
  }
  void on_fault(const exec::Block& block, std::optional<u32> thread, const Error& error) override {
    show(&Observer::on_fault, block, thread, error);
  }
  void on_finding(std::string_view kind, u32 thread) override {
    tell(&Observer::on_finding, kind, thread);
  }
  void on_timed(const exec::Grid& grid, timing::Inspector& model) override {
    for (const auto& each : all_) each->on_timed(grid, model);
  }
  void on_residency(const exec::Block& block, Cycle start, Cycle end) override {
    tell(&Observer::on_residency, block, start, end);
  }
  void on_issue(const Issue& issue) override { tell(&Observer::on_issue, issue); }
  void on_request(const timing::TimedRequest& request) override {
    tell(&Observer::on_request, request);
  }
  bool on_exit() override {
    bool is_well = true;
    for (const auto& each : all_) is_well &= each->on_exit();
    return is_well;
  }

 private:
  template <class Event, class... Arguments>
  void tell(Event event, const Arguments&... arguments) {
    for (const auto& each : all_) (each.get()->*event)(arguments...);
  }

  // For the events of execution.
  template <class Event, class... Arguments>
  void show(Event event, const Arguments&... arguments) {
    for (Observer* each : watchers_) (each->*event)(arguments...);
  }

  std::vector<std::unique_ptr<Observer>> all_;
  std::vector<Observer*> watchers_;
};

}  // namespace

void check_names(const config::Settings& settings) {
  const std::vector<std::string_view> names = Plugin::names();
  for (const std::string& name : settings.observers) {
    if (std::ranges::count(names, name) == 0) {
      fail(Status::kBadSetting, "--observe (WARPSIM_OBSERVE) takes {}, not '{}'",
           joined({names.begin(), names.end()}, ", "), name);
    }
  }
}

std::unique_ptr<Observer> make_observer(const Setup& setup) {
  check_names(setup.settings);
  if (setup.settings.observers.empty()) return nullptr;
  return std::make_unique<Several>(setup);
}

}  // namespace warpsim::observe
