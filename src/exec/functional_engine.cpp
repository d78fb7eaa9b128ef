#include "exec/functional_engine.h"

#include <algorithm>
#include <map>

#include "config/gpu.h"

namespace warpsim::exec {
namespace {

constexpr u64 kInstructionsPerCall = 4'000'000;  // for each thread
// A thread takes this many at a time, at least, and shorter rounds are not shared.
constexpr u64 kChunk = 4096;
constexpr Workers::Seconds kPerInstruction{1e-8};

}  // namespace

FunctionalEngine::FunctionalEngine(const config::Config& config, const PageTable& pages,
                                   Workers& workers)
    : sms_(config[gpu::kSms]),
      issue_width_(sms_ * config[gpu::kSubCores]),
      launch_cycles_(config[kLaunchCycles]),
      workers_(workers) {
  for (u32 i = 0; i < workers.count(); ++i) runners_.emplace_back(config, pages);
}

void FunctionalEngine::submit(Grid& grid) { residents_.push_back({&grid}); }

// A sub-core issues once a cycle.
Cycle FunctionalEngine::estimate(const Resident& resident) const {
  const Cycles issuing{static_cast<s64>(resident.grid->counts[kPtxInstructions] / issue_width_)};
  return resident.grid->start + launch_cycles_ + std::max(issuing, resident.longest_warp);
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
    done += run_round(resident) + 1;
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
  }
  return {};
}

std::vector<Block*> FunctionalEngine::blocks() {
  std::vector<Block*> all;
  for (Resident& resident : residents_) {
    for (Blocks& cluster : resident.paused) {
      for (Block& block : cluster) all.push_back(&block);
    }
  }
  return all;
}

FunctionalEngine::Round FunctionalEngine::plan(const Resident& resident) const {
  const Grid& grid = *resident.grid;
  const u64 size = grid.launch.cluster.volume();
  const u64 left = (grid.launch.grid.volume() - grid.blocks_started) / size;
  const u64 threads = workers_.count();
  // The first shows how long the others are.
  if (resident.turn_length == 0) return {.fresh = 1};
  if (resident.paused.empty()) {
    const u64 most = threads * std::max<u64>(kInstructionsPerCall / resident.turn_length, 2);
    return {.fresh = std::min(left, most), .chunk = divide_up(kChunk, resident.turn_length)};
  }
  // Short turns are polls, which gain nothing from threads.
  const u64 each = resident.turn_length >= 64 * kChunk ? threads : 1;
  const u64 places = divide_up(u64{sms_} * grid.occupancy.blocks_per_sm, size);
  const u64 room = places - std::min<u64>(places, resident.paused.size());
  return {.resumed = static_cast<u32>(std::min<u64>(each, resident.paused.size())),
          .fresh = std::min({each, left, room})};
}

u64 FunctionalEngine::run_round(Resident& resident) {
  Grid& grid = *resident.grid;
  const Round round = plan(resident);
  const u64 size = grid.launch.cluster.volume();
  const u64 end = grid.blocks_started + round.fresh * size;
  const std::size_t earlier_messages = grid.messages.size();
  const Workers::Seconds expected =
      kPerInstruction * static_cast<double>((round.resumed + round.fresh) * resident.turn_length);
  const u32 tasks = round.resumed + divide_up(round.fresh, round.chunk);
  for (ClusterRunner& runner : runners_) runner.set_concurrent(tasks > 1 && runners_.size() > 1);

  std::atomic<u64> next = grid.blocks_started;
  std::atomic<bool> must_end = false;  // no more are started once one waits or fails
  std::mutex mutex;
  std::map<u64, Blocks> paused;
  std::map<u64, Error> faults;
  const auto give_turn = [&](ClusterRunner& runner, Blocks blocks) {
    const u64 index = blocks[0].index();
    try {
      if (runner.run(blocks)) return true;
      const std::scoped_lock lock(mutex);
      paused.emplace(index, std::move(blocks));
      if (round.resumed == 0) must_end = true;
      return true;
    } catch (const Error& error) {
      const std::scoped_lock lock(mutex);
      faults.emplace(index, error);
      must_end = true;
      return false;
    }
  };
  workers_.for_each(tasks, expected, [&](u32 task, u32 thread) {
    ClusterRunner& runner = runners_[thread];
    if (task < round.resumed) {
      give_turn(runner, std::move(resident.paused[task]));
    } else if (!must_end) {
      const u64 first = next.fetch_add(round.chunk * size);
      const u64 last = std::min(end, first + round.chunk * size);
      for (u64 index = first; index < last && give_turn(runner, runner.start(grid, index));)
        index += size;
    }
  });

  grid.blocks_started = std::min<u64>(next, end);
  resident.paused.erase(resident.paused.begin(), resident.paused.begin() + round.resumed);
  for (auto& [index, blocks] : paused) resident.paused.push_back(std::move(blocks));
  if (!faults.empty()) grid.fault = faults.begin()->second;
  std::ranges::stable_sort(std::span(grid.messages).subspan(earlier_messages), {},
                           [size](const Message& message) { return message.block / size; });
  return collect_tallies(resident);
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
