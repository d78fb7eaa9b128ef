#include "timing/sm/instruction_cache.h"

#include <algorithm>

#include "exec/trace.h"

namespace warpsim::timing {
namespace {

using config::Option;
using exec::kLineBytes;

const Option<Bytes> kSize{"fetch.size", "32KiB", {kKiB, 8 * kMiB}, "An SM's instruction cache"};
const Option<Bytes> kGroupSize{"fetch.group_size",
                               "128KiB",
                               {0, 8 * kMiB},
                               "The instruction cache that the SMs of a GPC share"};
const Option<Cycles> kGroupLatency{
    "fetch.group_latency", "99", {0, 10000}, "Cycles to fetch from the GPC's cache"};
const Option<u32> kLinesAhead{
    "fetch.lines_ahead", "6", {1, 65536}, "Lines of eight instructions that are fetched at once"};

}  // namespace

InstructionCache::InstructionCache(const config::Config& config)
    : capacity_(config[kSize].count / kLineBytes),
      group_capacity_(config[kGroupSize].count / kLineBytes),
      lines_ahead_(std::min(config[kLinesAhead], capacity_)),
      group_latency_(config[kGroupLatency]) {}

void InstructionCache::start(u32 lines, Cycles l2_latency) {
  usable_.assign(lines, kUnasked);
  arrivals_.assign(lines, kNever);
  held_.clear();
  latency_ = lines <= group_capacity_ ? group_latency_ : l2_latency;
  // The launch's overhead includes the first fetch.
  for (u32 line = 0; line < std::min(lines, lines_ahead_); ++line) add(line, {});
}

Wait InstructionCache::demand(u32 line, Cycle now) {
  // Backwards, so that no prefetch evicts the line that is wanted.
  for (u32 next = std::min<u32>(line + lines_ahead_, arrivals_.size()); next-- > line;) {
    if (arrivals_[next] == kNever) add(next, now + latency_);
  }
  return usable_[line] = {arrivals_[line], Stall::kFetch};
}

void InstructionCache::add(u32 line, Cycle arrival) {
  arrivals_[line] = arrival;
  held_.push_back(line);
  if (held_.size() <= capacity_) return;
  usable_[held_.front()] = kUnasked;
  arrivals_[held_.front()] = kNever;
  held_.pop_front();
}

}  // namespace warpsim::timing
