#include "timing/memory/l2_slice.h"

#include <utility>

#include "timing/memory/sectors.h"

namespace warpsim::timing {
namespace {

using exec::kSectorBytes;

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
const Counter kLineMisses{"l2.read_line_miss_sectors", "sectors",
                          "Asked of L2, whose partition had nothing of their line"};
const Counter kSectorMisses{"l2.read_sector_miss_sectors", "sectors",
                            "Asked of L2, whose partition had only other sectors of their line"};
const Counter kBypassed{"l2.read_bypass_sectors", "sectors",
                        "Asked of L2, and read past it because the config says so"};
const Counter kWriteSectors{"l2.write_sectors", "sectors", "Sent to L2 by stores",
                            "lts__t_sectors_srcunit_tex_op_write.sum"};
const Counter kWriteHits{"l2.write_hit_sectors", "sectors", "Stored to while they were in L2",
                         "lts__t_sectors_srcunit_tex_op_write_lookup_hit.sum"};
const Counter kAtomicSectors{"l2.atomic_sectors", "sectors", "Sent to L2 by atomics and reductions",
                             "lts__t_sectors_op_atom.sum + lts__t_sectors_op_red.sum"};
const Counter kPrefetchSectors{"l2.prefetch_sectors", "sectors",
                               "Asked of L2 by prefetch instructions"};
const Counter kEvictions{"l2.evictions", "lines", "Replaced by another line"};
const Counter kCleaned{"l2.early_write_backs", "lines", "Written to DRAM while they stayed in L2"};
const Counter kLinkSectors{"l2.link_sectors", "sectors",
                           "Sent between partitions; the dropping of a copy counts as two",
                           "lts__t_sectors_srcunit_ltcfabric.sum"};
const Counter kMshrWaits{"l2.mshr_waits", "requests", "Misses that found no MSHR free"};
const Counter kBusyClocks{"l2.busy_clocks", "L2 clocks",
                          "For which the SMs' requests held a slice, over all slices"};
const Counter kAtomicClocks{"l2.atomic_clocks", "L2 clocks",
                            "For which atomics and reductions held a slice, over all slices"};
const Counter kAtomicWaits{"l2.atomic_wait_cycles", "sector cycles",
                           "For which the sectors of atomics and reductions queued at a slice"};

}  // namespace

void L2Slice::flush() {
  tags_.clear();
  last_changed_ = 0;
  recent_reads_ = {};
  if (site.cache_emptied.is_heard()) site.cache_emptied.tell(tags_.lines());
}

void L2Slice::preload(u32 line, const Place& place, bool has_copies, bool is_dirty) {
  if (!is_enabled_) return;
  const Request request{
      .access = {line, exec::kAllSectors}, .warp = kNoWarp, .kind = RequestKind::kWrite};
  site.request = &request;
  Line* const found = tags_.find(place.set, line);
  tell(request, outcome_of(exec::kAllSectors, found));
  Line& held = tags_.use(place.set, line, found, [&](u32 address, const Line& evicted) {
    if (site.cache_evicted.is_heard())
      site.cache_evicted.tell({site.now, address, evicted.dirty, request});
  });
  held.valid = exec::kAllSectors;
  held.has_copies |= has_copies;
  const auto is_one = [](const Line& other) { return other.dirty != 0; };
  if (is_dirty && !writes_through_ &&
      std::ranges::count_if(tags_.states_in(place.set), is_one) < most_dirty_)
    held.dirty = exec::kAllSectors;
}

void L2Slice::forget(u32 line, const Place& place) {
  if (Line* const copy = tags_.find(place.set, line)) copy->valid = copy->pending;
}

void L2Slice::tell(const Request& request, CacheOutcome outcome) const {
  if (site.cache_accessed.is_heard()) site.cache_accessed.tell({site.now, request, outcome});
}

bool L2Slice::gets_a_place(const Request& request) {
  if (!is_enabled_) return false;
  if (request.kind == RequestKind::kRead) return !bypass_->bypasses(request);
  return request.kind != RequestKind::kWrite || write_miss_ != WriteMiss::kNoAllocate;
}

// Returns the request's line, for which it makes room if need be, or null if that gets no place.
L2Slice::Line* L2Slice::look_up(const Request& request, const Place& place) {
  if (is_perfect_) {
    tell(request, CacheOutcome::kHit);
    return &perfect_line_;
  }
  site.request = &request;
  Line* const found = tags_.find(place.set, request.access.line);
  if (found == nullptr && !gets_a_place(request)) {
    tell(request, CacheOutcome::kBypass);
    return nullptr;
  }
  if (site.cache_accessed.is_heard()) tell(request, outcome_of(request.access.sectors, found));
  const auto evict = [&](u32 address, const Line& evicted) {
    site.count(kEvictions, request.grid);
    if (site.cache_evicted.is_heard())
      site.cache_evicted.tell({site.now, address, evicted.dirty, request});
    if (evicted.dirty != 0)
      write_to_dram(request, address, evicted.dirty, evicted.dirty & ~evicted.valid);
  };
  Line& line = tags_.use(place.set, request.access.line, found, evict, [&] {
    return has_priorities_ ? victim_by_priority(place.set) : tags_.replacement().victim(place.set);
  });
  if (request.eviction != line.eviction) [[unlikely]]
    give_priority(request, place, line);
  return &line;
}

[[gnu::flatten]] void L2Slice::receive(Cycle now, const Request& request, const Place& place,
                                       u16 gpc) {
  site.now = now;
  if (request.stays_in_l2) return receive_prefetch(now, request, place);
  if (request.kind == RequestKind::kRead) return receive_read(request, place, gpc);
  site.count(request.kind == RequestKind::kWrite ? kWriteSectors : kAtomicSectors, request.grid,
             count_of(request.access.sectors));
  // A store to part of a sector brings a mask of its bytes.
  const bool has_mask = request.kind == RequestKind::kWrite && request.access.partial != 0;
  const Cycle taken = intake_.reserve(
      now,
      Ticks::of(clock_ * (divide_up(count_of(request.access.sectors), write_sectors_per_clock_) +
                          (has_mask ? 1 : 0))));
  number_ == place.home ? change(taken, request, place) : pass_home(taken, request, place);
}

[[gnu::flatten]] void L2Slice::receive_at_home(Cycle now, const Request& request,
                                               const Place& place) {
  site.now = now;
  if (request.kind != RequestKind::kRead) return change(now, request, place);
  const u32 clocks = divide_up(count_of(request.access.sectors), read_sectors_per_clock_);
  const Cycle served = port_.reserve(now, Ticks::of(clock_ * clocks));
  Line* const line = look_up(request, place);
  if (line != nullptr && !request.stays_in_l2) line->has_copies = true;
  read(served, request, place, line);
}

// Data that is ready only later books the link now, since a port takes its users in order.
Cycles L2Slice::take_link(GridSlot grid, u32 sectors) {
  site.count(kLinkSectors, grid, sectors);
  return link_.reserve(site.now, link_sector_time_ * sectors) - site.now;
}

void L2Slice::receive_read(const Request& request, const Place& place, u16 gpc) {
  Counts& counts = site.counts(request.grid);
  const u8 wanted = request.access.sectors;
  const Cycle sorted = intake_.reserve(site.now, coalescer_interval_);
  Line* const line = look_up(request, place);
  const Line held = line == nullptr ? Line{} : *line;

  // A read can join a recent one for the same sectors whose data has not left the slice yet.
  RecentRead& recent =
      recent_reads_[(scatter(place.line, recent_reads_.size()) + gpc) % recent_reads_.size()];
  if (recent.line == request.access.line && recent.gpc == gpc && recent.places_left != 0 &&
      (wanted & ~(recent.sectors & held.valid)) == 0 &&
      ((wanted & held.pending) != 0 || site.now < std::max(recent.served, held.ready) + latency_)) {
    --recent.places_left;
    counts[kJoinedSectors] += count_of(wanted);
    return read(std::max(sorted, recent.served), request, place, line);
  }
  const u32 clocks = divide_up(count_of(wanted), read_sectors_per_clock_);
  recent = {port_.reserve(sorted, Ticks::of(clock_ * clocks)), request.access.line, gpc, wanted,
            most_joined_};
  counts[kBusyClocks] += clocks;
  counts[kReadSectors] += count_of(wanted);
  counts[kReadHits] += count_of(wanted & held.valid);
  counts[kReadPending] += count_of(wanted & held.pending);
  counts[line == nullptr   ? kBypassed
         : held.valid == 0 ? kLineMisses
                           : kSectorMisses] += count_of(wanted & ~held.valid);
  read(recent.served, request, place, line);
}

// It brings its line to the home, and makes no copy on its way (calibrate/hints.cu).
[[gnu::noinline]] void L2Slice::receive_prefetch(Cycle now, const Request& request,
                                                 const Place& place) {
  site.count(kPrefetchSectors, request.grid, count_of(request.access.sectors));
  if (number_ == place.home) return receive_at_home(now, request, place);
  Request forwarded = request;
  forwarded.was_forwarded = true;
  links_.send_home(now + partition_latency_, forwarded, place);
}

// A store of whole sectors leaves a copy on its way, and one of parts brings a copy up to date.
void L2Slice::pass_home(Cycle now, const Request& request, const Place& place) {
  const exec::LineAccess& access = request.access;
  const u8 whole = access.sectors & ~access.partial;
  if (request.kind == RequestKind::kWrite && whole != 0) {
    if (Line* const copy = look_up(request, place)) copy->valid |= whole;
  }
  Request forwarded = request;
  forwarded.was_forwarded = true;
  const Cycles wait = take_link(request.grid, count_of(access.sectors));
  links_.send_home(
      std::max(port_.reserve(now, Ticks::of(clock_)), site.now + wait) + partition_latency_,
      forwarded, place);
}

void L2Slice::change(Cycle now, const Request& request, const Place& place) {
  const exec::LineAccess& access = request.access;
  const u32 sectors = count_of(access.sectors);
  const bool is_store = request.kind == RequestKind::kWrite;
  const u32 clocks = is_store
                         ? divide_up(sectors, write_sectors_per_clock_)
                         : std::max(sectors, divide_up<u32>(access.bytes, atomic_bytes_per_clock_));
  // A change to part of a sector must read it first, and so waits for a recent one of that sector.
  const bool follows = std::exchange(last_changed_, access.line) == access.line;
  double merging = 0;
  if (access.partial != 0) {
    if (is_store) merging = partial_clocks_;
    if (follows) merging += is_store ? repeated_store_clocks_ : repeated_atomic_clocks_;
  }
  Cycle served = port_.reserve(now, Ticks::of(clock_ * (clocks + merging)));
  Counts& counts = site.counts(request.grid);
  counts[kBusyClocks] += clocks + static_cast<u32>(merging);
  if (!is_store) {
    counts[kAtomicClocks] += clocks;
    counts[kAtomicWaits] += (served - site.now).count * sectors;
  }

  Line* const line = look_up(request, place);
  if (line != nullptr && line->has_copies)
    served = std::max(served, keep_copies_coherent(request, place, *line));
  if (line == nullptr || writes_through_) {
    // An atomic reads its sectors anyway, so it never writes only a part of one.
    const u8 known = line == nullptr ? 0 : line->valid;
    write_to_dram(request, access.line, access.sectors, is_store ? access.partial & ~known : 0);
  } else {
    make_dirty(request, place, *line);
  }
  if (!is_store) return read(served, request, place, line);
  if (line != nullptr) {
    line->has_copies |= request.was_forwarded && access.sectors != access.partial;
    write(served, request, place, *line);
  }
  answer(served, request);
}

// If the set then has too many dirty lines, the one that has been so for longest is written back.
void L2Slice::make_dirty(const Request& request, const Place& place, Line& line) {
  if (line.dirty == 0 && !is_perfect_) {
    line.ready = std::max(line.ready, site.now);
    u32 dirty = 0;
    u32 address = 0;
    Line* oldest = nullptr;
    tags_.for_each_in(place.set, [&](u32 other_address, Line& other) {
      if (other.dirty == 0) return;
      ++dirty;
      if (oldest != nullptr && oldest->ready <= other.ready) return;
      oldest = &other;
      address = other_address;
    });
    if (oldest != nullptr && dirty >= most_dirty_) {
      site.count(kCleaned, request.grid);
      write_to_dram(request, address, oldest->dirty, oldest->dirty & ~oldest->valid);
      oldest->dirty = oldest->partial_bytes = 0;
    }
  }
  line.dirty |= request.access.sectors;
}

// The order to drop a copy and its answer each take a turn on the link. So does a sector that has
// been merged here, on its way back to the copy that its store passed. Returns when they have it.
Cycle L2Slice::keep_copies_coherent(const Request& change, const Place& place, Line& line) {
  const Copies copies = links_.drop_copies(change, place);
  line.has_copies = copies.is_any_left;
  const u32 turns = (copies.was_any_dropped ? 2 : 0) + count_of(copies.to_update);
  if (turns == 0) return site.now;
  if (change.access.partial != 0) port_.reserve(site.now, coherence_time_);
  return site.now + take_link(change.grid, turns);
}

L2Slice::Copies L2Slice::drop_copy(Cycle now, const Request& request, const Place& place) {
  Line* const copy = tags_.find(place.set, request.access.line);
  if (copy == nullptr) return {};
  // A store keeps the copy that it passed on its way.
  if (request.kind == RequestKind::kWrite && place.slice == number_) {
    return {.is_any_left = copy->valid != 0,
            .to_update = static_cast<u8>(copy->valid & request.access.partial)};
  }
  const u8 dropped = copy->valid & request.access.sectors & ~copy->pending;
  copy->valid &= ~dropped;
  if (dropped != 0 && request.access.partial != 0) port_.reserve(now, coherence_time_);
  return {dropped != 0, copy->valid != 0};
}

void L2Slice::read(Cycle now, const Request& request, const Place& place, Line* line) {
  const u8 wanted = request.access.sectors;
  if (line == nullptr) return fetch(now, request, wanted, place, nullptr);
  if (const u8 missing = wanted & ~line->valid; missing != 0) {
    const u8 sectors = request.fetch >= exec::FetchSize::k128 ? exec::kAllSectors
                                                              : widened(missing, fetch_sectors_);
    fetch(now, request, sectors & ~line->valid, place, line);
  } else if ((wanted & line->pending) != 0) {
    // A line may have several misses under way. They are answered nearly in order, so a read
    // waits for the newest.
    mshr_.merge(line->entry, {request, now});
  } else {
    answer(std::max(now, line->ready), request);
  }
}

// Only reads of DRAM count against the MSHRs. If the reads of copies did too, two partitions could
// each wait for the other for ever.
void L2Slice::fetch(Cycle now, const Request& request, u8 sectors, const Place& place, Line* line) {
  Request read = request;
  read.access.sectors = sectors;
  read.kind = RequestKind::kRead;
  read.is_from_slice = true;
  read.ticket =
      mshr_.open(now, line == nullptr ? kNoEntry : tags_.position_of(*line), {request, now});
  if (line != nullptr) {
    line->entry = read.ticket;
    line->valid |= sectors;
    line->pending |= sectors;
  }
  if (number_ != place.home) return links_.send_home(now + partition_latency_, read, place);
  if (!mshr_.is_limited() || mshr_.take_register())
    return links_.read_dram(now + Cycles{1}, read, number_);
  mshr_.wait_for_register(read);
  site.count(kMshrWaits, request.grid);
}

// By default a store fetches nothing. Sectors that it covers in part become valid once enough bytes
// have come, and else are completed from DRAM when they are read or evicted.
void L2Slice::write(Cycle now, const Request& request, const Place& place, Line& line) {
  const exec::LineAccess& access = request.access;
  site.count(kWriteHits, request.grid, count_of(access.sectors & line.valid));
  const u8 whole = access.sectors & ~access.partial;
  line.valid |= whole;
  const u8 incomplete = access.partial & ~line.valid;
  if (incomplete == 0 || writes_through_) return;
  if (write_miss_ == WriteMiss::kFetch)
    return fetch(now, request, widened(incomplete, fetch_sectors_) & ~line.valid, place, &line);
  line.partial_bytes += access.bytes - count_of(whole) * kSectorBytes;
  if (line.partial_bytes >= count_of(line.dirty & ~line.valid) * kSectorBytes) {
    line.valid |= line.dirty;
    line.partial_bytes = 0;
  }
}

void L2Slice::write_to_dram(const Request& cause, u32 line, u8 sectors, u8 partial) {
  Request write = cause;
  write.kind = RequestKind::kWrite;
  write.access = {line, sectors, partial};
  port_.hold_until(links_.write_dram(write));
}

[[gnu::flatten]] void L2Slice::fill(Cycle at, u32 ticket) {
  const auto& entry = mshr_[ticket];
  if (site.cache_filled.is_heard())
    site.cache_filled.tell({at, entry.first.request.grid, at - entry.opened, entry.targets});
  Line& line = tags_.at(entry.position);
  if (entry.position != kNoEntry && line.entry == ticket && line.pending != 0) {
    line.ready = std::max(line.ready, at);
    line.pending = 0;
  }
  mshr_.close(ticket, [&](const Waiter& waiter) {
    // A store that fetched the rest of its sectors has had its answer.
    if (waiter.request.kind != RequestKind::kWrite)
      answer(std::max(at, waiter.earliest), waiter.request);
  });
}

void L2Slice::fill_from_dram(Cycle now, Cycle at, u32 ticket) {
  site.now = now;
  fill(at, ticket);
  if (mshr_.is_limited()) links_.remind_of_mshr(at, number_);
}

void L2Slice::vacate_mshr(Cycle now) {
  if (const std::optional<Request> read = mshr_.vacate())
    links_.read_dram(now + Cycles{1}, *read, number_);
}

void L2Slice::answer(Cycle at, const Request& request) {
  if (request.is_from_slice && request.stays_in_l2) return;  // Nobody has asked for it.
  if (!request.is_from_slice && !request.was_forwarded)
    return links_.respond(at + latency_, request);
  if ((request.kind == RequestKind::kRead && !request.stays_in_l2) ||
      request.kind == RequestKind::kAtomic)
    at = at + take_link(request.grid, count_of(request.access.sectors));
  if (request.is_from_slice) return links_.fill_copy(at + partition_latency_, request, number_);
  links_.respond(at + latency_ + partition_latency_, request);
}

}  // namespace warpsim::timing
