#include "sampling/cache_history.h"

#include <bit>

#include "config/gpu.h"

namespace warpsim::sampling {
namespace {

using exec::kLineBytes;

constexpr u64 kChunkBytes = exec::Footprint::kChunkBytes;
constexpr u64 kLinesInChunk = kChunkBytes / kLineBytes;

}  // namespace

std::vector<Use> uses_of(const exec::Footprint& footprint, const exec::PageTable& pages) {
  std::vector<Use> uses;
  for (const auto& [address, read, written, by_side, wave] : footprint.chunks()) {
    // Registered memory may start or end within the chunk.
    const u64 line = address + u64{kLineBytes} * std::countr_zero(read | written);
    u64 physical = pages.translate(line, 1);
    if (physical == 0) physical = pages.translate(line + kLineBytes - 1, 1);
    if (physical != 0) uses.push_back({physical / kChunkBytes, read, written, by_side});
  }
  return uses;
}

CacheHistory::CacheHistory(const config::Config& config, timing::Gpu& gpu, bool is_flushed)
    : gpu_(gpu),
      is_flushed_(is_flushed),
      capacity_(config[gpu::kL2Size].count / kLineBytes),
      larger_(capacity_ * (config[timing::kL2Partitions] > 1 ? 6 : 9) / 8),
      smaller_(capacity_ * (config[timing::kL2Partitions] > 1 ? 4 : 7) / 8),
      owed_(capacity_) {}

CacheHistory::Misses CacheHistory::add(std::span<const Use> uses) {
  Misses misses;
  for (const Use& use : uses) {
    for (RecentChunks* recent : {&larger_, &smaller_}) {
      const Use held = is_flushed_ ? Use{} : recent->add(use);
      misses.reads += std::popcount(use.read & ~held.lines());
      misses.writes += std::popcount(use.written & ~held.lines());
      misses.far_reads += std::popcount(use.read & ~held.read);
    }
  }
  return {misses.reads / 2, misses.writes / 2, misses.far_reads / 2};
}

void CacheHistory::owe(std::span<const Use> uses) {
  if (is_flushed_) return;
  for (const Use& use : uses) owed_.add(use);
}

void CacheHistory::host_wrote(u64 physical, u64 bytes) {
  if (is_flushed_) return;
  const bool is_settled = owed_.lines() == 0;
  if (is_settled) gpu_.host_wrote(physical, bytes);
  const u64 end = (physical + bytes) / kLineBytes;
  u64 line = std::max(divide_up(physical, kLineBytes), end - std::min(end, capacity_));
  while (line < end) {
    const u64 count = std::min(end - line, kLinesInChunk - line % kLinesInChunk);
    const Use use{.chunk = line / kLinesInChunk,
                  .written = static_cast<u32>(((u64{1} << count) - 1) << line % kLinesInChunk)};
    add({&use, 1});
    if (!is_settled) owed_.add(use);
    line += count;
  }
}

// A copy leaves its lines clean.
void CacheHistory::settle() {
  for (const Use& use : owed_.take()) {
    for (const u32 line : exec::SetBits(use.lines())) {
      const auto has = [line](u32 lines) { return lines >> line & 1; };
      const auto sides = static_cast<u8>(has(use.by_side[0]) | has(use.by_side[1]) << 1);
      gpu_.warm(use.chunk * kLinesInChunk + line, {sides, sides != 0 && has(use.written) != 0});
    }
  }
}

}  // namespace warpsim::sampling
