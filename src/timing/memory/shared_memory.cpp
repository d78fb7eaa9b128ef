#include "timing/memory/shared_memory.h"

#include <algorithm>

namespace warpsim::timing {

using config::Option;

const Option<Cycles> kClusterLatency{
    "cluster.latency", "160", {1, 10000}, "Cycles more to reach the shared memory of another SM"};

namespace {

using exec::kLaneBit;
using exec::LaneMask;
using exec::Lanes;
using exec::SetBits;

constexpr u32 kMostBanks = 32;

const Option<u32> kBanks{"shared.banks", "32", {8, kMostBanks}, "Banks, each four bytes wide"};
const Option<Cycles> kLatency{
    "shared.latency", "23", {1, 10000}, "Cycles from issue to result, without conflicts"};
const Option<Cycles> kReplayLatency{
    "shared.replay_latency", "2", {1, 100}, "Cycles that each further pass adds"};
const Option<Bytes> kClusterWidth{
    "cluster.width", "17B", {1, 1024}, "What an SM exchanges with others in a cycle"};

const config::Constraint kGeometry{[](const config::Config& config) {
  config.require(std::has_single_bit(config[kBanks]), {&kBanks},
                 "the number must be a power of two");
}};

const Counter kConflicts{"shared.conflicts", "passes",
                         "Passes over the banks beyond one for each word that a lane moves",
                         "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"};

bool neighbours_agree(const Lanes<u32>& offsets, LaneMask lanes, u32 distance) {
  for (const u32 lane : SetBits(lanes)) {
    const u32 other = lane ^ distance;
    if ((lanes & kLaneBit[other]) != 0 && offsets[other] != offsets[lane]) return false;
  }
  return true;
}

}  // namespace

const Counter SharedMemory::kPasses{
    "shared.passes", "passes",
    "Over the banks of shared memory; one for each 128 bytes without conflicts",
    "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"};
const Counter SharedMemory::kReplays{"shared.replays", "passes",
                                     "Passes beyond the first of each access"};

SharedMemory::SharedMemory(SmSite& site)
    : site_(site),
      bank_bits_(std::countr_zero(site.config[kBanks])),
      latency_(site.config[kLatency]),
      replay_latency_(site.config[kReplayLatency]),
      cluster_latency_(site.config[kClusterLatency]),
      cluster_line_time_(Bandwidth(site.config[kClusterWidth]).time_of(exec::kLineBytes)) {}

// The passes depend only on where the lanes are from each other, and a kernel repeats a few such
// patterns millions of times. So each host thread remembers the recent ones.
u32 SharedMemory::passes_of(const Lanes<u32>& offsets, exec::Shape shape) const {
  struct Pattern {
    Lanes<u32> distances;
    u32 kind;
    LaneMask lanes;
    u32 passes;
  };
  constexpr u32 kPatternBits = 5;
  thread_local std::array<Pattern, 1 << kPatternBits> recent{};

  if (shape.lanes == 0) return 0;
  const u32 origin = offsets[std::countr_zero(shape.lanes)] / kBankBytes * kBankBytes;
  const u32 kind =
      shape.bytes << 8 | bank_bits_ << 1 | (shape.intent == exec::Intent::kUpdate ? 1 : 0);
  Lanes<u32> distances;
  u32 hash = kind + shape.lanes;
  for (u32 lane = 0; lane < exec::kWarpSize; ++lane) {
    distances[lane] = (offsets[lane] - origin) & -u32{(shape.lanes & kLaneBit[lane]) != 0};
    hash += distances[lane];
  }
  Pattern& pattern = recent[hash * 0x9E3779B1U >> (32 - kPatternBits)];
  u32 differences = (pattern.kind ^ kind) | (pattern.lanes ^ shape.lanes);
  for (u32 lane = 0; lane < exec::kWarpSize; ++lane)
    differences |= pattern.distances[lane] ^ distances[lane];
  if (differences != 0) pattern = {distances, kind, shape.lanes, count_passes(offsets, shape)};
  return pattern.passes;
}

u32 SharedMemory::count_passes_of_octets(const std::array<u32, exec::kOctets>& firsts, u32 bytes,
                                         bool is_uniform) const {
  Lanes<u32> offsets;
  for (u32 lane = 0; lane < exec::kWarpSize; ++lane)
    offsets[lane] = firsts[lane / exec::kOctet] + (is_uniform ? 0 : lane % exec::kOctet * bytes);
  return passes_of(offsets, {exec::kAllLanes, bytes});
}

u32 SharedMemory::count_passes(const Lanes<u32>& offsets, exec::Shape shape) const {
  // A pass moves 128 bytes, so wide accesses go by half or quarter warps. Twice as many lanes fit
  // where neighbours read the same address.
  const bool broadcasts = shape.intent != exec::Intent::kUpdate;
  u32 parts = std::max(shape.bytes / kBankBytes, 1U);
  if (parts > 1 && broadcasts &&
      (neighbours_agree(offsets, shape.lanes, 1) || neighbours_agree(offsets, shape.lanes, 2))) {
    parts /= 2;
  }
  const u32 width = exec::kWarpSize / parts;
  const LaneMask first_part = (u64{1} << width) - 1;
  u32 passes = 0;
  for (u32 part = 0; part < parts; ++part)
    passes += passes_of_part(offsets, shape.lanes & first_part << part * width, broadcasts);
  return passes;
}

// Accesses are aligned, so two lanes share either all of their banks or none.
u32 SharedMemory::passes_of_part(const Lanes<u32>& offsets, LaneMask lanes, bool broadcasts) const {
  const u32 bank_mask = (1U << bank_bits_) - 1;
  const auto word_of = [&offsets](u32 lane) { return offsets[lane] / kBankBytes; };

  // Each bank remembers one of its words. There is no conflict if no lane wants another.
  std::array<u32, kMostBanks> some_word;
  for (const u32 lane : SetBits(lanes)) some_word[word_of(lane) & bank_mask] = word_of(lane);
  LaneMask others = 0;
  for (const u32 lane : SetBits(lanes))
    others |= some_word[word_of(lane) & bank_mask] != word_of(lane) ? kLaneBit[lane] : 0;
  if (broadcasts && others == 0) return lanes != 0 ? 1 : 0;

  // With broadcasts, the remembered words take the first pass, and a word counts only once.
  const LaneMask rest = broadcasts ? others : lanes;
  std::array<u8, kMostBanks> further{};
  std::array<u64, 16> seen{};  // a filter that spares most lanes the search for their word
  u32 most = 0;
  for (const u32 lane : SetBits(rest)) {
    const u32 hash = word_of(lane) * 0x9E3779B1U >> 22;
    bool is_new = true;
    if (broadcasts && (seen[hash / 64] >> hash % 64) % 2 != 0) {
      for (LaneMask earlier = rest & (kLaneBit[lane] - 1); is_new && earlier != 0;) {
        const u32 nearest = std::bit_width(earlier) - 1;
        earlier ^= kLaneBit[nearest];
        is_new = word_of(nearest) != word_of(lane);
      }
    }
    seen[hash / 64] |= u64{1} << hash % 64;
    most = std::max<u32>(most, further[word_of(lane) & bank_mask] += is_new ? 1 : 0);
  }
  return most + (broadcasts ? 1 : 0);
}

void SharedMemory::count_conflicts(GridSlot grid, u32 passes, u32 least) {
  site_.count(kConflicts, grid, std::max(passes, least) - least);
}

}  // namespace warpsim::timing
