#include "timing/sm/tma.h"

namespace warpsim::timing {
namespace {

using config::Option;
using Kind = exec::Transfer::Kind;

// Few enough that the SM's own accesses get between them.
constexpr std::size_t kLinesAtOnce = 8;

const Option<Cycles> kLatency{"bulk.latency",
                              "20",
                              {1, 100000},
                              "Cycles from the issue of a bulk copy to its first request, and from "
                              "a store's last to its end"};
const Option<Cycles> kInterval{
    "bulk.interval", "56", {1, 100000}, "Cycles between two bulk copies of an SM, at the least"};
const Option<double> kLineInterval{
    "bulk.line_interval", "1", {0.01, 1000}, "Cycles between the lines of a bulk copy"};

const Counter kBytes{"bulk.bytes", "bytes", "Moved into or out of shared memory by bulk copies"};

}  // namespace

Tma::Tma(SmSite& site, LoadStoreUnit& lsu)
    : site_(site),
      lsu_(lsu),
      latency_(site.config[kLatency]),
      interval_(site.config[kInterval]),
      line_interval_(Ticks::of(site.config[kLineInterval])) {}

void Tma::add(Cycle now, Job job) {
  for (; !jobs_.empty() && jobs_.front().is_done(); ++first_number_, --sent_) jobs_.pop_front();
  site_.count(kBytes, job.grid, job.transfer.bytes);
  ++unsent_;
  job.start = intake_.reserve(now, interval_) + latency_;
  jobs_.push_back(std::move(job));
}

Tma::Job* Tma::send(Cycle now) {
  Job& job = jobs_[sent_];
  const Kind kind = job.transfer.kind;
  std::span<const exec::LineAccess> lines = std::span(job.transfer.lines).subspan(job.lines_sent);
  lines = lines.first(std::min(lines.size(), kLinesAtOnce));
  if (kind == Kind::kWithinCluster) {
    job.end = lsu_.shared.cross_cluster(now, divide_up(job.transfer.bytes, exec::kLineBytes));
  } else if (lines.empty()) {
    job.end = now;  // its box lies outside the tensor
  } else {
    const MemoryAccess access{
        .lines = lines,
        // A store is complete once it has left the SM (calibrate/tma.cu).
        .token = {kind == Kind::kLoad ? kOwner | (first_number_ + sent_) : kNoEntry, 0},
        .pc = job.pc,
        .warp = job.warp,
        .grid = job.grid,
        .kind = kind == Kind::kLoad    ? MemoryAccess::Kind::kLoadPastL1
                : kind == Kind::kStore ? MemoryAccess::Kind::kStore
                                       : MemoryAccess::Kind::kReduce,
        .is_bulk = true,
        .hints = &job.hints};
    // It has ports of its own to shared memory, and shares only the way to L2 with the warps.
    const Cycle ready = lsu_.l1.access(now, now, access).ready;
    // A multicast takes the port of each SM that gets it. Those send this one as much in turn, so
    // this one's port stands for theirs.
    const u32 receivers = job.transfer.signals.size();
    const u32 bytes = job.transfer.bytes / job.transfer.lines.size();
    const Ticks receiving = receivers > 1 ? lsu_.port.time_to_receive(receivers * bytes) : Ticks{};
    port_.reserve(now, std::max(line_interval_, receiving) * std::ssize(lines));
    port_.hold_until(lsu_.l1.blocked_until());
    const Cycle sent = port_.free_at() + (kind == Kind::kLoad ? Cycles{} : latency_);
    job.end = std::max({job.end, sent, ready == kNever ? now : ready});
    if (ready == kNever) ++job.unanswered;
    job.lines_sent += lines.size();
  }
  if (job.lines_sent < job.transfer.lines.size()) return nullptr;
  job.is_sent = true;
  ++sent_;
  --unsent_;
  return &job;
}

Tma::Job* Tma::receive(Token token, Cycle at) {
  Job& job = jobs_[(token.owner - first_number_) & ~kOwner];
  job.end = std::max(job.end, at);
  --job.unanswered;
  return job.is_done() ? &job : nullptr;
}

}  // namespace warpsim::timing
