#include "timing/instruction_cache.h"

#include <algorithm>
#include <utility>

#include "exec/trace.h"

namespace warpsim::timing {
namespace {

using config::Option;
using exec::kLineBytes;

const Option<Bytes> kSize{"fetch.size", "32KiB", {kKiB, 8 * kMiB}, "An SM's instruction cache"};
const Option<Bytes> kGroupSize{
    "fetch.group_size", "128KiB", {0, 8 * kMiB}, "The instruction cache that a group of SMs shares"};
const Option<Cycles> kGroupLatency{
    "fetch.group_latency", "99", {0, 10000}, "Cycles to fetch from the group's cache"};
const Option<u32> kLinesAhead{
    "fetch.lines_ahead", "6", {1, 65536}, "Lines of eight instructions that are fetched at once"};

}  // namespace

InstructionCache::InstructionCache(const config::Config& config)
    : capacity_(config[kSize].count / kLineBytes),
      group_capacity_(config[kGroupSize].count / kLineBytes),
      lines_ahead_(std::min(config[kLinesAhead], capacity_)),
      group_latency_(config[kGroupLatency]) {}

void InstructionCache::start(u32 lines, bool is_known, Cycles l2_latency) {
  usable_.assign(lines, kNever);
  lines_.assign(lines, {});
  held_.clear();
  later_latency_ = lines <= group_capacity_ ? group_latency_ : l2_latency;
  first_latency_ = is_known ? later_latency_ : l2_latency;
  // The launch's overhead includes the first fetch.
  for (u32 line = 0; line < std::min(lines, lines_ahead_); ++line) add(line, {});
}

void InstructionCache::demand(u32 line, Cycle now) {
  // Backwards, so that no prefetch evicts the line that is wanted.
  for (u32 next = std::min<u32>(line + lines_ahead_, lines_.size()); next-- > line;) {
    if (lines_[next].arrival == kNever)
      add(next, now + (lines_[next].was_fetched ? later_latency_ : first_latency_));
  }
  usable_[line] = lines_[line].arrival;
}

void InstructionCache::add(u32 line, Cycle arrival) {
  lines_[line] = {arrival, true};
  held_.push_back(line);
  if (held_.size() <= capacity_) return;
  usable_[held_.front()] = lines_[held_.front()].arrival = kNever;
  held_.pop_front();
}

}  // namespace warpsim::timing
