#include "exec/functional/functional_engine.h"

#include <algorithm>
#include <map>

#include "config/gpu.h"
#include "exec/functional/on_host.h"

namespace warpsim::exec {
namespace {

constexpr u64 kInstructionsPerCall = 4'000'000;  // for each thread
// A thread takes this many at a time, at least, and shorter rounds are not shared.
constexpr u64 kChunk = 4096;
constexpr Workers::Seconds kPerInstruction{1e-8};
// For the clock, after a product on the host. It is about what one tensor core does.
constexpr u64 kMultiplyAddsPerIssue = 512;

}  // namespace

// The turns of one round, which host threads take side by side.
class FunctionalEngine::Turns {
 public:
  Turns(Resident& resident, const Round& round)
      : resident_(resident),
        round_(round),
        size_(resident.grid->launch.cluster.volume()),
        end_(resident.grid->blocks_started + round.fresh * size_),
        next_(resident.grid->blocks_started),
        horizon_(resident.horizon) {}

  [[nodiscard]] u32 tasks() const {
    return divide_up(round_.resumed, round_.chunk) + divide_up(round_.fresh, round_.chunk);
  }

  void take(u32 task, ClusterRunner& runner) {
    if (const u64 first = task * round_.chunk; first < round_.resumed) {
      for (u64 i = first; i < std::min(first + round_.chunk, round_.resumed); ++i)
        give_turn(runner, std::move((*round_.queue)[i]));
    } else if (!must_end_) {
      const u64 start = next_.fetch_add(round_.chunk * size_);
      const u64 end = std::min(end_, start + round_.chunk * size_);
      for (u64 index = start; index < end && give_turn(runner, begin(runner, index));)
        index += size_;
    }
  }

  void finish() {
    resident_.grid->blocks_started = std::min<u64>(next_, end_);
    if (round_.queue != nullptr)
      round_.queue->erase(round_.queue->begin(), round_.queue->begin() + round_.resumed);
    for (auto& [index, cluster] : paused_) resident_.paused.push_back(std::move(cluster));
    for (auto& [index, cluster] : held_) resident_.held.push_back(std::move(cluster));
    resident_.horizon = horizon_;
    if (!faults_.empty()) resident_.grid->fault = faults_.begin()->second;
  }

 private:
  ResidentCluster begin(ClusterRunner& runner, u64 first) {
    std::vector<Place>& places = resident_.places;
    const u64 number = first / size_;
    u32 place = number % places.size();
    while (places[place].is_taken.exchange(true, std::memory_order_acquire))
      place = (place + 1) % places.size();
    ResidentCluster cluster = runner.start(*resident_.grid, first, place, places[place].free_since);
    cluster.may_gather = number < places.size() && places.size() > 1;
    if (cluster.may_gather) cluster.horizon = horizon_;
    return cluster;
  }

  // Returns false after a fault.
  bool give_turn(ClusterRunner& runner, ResidentCluster cluster) {
    using Outcome = ClusterRunner::Outcome;
    const u64 index = cluster.blocks[0].index();
    Place& place = resident_.places[cluster.place];
    try {
      const Outcome outcome = runner.run(cluster);
      if (outcome == Outcome::kFinished) {
        if (resident_.grid->kernel().reads_clock) place.free_since = cluster.age;
        place.is_taken.store(false, std::memory_order_release);
        return true;
      }
      const std::scoped_lock lock(mutex_);
      horizon_ = std::min<Horizon>(horizon_, std::exchange(cluster.horizon, kNoHorizon));
      (outcome == Outcome::kHeld ? held_ : paused_).emplace(index, std::move(cluster));
      if (round_.resumed == 0 && (outcome == Outcome::kPaused || resident_.held.empty()))
        must_end_ = true;
      return true;
    } catch (const Error& error) {
      place.is_taken = false;
      const std::scoped_lock lock(mutex_);
      faults_.emplace(index, error);
      must_end_ = true;
      return false;
    }
  }

  Resident& resident_;
  const Round round_;
  const u64 size_;  // of a cluster
  const u64 end_;   // of the blocks that may start
  std::atomic<u64> next_;
  std::atomic<Horizon> horizon_;
  std::atomic<bool> must_end_ = false;  // no more are started once one waits or fails

