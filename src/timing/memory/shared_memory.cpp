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

const Counter kPasses{"shared.passes", "passes",
                      "Over the banks of shared memory; one for each 128 bytes without conflicts",
                      "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"};
const Counter kReplays{"shared.replays", "passes", "Passes beyond the first of each access"};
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

SharedMemory::SharedMemory(SmSite& site)
    : site_(site),
      bank_bits_(std::countr_zero(site.config[kBanks])),
      latency_(site.config[kLatency]),
      replay_latency_(site.config[kReplayLatency]),
      cluster_latency_(site.config[kClusterLatency]),
      cluster_line_time_(Bandwidth(site.config[kClusterWidth]).time_of(exec::kLineBytes)) {}

u32 SharedMemory::passes_of(const Lanes<u32>& offsets, exec::Shape shape) const {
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
  std::array<u32, kMostBanks> last_word;
  u32 used = 0;
  bool has_conflict = false;
  for (const u32 lane : SetBits(lanes)) {
    const u32 word = offsets[lane] / kBankBytes;
    const u32 bank = word & bank_mask;
    if ((used & 1U << bank) != 0) has_conflict |= !broadcasts || last_word[bank] != word;
    last_word[bank] = word;
    used |= 1U << bank;
  }
  if (!has_conflict) return lanes != 0 ? 1 : 0;

  std::array<LaneMask, kMostBanks> served{};  // the first lane on each word of a bank
  u32 passes = 0;
  for (const u32 lane : SetBits(lanes)) {
    const u32 word = offsets[lane] / kBankBytes;
    LaneMask& bank = served[word & bank_mask];
    bool is_new = true;
    if (broadcasts) {
      for (const u32 earlier : SetBits(bank)) is_new &= offsets[earlier] / kBankBytes != word;
    }
    if (is_new) bank |= kLaneBit[lane];
    passes = std::max<u32>(passes, std::popcount(bank));
  }
  return passes;
}

Cycle SharedMemory::access(const MemoryEvent& access) {
  const u32 replays = std::max(access.passes, 1U) - 1;
  Counts& counts = site_.counts(access.grid);
  counts[kPasses] += access.passes;
  counts[kReplays] += replays;
  if (site_.shared_accessed.is_heard()) site_.shared_accessed.tell(access);
  return access.cycle + latency_ + replay_latency_ * replays;
}

void SharedMemory::count_conflicts(GridSlot grid, u32 passes, u32 least) {
  site_.count(kConflicts, grid, std::max(passes, least) - least);
}

}  // namespace warpsim::timing
