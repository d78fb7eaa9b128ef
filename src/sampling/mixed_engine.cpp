#include "sampling/mixed_engine.h"

#include <algorithm>
#include <cmath>

#include "config/gpu.h"
#include "links/fabric.h"

namespace warpsim::sampling {
namespace {

// Experiments and estimates take the cycle model's time apart from the device's.
timing::Gpu::Options for_cycle_model(const MixedEngine::Options& options) {
  timing::Gpu::Options timing = options.timing;
  if (options.samples) timing.frequency = nullptr;
  return timing;
}

}  // namespace

MixedEngine::MixedEngine(const config::Config& config, const exec::PageTable& pages,
                         Workers& workers, const Options& options)
    : config_(config),
      pages_(pages),
      frequency_(options.timing.frequency),
      attachment_(options.timing.attachment),
      functional_(config, pages, workers),
      gpu_(config, pages, workers, for_cycle_model(options)),
      history_(config, gpu_, options.timing.cold_caches) {
  if (options.samples) sampler_.emplace(config, pages, workers, gpu_, history_, options.sharing);
}

void MixedEngine::submit(exec::Grid& grid) {
  Entry& entry = entries_.emplace_back(Entry{&grid});
  if (!sampler_ && due(entry) != kNever) admit(entry);
}

bool MixedEngine::has(Stage stage) const {
  return std::ranges::count(entries_, stage, &Entry::stage) != 0;
}

// A sampled grid waits until its blocks are nearly on their way, since what ends before that is no
// company. Only the cycle model can run a grid beside its prerequisite.
Cycle MixedEngine::due(const Entry& entry) const {
  const exec::Grid& grid = *entry.grid;
  if (grid.prerequisite == nullptr)
    return sampler_ ? grid.start + grid.overhead - gpu_.miss_latency() : Cycle{};
  const auto before = std::ranges::find(entries_, grid.prerequisite, &Entry::grid);
  return !sampler_ && grid.is_timed && before->stage == Stage::kTimed ? Cycle{} : kNever;
}

Cycle MixedEngine::next_event() const {
  Cycle next = kNever;
  for (const Entry& entry : entries_) {
    if (entry.stage == Stage::kWaiting) next = std::min(next, due(entry));
    if (entry.stage == Stage::kEstimated) next = std::min(next, entry.grid->end);
  }
  return next;
}

void MixedEngine::admit(Entry& entry) {
  exec::Grid& grid = *entry.grid;
  if (grid.is_timed) return sampler_ ? admit_sampled(entry) : time(entry);
  if (spare_surveys_.empty())
    spare_surveys_.push_back(std::make_unique<exec::Survey>(gpu_.sides()));
  entry.survey = std::move(spare_surveys_.back());
  spare_surveys_.pop_back();
  entry.survey->start(grid);
  entry.stage = Stage::kUntimed;
  functional_.submit(grid);
}

void MixedEngine::time(Entry& entry) {
  history_.settle();
  entry.stage = Stage::kTimed;
  gpu_.submit(*entry.grid);
}

void MixedEngine::admit_sampled(Entry& entry) {
  exec::Grid& grid = *entry.grid;
  entry.start = grid.start;
  if (has(Stage::kTimed) || has(Stage::kEstimated)) return admit_in_company(entry);
  entry.verdict = sampler_->consider(grid);
  const std::optional<Measurement>& measurement = entry.verdict.measurement;
  if (!measurement) return time(entry);
  entry.stage = Stage::kEstimated;
  measurement->lend_counts(grid);
  place_in_time(grid, *measurement, entry.prerequisite);
}

// The cycle model times it with the others that it holds. For an estimated one it has to wait as
// long as that would keep the whole GPU busy.
void MixedEngine::admit_in_company(Entry& entry) {
  exec::Grid& grid = *entry.grid;
  entry.verdict = sampler_->admit_in_company(grid);
  entry.is_alone = false;
  const Cycle ready = grid.start + grid.overhead;
  for (Entry& other : entries_) {
    if (other.stage != Stage::kTimed && other.stage != Stage::kEstimated) continue;
    const exec::Grid& earlier = *other.grid;
    if (other.stage == Stage::kEstimated) {
      if (earlier.end <= ready) continue;
      const u64 blocks = std::min(earlier.launch.grid.volume(), earlier.wave_blocks);
      const Cycles overlap = earlier.end - ready;
      grid.start.number +=
          overlap.count * static_cast<s64>(blocks) / static_cast<s64>(earlier.wave_blocks);
      grid.estimate = {overlap, grid.launch.id};
    }
    other.is_alone = false;
    Sampler::note_company(other.verdict);
  }
  time(entry);
}

// Each engine gets a turn, since a kernel of one may wait for a kernel of the other.
std::vector<exec::Grid*> MixedEngine::run(Cycle until) {
  for (Entry& entry : entries_) {
    if (entry.stage != Stage::kWaiting || due(entry) > now_) continue;
    try {
      admit(entry);
    } catch (const Error& error) {
      entry.grid->fault = error;
      return abandon(now_);
    }
  }
  std::vector<exec::Grid*> ended;
  const Cycle horizon = std::min(until, next_event());
  if (has(Stage::kUntimed)) ended = functional_.run(until);
  if (has(Stage::kTimed)) {
    std::ranges::copy(gpu_.run(horizon), std::back_inserter(ended));
    now_ = std::max(now_, gpu_.now());
  } else {
    now_ = std::max(now_, horizon == kNever ? functional_.now() : horizon);
  }
  const auto culprit = std::ranges::find_if(ended, [](auto* grid) { return !!grid->fault; });
  if (culprit != ended.end()) return abandon((*culprit)->end);

  for (const Entry& entry : entries_) {
    if (entry.stage == Stage::kEstimated && entry.grid->end <= now_) ended.push_back(entry.grid);
  }
  for (exec::Grid* grid : ended) finish(*grid);
  return ended;
}

void MixedEngine::finish(exec::Grid& grid) {
  const auto entry = std::ranges::find(entries_, &grid, &Entry::grid);
  if (entry->stage == Stage::kUntimed) {
    finish_untimed(*entry);
  } else if (sampler_) {
    finish_sampled(*entry);
    lower_clock(grid);
    sampler_->note_end(grid);
  }
  entries_.erase(entry);
  for (Entry& other : entries_) {
    exec::Grid& dependent = *other.grid;
    if (other.stage != Stage::kWaiting || dependent.prerequisite != &grid) continue;
    dependent.prerequisite = nullptr;
    other.prerequisite =
        Prerequisite::of(grid, dependent, config_, gpu_.dependents().wait_latency());
    gpu_.dependents().release(dependent, other.prerequisite->last_allowing, {});
  }
}

// To the estimate of functional mode it adds what memory takes at the least.
void MixedEngine::finish_untimed(Entry& entry) {
  exec::Grid& grid = *entry.grid;
  const std::vector<Use> uses = uses_of(entry.survey->footprint, pages_);
  history_.owe(uses);
  const auto bytes = static_cast<double>(history_.add(uses).reads * exec::kLineBytes);
  const Cycles moving{std::llround(bytes / gpu::dram_bytes_per_cycle(config_))};
  grid.end = std::max(grid.end, grid.start + grid.overhead + moving) + gpu_.miss_latency() * 2;
  if (entry.prerequisite) grid.end = std::max(grid.end, entry.prerequisite->wait_ends);
  for (const exec::Footprint::Chunk& chunk : entry.survey->footprint.chunks()) {
    if (gpu_.is_far(chunk.address, chunk.written != 0))
      attachment_.fabric->managed.claim(attachment_.gpu, chunk.address, 1, chunk.written != 0);
  }
  grid.survey = nullptr;
  spare_surveys_.push_back(std::move(entry.survey));
}

void MixedEngine::finish_sampled(Entry& entry) {
  exec::Grid& grid = *entry.grid;
  std::optional<Measurement>& measurement = entry.verdict.measurement;
  const bool was_timed_alone = entry.stage == Stage::kTimed && entry.is_alone;
  if (was_timed_alone) measurement = Measurement::of(grid);
  grid.start = entry.start;
  if (!measurement) return;
  if (was_timed_alone) place_in_time(grid, *measurement, entry.prerequisite);
  const bool has_overlapped = entry.prerequisite && entry.prerequisite->has_allowed_early;
  if (measurement->is_estimate || has_overlapped || !entry.is_alone) {
    // The two were timed apart, so what they would have done to each other is not known.
    const Cycles unknown = has_overlapped ? gpu_.dependents().wait_latency() : Cycles{};
    grid.estimate = {measurement->uncertainty + unknown, measurement->launch};
  }
  if (was_timed_alone) Sampler::learn(entry.verdict, grid.overhead, std::move(*measurement));
}

// The dip is taken to come at the end of the launch.
void MixedEngine::lower_clock(exec::Grid& grid) {
  u64& lowered = grid.counts[exec::kLoweredCycles];
  lowered = std::min<u64>(lowered, (grid.end - grid.start).count);
  if (frequency_ != nullptr)
    frequency_->dip(grid.end - Cycles{static_cast<s64>(lowered)}, grid.end);
}

std::vector<exec::Grid*> MixedEngine::abandon(Cycle at) {
  std::vector<exec::Grid*> all;
  for (const Entry& entry : entries_) {
    entry.grid->end = std::max(entry.grid->start, at);
    all.push_back(entry.grid);
  }
  entries_.clear();
  return all;
}

Cycle MixedEngine::now() const {
  Cycle now = now_;
  if (has(Stage::kUntimed)) now = std::min(now, functional_.now());
  if (has(Stage::kTimed)) now = std::min(now, gpu_.now());
  return now;
}

Counts MixedEngine::counts_so_far(const exec::Grid& grid) const { return gpu_.counts_so_far(grid); }

std::vector<exec::Block*> MixedEngine::blocks() {
  std::vector<exec::Block*> all = functional_.blocks();
  std::ranges::copy(gpu_.blocks(), std::back_inserter(all));
  return all;
}

}  // namespace warpsim::sampling