  std::mutex mutex_;
  std::map<u64, ResidentCluster> paused_;  // all three by block
  std::map<u64, ResidentCluster> held_;
  std::map<u64, Error> faults_;
};

FunctionalEngine::FunctionalEngine(const config::Config& config, const PageTable& pages,
                                   Workers& workers)
    : issue_width_(config[gpu::kSms] * config[gpu::kSubCores]), pages_(pages), workers_(workers) {
  for (u32 i = 0; i < workers.count(); ++i) runners_.emplace_back(config, pages, causal_clock_);
}

void FunctionalEngine::submit(Grid& grid) {
  const u64 blocks = std::min(grid.wave_blocks, grid.launch.grid.volume());
  residents_.push_back(
      {&grid, std::vector<Place>(std::max<u64>(blocks / grid.launch.cluster.volume(), 1))});
}

// A sub-core issues once a cycle.
Cycle FunctionalEngine::estimate(const Resident& resident) const {
  const Cycles issuing{static_cast<s64>(resident.grid->counts[kPtxInstructions] / issue_width_)};
  return resident.grid->start + resident.grid->overhead + std::max(issuing, resident.longest_warp);
}

std::vector<Grid*> FunctionalEngine::run(Cycle until) {
  for (u64 done = 0; done < kInstructionsPerCall;) {
    const auto is_due = [&](const Resident& resident) { return estimate(resident) < until; };
    const auto due = std::ranges::find_if(residents_, is_due);
    if (due == residents_.end()) {
      now_ = std::max(now_, until);
      break;
    }
    Resident& resident = *due;
    Grid& grid = *resident.grid;
    // A cluster that only waits is work too.
    if (grid.blocks_started != 0 || !try_host(resident)) done += run_round(resident) + 1;
    if (grid.fault) {
      std::vector<Grid*> all;
      for (const Resident& each : std::exchange(residents_, {})) {
        each.grid->end = estimate(each);
        all.push_back(each.grid);
      }
      return all;
    }
    if (!grid.has_blocks_to_finish()) {
      grid.end = estimate(resident);
      residents_.erase(due);
      return {&grid};
    }
    if (!resident.paused.empty()) residents_.splice(residents_.end(), residents_, due);
    if (grid.has_news()) break;
  }
  return {};
}

bool FunctionalEngine::try_host(Resident& resident) {
  try {
    const std::unique_ptr<HostJob> job = host_job_of(*resident.grid, pages_);
    if (!job) return false;
    run_on_host(*job, *resident.grid, workers_);
    resident.longest_warp.count =
        multiply_adds_of(job->extents()) / kMultiplyAddsPerIssue / issue_width_;
  } catch (const Error& error) {
    resident.grid->fault = error;
  }
  return true;
}

bool FunctionalEngine::is_polling() const {
  return std::ranges::any_of(residents_, [](const Resident& each) { return !each.paused.empty(); });
}

std::vector<Block*> FunctionalEngine::blocks() {
  std::vector<Block*> all;
  for (Resident& resident : residents_) {
    for (auto* queue : {&resident.paused, &resident.held}) {
      for (ResidentCluster& cluster : *queue) {
        for (Block& block : cluster.blocks) all.push_back(&block);
      }
    }
  }
  return all;
}

FunctionalEngine::Round FunctionalEngine::plan(Resident& resident) const {
  const Grid& grid = *resident.grid;
  const u64 size = grid.launch.cluster.volume();
  const u64 started = grid.blocks_started / size;
  const u64 left = grid.launch.grid.volume() / size - started;
  const u64 places = resident.places.size();
  const u64 threads = workers_.count();
  // The first shows how long the others are.
  const bool is_known = resident.turn_length != 0;
  const u64 most =
      is_known ? threads * std::max<u64>(kInstructionsPerCall / resident.turn_length, 2) : 1;
  const u64 chunk = is_known ? divide_up(kChunk, resident.turn_length) : 1;

  if (!resident.held.empty()) {
    if (started < places) return {.fresh = std::min(most, places - started), .chunk = chunk};
    return {&resident.held, std::min<u64>(most, resident.held.size()), 0, chunk};
  }
  if (resident.paused.empty()) {
    // A thread finishes its chunk even if all of it pauses, so there must be room for that.
    if (places < threads) return {.fresh = std::min({left, most, places})};
    return {.fresh = std::min(left, most), .chunk = std::min(chunk, places / threads)};
  }
  // Short turns are polls, which gain nothing from threads.
  const u64 each = resident.turn_length >= 64 * kChunk ? threads : 1;
  return {&resident.paused, std::min<u64>(each, resident.paused.size()),
          std::min({each, left, places - resident.paused.size()})};
}

u64 FunctionalEngine::run_round(Resident& resident) {
  Grid& grid = *resident.grid;
  const Round round = plan(resident);
  const u64 size = grid.launch.cluster.volume();
  const std::size_t earlier_messages = grid.messages.size();
  const Workers::Seconds expected =
      kPerInstruction * static_cast<double>((round.resumed + round.fresh) * resident.turn_length);
  Turns turns(resident, round);
  for (ClusterRunner& runner : runners_)
    runner.set_concurrent((turns.tasks() > 1 && runners_.size() > 1) ||
                          pages_.is_shared_between_processes);
  workers_.for_each(turns.tasks(), expected,
                    [&](u32 task, u32 thread) { turns.take(task, runners_[thread]); });
  turns.finish();
  std::ranges::stable_sort(std::span(grid.messages).subspan(earlier_messages), {},
                           [size](const Message& message) { return message.block / size; });

  const u64 instructions = collect_tallies(resident);
  // What the first wave does after its hold may be far longer than what it did before.
  if (round.fresh != 0 && !resident.held.empty() &&
      grid.blocks_started / size >= resident.places.size())
    resident.turn_length = 0;
  return instructions;
}

u64 FunctionalEngine::collect_tallies(Resident& resident) {
  Grid& grid = *resident.grid;
  u64 instructions = 0;
  u64 turns = 0;
  for (ClusterRunner& runner : runners_) {
    const ClusterRunner::Tally tally = runner.take_tally();
    instructions += tally.executed.by_warps;
    turns += tally.turns;
    grid.counts[kPtxThreadInstructions] += tally.executed.by_threads;
    grid.blocks_finished += tally.blocks_finished;
    resident.longest_warp = std::max(resident.longest_warp, tally.longest_warp);
  }
  grid.counts[kPtxInstructions] += instructions;
  // An unrolled loop counts its trips ahead, so a turn may also take some back.
  resident.turn_length = std::max<s64>(static_cast<s64>(instructions) / static_cast<s64>(turns), 1);
  return instructions;
}

}  // namespace warpsim::exec
