#include "timing/memory/l1_cache.h"

#include <utility>

#include "config/gpu.h"
#include "timing/memory/interleave.h"
#include "timing/memory/sectors.h"

namespace warpsim::timing {
namespace {

using config::Option;
using exec::kLineBytes;
using exec::kSectorBytes;
using Kind = MemoryAccess::Kind;

// In the order of L1Cache::WritePolicy.
std::vector<std::string_view> write_policies() {
  return {"write_through", "write_evict", "write_back"};
}

const Option<Bytes> kSize{
    "l1.size", config::kRequired, {8 * kKiB, 16 * kMiB}, "L1 and shared memory together"};
const Option<Bytes> kCapacity{"l1.capacity",
                              "0",
                              {0, 64 * kMiB},
                              "L1 alone; with 0, it gets what shared memory leaves of l1.size"};
const Option<Bytes> kCarveOut{"shared.granularity",
                              "8KiB",
                              {128, kMiB},
                              "The steps in which shared memory takes room from L1"};
const Option<Bytes> kLeastShared{"shared.least",
                                 "0",
                                 {0, 8 * kMiB},
                                 "What shared memory takes from L1 even if a kernel uses less"};
const Option<bool> kEnabled{"l1.enabled", "true", "With false, every access goes past L1 to L2"};
const Option<bool> kPerfect{"l1.perfect", "false",
                            "Every load and store hits, and only atomics go to L2"};
const Option<u32> kWays{"l1.ways", "16", kWaysRange, "Lines in a set"};
const Option<Bytes> kFetch{"l1.fetch_size",
                           "32B",
                           {32, 128},
                           "What a miss brings from L2, at least; 128B makes L1 unsectored"};
const Option<std::string> kWritePolicy{"l1.write_policy", "write_through",
                                       "What a store does with its line", write_policies};
const Option<bool> kWriteAllocate{"l1.write_allocate", "true",
                                  "Whether a store of whole sectors brings its line into L1"};
const Option<Cycles> kLatency{
    "l1.latency", "32", {1, 10000}, "Cycles from issue to result, for a hit"};
const Option<Cycles> kFillLatency{
    "l1.fill_latency", "2", {0, 1000}, "Cycles that each further sector of a line adds to a miss"};
const Option<Cycles> kMissQueue{
    "l1.miss_queue",
    "2",
    {0, 10000},
    "Cycles of requests that can wait for the interconnect before L1 stops"};
const Option<Cycles> kMergeTime{
    "l1.store_merge_cycles",
    "8",
    {0, 10000},
    "For how long L1 holds a store, so that the next can merge if it is to the same sectors"};
const Option<u32> kInFlight{
    "l1.requests_in_flight", "512", {1, 65536}, "Requests to L2 that an SM can have under way"};
const Option<u32> kMshrs{
    "l1.mshrs", "0", {0, 65536}, "Misses that L1 can have under way; 0 for no limit of its own"};
const Option<u32> kMshrTargets{
    "l1.mshr_targets", "0", {0, 65536}, "Loads that can wait in one MSHR; 0 for no limit"};
const Option<std::string> kReplacement{"l1.replacement", "lru", "Which line a full set evicts",
                                       config::Policy<Replacement>::names};
const Option<std::string> kBypass{"l1.bypass", "none", "Which misses get no place in L1",
                                  config::Policy<CacheBypass>::names};
const Option<std::string> kPrefetcher{"l1.prefetcher", "none", "What L1 fetches unasked",
                                      config::Policy<Prefetcher>::names};

const config::Constraint kGeometry{[](const config::Config& config) {
  const u64 set_bytes = u64{config[kWays]} * kLineBytes;
  config.require(config[kCapacity].count != 0 ||
                     config[kSize].count >= config[gpu::kSharedPerSm].count + set_bytes,
                 {&kSize, &gpu::kSharedPerSm, &kWays},
                 "the largest shared memory must leave L1 at least one set");
  config.require(config[kCapacity].count % set_bytes == 0, {&kCapacity, &kWays},
                 "L1 must be a whole number of sets of 128-byte lines");
  config.require(std::has_single_bit(config[kFetch].count), {&kFetch},
                 "the size must be a power of two");
  config.require(config[kEnabled] || !config[kPerfect], {&kEnabled, &kPerfect},
                 "a cache cannot be both off and perfect");
  config.require((config[kEnabled] && !config[kPerfect]) ||
                     (config[kPrefetcher] == "none" && config[kBypass] == "none"),
                 {&kEnabled, &kPerfect, &kPrefetcher, &kBypass},
                 "an L1 that is off or perfect has no misses to prefetch for or to bypass");
}};

const Counter kLoadHits{"l1.load_hit_sectors", "sectors",
                        "Asked of L1, and already there or on their way",
                        "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum"};
const Counter kLoadPending{"l1.load_pending_sectors", "sectors",
                           "Hits in L1 that were still on their way"};
const Counter kLineMisses{"l1.load_line_miss_sectors", "sectors",
                          "Asked of L1, which did not have their line"};
const Counter kSectorMisses{"l1.load_sector_miss_sectors", "sectors",
                            "Asked of L1, which had their line but not them"};
const Counter kBypassed{"l1.load_bypass_sectors", "sectors",
                        "Loaded past L1, because the instruction or the config says so"};
const Counter kStoreHits{"l1.store_hit_sectors", "sectors", "Stored to while they were in L1",
                         "l1tex__t_sectors_pipe_lsu_mem_global_op_st_lookup_hit.sum"};
const Counter kMerged{"l1.merged_store_sectors", "sectors",
                      "Of stores that merged with the one before, and did not go to L2"};
const Counter kEvictions{"l1.evictions", "lines", "Replaced by another line"};
const Counter kWrittenBack{"l1.write_back_sectors", "sectors", "Written back to L2 by L1"};
const Counter kPrefetched{"l1.prefetched_sectors", "sectors", "Asked of L2 by the prefetcher"};
const Counter kUsefulPrefetches{"l1.useful_prefetches", "lines",
                                "Prefetched, and then used by a load"};
const Counter kMshrWaits{"l1.mshr_waits", "requests", "Misses that found no MSHR free"};

const Counter kReads{"memory.reads", "requests",
                     "Reads and atomics that brought data from L2 to an SM"};
const Counter kReadCycles{"memory.read_cycles", "request cycles",
                          "From their miss in L1 until their data came, over all of them"};
constexpr s64 kQuickestClass = 256;
const Counter kLatencyClasses[] = {
    {"memory.latency_0_255", "requests", "Of memory.reads, those of fewer than 256 cycles"},
    {"memory.latency_256_511", "requests", "Those of 256 to 511 cycles"},
    {"memory.latency_512_1023", "requests", "Those of 512 to 1,023 cycles"},
    {"memory.latency_1024_2047", "requests", "Those of 1,024 to 2,047 cycles"},
    {"memory.latency_2048_4095", "requests", "Those of 2,048 to 4,095 cycles"},
    {"memory.latency_4096_up", "requests", "Those of 4,096 cycles or more"}};

RequestKind request_kind_of(Kind kind) {
  switch (kind) {
    case Kind::kLoad:
    case Kind::kLoadPastL1:
      return RequestKind::kRead;
    case Kind::kStore:
      return RequestKind::kWrite;
    case Kind::kReduce:
      return RequestKind::kReduce;
    case Kind::kAtomic:
      break;
  }
  return RequestKind::kAtomic;
}

}  // namespace

L1Cache::L1Cache(SmSite& site, CrossbarPort& port)
    : site_(site),
      port_(port),
      latency_(site.config[kLatency]),
      fill_latency_(site.config[kFillLatency]),
      miss_queue_(site.config[kMissQueue]),
      merge_time_(site.config[kMergeTime]),
      most_in_flight_(site.config[kInFlight]),
      fetch_sectors_(site.config[kFetch].count / kSectorBytes),
      is_enabled_(site.config[kEnabled]),
      is_perfect_(site.config[kPerfect]),
      allocates_on_write_(is_enabled_ && site.config[kWriteAllocate]),
      has_bypass_(site.config[kBypass] != "none"),
      has_prefetcher_(site.config[kPrefetcher] != "none"),
      write_policy_(static_cast<WritePolicy>(kWritePolicy.index_of(site.config[kWritePolicy]))),
      mshr_(site.config[kMshrs], site.config[kMshrTargets]),
      bypass_(site.config[kBypass], {site.config, site}),
      prefetcher_(site.config[kPrefetcher], {site.config, site}) {}

void L1Cache::make_room_for_shared(u32 shared_bytes) {
  const config::Config& config = site_.config;
  const u64 shared = std::min(
      std::max(round_up<u64>(shared_bytes, config[kCarveOut].count), config[kLeastShared].count),
      config[gpu::kSharedPerSm].count);
  const u64 bytes =
      config[kCapacity].count != 0 ? config[kCapacity].count : config[kSize].count - shared;
  const u32 sets = bytes / config[kWays] / kLineBytes;
  if (sets == tags_.sets()) return;
  tags_ = {config[kReplacement], {config, sets, config[kWays], site_}};
  invalidate();
}

void L1Cache::invalidate() {
  tags_.clear();
  if (site_.cache_emptied.is_heard()) site_.cache_emptied.tell(tags_.lines());
}

u32 L1Cache::set_of(u32 line) const { return Interleave(tags_.sets(), 0).place(line).unit; }

void L1Cache::host_prefetch_sets(std::span<const exec::LineAccess> lines) const {
  for (const exec::LineAccess& access : lines) tags_.host_prefetch_set(set_of(access.line));
}

[[gnu::flatten]] L1Cache::Outcome L1Cache::access(Cycle start, Cycle end,
                                                  const MemoryAccess& access) {
  Counts& counts = site_.counts(access.grid);
  Request request{.pc = access.pc,
                  .ticket = access.token.owner,
                  .sender = static_cast<u16>(site_.index),
                  .warp = access.warp,
                  .grid = access.grid,
                  .kind = request_kind_of(access.kind)};
  const AccessHints* const hints = access.hints;
  if (hints != nullptr) [[unlikely]] {
    request.fetch = hints->named.fetch;
    request.skips_l1 = hints->named.skips_l1;
    request.is_prefetch = request.stays_in_l2 = hints->named.is_prefetch;
  }
  const auto for_each_line = [&](auto serve) {
    for (const exec::LineAccess& line : access.lines) {
      request.access = line;
      if (hints != nullptr) [[unlikely]]
        request.eviction = hints->eviction_at(line.virtual_address());
      serve();
    }
  };
  Outcome outcome{end + latency_};
  if (is_perfect_ && access.kind != Kind::kReduce && access.kind != Kind::kAtomic) {
    if (!access.is_bulk) for_each_line([&] { hit_always(start, request, counts); });
    return outcome;
  }
  if (request.stays_in_l2) [[unlikely]] {
    request.kind = RequestKind::kRead;
    for_each_line([&] { port_.send(start, request, kNoEntry, exec::kAllSectors); });
    return outcome;
  }
  if (access.kind == Kind::kStore || access.kind == Kind::kReduce) {
    for_each_line([&] { outcome.writes += write(start, request, access.is_bulk) ? 1 : 0; });
    return outcome;
  }

  const u32 load = loads_.add({access.token, outcome.ready, 0, outcome.ready - start});
  if (access.kind == Kind::kLoad && is_enabled_) {
    for_each_line([&] { read(start, request, load, counts); });
  } else {
    const bool is_counted = access.kind != Kind::kAtomic && !access.is_bulk;
    for_each_line([&] {
      if (is_counted) counts[kBypassed] += count_of(request.access.sectors);
      read_past(start, request, load);
    });
  }
  return {loads_[load].misses == 0 ? loads_.take(load).ready : kNever};
}

void L1Cache::tell(Cycle now, const Request& request, CacheOutcome outcome) const {
  if (site_.cache_accessed.is_heard()) site_.cache_accessed.tell({now, request, outcome});
}

void L1Cache::hit_always(Cycle now, const Request& request, Counts& counts) {
  counts[request.kind == RequestKind::kRead ? kLoadHits : kStoreHits] +=
      count_of(request.access.sectors);
  tell(now, request, CacheOutcome::kHit);
}

L1Cache::Line& L1Cache::use(Cycle now, const Request& request, u32 set, Line* found) {
  site_.request = &request;
  return tags_.use(set, request.access.line, found, [&](u32 address, Line& evicted) {
    site_.count(kEvictions, request.grid);
    if (site_.cache_evicted.is_heard())
      site_.cache_evicted.tell({now, address, evicted.dirty, request});
    if (evicted.dirty != 0) write_back(now, address, evicted, kNoEntry, request.grid);
  });
}

void L1Cache::read(Cycle now, const Request& request, u32 load, Counts& counts) {
  const u8 wanted = request.access.sectors;
  const u32 set = set_of(request.access.line);
  Line* const found = tags_.find(set, request.access.line);
  site_.request = &request;
  if (found == nullptr && (request.skips_l1 || (has_bypass_ && bypass_->bypasses(request)))) {
    counts[kBypassed] += count_of(wanted);
    return read_past(now, request, load);
  }
  if (site_.cache_accessed.is_heard()) tell(now, request, outcome_of(wanted, found));

  Line& line = use(now, request, set, found);
  const u8 missing = wanted & ~line.valid;
  counts[kLoadHits] += count_of(wanted & line.valid);
  counts[kLoadPending] += count_of(wanted & line.pending);
  if (missing != 0) {
    counts[found == nullptr ? kLineMisses : kSectorMisses] += count_of(missing);
    fetch(now, request, line, load);
  } else if ((wanted & line.pending) != 0) {
    // A line may have several misses under way. They are answered nearly in order, so a load
    // waits for the newest.
    ++loads_[load].misses;
    mshr_.merge(line.entry, load);
  }
  const bool was_prefetched = std::exchange(line.is_prefetched, false);
  if (was_prefetched) ++counts[kUsefulPrefetches];
  if (has_prefetcher_ && (missing != 0 || was_prefetched || prefetcher_->sees_hits))
    prefetch(now, request, counts);
}

// Such a read fills no line, so the limit on MSHRs does not count it.
void L1Cache::read_past(Cycle now, const Request& request, u32 load) {
  tell(now, request, CacheOutcome::kBypass);
  if (write_policy_ == WritePolicy::kBack) {
    // L2 must have this SM's stores before it answers.
    Line* line = tags_.find(set_of(request.access.line), request.access.line);
    if (line != nullptr && line->dirty != 0)
      write_back(now, request.access.line, *line, kNoEntry, request.grid);
  }
  ++loads_[load].misses;
  port_.send(now, request, mshr_.open(now, kNoEntry, load), request.access.sectors);
}

void L1Cache::fetch(Cycle now, const Request& request, Line& line, u32 load) {
  const u8 sectors = widened(request.access.sectors & ~line.valid, fetch_sectors_) & ~line.valid;
  line.valid |= sectors;
  line.pending |= sectors;
  if (load != kNoEntry) ++loads_[load].misses;
  line.entry = mshr_.open(now, tags_.position_of(line), load);
  if (mshr_.take_register()) return port_.send(now, request, line.entry, sectors);
  Request waiting = request;
  waiting.ticket = line.entry;
  waiting.access.sectors = sectors;
  mshr_.wait_for_register(waiting);
  site_.count(kMshrWaits, request.grid);
}

[[gnu::noinline]] void L1Cache::prefetch(Cycle now, const Request& demand, Counts& counts) {
  prefetcher_->on_demand(demand.access, wanted_);
  for (const exec::LineAccess& wanted : wanted_) {
    if (wanted.sectors == 0 || wanted.sectors > exec::kAllSectors)
      prefetcher_.blame("asked for sectors that are no mask from 1 to 15");
    if (is_congested() || !mshr_.has_room()) break;
    Request request = demand;
    request.is_prefetch = true;
    request.access = {wanted.line, wanted.sectors};
    request.access.set_virtual_address(demand.access.virtual_address() +
                                       (u64{wanted.line} - demand.access.line) * kLineBytes);
    const u32 set = set_of(wanted.line);
    Line& line = use(now, request, set, tags_.find(set, wanted.line));
    const u8 before = line.valid;
    if ((wanted.sectors & ~before) == 0) continue;
    line.is_prefetched = true;
    fetch(now, request, line, kNoEntry);
    counts[kPrefetched] += count_of(line.valid & ~before);
  }
  wanted_.clear();
}

// L1 has no masks for single bytes, so it can keep only a store of whole sectors. Any other write
// costs it the line.
bool L1Cache::write(Cycle now, const Request& request, bool is_bulk) {
  const exec::LineAccess& access = request.access;
  const u32 set = set_of(access.line);
  Line* const found = tags_.find(set, access.line);
  const bool is_store = request.kind == RequestKind::kWrite;
  if (is_store && !is_bulk && found != nullptr)
    site_.count(kStoreHits, request.grid, count_of(found->valid & access.sectors));

  // A cache that writes back can also change a part of a sector that it has.
  const bool stays_here = write_policy_ == WritePolicy::kBack && !is_bulk;
  const u8 incomplete = access.partial & ~(stays_here && found != nullptr ? found->valid : 0);
  const bool is_kept = is_store && incomplete == 0 && write_policy_ != WritePolicy::kEvict &&
                       (found != nullptr || (allocates_on_write_ && !request.skips_l1));
  if (site_.cache_accessed.is_heard()) {
    tell(now, request,
         found == nullptr && !is_kept ? CacheOutcome::kBypass : outcome_of(access.sectors, found));
  }
  if (is_kept) {
    Line& line = use(now, request, set, found);
    line.valid |= access.sectors;
    if (stays_here) {
      line.dirty |= access.sectors;
      return false;
    }
  } else if (found != nullptr) {
    if (found->dirty != 0) write_back(now, access.line, *found, kNoEntry, request.grid);
    *found = {};
  }
  if (is_store && !is_bulk && merges(now, request)) return false;
  port_.send(now, request);
  return true;
}

bool L1Cache::merges(Cycle now, const Request& store) {
  // An H100 sends 64 stores to one word as one (calibrate/merging.cu).
  constexpr u8 kMostMerged = 63;
  const exec::LineAccess& access = store.access;
  LastStore& last = last_store_;
  if (last.line != access.line || (access.sectors & ~last.sectors) != 0 || last.places_left == 0 ||
      now >= last.open_until) {
    last = {std::max(now, port_.free_at()) + merge_time_, access.line, access.sectors, kMostMerged};
    if (merge_time_ == Cycles{}) last.places_left = 0;
    return false;
  }
  --last.places_left;
  port_.add_to_last(access);
  last.open_until = std::max(last.open_until, now + merge_time_);
  site_.count(kMerged, store.grid, count_of(access.sectors));
  return true;
}

[[gnu::noinline]] void L1Cache::write_back(Cycle now, u32 address, Line& line, u32 ticket,
                                           GridSlot grid) {
  const u8 dirty = std::exchange(line.dirty, 0);
  site_.count(kWrittenBack, grid, count_of(dirty));
  port_.send(now, {.access = {address, dirty, 0, static_cast<u8>(count_of(dirty) * kSectorBytes)},
                   .ticket = ticket,
                   .sender = static_cast<u16>(site_.index),
                   .warp = kNoWarp,
                   .grid = grid,
                   .kind = RequestKind::kWrite});
}

u32 L1Cache::write_back_all(Cycle now, u32 owner, GridSlot grid) {
  if (write_policy_ != WritePolicy::kBack) return 0;
  u32 writes = 0;
  tags_.for_each([&](u32 address, Line& line) {
    if (line.dirty == 0) return;
    write_back(now, address, line, owner, grid);
    ++writes;
  });
  return writes;
}

void L1Cache::fill(Cycle now, const Response& response) {
  const auto& entry = mshr_[response.ticket];
  const Cycles latency = now - entry.opened;
  Counts& counts = site_.counts(response.grid);
  ++counts[kReads];
  counts[kReadCycles] += latency.count;
  ++counts[kLatencyClasses[std::min<std::size_t>(
      std::bit_width<u64>(latency.count / kQuickestClass), std::size(kLatencyClasses) - 1)]];
  if (site_.cache_filled.is_heard())
    site_.cache_filled.tell({now, response.grid, latency, entry.targets});
  if (entry.position == kNoEntry) return;
  Line& line = tags_.at(entry.position);
  if (line.entry == response.ticket) line.pending = 0;
  if (const std::optional<Request> next = mshr_.vacate()) port_.send(now, *next);
}

}  // namespace warpsim::timing
