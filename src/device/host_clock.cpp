#include "device/host_clock.h"

namespace warpsim::device {
namespace {

const config::Option<u32> kCallCost{
    "host.call_ns", "275", {1, 1e9}, "What an API call takes of the host's time, in ns"};
const config::Option<u32> kLaunchCost{"host.launch_ns", "4300", {1, 1e9}, "The same for a launch"};

constexpr Time kLongestPoll = std::chrono::microseconds(20);

}  // namespace

HostClock::HostClock(const config::Config& host)
    : call_cost_(std::chrono::nanoseconds(host[kCallCost])),
      launch_cost_(std::chrono::nanoseconds(host[kLaunchCost])) {}

void HostClock::charge_poll() {
  now_ += std::max(call_cost_, std::min((now_ - polling_since_) / 32, kLongestPoll));
}

}  // namespace warpsim::device
