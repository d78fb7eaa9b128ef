#include "timing/gpu.h"

#include <algorithm>

#include "config/gpu.h"

namespace warpsim::timing {
namespace {

constexpr u32 kSmWindowsPerCall = 4096;

}  // namespace

Gpu::Gpu(const config::Config& config, const exec::PageTable& pages, Options options)
    : config_(config), options_(options), memory_(config), dispatcher_(config) {
  context_.pages = &pages;
  for (u32 i = 0; i < config[gpu::kSms]; ++i) sms_.push_back(std::make_unique<Sm>(config, i));
}

const Program& Gpu::program_of(const exec::Grid& grid) {
  std::unique_ptr<Program>& program = programs_[&grid.kernel()];
  if (!program || !program->is_of(grid.kernel()))
    program = std::make_unique<Program>(grid.launch.kernel, config_);
  return *program;
}

void Gpu::submit(exec::Grid& grid) {
  observer_ = grid.observer;
  GridSlot slot = 0;
  while (std::ranges::count(residents_, slot, &ResidentGrid::slot) != 0) ++slot;
  const Program& program = program_of(grid);
  if (options_.cold_caches) memory_.flush();
  memory_.account(slot) = {};
  const Cycles overhead = config_[exec::kLaunchCycles];
  grid.start = std::max(grid.start, now_ - overhead);
  dispatcher_.add(
      residents_.emplace_back(ResidentGrid{&grid, &program, slot, grid.start + overhead, {}}));
}

void Gpu::host_wrote(u64 physical, u64 bytes) {
  if (!options_.cold_caches) memory_.preload(physical, bytes);
}

Counts Gpu::counts_so_far(const exec::Grid& grid) const {
  const auto resident = std::ranges::find(residents_, &grid, &ResidentGrid::grid);
  if (resident == residents_.end()) return grid.counts;
  Counts counts;
  for (const std::unique_ptr<Sm>& sm : sms_) sm->count_so_far(resident->slot, counts);
  return counts;
}

Cycle Gpu::next_event() {
  Cycle next = std::min(dispatcher_.next_event(), memory_.next_event());
  for (const std::unique_ptr<Sm>& sm : sms_) next = std::min(next, sm->next_event());
  return std::max(next, now_);
}

std::vector<exec::Grid*> Gpu::run(Cycle until) {
  for (u32 work = 0; work < kSmWindowsPerCall && !residents_.empty();) {
    const Cycle start = next_event();
    if (start >= kNever - memory_.window()) {
      const exec::Block& block = *(*std::ranges::find_if(sms_, &Sm::any_block))->any_block();
      return abandon(block.grid(), block.deadlock());
    }
    if (start >= until) {
      now_ = std::max(now_, until);
      break;
    }
    work += 1 + run_window(start);
    take_samples();
    const auto first_fault = std::ranges::min_element(
        active_, {}, [](const Sm* sm) { return sm->fault ? sm->fault->at : kNever; });
    if (first_fault != active_.end() && (*first_fault)->fault) {
      return abandon(*(*first_fault)->fault->grid, (*first_fault)->fault->error);
    }
    if (std::vector<exec::Grid*> finished = take_finished(); !finished.empty()) return finished;
  }
  return {};
}

u32 Gpu::run_window(Cycle start) {
  now_ = start + memory_.window();
  memory_.advance(start);
  memory_.deliver(
      now_, [this](u32 sm, const Response& response) { sms_[sm]->inbox.push_back(response); });
  active_.clear();
  for (const std::unique_ptr<Sm>& sm : sms_) {
    if (sm->next_event() < now_ || !sm->inbox.empty()) active_.push_back(sm.get());
  }

  const auto advance = [&](Sm* sm) { sm->advance(start, now_, context_); };
  if (options_.steps_in_reverse) {
    std::for_each(active_.rbegin(), active_.rend(), advance);
  } else {
    std::ranges::for_each(active_, advance);
  }

  commit_writes();
  for (Sm* sm : active_) {
    if (observer_ != nullptr && observer_->watches_issues) {
      for (const TimedRequest& request : sm->outbox()) observer_->on_request(request);
    }
    memory_.send(sm->outbox());
    sm->outbox().clear();
    for (const Sm::Departure& departure : sm->departures) {
      ++departure.grid->grid->blocks_finished;
      departure.grid->last_block_end = std::max(departure.grid->last_block_end, departure.at);
      dispatcher_.depart(departure);
    }
    sm->departures.clear();
    for (const auto& [at, signal] : sm->signals_out)
      sms_[signal.target().sm]->post(std::max(at, now_), signal);
    sm->signals_out.clear();
  }
  memory_.advance(now_);
  dispatcher_.dispatch(
      now_, [this](u32 sm, ResidentGrid& grid, Cycle at) { sms_[sm]->launch(grid, at); });
  return active_.size();
}

// Plain stores that race have no order to keep. Updates go by cycle, then SM, then sequence.
void Gpu::commit_writes() {
  updates_.clear();
  for (Sm* sm : active_) {
    sm->log.commit_stores();
    for (const exec::OrderedUpdate& update : sm->log.updates()) updates_.push_back(&update);
  }
  std::ranges::stable_sort(updates_, {}, &exec::OrderedUpdate::cycle);
  for (const exec::OrderedUpdate* update : updates_) update->apply(*update);
  for (Sm* sm : active_) sm->log.forget_updates();
}

std::vector<exec::Grid*> Gpu::take_finished() {
  std::vector<exec::Grid*> finished;
  residents_.remove_if([&](const ResidentGrid& resident) {
    exec::Grid& grid = *resident.grid;
    const MemorySystem::Account& account = memory_.account(resident.slot);
    if (grid.has_blocks_to_finish() || account.unanswered != 0 || account.last_answer >= now_)
      return false;
    grid.end = std::max(resident.last_block_end, account.last_answer);
    grid.counts = account.counts;
    for (const std::unique_ptr<Sm>& sm : sms_) sm->collect(resident.slot, grid.counts);
    finished.push_back(&grid);
    return true;
  });
  return finished;
}

std::vector<exec::Grid*> Gpu::abandon(exec::Grid& culprit, const Error& error) {
  culprit.fault = error;
  std::vector<exec::Grid*> all;
  for (const ResidentGrid& resident : std::exchange(residents_, {})) {
    resident.grid->end = std::max(now_, resident.grid->start);
    all.push_back(resident.grid);
  }
  return all;
}

}  // namespace warpsim::timing
