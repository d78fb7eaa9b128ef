#include "device/observers.h"

#include "base/error.h"
#include "base/text.h"

namespace warpsim::observe {
namespace {

using exec::Context;
using exec::LaneMask;
using exec::MicroOp;

class Several : public Observer {
 public:
  explicit Several(const Setup& setup) {
    allows_threads = true;
    for (const std::string& name : setup.settings.observers) {
      const Observer& added = *all_.emplace_back(Plugin::make(name, setup));
      watches_execution |= added.watches_execution;
      watches_issues |= added.watches_issues;
      needs_profiles |= added.needs_profiles;
      allows_threads &= added.allows_threads;
    }
  }

  void on_call(Time start, Time end) override { tell(&Observer::on_call, start, end); }
  void on_allocate(const device::Allocation& allocation) override {
    tell(&Observer::on_allocate, allocation);
  }
  void on_release(const device::Allocation& allocation) override {
    tell(&Observer::on_release, allocation);
  }
  void on_write(const Write& write) override { tell(&Observer::on_write, write); }
  void on_transfer(const Queue& queue, Time start, Time end) override {
    tell(&Observer::on_transfer, queue, start, end);
  }
  void on_kernel_end(const exec::Grid& grid, const Queue& queue) override {
    tell(&Observer::on_kernel_end, grid, queue);
  }
  void on_block_start(const exec::Block& block) override { tell(&Observer::on_block_start, block); }
  void on_block_end(const exec::Block& block) override { tell(&Observer::on_block_end, block); }
  void on_execute(const Context& context, const MicroOp& op, LaneMask lanes) override {
    tell(&Observer::on_execute, context, op, lanes);
  }
  void on_access(const Context& context, const MicroOp& op, const exec::Access& access,
                 LaneMask lanes, const exec::Lanes<u64>& addresses) override {
    tell(&Observer::on_access, context, op, access, lanes, addresses);
  }
  void on_range(const Context& context, const MicroOp& op, const exec::Access& access, u32 lane,
                u64 address) override {
    tell(&Observer::on_range, context, op, access, lane, address);
  }
  void on_meet(const Context& context, const MicroOp& op, LaneMask lanes) override {
    tell(&Observer::on_meet, context, op, lanes);
  }
  void on_barrier(const exec::Block& block, u32 arrived, u32 waiting) override {
    tell(&Observer::on_barrier, block, arrived, waiting);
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

  std::vector<std::unique_ptr<Observer>> all_;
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
