#include "timing/memory_system.h"

#include <bit>

#include "config/gpu.h"

namespace warpsim::timing {
namespace {

using config::kRequired;
using config::Option;
using exec::kLineBytes;
using exec::kSectorBytes;

const Option<Cycles> kHop{
    "interconnect.latency", "90", {1, 10000}, "Cycles between an SM and L2, each way"};
const Option<u32> kSlices{"l2.slices", kRequired, {1, 1024}, "Slices, each with its own port"};
const Option<u32> kPartitions{
    "l2.partitions", "1", {1, 8}, "Groups of slices; an SM reaches only its own directly"};
const Option<u32> kWays{"l2.ways", "16", kWaysRange, "Lines in a set"};
const Option<std::string> kReplacement{"l2.replacement", "lru", "Which line a full set evicts",
                                       config::Policy<Replacement>::names};
const Option<double> kClockRatio{
    "l2.clock_ratio", "1", {0.05, 20}, "The L2 clock over the SM clock"};
const Option<Cycles> kLatency{"l2.latency", "56", {1, 10000}, "Cycles of a hit within the slice"};
const Option<Cycles> kPartitionHop{
    "l2.partition_latency", "95", {1, 10000}, "Cycles between partitions, each way"};
const Option<Bytes> kReadWidth{
    "l2.read_width", "64B", {32, 128}, "What a slice reads in an L2 clock"};
const Option<Bytes> kWriteWidth{
    "l2.write_width",
    "32B",
    {32, 128},
    "What a slice takes of a store in an L2 clock, after one for its address"};
const Option<Bytes> kAtomicWidth{
    "l2.atomic_width",
    "16B",
    {4, 128},
    "What a slice takes of an atomic in an L2 clock, after one for its address"};
const Option<Bytes> kFetch{
    "l2.fetch_size", "64B", {32, 128}, "What a miss brings from DRAM, at least"};
const Option<Bytes> kInterleave{"l2.interleave",
                                "512B",
                                {128, 64 * kKiB},
                                "Consecutive bytes that share a slice and a channel"};

const config::Constraint kGeometry{[](const config::Config& config) {
  for (const Option<Bytes>* size : {&kReadWidth, &kWriteWidth, &kFetch, &kInterleave}) {
    config.require(std::has_single_bit(config[*size].count), {size},
                   "the size must be a power of two");
  }
  config.require(config[kSlices] % config[kPartitions] == 0, {&kSlices, &kPartitions},
                 "the partitions must have equally many slices");
  config.require(config[gpu::kL2Size].count >= u64{config[kSlices]} * config[kWays] * kLineBytes,
                 {&gpu::kL2Size, &kSlices, &kWays},
                 "a slice needs room for one set of 128-byte lines");
}};

const Counter kReadSectors{"l2.read_sectors", "sectors", "Asked of L2 by the SMs' loads",
                           "lts__t_sectors_srcunit_tex_op_read.sum"};
const Counter kReadHits{"l2.read_hit_sectors", "sectors",
                        "Asked of L2, and already in or on the way to the SM's partition",
                        "lts__t_sectors_srcunit_tex_op_read_lookup_hit.sum"};
const Counter kReadPending{"l2.read_pending_sectors", "sectors",
                           "Hits in L2 that were still on their way"};
const Counter kWriteSectors{"l2.write_sectors", "sectors", "Sent to L2 by stores",
                            "lts__t_sectors_srcunit_tex_op_write.sum"};
const Counter kWriteHits{"l2.write_hit_sectors", "sectors", "Stored to while they were in L2",
                         "lts__t_sectors_srcunit_tex_op_write_lookup_hit.sum"};
const Counter kAtomicSectors{"l2.atomic_sectors", "sectors", "Sent to L2 by atomics and reductions",
                             "lts__t_sectors_op_atom.sum + lts__t_sectors_op_red.sum"};
const Counter kSliceClocks{"l2.busy_clocks", "L2 clocks",
                           "For which the SMs' requests held a slice, over all slices"};
const Counter kAtomicClocks{"l2.atomic_clocks", "L2 clocks",
                            "For which atomics and reductions held a slice, over all slices"};
const Counter kAtomicWaits{"l2.atomic_wait_cycles", "sector cycles",
                           "For which the sectors of atomics and reductions queued at a slice"};
const Counter kDramReads{"dram.read_bytes", "bytes", "Read from DRAM", "dram__bytes_read.sum"};
const Counter kDramWrites{"dram.write_bytes", "bytes", "Evicted from L2 to be written to DRAM",
                          "dram__bytes_write.sum"};
const Counter kDramRows{"dram.activates", "rows", "Opened for reads"};

u32 count_of(u8 sectors) { return std::popcount(sectors); }

Interleave interleave_of(const config::Config& config, const Option<u32>& units) {
  return {config[units],
          static_cast<u32>(std::countr_zero(config[kInterleave].count / kLineBytes))};
}

// Widens each sector to its aligned group of `size`.
u8 widened(u8 sectors, u32 size) {
  if (size >= 2) sectors |= (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1;
  return size == 4 ? 0b1111 : sectors;
}

}  // namespace

MemorySystem::MemorySystem(const config::Config& config)
    : hop_(config[kHop]),
      slice_latency_(config[kLatency]),
      partition_hop_(config[kPartitionHop]),
      slice_clock_(Ticks::of(1 / config[kClockRatio])),
      read_sectors_per_clock_(config[kReadWidth].count / kSectorBytes),
      write_sectors_per_clock_(config[kWriteWidth].count / kSectorBytes),
      atomic_bytes_per_clock_(config[kAtomicWidth].count),
      fetch_sectors_(config[kFetch].count / kSectorBytes),
      partitions_(config[kPartitions]),
      slices_per_partition_(config[kSlices] / partitions_),
      capacity_(config[gpu::kL2Size].count),
      homes_(interleave_of(config, kSlices)),
      channel_map_(interleave_of(config, kDramChannels)),
      has_decision_planned_(config[kDramChannels]) {
  const u32 sets = capacity_ / config[kSlices] / config[kWays] / kLineBytes;
  for (u32 i = 0; i < config[kSlices]; ++i)
    slices_.push_back({{config[kReplacement], {config, sets, config[kWays]}}, {}});
  for (u32 i = 0; i < config[kDramChannels]; ++i) channels_.emplace_back(config);
}

MemorySystem::Account& MemorySystem::account(GridSlot grid) {
  if (accounts_.size() <= grid) accounts_.resize(grid + 1);
  return accounts_[grid];
}

// In `partition`, or at home for kNoEntry.
MemorySystem::Place MemorySystem::place_of(u32 line, u32 partition) const {
  const auto [home, own_line] = homes_.place(line);
  const u32 home_partition = home / slices_per_partition_;
  const u32 slice =
      partition == kNoEntry ? home : home + (partition - home_partition) * slices_per_partition_;
  return {Interleave(slices_[0].cache.sets(), 0).place(own_line).unit, static_cast<u16>(slice),
          static_cast<u16>(home)};
}

void MemorySystem::flush() {
  for (Slice& slice : slices_) slice.cache.clear();
  for (DramChannel& channel : channels_) channel.reset();
}

void MemorySystem::preload(u64 physical, u64 bytes) {
  const u64 end = physical + bytes;
  for (u64 line = divide_up(end - std::min(bytes, capacity_), kLineBytes); line < end / kLineBytes;
       ++line) {
    const Place place = place_of(line, kNoEntry);
    slices_[place.slice].cache.use(place.set, line, [](u32, const Line&) {}).valid = 0b1111;
  }
}

void MemorySystem::send(std::span<const TimedRequest> requests) {
  for (const TimedRequest& timed : requests) {
    ++accounts_[timed.request.grid].unanswered;
    events_.add(timed.at + hop_,
                {timed.request, Stage::kFromSm,
                 place_of(timed.request.access.line, timed.request.sender % partitions_)});
  }
}

void MemorySystem::advance(Cycle end) {
  events_.drain(
      end + hop_,
      [this](Cycle now, const Event& event) {
        const Request& request = event.request;
        now_ = now;
        switch (event.stage) {
          case Stage::kFromSm:
            return arrive(now, request, event.place);
          case Stage::kAtHome:
            return look_up(now, request, {event.place.set, event.place.home, event.place.home});
          case Stage::kAtChannel: {
            const auto [channel, line] = channel_map_.place(request.access.line);
            channels_[channel].add(true, line,
                                   {.fill = request.ticket,
                                    .sectors = static_cast<u8>(count_of(request.access.sectors)),
                                    .grid = request.grid});
            return run_channel(now, channel);
          }
          case Stage::kDecision:
            has_decision_planned_[request.ticket] = false;
            return run_channel(now, request.ticket);
        }
      },
      [this](const Event& event) {
        if (event.stage > Stage::kAtHome) return;
        slices_[event.stage == Stage::kAtHome ? event.place.home : event.place.slice]
            .cache.prefetch(event.place.set);
      });
}

u32 MemorySystem::clocks_at_slice(const Request& request) const {
  const u32 sectors = count_of(request.access.sectors);
  if (request.kind == RequestKind::kRead) return divide_up(sectors, read_sectors_per_clock_);
  if (request.kind == RequestKind::kWrite) return 1 + divide_up(sectors, write_sectors_per_clock_);
  return 1 + std::max(sectors, divide_up<u32>(request.access.bytes, atomic_bytes_per_clock_));
}

void MemorySystem::arrive(Cycle now, const Request& request, Place place) {
  const u32 clocks = clocks_at_slice(request);
  const Cycle served = slices_[place.slice].port.reserve(now, slice_clock_ * clocks);
  const bool is_read = request.kind == RequestKind::kRead;
  const Counter& counter = is_read                               ? kReadSectors
                           : request.kind == RequestKind::kWrite ? kWriteSectors
                                                                 : kAtomicSectors;
  Counts& counts = accounts_[request.grid].counts;
  counts[counter] += count_of(request.access.sectors);
  counts[kSliceClocks] += clocks;
  if (&counter == &kAtomicSectors) {
    counts[kAtomicClocks] += clocks;
    counts[kAtomicWaits] += (served - now).count * count_of(request.access.sectors);
  }
  if (is_read || place.slice == place.home) {
    look_up(served, request, place);
  } else {
    // Stores and atomics are done at home.
    Request forwarded = request;
    forwarded.was_forwarded = true;
    events_.add(served + partition_hop_, {forwarded, Stage::kAtHome, place});
  }
}

void MemorySystem::look_up(Cycle now, const Request& request, Place place) {
  Slice& slice = slices_[place.slice];
  Line& line =
      slice.cache.use(place.set, request.access.line, [&](u32 address, const Line& evicted) {
        if (evicted.dirty != 0) write_back(address, evicted, slice, request.grid);
      });
  if (request.kind == RequestKind::kWrite) {
    accounts_[request.grid].counts[kWriteHits] += count_of(request.access.sectors & line.valid);
    write(request.access, line);
    return answer(now, request);
  }
  if (request.kind != RequestKind::kRead) line.dirty |= request.access.sectors;
  if (read(now, request, place, line)) answer(std::max(now, line.ready), request);
}

// Returns false if the request must wait for a fill.
bool MemorySystem::read(Cycle now, const Request& request, Place place, Line& line) {
  const u8 wanted = request.access.sectors;
  if (request.kind == RequestKind::kRead && !request.is_from_slice) {
    accounts_[request.grid].counts[kReadHits] += count_of(wanted & line.valid);
    accounts_[request.grid].counts[kReadPending] += count_of(wanted & line.pending);
  }
  if (const u8 missing = wanted & ~line.valid; missing != 0) {
    const bool is_home = place.slice == place.home;
    const u8 fetched = widened(missing, fetch_sectors_) & ~line.valid;
    line.fill = fills_.add({&line, {request, now, kNoEntry}});
    line.valid |= fetched;
    line.pending |= fetched;
    const Request fetch{.access = {request.access.line, fetched},
                        .ticket = line.fill,
                        .grid = request.grid,
                        .is_from_slice = true};
    events_.add(now + (is_home ? Cycles{1} : partition_hop_),
                {fetch, is_home ? Stage::kAtChannel : Stage::kAtHome, place});
    if (is_home)
      accounts_[request.grid].counts[kDramReads] += u64{count_of(fetched)} * kSectorBytes;
    return false;
  }
  if ((wanted & line.pending) == 0) return true;
  // Fills of one line end nearly in order, so the last stands for all.
  u32& next = fills_[line.fill].first.next;
  next = waiters_.add({request, now, next});
  return false;
}

// A store fetches nothing. Sectors that it covers in part become valid once enough bytes have come.
void MemorySystem::write(const exec::LineAccess& access, Line& line) {
  const u8 whole = access.sectors & ~access.partial;
  line.dirty |= access.sectors;
  line.valid |= whole;
  if ((access.partial & ~line.valid) == 0) return;
  line.partial_bytes += access.bytes - count_of(whole) * kSectorBytes;
  if (line.partial_bytes >= count_of(line.dirty & ~line.valid) * kSectorBytes) {
    line.valid |= line.dirty;
    line.partial_bytes = 0;
  }
}

void MemorySystem::write_back(u32 address, const Line& line, Slice& slice, GridSlot grid) {
  const auto [index, own_line] = channel_map_.place(address);
  DramChannel& channel = channels_[index];
  Counts& counts = accounts_[grid].counts;
  // Error correction covers whole sectors, so a part of one is read, merged and written.
  if (const u8 partial = count_of(line.dirty & ~line.valid); partial != 0) {
    channel.add(true, own_line, {.fill = kNoEntry, .sectors = partial, .grid = grid});
    counts[kDramReads] += u64{partial} * kSectorBytes;
  }
  channel.add(false, own_line, {.sectors = static_cast<u8>(count_of(line.dirty))});
  counts[kDramWrites] += u64{count_of(line.dirty)} * kSectorBytes;
  slice.port.hold_until((Ticks::at(now_) + channel.write_backlog()).cycle());
  plan_decision(index);
}

void MemorySystem::plan_decision(u32 channel) {
  if (has_decision_planned_[channel]) return;
  const Cycle due = channels_[channel].next_decision();
  if (due == kNever) return;
  has_decision_planned_[channel] = true;
  events_.add(std::max(now_ + Cycles{1}, due),
              {Request{.access = {}, .ticket = channel}, Stage::kDecision});
}

void MemorySystem::run_channel(Cycle now, u32 index) {
  DramChannel& channel = channels_[index];
  while (channel.next_decision() <= now) {
    const DramChannel::Served served = channel.serve(now);
    if (!served.is_read || served.access.fill == kNoEntry) continue;
    accounts_[served.access.grid].counts[kDramRows] += served.opened_row ? 1 : 0;
    complete_fill(served.done, served.access.fill);
  }
  plan_decision(index);
}

void MemorySystem::complete_fill(Cycle at, u32 index) {
  const Fill fill = fills_.take(index);
  if (fill.line->fill == index && fill.line->pending != 0) {
    fill.line->ready = std::max(fill.line->ready, at);
    fill.line->pending = 0;
  }
  for (Waiter waiter = fill.first;; waiter = waiters_.take(waiter.next)) {
    answer(std::max(at, waiter.earliest), waiter.request);
    if (waiter.next == kNoEntry) break;
  }
}

void MemorySystem::answer(Cycle at, const Request& request) {
  if (request.is_from_slice) return complete_fill(at + partition_hop_, request.ticket);
  const Cycle arrival =
      at + slice_latency_ + hop_ + (request.was_forwarded ? partition_hop_ : Cycles{});
  const bool has_data = request.kind == RequestKind::kRead || request.kind == RequestKind::kAtomic;
  answers_.add(arrival, {request.ticket, request.sender,
                         static_cast<u8>(has_data ? count_of(request.access.sectors) : 0)});
  Account& owner = accounts_[request.grid];
  --owner.unanswered;
  owner.last_answer = std::max(owner.last_answer, arrival);
}

}  // namespace warpsim::timing
