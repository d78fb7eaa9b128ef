#include "exec/footprint.h"

#include <algorithm>

namespace warpsim::exec {
namespace {

constexpr u32 kBanks = 32;
constexpr u32 kSectorsPerLine = kLineBytes / kSectorBytes;

using Coverage = std::array<u32, kSectorsPerLine>;  // a bit for each byte of a line

LineAccess summarise(u32 line, const Coverage& coverage) {
  LineAccess access{line};
  for (u32 sector = 0; sector < kSectorsPerLine; ++sector) {
    access.sectors |= (coverage[sector] != 0 ? 1 : 0) << sector;
    access.partial |= (coverage[sector] != ~0U ? 1 : 0) << sector;
    access.bytes += std::popcount(coverage[sector]);
  }
  access.partial &= access.sectors;
  return access;
}

// `bytes` are aligned, so two lanes share either all of their banks or none.
u32 passes_of_part(const Lanes<u32>& offsets, LaneMask lanes, Merging merging) {
  std::array<u32, kBanks> first_word;
  u32 used = 0;
  bool conflict = false;
  for (const u32 lane : SetBits(lanes)) {
    const u32 word = offsets[lane] / 4;
    const u32 bit = 1U << word % kBanks;
    if ((used & bit) != 0) {
      conflict |= merging == Merging::kDistinct || first_word[word % kBanks] != word;
    }
    first_word[word % kBanks] = word;
    used |= bit;
  }
  if (!conflict) return lanes != 0 ? 1 : 0;

  std::array<LaneMask, kBanks> served{};  // the first lane on each word of a bank
  u32 passes = 0;
  for (const u32 lane : SetBits(lanes)) {
    LaneMask& bank = served[offsets[lane] / 4 % kBanks];
    bool is_new = true;
    if (merging == Merging::kLines) {
      for (const u32 earlier : SetBits(bank)) is_new &= offsets[earlier] / 4 != offsets[lane] / 4;
    }
    if (is_new) bank |= kLaneBit[lane];
    passes = std::max<u32>(passes, std::popcount(bank));
  }
  return passes;
}

bool neighbours_agree(const Lanes<u32>& offsets, LaneMask lanes, u32 distance) {
  for (const u32 lane : SetBits(lanes)) {
    const u32 other = lane ^ distance;
    if ((lanes & kLaneBit[other]) != 0 && offsets[other] != offsets[lane]) return false;
  }
  return true;
}

}  // namespace

void coalesce(const Lanes<u64>& physical, LaneMask lanes, u32 bytes, Merging merging,
              std::vector<LineAccess>& lines) {
  std::array<u32, kWarpSize> found;
  std::array<Coverage, kWarpSize> coverage;
  u32 count = 0;
  u32 last = 0;
  std::array<u64, 4> seen{};  // a filter, to spare scattered lanes the search
  const u32 own_bytes = (u64{1} << bytes) - 1;
  for (const u32 lane : SetBits(lanes)) {
    const u32 line = physical[lane] / kLineBytes;
    const u32 sector = physical[lane] / kSectorBytes % kSectorsPerLine;
    const u32 covered = own_bytes << physical[lane] % kSectorBytes;
    const auto fits = [&](u32 i) {
      return found[i] == line &&
             (merging == Merging::kLines || (coverage[i][sector] & covered) == 0);
    };
    if (count == 0 || !fits(last)) {
      const u32 hash = line * 0x9E3779B1U >> 24;
      const u64 bit = u64{1} << hash % 64;
      last = (seen[hash / 64] & bit) != 0 ? 0 : count;
      seen[hash / 64] |= bit;
      while (last < count && !fits(last)) ++last;
      if (last == count) {
        found[count] = line;
        coverage[count++] = {};
      }
    }
    coverage[last][sector] |= covered;
  }
  for (u32 i = 0; i < count; ++i) lines.push_back(summarise(found[i], coverage[i]));
}

void coalesce_range(u64 physical, u32 bytes, std::vector<LineAccess>& lines) {
  while (bytes != 0) {
    const u32 start = physical % kLineBytes;
    const u32 length = std::min(bytes, kLineBytes - start);
    const u32 end = start + length;
    const auto between = [](u32 first, u32 past) {
      return ((1U << past) - 1) & ~((1U << first) - 1);
    };
    const u32 touched = between(start / kSectorBytes, divide_up(end, kSectorBytes));
    const u32 whole = between(divide_up(start, kSectorBytes), end / kSectorBytes);
    lines.push_back({static_cast<u32>(physical / kLineBytes), static_cast<u8>(touched),
                     static_cast<u8>(touched & ~whole), static_cast<u8>(length)});
    physical += length;
    bytes -= length;
  }
}

u32 bank_passes(const Lanes<u32>& offsets, LaneMask lanes, u32 bytes, Merging merging) {
  // A pass moves 128 bytes, so wide accesses go by half or quarter warps; twice as many lanes fit
  // where neighbours read the same address.
  u32 parts = std::max(bytes / 4, 1U);
  if (parts > 1 && merging == Merging::kLines &&
      (neighbours_agree(offsets, lanes, 1) || neighbours_agree(offsets, lanes, 2))) {
    parts /= 2;
  }
  const u32 width = kWarpSize / parts;
  const LaneMask first_part = (u64{1} << width) - 1;
  u32 passes = 0;
  for (u32 part = 0; part < parts; ++part) {
    passes += passes_of_part(offsets, lanes & first_part << part * width, merging);
  }
  return passes;
}

}  // namespace warpsim::exec
