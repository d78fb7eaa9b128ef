#include "report/reporter.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/log.h"
#include "base/output_file.h"
#include "base/text.h"
#include "report/gpgpusim_lines.h"
#include "report/limits.h"
#include "report/progress.h"
#include "report/summary.h"

namespace warpsim::report {

namespace {

constexpr u64 kMostSummaries = 32;

}  // namespace

struct Reporter::State {
  const bool is_timed;
  const bool is_quiet;
  const Limits limits;
  const bool times_only_some;
  const bool shows_every_launch;
  ProgressLine progress{!is_quiet};
  LaunchTable launches;
  u64 picked = 0;
  std::optional<Statistics> statistics;
  std::optional<GpgpusimLines> lines;
  std::optional<Totals> totals;  // only if something needs them
  u64 cycles_at_check = 0;
  std::string output;
};

Reporter::Reporter(const config::Settings& settings, const std::vector<config::Config>& devices)
    : state_(new State{!settings.functional, settings.quiet, Limits(devices[0]),
                       settings.timed_launches.is_set(), settings.shows_every_launch}) {
  if (!settings.statistics_file.empty())
    state_->statistics.emplace(settings.statistics_file, devices);
  if (settings.gpgpusim_stats) state_->lines.emplace();
  if (settings.gpgpusim_stats || state_->limits.is_any_set()) state_->totals.emplace();
}

Reporter::~Reporter() = default;

void Reporter::flush_output() {
  std::string& output = state_->output;
  // The host has waited, and may be about to print.
  state_->progress.erase();
  if (output.empty()) return;
  std::fwrite(output.data(), 1, output.size(), stdout);
  std::fflush(stdout);
  output.clear();
}

void Reporter::kernel_starts(exec::Grid& grid, bool observer_needs_profile) {
  if (!grid.is_timed) return;
  if (observer_needs_profile ||
      (state_->statistics && state_->statistics->wants_profile(grid.kernel())))
    grid.profile = std::make_unique<exec::Profile>(grid.kernel().ops.size());
}

void Reporter::kernel_goes_on(const exec::Grid& grid) { state_->progress.update(grid); }

void Reporter::run_ended() {
  State& state = *state_;
  state.progress.erase();
  if (state.launches.launches() > kMostSummaries) log::info(state.launches.text());
}

void Reporter::kernel_ended(exec::Grid& grid, const Place& place) {
  if (grid.fault || !grid.messages.empty()) state_->progress.erase();
  if (grid.is_timed) {
    std::ranges::stable_sort(grid.messages, {},
                             [](const exec::Message& m) { return std::pair(m.cycle, m.sm); });
  }
  for (const exec::Message& message : grid.messages) {
    if (message.is_error) {
      std::fputs(message.text.c_str(), stderr);
    } else {
      state_->output += message.text;
    }
  }
  if (state_->output.size() > kMiB) flush_output();

  if (grid.fault) {
    log::error(fmt::format("kernel {}, {}", demangled(grid.kernel().symbol), grid.fault->what()));
    if (state_->statistics) state_->statistics->add_fault(grid, place);
    // The fault is a plug-in's, so the run has failed whatever the program makes of it.
    if (grid.fault->status() == Status::kBadSetting) mark_run_failed();
  }
  if (place.has_faulted) return;
  if (!state_->is_quiet) announce(grid, place.config);
  report(grid, place, Statistics::Ending::kCompleted);
}

void Reporter::announce(const exec::Grid& grid, const config::Config& config) {
  State& state = *state_;
  state.launches.add(grid, config);
  const u64 count = state.launches.launches();
  // A launch that was picked out to be timed is one that the user wants to see.
  const bool is_picked = grid.is_timed && state.times_only_some && ++state.picked <= kMostSummaries;
  const bool is_shown = count <= kMostSummaries || state.shows_every_launch || is_picked;
  if (is_shown || count == kMostSummaries + 1) state.progress.erase();
  if (count == kMostSummaries + 1 && !state.shows_every_launch)
    log::info("further launches are summed up at the end; --every-launch prints each");
  if (is_shown) return log::info(summary(grid, config, grid.is_timed));
  state.progress.update(state.launches);
}

void Reporter::report(const exec::Grid& grid, const Place& place, Statistics::Ending ending) {
  State& state = *state_;
  if (state.statistics) state.statistics->add_kernel(grid, place, grid.is_timed, ending);
  if (!state.totals) return;
  state.totals->add(grid, place);
  if (!state.lines) return;
  if (grid.is_timed) {
    state.lines->print_timed(grid, place, state.totals->sums());
  } else {
    state.lines->print_functional(state.totals->sums());
  }
}

Cycle Reporter::next_check(Cycle now) const {
  if (!state_->is_timed || !state_->limits.is_any_set()) return kNever;
  return now + state_->limits.stride(state_->cycles_at_check);
}

void Reporter::check_limits(const exec::Engine& engine, const std::vector<Unfinished>& grids,
                            const std::function<void(exec::Grid&)>& account) {
  State& state = *state_;
  if (!state.totals) return;
  const Sums& done = state.totals->sums();
  Progress progress{0, done.counts[exec::kPtxThreadInstructions], done.blocks_finished};
  for (const auto& [grid, place] : grids) {
    progress.cycles =
        std::max(progress.cycles, state.totals->new_cycles(place.device, grid.start, engine.now()));
    progress.thread_instructions += engine.counts_so_far(grid)[exec::kPtxThreadInstructions];
    progress.blocks += grid.blocks_finished;
  }
  state.cycles_at_check = progress.cycles += done.cycles;
  const std::optional<std::string> limit = state.limits.reached(progress);
  if (!limit) return;

  flush_output();
  for (const auto& [grid, place] : grids) {
    if (grid.start >= engine.now()) continue;
    grid.counts = engine.counts_so_far(grid);
    grid.end = engine.now();
    account(grid);
    report(grid, place, Statistics::Ending::kStopped);
  }
  if (state.statistics) state.statistics->add_limit(*limit);
  if (state.lines) GpgpusimLines::print_limit_reached();
  log::info("the run stops here, at " + *limit);
  // The exit handlers would wait for the kernels.
  std::fflush(nullptr);
  std::_Exit(EXIT_FAILURE);
}

}  // namespace warpsim::report
