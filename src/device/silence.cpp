#include "device/silence.h"

#include <algorithm>
#include <cstring>

namespace warpsim::device {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::microseconds kLongest = 1s;
constexpr std::chrono::microseconds kShortest = 250us;

}  // namespace

bool Silence::is_visible(const exec::Launch& launch) const {
  if (!memory_.has_host_memory()) return false;
  if (launch.kernel->signals_host) return true;
  for (std::size_t at = 0; at + sizeof(u64) <= launch.arguments.size(); at += sizeof(u64)) {
    u64 word = 0;
    std::memcpy(&word, &launch.arguments[at], sizeof word);
    const Allocation* allocation = memory_.find(word);
    if (allocation != nullptr && !allocation->is_on_device()) return true;
  }
  return false;
}

bool Silence::note(const Command& command) {
  if (may_be_polled_) return false;
  if (const auto* transfer = std::get_if<Transfer>(&command.work))
    may_be_polled_ = transfer->writes_to_host;
  if (const exec::Grid* grid = command.grid()) may_be_polled_ = is_visible(grid->launch);
  return may_be_polled_;
}

void Silence::note_passed() {
  if (may_be_polled_) limit_if_polled_ = std::max(limit_if_polled_ / 2, kShortest);
}

std::chrono::microseconds Silence::limit() const {
  return may_be_polled_ ? limit_if_polled_ : kLongest;
}

}  // namespace warpsim::device
