#include "timing/engine/sm_stepper.h"

#include <algorithm>

namespace warpsim::timing {
namespace {

constexpr Cycles kNoPause = kNever - Cycle{};

}  // namespace

SmStepper::SmStepper(std::span<const std::unique_ptr<Sm>> sms, BlockScheduler& scheduler,
                     BlockScheduler::Launch launch, const exec::PageTable& pages, Workers& workers,
                     bool steps_in_reverse)
    : sms_(sms),
      scheduler_(scheduler),
      launch_(std::move(launch)),
      workers_(workers),
      steps_in_reverse_(steps_in_reverse),
      contexts_(workers.count()),
      first_sms_(exec::first_sms_of_groups(scheduler.site.config)),
      limits_(sms.size()) {
  for (exec::Context& context : contexts_) context.pages = &pages;
}

void SmStepper::run(Cycle start, Cycle end, bool has_clusters) {
  end_ = end;
  Cycle decided = start;
  while (pause_cycle_ + Cycles{1} < end) {
    const Cycle limit = std::max(std::exchange(pause_cycle_, kNever) + Cycles{1}, reached_);
    // The debugger may ask for another pause on the way to this one.
    const Inspector::Pause pause = std::move(pause_);
    if (limit > start) {
      decided = run_until(decided, limit, has_clusters);
      report_departures();
    }
    reached_ = limit;
    pause(limit - Cycles{1});
  }
  run_until(decided, end, has_clusters);
  reached_ = end;
}

Cycle SmStepper::run_until(Cycle decided, Cycle end, bool has_clusters) {
  // A block that is decided on from here on starts after the end.
  const Cycle last_decision = end - scheduler_.latency();
  while (decided < last_decision && scheduler_.has_blocks_waiting()) {
    std::ranges::fill(limits_, end);
    scheduler_.limit_to_next_starts(decided, limits_);
    run_round(decided, scheduler_.latency(), has_clusters);
    list_active();
    report_departures();
    Cycle known = last_decision;
    for (const std::unique_ptr<Sm>& sm : sms_) known = std::min(known, sm->next_event());
    decided = scheduler_.dispatch(std::max(known, decided), launch_);
  }
  std::ranges::fill(limits_, end);
  run_round(decided, kNoPause, has_clusters);
  list_active();
  return decided;
}

void SmStepper::finish() {
  report_departures();
  scheduler_.dispatch(end_, launch_);
}

void SmStepper::run_round(Cycle decided, Cycles block_latency, bool has_clusters) {
  due_.clear();
  double cycles = 0;
  for (u32 index = 0; index < sms_.size(); ++index) {
    if (sms_[index]->next_event() >= limits_[index]) continue;
    due_.push_back(index);
    cycles += static_cast<double>((limits_[index] - decided).count);
  }
  if (due_.empty()) return;
  // A cluster's blocks reach into each other's shared memory, so then a whole GPC is one task.
  const u32 tasks = has_clusters ? first_sms_.size() - 1 : due_.size();
  const auto run_task = [&](u32 task, u32 thread) {
    if (steps_in_reverse_) task = tasks - 1 - task;
    if (has_clusters) return run_gpc(task, decided, block_latency, contexts_[thread]);
    sms_[due_[task]]->advance({end_, decided, limits_[due_[task]], block_latency},
                              contexts_[thread]);
  };
  seconds_per_cycle_ = workers_.for_each(tasks, seconds_per_cycle_ * cycles, run_task) / cycles;
}

// The SMs of the GPC advance together, in steps that no signal can cross unseen.
void SmStepper::run_gpc(u32 gpc, Cycle decided, Cycles block_latency, exec::Context& context) {
  const u32 size = first_sms_[gpc + 1] - first_sms_[gpc];
  const auto members = sms_.subspan(first_sms_[gpc], size);
  Cycle limit = std::ranges::min(std::span(limits_).subspan(first_sms_[gpc], size));
  for (;;) {
    Cycle start = kNever;
    for (const std::unique_ptr<Sm>& sm : members) start = std::min(start, sm->next_event());
    start = std::max(start, decided);
    if (start >= limit) return;
    const Cycle end = std::min(limit, start + members[0]->least_signal_latency());
    for (const std::unique_ptr<Sm>& sm : members) {
      if (sm->next_event() < end) sm->advance({end_, decided, end, block_latency}, context);
    }
    for (const std::unique_ptr<Sm>& sm : members) {
      for (const auto& [at, signal] : sm->signals_out()) sms_[signal.target().sm]->post(at, signal);
      sm->signals_out().clear();
      for (const Sm::Departure& departure : sm->departures)
        limit = std::min(limit, departure.at + block_latency);
    }
  }
}

void SmStepper::list_active() {
  active_.clear();
  for (u32 index = 0; index < sms_.size(); ++index) {
    if (sms_[index]->has_run_in(end_)) active_.push_back(index);
  }
}

void SmStepper::report_departures() {
  for (const u32 index : active_) {
    for (const auto& [at, sm, block, resident, freed, length] : sms_[index]->departures) {
      resident->longest_block = std::max(resident->longest_block, length);
      ++resident->grid->blocks_finished;
      Cycle& last = resident->grid->milestones.last_block_end;
      last = std::max(last, at);
      scheduler_.depart({at, sm, resident->slot, block}, freed);
    }
    sms_[index]->departures.clear();
    for (const auto& [at, resident] : sms_[index]->allowing) {
      ++resident->blocks_allowing;
      Cycle& last = resident->grid->milestones.last_allowing;
      last = std::max(last, at);
    }
    sms_[index]->allowing.clear();
  }
}

}  // namespace warpsim::timing
