#include "timing/memory_unit.h"

#include <array>
#include <bit>
#include <utility>

#include "config/gpu.h"
#include "timing/interleave.h"

namespace warpsim::timing {
namespace {

using config::Option;
using exec::kLineBytes;
using exec::kSectorBytes;

constexpr config::Range kLatencies{1, 10000};
constexpr u32 kMostTagBanks = 16;

const Option<Cycles> kSharedLatency{"shared.latency", "23", kLatencies,
                                    "Cycles from issue to result, without conflicts"};
const Option<Cycles> kReplayLatency{
    "shared.replay_latency", "2", {1, 100}, "Cycles that each further pass adds"};
const Option<Bytes> kCarveOut{"shared.granularity",
                              "8KiB",
                              {128, kMiB},
                              "The steps in which shared memory takes room from L1"};
const Option<Bytes> kLeastShared{"shared.least",
                                 "0",
                                 {0, 8 * kMiB},
                                 "What shared memory takes from L1 even if a kernel uses less"};
const Option<Bytes> kSize{
    "l1.size", config::kRequired, {8 * kKiB, 16 * kMiB}, "L1 and shared memory together"};
const Option<u32> kWays{"l1.ways", "16", kWaysRange, "Lines in a set"};
const Option<std::string> kReplacement{"l1.replacement", "lru", "Which line a full set evicts",
                                       config::Policy<Replacement>::names};
const Option<Cycles> kL1Latency{"l1.latency", "32", kLatencies,
                                "Cycles from issue to result, for a hit"};
const Option<u32> kTagBanks{
    "l1.tag_banks", "4", {1, kMostTagBanks}, "Lines that can be looked up in a cycle"};
const Option<Cycles> kMissQueue{
    "l1.miss_queue",
    "2",
    {0, 10000},
    "Cycles of requests that can wait for the interconnect before L1 stops"};
const Option<u32> kInFlight{
    "l1.requests_in_flight", "512", {1, 65536}, "Requests to L2 that an SM can have under way"};
const Option<Bytes> kRequestWidth{
    "interconnect.request_width", "32B", {1, 1024}, "What an SM sends in a cycle"};
const Option<Bytes> kResponseWidth{
    "interconnect.response_width", "100B", {1, 1024}, "What an SM receives in a cycle"};

const Option<Bytes> kReadSize{"interconnect.read_size",
                              "16B",
                              {1, 1024},
                              "What a read takes of a group's port; it takes a sector of its SM's"};
const Option<Bytes> kAtomicSize{"interconnect.atomic_size",
                                "45B",
                                {1, 1024},
                                "What a sector of atomics takes on the wires, with its operation"};
const Option<std::string> kPrefetcher{"l1.prefetcher", "none", "What L1 fetches unasked",
                                      config::Policy<Prefetcher>::names};

const Option<Cycles> kClusterLatency{"cluster.latency", "160", kLatencies,
                                     "Cycles more to reach the shared memory of another SM"};
const Option<Bytes> kClusterWidth{
    "cluster.width", "17B", {1, 1024}, "What an SM exchanges with others in a cycle"};

const config::Constraint kRoomForL1{[](const config::Config& config) {
  config.require(
      config[kSize].count >= config[gpu::kSharedPerSm].count + u64{config[kWays]} * kLineBytes,
      {&kSize, &gpu::kSharedPerSm, &kWays},
      "the largest shared memory must leave L1 at least one set");
  config.require(std::has_single_bit(config[kTagBanks]), {&kTagBanks},
                 "the number must be a power of two");
}};

const Counter kSharedPasses{
    "shared.passes", "passes",
    "Over the banks of shared memory; one for each 128 bytes without conflicts",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"};
const Counter kSharedReplays{"shared.replays", "passes", "Passes beyond the first of each access"};
const Counter kL1Replays{"l1.replays", "passes", "Beyond an access's first, for its lines' tags"};
const Counter kLoadSectors{"l1.load_sectors", "sectors", "Asked of L1 by global and local loads",
                           "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"};
const Counter kLoadHits{"l1.load_hit_sectors", "sectors",
                        "Asked of L1, and already there or on their way",
                        "l1tex__t_sectors_pipe_lsu_mem_global_op_ld_lookup_hit.sum"};
const Counter kLoadPending{"l1.load_pending_sectors", "sectors",
                           "Hits in L1 that were still on their way"};
const Counter kStoreHits{"l1.store_hit_sectors", "sectors", "Stored to while they were in L1",
                         "l1tex__t_sectors_pipe_lsu_mem_global_op_st_lookup_hit.sum"};
const Counter kStoreSectors{"l1.store_sectors", "sectors",
                            "Written through L1 by global and local stores",
                            "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"};
const Counter kLoadExcess{"l1.load_excess_sectors", "sectors",
                          "Asked of L1 beyond what the loads' bytes would fill if coalesced"};
const Counter kStoreExcess{"l1.store_excess_sectors", "sectors",
                           "Written beyond what the stores' bytes would fill if coalesced"};
const Counter kL1Passes{"l1.passes", "passes",
                        "Through L1's data path, by global and local accesses"};
const Counter kPrefetched{"l1.prefetched_sectors", "sectors", "Asked of L2 by the prefetcher"};

}  // namespace

MemoryUnit::MemoryUnit(const config::Config& config, u32 sm)
    : config_(config),
      sm_(sm),
      shared_latency_(config[kSharedLatency]),
      replay_latency_(config[kReplayLatency]),
      l1_latency_(config[kL1Latency]),
      miss_queue_(config[kMissQueue]),
      tag_banks_(config[kTagBanks]),
      most_in_flight_(config[kInFlight]),
      request_width_(config[kRequestWidth]),
      response_width_(config[kResponseWidth]),
      read_size_(config[kReadSize].count),
      atomic_size_(config[kAtomicSize].count),
      cluster_latency_(config[kClusterLatency]),
      cluster_line_time_(Bandwidth(config[kClusterWidth]).time_of(kLineBytes)),
      prefetcher_(config::Policy<Prefetcher>::make(config[kPrefetcher], {config})) {}

void MemoryUnit::prepare_for_kernel(u32 shared_bytes) {
  const u64 shared = std::min(
      std::max(round_up<u64>(shared_bytes, config_[kCarveOut].count), config_[kLeastShared].count),
      config_[gpu::kSharedPerSm].count);
  const u32 sets = (config_[kSize].count - shared) / config_[kWays] / kLineBytes;
  if (sets == l1_.sets()) {
    l1_.clear();
  } else {
    l1_ = {config_[kReplacement], {config_, sets, config_[kWays]}};
  }
}

u32 MemoryUnit::set_of(u32 line) const { return Interleave(l1_.sets(), 0).place(line).unit; }

void MemoryUnit::warm_sets(std::span<const exec::LineAccess> lines) const {
  for (const exec::LineAccess& access : lines) l1_.warm_set(set_of(access.line));
}

MemoryUnit::Outcome MemoryUnit::access(Cycle now, const Access& access, Counts& counts) {
  if (access.lines.empty()) {
    counts[kSharedPasses] += access.passes;
    const s64 passes = std::max(access.passes, 1U);
    counts[kSharedReplays] += passes - 1;
    const Cycle start = std::max(access.earliest, data_path_.reserve(now, Cycles{passes}));
    return {start, start + shared_latency_ + replay_latency_ * (passes - 1)};
  }

  std::array<u16, kMostTagBanks> look_ups{};
  u32 passes = access.passes;
  u32 bytes = 0;
  u32 sectors = 0;
  for (const exec::LineAccess& line : access.lines) {
    passes = std::max<u32>(passes,
                           ++look_ups[(line.line + scatter(line.line / kMostTagBanks, tag_banks_)) &
                                      (tag_banks_ - 1)]);
    bytes += line.bytes;
    sectors += std::popcount(line.sectors);
  }
  const u32 excess = sectors - std::min(sectors, divide_up(bytes, kSectorBytes));
  counts[kL1Replays] += passes - 1;
  passes = std::max(passes, divide_up(bytes, kLineBytes));
  counts[kL1Passes] += passes;
  const Cycle start = std::max(access.earliest, data_path_.reserve(now, Cycles{passes}));
  Cycle ready = start + l1_latency_ + Cycles{passes - 1};

  if (access.kind == Kind::kStore || access.kind == Kind::kReduce) {
    const bool is_store = access.kind == Kind::kStore;
    for (const exec::LineAccess& line : access.lines) {
      send(start, is_store ? RequestKind::kWrite : RequestKind::kReduce, line, access.token.warp,
           access.grid);
      const u8 present = write_through(line, is_store && line.partial == 0);
      if (is_store) counts[kStoreHits] += std::popcount<u8>(present & line.sectors);
    }
    if (is_store) counts[kStoreSectors] += sectors;
    if (is_store) counts[kStoreExcess] += excess;
  } else {
    const u32 load = loads_.add({access.token, ready, 0});
    for (const exec::LineAccess& line : access.lines) {
      if (access.kind == Kind::kLoad) {
        load_line(start, line, load, access.grid, counts);
      } else {
        send(start, access.kind == Kind::kAtomic ? RequestKind::kAtomic : RequestKind::kRead, line,
             add_miss(load, 0, kNoEntry), access.grid);
      }
    }
    if (access.kind != Kind::kAtomic) counts[kLoadSectors] += sectors;
    if (access.kind != Kind::kAtomic) counts[kLoadExcess] += excess;
    ready = loads_[load].misses == 0 ? loads_.take(load).ready : kNever;
  }
  data_path_.hold_until(egress_.free_at() - miss_queue_);
  return {start, ready};
}

// L1 keeps a store of whole sectors. Any other write costs it the line.
u8 MemoryUnit::write_through(const exec::LineAccess& access, bool is_kept) {
  if (is_kept) {
    Line& line = l1_.use(set_of(access.line), access.line, [](u32, const Line&) {});
    return std::exchange(line.valid, line.valid | access.sectors);
  }
  Line* line = l1_.find(set_of(access.line), access.line);
  return line == nullptr ? 0 : std::exchange(*line, {}).valid;
}

u32 MemoryUnit::add_miss(u32 load, u32 position, u32 next) {
  if (load != kNoEntry) ++loads_[load].misses;
  return misses_.add({load, position, next});
}

void MemoryUnit::load_line(Cycle start, const exec::LineAccess& access, u32 load, GridSlot grid,
                           Counts& counts) {
  Line& line = l1_.use(set_of(access.line), access.line, [](u32, const Line&) {});
  const u8 missing = access.sectors & ~line.valid;
  counts[kLoadHits] += std::popcount<u8>(access.sectors & line.valid);
  counts[kLoadPending] += std::popcount<u8>(access.sectors & line.pending);
  if (missing != 0) {
    fetch(start, line, {access.line, missing}, load, grid);
  } else if ((access.sectors & line.pending) != 0) {
    // Answers for one line come nearly in order, so the last stands for all.
    const u32 joined = add_miss(load, 0, misses_[line.miss].next);
    misses_[line.miss].next = joined;
  }
  if (!std::exchange(line.is_prefetched, false) && missing == 0) return;
  prefetcher_->on_demand(access, wanted_);
  for (const exec::LineAccess& wanted : wanted_) prefetch_line(start, wanted, grid, counts);
  wanted_.clear();
}

void MemoryUnit::prefetch_line(Cycle start, const exec::LineAccess& access, GridSlot grid,
                               Counts& counts) {
  if (is_congested()) return;
  Line& line = l1_.use(set_of(access.line), access.line, [](u32, const Line&) {});
  const u8 missing = access.sectors & ~line.valid;
  if (missing == 0) return;
  counts[kPrefetched] += std::popcount(missing);
  line.is_prefetched = true;
  fetch(start, line, {access.line, missing}, kNoEntry, grid);
}

void MemoryUnit::fetch(Cycle start, Line& line, const exec::LineAccess& missing, u32 load,
                       GridSlot grid) {
  line.valid |= missing.sectors;
  line.pending |= missing.sectors;
  line.miss = add_miss(load, l1_.position_of(line), kNoEntry);
  send(start, RequestKind::kRead, missing, line.miss, grid);
}

void MemoryUnit::send(Cycle start, RequestKind kind, const exec::LineAccess& access, u32 ticket,
                      GridSlot grid) {
  // A read is its address alone. A store in part of a sector also carries a mask of its bytes.
  const u32 sectors = std::popcount(access.sectors);
  const u16 bytes = kind == RequestKind::kRead ? read_size_
                    : kind == RequestKind::kWrite
                        ? (sectors + (access.partial != 0 ? 1 : 0)) * kSectorBytes
                        : sectors * atomic_size_;
  const Ticks time = request_width_.time_of(std::max<u32>(bytes, kSectorBytes));
  outbox.push_back({egress_.reserve(start, time),
                    Request{access, ticket, sm_, grid, kind, false, false}, bytes});
  ++in_flight_;
}

Cycle MemoryUnit::fill(const Response& response) {
  Line& line = l1_.at(misses_[response.ticket].position);
  if (line.miss == response.ticket) line.pending = 0;
  return ingress_.reserve(response.at, response_width_.time_of(response.sectors * kSectorBytes)) +
         l1_latency_;
}

}  // namespace warpsim::timing
