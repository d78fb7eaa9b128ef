#include "timing/dram_channel.h"

#include <bit>
#include <utility>

#include "config/gpu.h"
#include "exec/trace.h"
#include "timing/interleave.h"

namespace warpsim::timing {

using config::Option;

const Option<u32> kDramChannels{"dram.channels",
                                config::kRequired,
                                {1, 1024},
                                "Channels that work independently; HBM's pseudo-channels count"};

namespace {

constexpr config::Range kClocks{0, 10000};

const Option<u32> kBanks{"dram.banks", "64", {1, 1024}, "Banks of a channel"};
const Option<Bytes> kRow{"dram.row_size", "1KiB", {128, 64 * kKiB}, "What a bank opens at a time"};
const Option<Bytes> kBurst{"dram.burst_size", "64B", {32, 128}, "The least that an access moves"};
const Option<u32> kActivate{"dram.t_rcd", "37", kClocks,
                            "DRAM clocks from opening a row to using it"};
const Option<u32> kPrecharge{"dram.t_rp", "37", kClocks, "DRAM clocks to close a row"};
const Option<u32> kRowCycle{"dram.t_rc", "123", kClocks,
                            "DRAM clocks between two rows of one bank"};
const Option<u32> kActivateInterval{"dram.t_rrd", "8", kClocks,
                                    "DRAM clocks between rows of different banks"};
const Option<u32> kColumnLatency{"dram.t_cl", "37", kClocks, "DRAM clocks from a read to its data"};
const Option<u32> kTurnaround{"dram.t_turnaround", "31", kClocks,
                              "DRAM clocks that the bus idles between reads and writes"};
const Option<double> kRefresh{
    "dram.refresh_percent", "4", {0, 50}, "The share of the bus's time that refreshing costs"};
const Option<u32> kRefreshTime{
    "dram.refresh_ns", "260", {0, 10000}, "For how long a refresh keeps a bank from reading"};
const Option<u32> kRefreshInterval{
    "dram.refresh_interval_ns", "1950", {100, 1e6}, "From one refresh of a bank to the next"};
const Option<Cycles> kControllerLatency{
    "dram.latency",
    "270",
    {1, 100000},
    "Cycles from L2 through the controller and back, the DRAM's own aside"};
const Option<u32> kQueueDepth{
    "dram.queue_depth", "32", {1, 1024}, "Accesses among which the scheduler chooses"};
const Option<u32> kWriteBatch{
    "dram.write_batch", "128", {1, 1024}, "Writes that gather before the bus turns to them"};
const Option<std::string> kScheduler{"dram.scheduler", "first_ready",
                                     "How the controller orders accesses",
                                     config::Policy<DramScheduler>::names};

const config::Constraint kPowersOfTwo{[](const config::Config& config) {
  for (const Option<Bytes>* size : {&kRow, &kBurst}) {
    config.require(std::has_single_bit(config[*size].count), {size},
                   "the size must be a power of two");
  }
  config.require(config[kRefreshTime] < config[kRefreshInterval],
                 {&kRefreshTime, &kRefreshInterval}, "a refresh must end before the next begins");
  config.require(config[kDramChannels] <= config[gpu::kDramBusBits],
                 {&kDramChannels, &gpu::kDramBusBits},
                 "a channel needs at least one bit of the bus");
}};

Ticks from_clocks(const config::Config& config, double clocks) {
  return Ticks::of(clocks * config[gpu::kSmClock] / config[gpu::kDramClock]);
}

u32 from_ns(const config::Config& config, u32 ns) {
  return static_cast<u32>(ns * config[gpu::kSmClock] / 1000);
}

double clocks_per_sector(const config::Config& config) {
  const double bits_per_clock = 2.0 * config[gpu::kDramBusBits] / config[kDramChannels];
  return 8 * exec::kSectorBytes / bits_per_clock / (1 - config[kRefresh] / 100);
}

}  // namespace

DramAccess DramChannel::Queue::take(u32 index) {
  const auto first = items_.begin() + static_cast<std::ptrdiff_t>(first_++);
  const DramAccess access = first[index];
  std::move_backward(first, first + index, first + index + 1);
  if (first_ >= size()) {
    items_.erase(items_.begin(), first + 1);
    first_ = 0;
  }
  return access;
}

DramChannel::DramChannel(const config::Config& config, u32 number)
    : number_(number),
      lines_per_row_(config[kRow].count / exec::kLineBytes),
      burst_sectors_(config[kBurst].count / exec::kSectorBytes),
      queue_depth_(config[kQueueDepth]),
      write_batch_(config[kWriteBatch]),
      sector_time_(from_clocks(config, clocks_per_sector(config))),
      activate_(from_clocks(config, config[kActivate])),
      precharge_(from_clocks(config, config[kPrecharge])),
      row_cycle_(from_clocks(config, config[kRowCycle])),
      activate_interval_(from_clocks(config, config[kActivateInterval])),
      turnaround_(from_clocks(config, config[kTurnaround])),
      read_latency_(from_clocks(config, config[kColumnLatency]) +
                    Ticks::of(config[kControllerLatency])),
      refresh_time_(from_ns(config, config[kRefreshTime])),
      refresh_interval_(from_ns(config, config[kRefreshInterval])),
      scheduler_(config::Policy<DramScheduler>::make(config[kScheduler], {config})),
      banks_(config[kBanks]) {}

void DramChannel::reset() {
  std::ranges::fill(banks_, DramBank{});
  writes_ = {};
  is_writing_ = false;
  writes_left_ = reads_left_ = 0;
}

void DramChannel::add(bool is_read, u32 line, DramAccess access) {
  access.row = line >> std::countr_zero(lines_per_row_);
  access.bank = Interleave(banks_.size(), 0).place(access.row).unit;
  (is_read ? reads_ : writes_).push(access);
}

// Writes go in batches, since turning the bus costs time. Reads get their turn in between.
bool DramChannel::wants_to_write() const {
  if (is_writing_ && writes_left_ != 0) return writes_.size() != 0;
  return writes_.size() >= write_batch_ && (reads_.size() == 0 || reads_left_ == 0);
}

// Early enough that a row can close and another open while the bus is still busy.
Cycle DramChannel::next_decision() const {
  if (reads_.size() == 0 && !wants_to_write()) return kNever;
  return (bus_free_ - precharge_ - activate_).cycle();
}

DramChannel::Served DramChannel::serve(Cycle cycle) {
  const Ticks now = Ticks::at(cycle);
  const bool writes = wants_to_write();
  if (writes && writes_left_ == 0) writes_left_ = reads_left_ = write_batch_;
  u32& left = writes ? writes_left_ : reads_left_;
  left -= left != 0 ? 1 : 0;
  if (std::exchange(is_writing_, writes) != writes) bus_free_ = bus_free_ + turnaround_;

  Queue& queue = writes ? writes_ : reads_;
  const DramAccess access =
      queue.take(scheduler_->pick(queue.front(queue_depth_), banks_, now + precharge_));
  DramBank& bank = banks_[access.bank];
  const bool opens_row = bank.open_row != access.row;
  if (opens_row) {
    const Ticks closed = bank.open_row == DramBank::kClosed ? now : now + precharge_;
    const Ticks opening = std::max(closed, std::max(bank.can_reopen, next_activate_));
    next_activate_ = opening + activate_interval_;
    bank = {access.row, opening + activate_, opening + row_cycle_};
  }
  bus_free_ = std::max(now, std::max(bank.row_ready, bus_free_)) +
              sector_time_ * round_up<u32>(access.sectors, burst_sectors_);
  bank.can_reopen = std::max(bank.can_reopen, bus_free_ + precharge_);
  return {access, !writes, opens_row,
          (bus_free_ + read_latency_).cycle() + rest_of_refresh(access.bank)};
}

// The banks take turns. An access that meets its bank's refresh waits, and others get its turn on
// the bus, which comes to the same as keeping the turn and being late.
Cycles DramChannel::rest_of_refresh(u32 bank) const {
  const u64 offset = scatter(number_ * banks_.size() + bank, refresh_interval_);
  const s64 since_start = static_cast<s64>((bus_free_.cycle().number + offset) % refresh_interval_);
  return {std::max<s64>(refresh_time_ - since_start, 0)};
}

Ticks DramChannel::write_backlog() const {
  const s64 excess = static_cast<s64>(writes_.size()) - 2 * s64{write_batch_};
  return sector_time_ * (std::max<s64>(excess, 0) * (exec::kLineBytes / exec::kSectorBytes));
}

}  // namespace warpsim::timing
