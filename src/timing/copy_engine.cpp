#include "timing/copy_engine.h"

namespace warpsim::timing {
namespace {

using config::Option;
using Kind = exec::Transfer::Kind;

// Few enough that the SM's own accesses get between them.
constexpr std::size_t kLinesAtOnce = 8;

const Option<Cycles> kLatency{
    "bulk.latency", "20", {1, 100000}, "Cycles from the issue of a bulk copy to its first request"};
const Option<Cycles> kInterval{
    "bulk.interval", "56", {1, 100000}, "Cycles between two bulk copies of an SM, at the least"};
const Option<double> kLineInterval{
    "bulk.line_interval", "1", {0.01, 1000}, "Cycles between the lines of a bulk copy"};

const Counter kBytes{"bulk.bytes", "bytes", "Moved into or out of shared memory by bulk copies"};

}  // namespace

CopyEngine::CopyEngine(const config::Config& config, MemoryUnit& memory)
    : memory_(memory),
      latency_(config[kLatency]),
      interval_(config[kInterval]),
      line_interval_(Ticks::of(config[kLineInterval])) {}

void CopyEngine::add(Cycle now, Job job, Counts& counts) {
  for (; !jobs_.empty() && jobs_.front().is_done(); ++first_number_, --sent_) jobs_.pop_front();
  counts[kBytes] += job.transfer.bytes;
  job.start = intake_.reserve(now, interval_) + latency_;
  jobs_.push_back(std::move(job));
}

CopyEngine::Job* CopyEngine::send(Cycle now) {
  Job& job = jobs_[sent_];
  const Kind kind = job.transfer.kind;
  std::span<const exec::LineAccess> lines = std::span(job.transfer.lines).subspan(job.lines_sent);
  lines = lines.first(std::min(lines.size(), kLinesAtOnce));
  if (kind == Kind::kWithinCluster) {
    job.end = memory_.cross_cluster(now, divide_up(job.transfer.bytes, exec::kLineBytes));
  } else if (lines.empty()) {
    job.end = now;  // its box lies outside the tensor
  } else {
    const MemoryUnit::Access access{kind == Kind::kLoad    ? MemoryUnit::Kind::kLoadPastL1
                                    : kind == Kind::kStore ? MemoryUnit::Kind::kStore
                                                           : MemoryUnit::Kind::kReduce,
                                    0,
                                    lines,
                                    {kOwnToken | (first_number_ + sent_), 0},
                                    job.grid,
                                    now};
    const Cycle start = memory_.access(now, access, uncounted_).start;
    port_.reserve(start, line_interval_ * std::ssize(lines));
    job.end = std::max(job.end, port_.free_at());
    job.unanswered += kind == Kind::kLoad ? 1 : lines.size();
    job.lines_sent += lines.size();
  }
  if (job.lines_sent < job.transfer.lines.size()) return nullptr;
  job.is_sent = true;
  ++sent_;
  return &job;
}

CopyEngine::Job* CopyEngine::receive(MemoryUnit::Token token, Cycle at) {
  Job& job = jobs_[(token.warp - first_number_) & ~kOwnToken];
  job.end = std::max(job.end, at);
  --job.unanswered;
  return job.is_done() ? &job : nullptr;
}

}  // namespace warpsim::timing
