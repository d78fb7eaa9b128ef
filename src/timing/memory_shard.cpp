#include "timing/memory_shard.h"

#include <bit>

#include "config/gpu.h"
#include "exec/occupancy.h"

namespace warpsim::timing {
namespace {

using config::Option;
using exec::kLineBytes;
using exec::kSectorBytes;

const Option<u32> kWays{"l2.ways", "16", kWaysRange, "Lines in a set"};
const Option<std::string> kReplacement{"l2.replacement", "lru", "Which line a full set evicts",
                                       config::Policy<Replacement>::names};
const Option<double> kClockRatio{
    "l2.clock_ratio", "1", {0.05, 20}, "The L2 clock over the SM clock"};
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
const Option<double> kPartialClocks{
    "l2.partial_write_clocks", "0.3", {0, 100}, "L2 clocks more to change only a part of a sector"};
const Option<u32> kCoalescing{
    "l2.coalesced_reads", "4", {1, 64}, "Reads of one line that a slice can serve as one"};
const Option<double> kCoalescerRate{
    "l2.coalescer_rate", "2", {0.01, 1000}, "Reads that a slice can sort out in an L2 clock"};

const config::Constraint kGeometry{[](const config::Config& config) {
  for (const Option<Bytes>* size : {&kReadWidth, &kWriteWidth, &kFetch}) {
    config.require(std::has_single_bit(config[*size].count), {size},
                   "the size must be a power of two");
  }
  config.require(config[gpu::kL2Size].count >= u64{config[kL2Slices]} * config[kWays] * kLineBytes,
                 {&gpu::kL2Size, &kL2Slices, &kWays},
                 "a slice needs room for one set of 128-byte lines");
}};

const Counter kJoinedSectors{
    "l2.coalesced_sectors", "sectors",
    "Of loads that joined another's read of L2, and are not counted as one"};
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

// Widens each sector to its aligned group of `size`.
u8 widened(u8 sectors, u32 size) {
  if (size >= 2) sectors |= (sectors & 0b0101) << 1 | (sectors & 0b1010) >> 1;
  return size == 4 ? 0b1111 : sectors;
}

}  // namespace

MemoryShard::MemoryShard(const config::Config& config, const MemoryLayout& layout, u32 number)
    : layout_(layout),
      partition_hop_(config[kPartitionHop]),
      slice_clock_(1 / config[kClockRatio]),
      read_sectors_per_clock_(config[kReadWidth].count / kSectorBytes),
      write_sectors_per_clock_(config[kWriteWidth].count / kSectorBytes),
      atomic_bytes_per_clock_(config[kAtomicWidth].count),
      partial_clocks_(config[kPartialClocks]),
      fetch_sectors_(config[kFetch].count / kSectorBytes),
      most_joined_(config[kCoalescing] - 1),
      coalescer_interval_(Ticks::of(slice_clock_ / config[kCoalescerRate])),
      slices_per_partition_(layout.slices / layout.partitions),
      has_decision_planned_(layout.channels) {
  const std::vector<u32> groups = exec::sms_by_group(config);
  answers.resize(groups.size());
  for (size_t group = 0; group < groups.size(); ++group) {
    for (u32 member = 0; member < groups[group]; ++member) {
      const u32 turn = groups.size() % layout.partitions == 0 ? group : senders_.size();
      senders_.push_back({static_cast<u16>(group), static_cast<u16>(turn % layout.partitions)});
    }
  }
  const u32 sets = config[gpu::kL2Size].count / config[kL2Slices] / config[kWays] / kLineBytes;
  for (u32 i = 0; i < layout.slices; ++i)
    slices_.push_back({{config[kReplacement], {config, sets, config[kWays]}}});
  for (u32 i = 0; i < layout.channels; ++i)
    channels_.emplace_back(config, number * layout.channels + i);
}

// In `partition`, or at home for kNoEntry.
MemoryShard::Place MemoryShard::place_of(u32 line, u32 partition) const {
  const auto [home, own_line] = layout_.home_of(line);
  const u32 slice = partition == kNoEntry
                        ? home
                        : partition * slices_per_partition_ + home % slices_per_partition_;
  return {Interleave(slices_[0].cache.sets(), 0).place(own_line).unit, static_cast<u16>(slice),
          static_cast<u16>(home)};
}

Cycles MemoryShard::miss_penalty() const {
  const s64 far_partitions = layout_.partitions - 1;
  return channels_[0].latency() +
         Cycles{2 * partition_hop_.count * far_partitions / layout_.partitions};
}

void MemoryShard::flush() {
  for (Slice& slice : slices_) slice.cache.clear();
  for (DramChannel& channel : channels_) channel.reset();
}

void MemoryShard::preload(u32 line) {
  const Place place = place_of(line, kNoEntry);
  slices_[place.slice].cache.use(place.set, line, [](u32, const Line&) {}).valid = 0b1111;
}

void MemoryShard::schedule(Cycle at, const Request& request, Stage stage, Place place) {
  Event& event = events_.add(at);
  event.request = request;
  event.stage = stage;
  event.place = place;
}

void MemoryShard::take(Cycle start, std::span<const TimedRequest> requests) {
  events_.skip_to(start + layout_.hop);
  for (const auto& [at, request, bytes] : requests) {
    const Place place = place_of(request.access.line, senders_[request.sender].partition);
    const bool is_read = request.kind == RequestKind::kRead;
    slices_[is_read ? place.slice : place.home].cache.warm_set(place.set);
    schedule(at + layout_.hop, request, Stage::kFromSm, place);
  }
}

// The second pass reads what the first asks for.
void MemoryShard::warm_fills() {
  const auto for_each_fill = [this](auto visit) {
    for (const DramChannel& channel : channels_) {
      for (const DramAccess& read : channel.next_reads()) {
        if (read.fill != kNoEntry) visit(fills_[read.fill]);
      }
    }
  };
  for_each_fill([](const Fill& fill) { warm(&fill, 1); });
  for_each_fill([](const Fill& fill) { warm(fill.line); });
}

void MemoryShard::advance(Cycle end) {
  warm_fills();
  events_.drain(end + layout_.hop, [this](Cycle now, const Event& event) {
    const Request& request = event.request;
    now_ = now;
    switch (event.stage) {
      case Stage::kFromSm:
        return request.kind == RequestKind::kRead ? arrive_to_read(request, event.place)
                                                  : arrive_to_change(request, event.place);
      case Stage::kAtHome:
        return serve_at_home(now, request, {event.place.set, event.place.home, event.place.home});
      case Stage::kAtChannel: {
        const auto [channel, line] = layout_.channel_of(request.access.line);
        channels_[channel].add(true, line,
                               {.fill = request.ticket,
                                .sectors = static_cast<u8>(count_of(request.access.sectors)),
                                .grid = request.grid});
        return run_channel(channel);
      }
      case Stage::kDecision:
        has_decision_planned_[request.ticket] = false;
        return run_channel(request.ticket);
    }
  });
}

MemoryShard::Line& MemoryShard::line_at(Place place, const Request& request) {
  Slice& slice = slices_[place.slice];
  return slice.cache.use(place.set, request.access.line, [&](u32 address, const Line& evicted) {
    if (evicted.dirty != 0) write_back(address, evicted, slice, request.grid);
  });
}

void MemoryShard::arrive_to_read(const Request& request, Place place) {
  Slice& slice = slices_[place.slice];
  Counts& own = counts[request.grid];
  const u8 wanted = request.access.sectors;
  const Cycle sorted = slice.coalescer.reserve(now_, coalescer_interval_);
  Line& line = line_at(place, request);
  Lead& lead = slice.leads[scatter(request.access.line, slice.leads.size())];
  const bool is_under_way = (wanted & line.pending) != 0 ||
                            now_ < std::max(lead.served, line.ready) + layout_.slice_latency;
  if (lead.line == request.access.line && lead.places_left != 0 &&
      (wanted & ~(lead.sectors & line.valid)) == 0 && is_under_way) {
    --lead.places_left;
    own[kJoinedSectors] += count_of(wanted);
    return read(std::max(sorted, lead.served), request, place, line);
  }
  const u32 clocks = divide_up(count_of(wanted), read_sectors_per_clock_);
  lead = {slice.port.reserve(sorted, Ticks::of(slice_clock_ * clocks)), request.access.line, wanted,
          most_joined_};
  own[kSliceClocks] += clocks;
  own[kReadSectors] += count_of(wanted);
  own[kReadHits] += count_of(wanted & line.valid);
  own[kReadPending] += count_of(wanted & line.pending);
  read(lead.served, request, place, line);
}

// Stores and atomics are done at home.
void MemoryShard::arrive_to_change(const Request& request, Place place) {
  const exec::LineAccess& access = request.access;
  const u32 sectors = count_of(access.sectors);
  const bool is_store = request.kind == RequestKind::kWrite;
  const u32 clocks =
      1 + (is_store ? divide_up(sectors, write_sectors_per_clock_)
                    : std::max(sectors, divide_up<u32>(access.bytes, atomic_bytes_per_clock_)));
  const Cycle served = slices_[place.slice].port.reserve(
      now_, Ticks::of(slice_clock_ * (clocks + partial_clocks_ * count_of(access.partial))));
  Counts& own = counts[request.grid];
  own[is_store ? kWriteSectors : kAtomicSectors] += sectors;
  own[kSliceClocks] += clocks;
  if (!is_store) {
    own[kAtomicClocks] += clocks;
    own[kAtomicWaits] += (served - now_).count * sectors;
  }
  if (place.slice == place.home) return serve_at_home(served, request, place);
  Request forwarded = request;
  forwarded.was_forwarded = true;
  go_home(served, forwarded, place);
}

void MemoryShard::go_home(Cycle at, const Request& request, Place place) {
  slices_[place.home].cache.warm_set(place.set);
  schedule(at + partition_hop_, request, Stage::kAtHome, place);
}

void MemoryShard::serve_at_home(Cycle now, const Request& request, Place place) {
  Line& line = line_at(place, request);
  if (request.kind == RequestKind::kRead) {
    line.has_copies = true;
    return read(now, request, place, line);
  }
  if (line.has_copies) drop_copies(request, place, line);
  if (request.kind == RequestKind::kWrite) {
    counts[request.grid][kWriteHits] += count_of(request.access.sectors & line.valid);
    write(request.access, line);
    return answer(now, request);
  }
  line.dirty |= request.access.sectors;
  read(now, request, place, line);
}

// A store has updated the copy that it passed on its way.
void MemoryShard::drop_copies(const Request& request, Place place, Line& line) {
  line.has_copies = false;
  for (u32 partition = 0; partition < layout_.partitions; ++partition) {
    const u32 slice = partition * slices_per_partition_ + place.home % slices_per_partition_;
    Line* copy =
        slice == place.home ? nullptr : slices_[slice].cache.find(place.set, request.access.line);
    if (copy == nullptr) continue;
    if (request.kind != RequestKind::kWrite || partition != senders_[request.sender].partition)
      copy->valid &= ~request.access.sectors | copy->pending;
    line.has_copies |= copy->valid != 0;
  }
}

void MemoryShard::read(Cycle now, const Request& request, Place place, Line& line) {
  const u8 wanted = request.access.sectors;
  if (const u8 missing = wanted & ~line.valid; missing != 0) {
    const u8 fetched = widened(missing, fetch_sectors_) & ~line.valid;
    line.fill = fills_.add({&line, {request, now, kNoEntry}});
    line.valid |= fetched;
    line.pending |= fetched;
    const Request fetch{.access = {request.access.line, fetched},
                        .ticket = line.fill,
                        .grid = request.grid,
                        .is_from_slice = true};
    if (place.slice != place.home) return go_home(now, fetch, place);
    schedule(now + Cycles{1}, fetch, Stage::kAtChannel, place);
    counts[request.grid][kDramReads] += u64{count_of(fetched)} * kSectorBytes;
  } else if ((wanted & line.pending) != 0) {
    // Fills of one line end nearly in order, so the last stands for all.
    u32& next = fills_[line.fill].first.next;
    next = waiters_.add({request, now, next});
  } else {
    answer(std::max(now, line.ready), request);
  }
}

// A store fetches nothing. Sectors that it covers in part become valid once enough bytes have come.
void MemoryShard::write(const exec::LineAccess& access, Line& line) {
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

void MemoryShard::write_back(u32 address, const Line& line, Slice& slice, GridSlot grid) {
  const auto [index, own_line] = layout_.channel_of(address);
  DramChannel& channel = channels_[index];
  Counts& own = counts[grid];
  // Error correction covers whole sectors, so a part of one is read, merged and written.
  if (const u8 partial = count_of(line.dirty & ~line.valid); partial != 0) {
    channel.add(true, own_line, {.fill = kNoEntry, .sectors = partial, .grid = grid});
    own[kDramReads] += u64{partial} * kSectorBytes;
  }
  channel.add(false, own_line, {.sectors = static_cast<u8>(count_of(line.dirty))});
  own[kDramWrites] += u64{count_of(line.dirty)} * kSectorBytes;
  slice.port.hold_until((Ticks::at(now_) + channel.write_backlog()).cycle());
  plan_decision(index);
}

void MemoryShard::plan_decision(u32 channel) {
  if (has_decision_planned_[channel]) return;
  const Cycle due = channels_[channel].next_decision();
  if (due == kNever) return;
  has_decision_planned_[channel] = true;
  schedule(std::max(now_ + Cycles{1}, due), Request{.access = {}, .ticket = channel},
           Stage::kDecision, {});
}

void MemoryShard::run_channel(u32 index) {
  DramChannel& channel = channels_[index];
  while (channel.next_decision() <= now_) {
    const DramChannel::Served served = channel.serve(now_);
    if (!served.is_read || served.access.fill == kNoEntry) continue;
    counts[served.access.grid][kDramRows] += served.opened_row ? 1 : 0;
    complete_fill(served.done, served.access.fill);
  }
  plan_decision(index);
}

void MemoryShard::complete_fill(Cycle at, u32 index) {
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

void MemoryShard::answer(Cycle at, const Request& request) {
  if (request.is_from_slice) return complete_fill(at + partition_hop_, request.ticket);
  const Cycle arrival = at + layout_.slice_latency + layout_.hop +
                        (request.was_forwarded ? partition_hop_ : Cycles{});
  const bool has_data = request.kind == RequestKind::kRead || request.kind == RequestKind::kAtomic;
  answers[senders_[request.sender].group].push_back(
      {arrival, request.ticket, static_cast<u8>(has_data ? count_of(request.access.sectors) : 0),
       request.grid, request.sender});
  first_answer = std::min(first_answer, arrival);
}

}  // namespace warpsim::timing
