#include "timing/engine/gpu.h"

#include <algorithm>

#include "config/gpu.h"
#include "config/plugins.h"
#include "links/fabric.h"

namespace warpsim::timing {
namespace {

constexpr u32 kSmWindowsPerCall = 4096;

const Counter kOverhead{
    "launch.overhead_cycles", "cycles",
    "Before the first block was on its way; a launch that was queued has fewer"};

}  // namespace

Gpu::Gpu(const config::Config& config, const exec::PageTable& pages, Workers& workers,
         Options options)
    : config_(config),
      pages_(pages),
      options_(options),
      governor_(config, options.frequency),
      traffic_(pages),
      sms_(make_sms()),
      memory_(config, terminals(), workers, {options.attachment, pages, governor_.frequency()}),
      block_scheduler_(config, sm_sites()),
      dependents_(config),
      stepper_(sms_, block_scheduler_, std::bind_front(&Gpu::launch_block, this), pages, workers,
               options.steps_in_reverse),
      collector_(block_scheduler_.site, memory_.gpc_sites, memory_.slice_sites,
                 memory_.channel_sites, memory_.link_site()) {}

std::vector<std::unique_ptr<Sm>> Gpu::make_sms() const {
  std::vector<std::unique_ptr<Sm>> sms(config_[gpu::kSms]);
  for (u32 i = 0; i < sms.size(); ++i)
    sms[i] = std::make_unique<Sm>(config_, i, options_.simd, governor_.frequency());
  return sms;
}

std::vector<MemorySystem::Terminal> Gpu::terminals() {
  std::vector<MemorySystem::Terminal> all;
  all.reserve(sms_.size());
  for (const std::unique_ptr<Sm>& sm : sms_) all.push_back({&sm->outbox(), &sm->inbox});
  return all;
}

std::vector<SmSite*> Gpu::sm_sites() {
  std::vector<SmSite*> all;
  all.reserve(sms_.size());
  for (const std::unique_ptr<Sm>& sm : sms_) all.push_back(&sm->site());
  return all;
}

template <class Action>
void Gpu::keep_plugin_error(Action action) {
  try {
    action();
  } catch (...) {
    plugin_error_ = config::current_error();
  }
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
  grid.start = std::max(grid.start, now_ - grid.overhead);
  if (observer_ != nullptr) observer_->on_timed(grid, *this);
  if (residents_.empty()) {
    follow_clock(grid.start + grid.overhead);
    traffic_.restart();
    memory_.restart_tlbs();
  }
  // A profiler times a family as one launch.
  if (options_.cold_caches && !grid.launch.parent)
    keep_plugin_error([&] { memory_.flush(grid.start); });
  memory_.set_aside(grid.launch.persistence);
  memory_.open_account(slot);
  collector_.forget(slot);
  const auto prerequisite = std::ranges::find(residents_, grid.prerequisite, &ResidentGrid::grid);
  const ResidentGrid* before = prerequisite == residents_.end() ? nullptr : &*prerequisite;
  ResidentGrid& resident =
      residents_.emplace_back(ResidentGrid{&grid, &program, slot, grid.start + grid.overhead});
  resident.l2_latency = memory_.mean_round_trip();
  resident.far_latency = memory_.far_round_trip();
  resident.constant_latency =
      options_.cold_caches ? memory_.miss_latency() : memory_.mean_round_trip();
  if (before == nullptr) return offer_blocks(resident);
  resident.prerequisite = before;
  resident.prerequisite_end = kNever;
  resident.is_held = true;
  release_dependents();
}

void Gpu::release_dependents() {
  for (ResidentGrid& resident : residents_) {
    if (!resident.is_held || !dependents_.try_release(resident, now_)) continue;
    resident.is_held = false;
    offer_blocks(resident);
  }
}

void Gpu::offer_blocks(const ResidentGrid& resident) {
  const exec::Grid& grid = *resident.grid;
  block_scheduler_.add({.slot = resident.slot,
                        .launch = grid.launch.id,
                        .symbol = grid.kernel().symbol,
                        .priority = grid.launch.priority,
                        .ready = resident.ready,
                        .blocks = grid.launch.grid.volume(),
                        .blocks_per_sm = grid.occupancy.blocks_per_sm},
                       grid.occupancy, grid.launch.cluster.volume(),
                       grid.launch.is_cluster_explicit);
}

void Gpu::host_wrote(u64 physical, u64 bytes) {
  if (!options_.cold_caches) keep_plugin_error([&] { memory_.preload(physical, bytes); });
}

void Gpu::warm(u64 line, Warmth warmth) {
  keep_plugin_error([&] { memory_.warm(line, warmth); });
}

// Only memory that the program has registered lies outside whole pages.
bool Gpu::is_far(u64 address, bool writes) const {
  const auto [fabric, gpu] = options_.attachment;
  const u64 physical = pages_.translate_page(address);
  return fabric != nullptr && (physical == 0 || fabric->homes.is_far(gpu, physical, writes));
}

exec::Survey::Sides Gpu::sides() const {
  exec::Survey::Sides all;
  for (u32 sm = 0; const u32 members : exec::sms_by_group(config_)) {
    for (all.emplace_back(); all.back().size() < members;)
      all.back().push_back(memory_.partition_of(sm++) % 2);
  }
  return all;
}

void Gpu::cut_short(exec::Grid& grid, u64 blocks) {
  grid.blocks_to_run = blocks;
  block_scheduler_.cut_short(std::ranges::find(residents_, &grid, &ResidentGrid::grid)->slot,
                             blocks);
}

Counts Gpu::counts_so_far(const exec::Grid& grid) const {
  const auto resident = std::ranges::find(residents_, &grid, &ResidentGrid::grid);
  if (resident == residents_.end()) return grid.counts;
  Counts counts = collector_.total(resident->slot);
  for (const std::unique_ptr<Sm>& sm : sms_) sm->count_so_far(resident->slot, counts);
  counts[exec::kLoweredCycles] = lowered_between(grid.start, std::max(grid.start, now_)).count;
  return counts;
}

Cycle Gpu::next_event() {
  Cycle next = std::min(block_scheduler_.next_event(), memory_.next_event());
  for (const std::unique_ptr<Sm>& sm : sms_) next = std::min(next, sm->next_event());
  return std::max(next, now_);
}

std::vector<exec::Block*> Gpu::blocks() {
  std::vector<exec::Block*> all;
  for (const std::unique_ptr<Sm>& sm : sms_) sm->list_blocks(all);
  return all;
}

std::vector<exec::Grid*> Gpu::run(Cycle until) {
  if (plugin_error_ && !residents_.empty()) return abandon(nullptr, *plugin_error_);
  try {
    return run_windows(until);
  } catch (...) {
    return abandon(nullptr, config::current_error());
  }
}

std::vector<exec::Grid*> Gpu::run_windows(Cycle until) {
  for (u32 work = 0; work < kSmWindowsPerCall && !residents_.empty();) {
    const Cycle start = next_event();
    if (start >= kNever - memory_.round_trip()) {
      const std::vector<exec::Block*> stuck = blocks();
      if (stuck.empty()) block_scheduler_.blame_dispatcher();
      return abandon(&stuck[0]->grid(), stuck[0]->deadlock());
    }
    if (start >= until) {
      now_ = std::max(now_, until);
      break;
    }
    work += 1 + run_window(start);
    release_dependents();
    take_samples();
    if (const Sm::Fault* fault = first_fault()) return abandon(fault->grid, fault->error);
    if (std::vector<exec::Grid*> finished = take_finished(); !finished.empty()) return finished;
    if (std::ranges::any_of(residents_, &exec::Grid::has_news, &ResidentGrid::grid)) break;
  }
  return {};
}

void Gpu::follow_clock(Cycle now) {
  if (const gpu::Clocks* clocks = governor_.change_at(now)) memory_.set_clocks(*clocks);
}

Cycles Gpu::lowered_between(Cycle start, Cycle end) const {
  return governor_.frequency().lowered_before(end) - governor_.frequency().lowered_before(start);
}

u32 Gpu::run_window(Cycle start) {
  follow_clock(start);
  now_ = start + memory_.round_trip();
  memory_.deliver(start);
  stepper_.run(start, now_, std::ranges::any_of(residents_, [](const ResidentGrid& resident) {
                 return resident.grid->launch.cluster.volume() > 1;
               }));
  const std::span<const u32> active = stepper_.active();
  if (observer_ != nullptr && observer_->watches_issues) {
    for (const u32 index : active) {
      for (const TimedRequest& request : sms_[index]->outbox()) observer_->on_request(request);
    }
  }
  // Plain stores that race have no order to keep but that of the SMs.
  storing_.clear();
  Cycle products_end;
  for (const u32 index : active) {
    if (sms_[index]->log.has_stores()) storing_.push_back(&sms_[index]->log);
    products_end = std::max(products_end, sms_[index]->products_end());
  }
  if (products_end >= start) governor_.note_products(now_, products_end);
  traffic_.choose(active, [this](u32 sm) { return std::span(sms_[sm]->outbox()); });
  const auto commit = [this](u32 part) {
    for (const exec::StoreLog* log : storing_) log->commit_stores(part);
  };
  memory_.send(start, active, {storing_.empty() ? 0 : exec::StoreLog::kParts, commit});
  memory_.serve(start, {2, [this](u32 task) { task == 0 ? apply_updates() : stepper_.finish(); }});
  traffic_.measure([this](GridSlot slot) {
    const auto resident = std::ranges::find(residents_, slot, &ResidentGrid::slot);
    return resident == residents_.end() ? nullptr : &resident->grid->toggles;
  });
  return active.size();
}

void Gpu::launch_block(u32 sm, GridSlot slot, Cycle at) {
  ResidentGrid& resident = *std::ranges::find(residents_, slot, &ResidentGrid::slot);
  if (resident.grid->blocks_started == 0) {
    for (const std::unique_ptr<Sm>& each : sms_) each->invalidate_l1(at);
  }
  sms_[sm]->launch(resident, at);
}

// Atomics and strong stores take effect in order of cycle, then SM, then sequence.
void Gpu::apply_updates() {
  updates_.clear();
  for (const u32 index : stepper_.active()) {
    for (const exec::OrderedUpdate& update : sms_[index]->log.updates())
      updates_.push_back(&update);
  }
  std::ranges::stable_sort(updates_, {}, &exec::OrderedUpdate::cycle);
  for (const exec::OrderedUpdate* update : updates_) update->apply(*update);
}

void Gpu::take_samples() {
  static const Counter* const kL2[] = {&Counter::named("l2.read_sectors"),
                                       &Counter::named("l2.write_sectors"),
                                       &Counter::named("l2.atomic_sectors")};
  static const Counter* const kDram[] = {&Counter::named("dram.read_bytes"),
                                         &Counter::named("dram.write_bytes")};
  for (const ResidentGrid& resident : residents_) {
    const exec::Grid& grid = *resident.grid;
    if (!grid.profile || !grid.profile->is_sample_due(now_) || now_ < resident.ready) continue;
    exec::Profile::Sample sample{.at = now_,
                                 .blocks = grid.blocks_started - grid.blocks_finished,
                                 .l2_sectors = collector_.sum(resident.slot, kL2),
                                 .dram_bytes = collector_.sum(resident.slot, kDram)};
    for (const std::unique_ptr<Sm>& sm : sms_) sample.issued += sm->issued(resident.slot);
    grid.profile->add(sample);
  }
}

const Sm::Fault* Gpu::first_fault() const {
  const Sm::Fault* first = nullptr;
  for (const u32 index : stepper_.active()) {
    const std::optional<Sm::Fault>& fault = sms_[index]->fault;
    if (fault && (first == nullptr || fault->at < first->at)) first = &*fault;
  }
  return first;
}

std::vector<exec::Grid*> Gpu::take_finished() {
  std::vector<exec::Grid*> finished;
  residents_.remove_if([&](const ResidentGrid& resident) {
    exec::Grid& grid = *resident.grid;
    if (grid.has_blocks_to_finish() || resident.prerequisite != nullptr) return false;
    const Cycle last_answer = memory_.last_answer(resident.slot);
    if (last_answer == kNever) return false;
    grid.end = std::max({grid.milestones.last_block_end, last_answer, resident.prerequisite_end});
    for (ResidentGrid& other : residents_) {
      if (other.prerequisite != &resident) continue;
      dependents_.end_prerequisite(other, now_);
      for (const std::unique_ptr<Sm>& sm : sms_) sm->end_prerequisite(other);
    }
    for (const std::unique_ptr<Sm>& sm : sms_) sm->finish_grid(resident.slot);
    block_scheduler_.site.count(kOverhead, resident.slot, grid.overhead.count);
    block_scheduler_.site.count(exec::kLoweredCycles, resident.slot,
                                lowered_between(grid.start, grid.end).count);
    block_scheduler_.site.count(exec::kLongestBlock, resident.slot, resident.longest_block);
    collector_.collect(resident.slot, grid);
    finished.push_back(&grid);
    return true;
  });
  if (residents_.empty())
    governor_.note_idle(std::ranges::max(finished, {}, &exec::Grid::end)->end);
  return finished;
}

std::vector<exec::Grid*> Gpu::abandon(exec::Grid* culprit, const Error& error) {
  const bool is_resident = std::ranges::count(residents_, culprit, &ResidentGrid::grid) != 0;
  (is_resident ? culprit : residents_.front().grid)->fault = error;
  std::vector<exec::Grid*> all;
  for (const ResidentGrid& resident : std::exchange(residents_, {})) {
    resident.grid->end = std::max(now_, resident.grid->start);
    all.push_back(resident.grid);
  }
  return all;
}

}  // namespace warpsim::timing
