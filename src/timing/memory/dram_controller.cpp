#include "timing/memory/dram_controller.h"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "config/gpu.h"
#include "timing/memory/interleave.h"
#include "timing/memory/sectors.h"

namespace warpsim::timing {

using config::Option;

const Option<u32> kDramChannels{"dram.channels",
                                config::kRequired,
                                {1, 1024},
                                "Channels that work independently; HBM's pseudo-channels count"};
const Option<u32> kDramBanks{"dram.banks", "64", {1, 1024}, "Banks of a channel"};

namespace {

constexpr config::Range kClocks{0, 10000};

const Option<bool> kPerfect{"dram.perfect", "false",
                            "DRAM takes no time and has no limit on its bandwidth"};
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
const Option<u32> kRowIdle{"dram.row_idle",
                           "256",
                           {1, 1e9},
                           "DRAM clocks without an access after which a bank closes its row"};
const Option<double> kRefresh{
    "dram.refresh_percent",
    "4",
    {0, 50},
    "The share of the peak that a stream of reads loses, to refresh and to all else; a residual"};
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

const Counter kReadBytes{"dram.read_bytes", "bytes", "Read from DRAM", "dram__bytes_read.sum"};
const Counter kWriteBytes{"dram.write_bytes", "bytes", "Sent by L2 to be written to DRAM",
                          "dram__bytes_write.sum"};
const Counter kReads{"dram.reads", "requests", "Reads that a slice of L2 waited for"};
const Counter kReadCycles{"dram.read_cycles", "request cycles",
                          "From their arrival at the controller until L2 had their data"};
const Counter kActivates{"dram.activates", "rows", "Opened for reads"};
const Counter kAwake{"dram.awake_cycles", "channel cycles",
                     "Within dram.row_idle of an access, so that some row was open"};

double clocks_per_sector(const config::Config& config) {
  const double bits_per_clock = 2.0 * config[gpu::kDramBusBits] / config[kDramChannels];
  return 8 * exec::kSectorBytes / bits_per_clock / (1 - config[kRefresh] / 100);
}

}  // namespace

DramAccess DramController::Queue::take(u32 index) {
  const auto first = items_.begin() + static_cast<std::ptrdiff_t>(first_++);
  const DramAccess access = first[index];
  std::move_backward(first, first + index, first + index + 1);
  if (first_ >= size()) {
    items_.erase(items_.begin(), first + 1);
    first_ = 0;
  }
  return access;
}

DramController::DramController(const config::Config& config, u32 index)
    : site(config, index),
      is_perfect_(config[kPerfect]),
      lines_per_row_(config[kRow].count / exec::kLineBytes),
      burst_sectors_(config[kBurst].count / exec::kSectorBytes),
      queue_depth_(config[kQueueDepth]),
      write_batch_(config[kWriteBatch]),
      banks_(config[kDramBanks]) {
  set_clocks(gpu::Clocks(config));
}

void DramController::set_clocks(const gpu::Clocks& clocks) {
  const config::Config& config = site.config;
  const auto from_clocks = [&](double count) { return Ticks::of(count * clocks.sm / clocks.dram); };
  const auto from_ns = [&](u32 ns) { return static_cast<u32>(ns * clocks.sm / 1000); };
  sector_time_ = from_clocks(clocks_per_sector(config));
  activate_ = from_clocks(config[kActivate]);
  precharge_ = from_clocks(config[kPrecharge]);
  row_cycle_ = from_clocks(config[kRowCycle]);
  activate_interval_ = from_clocks(config[kActivateInterval]);
  turnaround_ = from_clocks(config[kTurnaround]);
  row_idle_ = from_clocks(config[kRowIdle]);
  read_latency_ =
      from_clocks(config[kColumnLatency]) + Ticks::of(clocks.fixed(config[kControllerLatency]));
  refresh_time_ = from_ns(config[kRefreshTime]);
  refresh_interval_ = from_ns(config[kRefreshInterval]);
}

void DramController::start() {
  scheduler_ = {site.config[kScheduler], {site.config, site}};
  Probe::attach_all(site);
}

void DramController::reset(Cycle start) {
  refresh_origin_ = start;
  awake_until_ = {};
  std::ranges::fill(banks_, DramBank{});
  writes_ = {};
  is_writing_ = false;
  writes_left_ = reads_left_ = 0;
}

void DramController::add(Queue& queue, const Request& request, u32 line, u8 sectors, u32 ticket,
                         u32 slice) {
  const u32 row = line >> std::countr_zero(lines_per_row_);
  const DramAccess access{.arrival = site.now,
                          .row = row,
                          .ticket = ticket,
                          .pc = request.pc,
                          .bank = static_cast<u16>(Interleave(banks_.size(), 0).place(row).unit),
                          .slice = static_cast<u16>(slice),
                          .sm = request.sender,
                          .warp = request.warp,
                          .sectors = static_cast<u8>(count_of(sectors)),
                          .grid = request.grid};
  site.count(&queue == &reads_ ? kReadBytes : kWriteBytes, request.grid,
             u64{access.sectors} * exec::kSectorBytes);
  if (is_perfect_ && ticket == kNoEntry) return;
  queue.push(access);
  if (site.queued.is_heard()) site.queued.tell(access);
}

void DramController::read(Cycle now, const Request& request, u32 line, u32 slice) {
  site.now = now;
  add(reads_, request, line, request.access.sectors, request.ticket, slice);
}

Cycle DramController::write(Cycle now, const Request& request, u32 line) {
  site.now = now;
  // Error correction covers whole sectors, so a part of one is read, merged and written.
  if (request.access.partial != 0) add(reads_, request, line, request.access.partial, kNoEntry, 0);
  add(writes_, request, line, request.access.sectors, kNoEntry, 0);
  // The queue holds two batches. Beyond that, the sender waits for as long as the excess takes.
  const s64 excess = std::max<s64>(static_cast<s64>(writes_.size()) - 2 * s64{write_batch_}, 0);
  return (Ticks::at(now) + sector_time_ * (excess * count_of(exec::kAllSectors))).cycle();
}

// Writes go in batches, since turning the bus costs time. Reads get their turn in between.
bool DramController::wants_to_write() const {
  if (is_writing_ && writes_left_ != 0) return writes_.size() != 0;
  return writes_.size() >= write_batch_ && (reads_.size() == 0 || reads_left_ == 0);
}

// It decides early enough that a row can close and another open while the bus is still busy.
Cycle DramController::next_decision() const {
  if (reads_.size() == 0 && !wants_to_write()) return kNever;
  return (bus_free_ - precharge_ - activate_).cycle();
}

DramController::Served DramController::serve(Cycle cycle) {
  site.now = cycle;
  const Ticks now = Ticks::at(cycle);
  if (is_perfect_) {
    const DramAccess access = reads_.take(0);
    site.count(kReads, access.grid);
    return {cycle, access.ticket, access.slice};
  }
  const bool writes = wants_to_write();
  if (writes && writes_left_ == 0) writes_left_ = reads_left_ = write_batch_;
  u32& left = writes ? writes_left_ : reads_left_;
  left -= left != 0 ? 1 : 0;
  if (std::exchange(is_writing_, writes) != writes) bus_free_ = bus_free_ + turnaround_;

  const DramAccess access = take_next(writes ? writes_ : reads_, now);
  DramBank& bank = banks_[access.bank];
  if (bank.open_row != DramBank::kClosed && now >= bank.can_reopen + row_idle_) {
    tell(bank.can_reopen + row_idle_ - precharge_, DramCommand::Kind::kPrecharge, access);
    bank.open_row = DramBank::kClosed;
  }
  const bool opens_row = bank.open_row != access.row;
  if (opens_row) open_row(now, access);
  const Ticks start = std::max(now, std::max(bank.row_ready, bus_free_));
  tell(start, writes ? DramCommand::Kind::kWrite : DramCommand::Kind::kRead, access);
  bus_free_ = start + sector_time_ * round_up<u32>(access.sectors, burst_sectors_);
  bank.can_reopen = std::max(bank.can_reopen, bus_free_ + precharge_);

  const Cycle done = (bus_free_ + read_latency_).cycle() + rest_of_refresh(access.bank);
  Counts& counts = site.counts(access.grid);
  const Cycle asleep = std::max((now + row_idle_).cycle(), awake_until_);
  counts[kAwake] += (asleep - std::max(cycle, std::exchange(awake_until_, asleep))).count;
  if (access.ticket != kNoEntry) {
    ++counts[kReads];
    counts[kReadCycles] += (done - access.arrival).count;
    counts[kActivates] += opens_row ? 1 : 0;
  }
  return {done, access.ticket, access.slice};
}

DramAccess DramController::take_next(Queue& queue, Ticks now) {
  const std::span<const DramAccess> waiting = queue.front(queue_depth_);
  const u32 index = scheduler_->pick(waiting, banks_, now + precharge_);
  if (index >= waiting.size()) {
    scheduler_.blame(
        fmt::format("chose access {} of {} that wait, which count from 0", index, waiting.size()));
  }
  return queue.take(index);
}

void DramController::open_row(Ticks now, const DramAccess& access) {
  DramBank& bank = banks_[access.bank];
  const bool is_closed = bank.open_row == DramBank::kClosed;
  const Ticks opening =
      std::max(is_closed ? now : now + precharge_, std::max(bank.can_reopen, next_activate_));
  if (!is_closed) tell(opening - precharge_, DramCommand::Kind::kPrecharge, access);
  tell(opening, DramCommand::Kind::kActivate, access);
  next_activate_ = opening + activate_interval_;
  bank = {access.row, opening + activate_, opening + row_cycle_};
}

void DramController::tell(Ticks at, DramCommand::Kind kind, const DramAccess& access) const {
  if (site.commanded.is_heard()) site.commanded.tell({at.cycle(), kind, access});
}

// The banks take turns to refresh. On hardware, an access that meets its bank's refresh waits while
// others use the bus. Here it keeps its turn on the bus and its data is late, which has the same
// effect on the others.
Cycles DramController::rest_of_refresh(u32 bank) const {
  const u64 offset = scatter(site.index * banks_.size() + bank, refresh_interval_);
  const s64 since_start =
      static_cast<s64>(((bus_free_.cycle() - refresh_origin_).count + offset) % refresh_interval_);
  return {std::max<s64>(refresh_time_ - since_start, 0)};
}

}  // namespace warpsim::timing
