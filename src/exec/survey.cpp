#include "exec/survey.h"

#include "base/atomic_bounds.h"
#include "exec/block.h"
#include "exec/memory/pieces.h"

namespace warpsim::exec {
namespace {

// How many lanes lie in another `unit` than the lane before. The first does.
template <class T>
u32 count_steps(const Lanes<T>& values, T unit) {
  u32 steps = 1;
  for (u32 lane = 1; lane < kWarpSize; ++lane)
    steps += ((values[lane] ^ values[lane - 1]) & -unit) != 0 ? 1 : 0;
  return steps;
}

void note_lanes(Context& context, const Lanes<u64>& addresses, LaneMask lanes, u32 bytes,
                bool writes) {
  const Lanes<u64> all = filled(addresses, lanes);
  context.work.sectors += count_steps<u64>(all, kSectorBytes);
  context.grid->survey->footprint.note(all, bytes, writes, context.block->seat());
}

// Lanes at one word share a pass, unless they update it.
void count_conflicts(Context& context, const Lanes<u32>& offsets, LaneMask lanes, bool updates) {
  constexpr u32 kBankBytes = 4;
  const Lanes<u32> all = filled(offsets, lanes);
  u32 banks = 0;
  for (const u32 offset : all) banks |= 1U << offset / kBankBytes % kWarpSize;
  const u32 active = std::popcount(lanes);
  const u32 words = updates ? active : std::min(active, count_steps(all, kBankBytes));
  context.work.conflicts += (words - 1) / std::popcount(banks);
}

}  // namespace

Work& Work::operator+=(const Work& other) {
  instructions += other.instructions;
  sectors += other.sectors;
  conflicts += other.conflicts;
  collisions += other.collisions;
  longest_warp = std::max(longest_warp, other.longest_warp);
  return *this;
}

Survey::Survey(const Sides& sides) {
  for (const std::vector<u8>& gpc : sides) {
    sm_sides_.insert(sm_sides_.end(), gpc.begin(), gpc.end());
    gpc_sides_.push_back(gpc.front());
  }
}

Seat Survey::seat_of(u64 block, const Grid& grid) const {
  const auto wave = static_cast<u32>(block / grid.wave_blocks);
  if (sm_sides_.empty()) return {wave};
  const Launch& launch = grid.launch;
  if (launch.is_cluster_explicit)
    return {wave, gpc_sides_[block / launch.cluster.volume() % gpc_sides_.size()]};
  // A round of fewer blocks than SMs is spread over the GPCs, with neighbours together.
  const u64 sms = sm_sides_.size();
  const u64 in_round = std::min(sms, launch.grid.volume() - block / sms * sms);
  if (in_round <= gpc_sides_.size()) return {wave, gpc_sides_[block % sms]};
  return {wave, sm_sides_[(2 * (block % sms) + 1) * sms / (2 * in_round)]};
}

void Survey::start(Grid& grid, Footprint::Keeper keeper) {
  grid.survey = this;
  footprint.start(std::move(keeper));
  waves.assign(divide_up(grid.launch.grid.volume(), grid.wave_blocks), {});
}

void Survey::add(u32 wave, const Work& work) {
  for (const auto field :
       {&Work::instructions, &Work::sectors, &Work::conflicts, &Work::collisions}) {
    if (work.*field != 0) std::atomic_ref(waves[wave].*field) += work.*field;
  }
  raise_atomically(waves[wave].longest_warp, work.longest_warp);
}

void survey_range(Context& context, u64 address, u32 bytes, bool writes) {
  context.work.sectors += divide_up(bytes, kSectorBytes);
  for_each_piece(address, bytes, Footprint::kChunkBytes, [&](u32 done, u32 length) {
    context.grid->survey->footprint.note(address + done, length, writes, context.block->seat());
  });
}

void survey_lanes(Context& context, const Lanes<u64>& addresses, LaneMask lanes, u32 bytes,
                  bool writes) {
  run_vectorised<note_lanes>(context.grid->kernel().simd, context, addresses, lanes, bytes, writes);
}

// Sectors are told apart by a hash of their distance from the first lane's.
void survey_collisions(Context& context, const Lanes<u64>& addresses, LaneMask lanes) {
  const u64 first = addresses[std::countr_zero(lanes)] / kSectorBytes;
  u64 seen = 0;
  for (const u32 lane : SetBits(lanes))
    seen |= u64{1} << ((addresses[lane] / kSectorBytes - first) * 0x9E37'79B9'7F4A'7C15 >> 58);
  context.work.collisions += std::popcount(lanes) - std::popcount(seen);
}

void survey_banks(Context& context, const Lanes<u32>& offsets, LaneMask lanes, bool updates) {
  run_vectorised<count_conflicts>(context.grid->kernel().simd, context, offsets, lanes, updates);
}

}  // namespace warpsim::exec
