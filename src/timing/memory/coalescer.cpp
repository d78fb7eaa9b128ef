#include "timing/memory/coalescer.h"

#include <algorithm>

#include "exec/memory/page_table.h"
#include "exec/memory/pieces.h"
#include "timing/sm/constant_cache.h"

namespace warpsim::timing {
namespace {

using exec::kLineBytes;
using exec::kSectorBytes;
using exec::kWarpSize;
using exec::Lanes;
using exec::LineAccess;
using exec::SetBits;
using exec::Trace;

constexpr u32 kMostTagBanks = 16;
constexpr u32 kSectorsPerLine = kLineBytes / kSectorBytes;
// Where caches take local memory to be: far from the pages that allocations get first.
constexpr u64 kLocalPhysicalBase = 256 * kGiB;

const config::Option<u32> kTagBanks{
    "l1.tag_banks", "4", {1, kMostTagBanks}, "Lines that can be looked up in a cycle"};

const config::Constraint kGeometry{[](const config::Config& config) {
  config.require(std::has_single_bit(config[kTagBanks]), {&kTagBanks},
                 "the number must be a power of two");
}};

const Counter kReplays{"l1.replays", "passes", "Beyond an access's first, for its lines' tags"};
const Counter kPasses{"l1.passes", "passes",
                      "Through L1's data path, by global and local accesses"};
const Counter kLoadSectors{"l1.load_sectors", "sectors", "Asked of L1 by global and local loads",
                           "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"};
const Counter kStoreSectors{"l1.store_sectors", "sectors",
                            "Written through L1 by global and local stores",
                            "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"};
const Counter kLoadExcess{"l1.load_excess_sectors", "sectors",
                          "Asked of L1 beyond what the loads' bytes would fill if coalesced"};
const Counter kStoreExcess{"l1.store_excess_sectors", "sectors",
                           "Written beyond what the stores' bytes would fill if coalesced"};

// The lines that one instruction touches, in the order in which its lanes come to them.
class Touched {
 public:
  // An atomic's lanes that are on the same bytes go one after the other, so they do not merge.
  explicit Touched(bool merges) : merges_(merges) {}

  // The bytes lie within one sector.
  [[gnu::always_inline]] void add(u64 address, u64 physical, u32 bytes) {
    const u32 line = physical / kLineBytes;
    const u32 sector = physical / kSectorBytes % kSectorsPerLine;
    const u32 covered = ((u64{1} << bytes) - 1) << physical % kSectorBytes;
    const auto fits = [&](const Line* other) {
      return other->line == line && (merges_ || (other->coverage[sector] & covered) == 0);
    };
    if (last_ == nullptr || !fits(last_)) {
      const u32 hash = line * 0x9E3779B1U >> 24;
      const u64 bit = u64{1} << hash % 64;
      last_ = (seen_[hash / 64] & bit) != 0 ? lines_.data() : end_;
      seen_[hash / 64] |= bit;
      while (last_ != end_ && !fits(last_)) ++last_;
      if (last_ == end_) *end_++ = {{}, address, line, 0};
    }
    last_->sectors |= 1 << sector;
    last_->coverage[sector] |= covered;
  }

  // Returns how many they are.
  u32 append_to(exec::LineList& list) {
    for (Line* line = lines_.data(); line != end_; ++line) {
      const auto halves = std::bit_cast<std::array<u64, 2>>(line->coverage);
      const u32 bytes = std::popcount(halves[0]) + std::popcount(halves[1]);
      u32 whole = 0;
      for (u32 sector = 0; bytes >= kSectorBytes && sector < kSectorsPerLine; ++sector)
        whole |= (line->coverage[sector] == ~0U ? 1 : 0) << sector;
      LineAccess& access = list.append();
      access.line = line->line;
      access.set_virtual_address(line->address);
      access.sectors = line->sectors;
      access.partial = line->sectors & ~whole;
      access.bytes = bytes;
    }
    return end_ - lines_.data();
  }

 private:
  // It has no defaults, since most of the array is never used.
  struct Line {
    std::array<u32, kSectorsPerLine> coverage;  // a bit for each byte
    u64 address;
    u32 line;
    u32 sectors;
  };

  const bool merges_;
  std::array<u64, 4> seen_{};  // a filter that spares scattered lanes the search
  std::array<Line, kWarpSize> lines_;
  Line* end_ = lines_.data();
  Line* last_ = nullptr;
};

u32 coalesce(const Lanes<u64>& addresses, const Lanes<u64>& physical, exec::Shape shape,
             exec::LineList& lines) {
  Touched touched(shape.intent != exec::Intent::kUpdate);
  if (!shape.is_in_octets) {
    for (const u32 lane : SetBits(shape.lanes))
      touched.add(addresses[lane], physical[lane], shape.bytes);
    return touched.append_to(lines);
  }
  for (u32 lane = 0; lane < kWarpSize; lane += exec::kOctet) {
    exec::for_each_piece(physical[lane], exec::kOctet * shape.bytes, kSectorBytes,
                         [&](u32 done, u32 length) {
                           touched.add(addresses[lane] + done, physical[lane] + done, length);
                         });
  }
  return touched.append_to(lines);
}

}  // namespace

Coalescer::Coalescer(SmSite& site, const SharedMemory& banks)
    : sm_(site.index), tag_banks_(site.config[kTagBanks]), banks_(banks) {}

void Coalescer::global(Trace& trace, const Lanes<u64>& addresses, const Lanes<u64>& physical,
                       exec::Shape shape) const {
  const u32 count = coalesce(addresses, physical, shape, trace.lines);
  trace.records.back().lines += count;
  if (count == 1 || shape.intent != exec::Intent::kRead) return;
  Lanes<u32> offsets;
  std::ranges::copy(physical, offsets.begin());
  trace.records.back().passes += banks_.passes_of(offsets, shape);
}

void Coalescer::range(exec::LineList& lines, u64 address, u64 physical, u32 bytes) const {
  const auto between = [](u32 first, u32 past) {
    return ((1U << past) - 1) & ~((1U << first) - 1);
  };
  exec::for_each_piece(physical, bytes, kLineBytes, [&](u32 done, u32 length) {
    const u32 start = (physical + done) % kLineBytes;
    const u32 end = start + length;
    const u32 touched = between(start / kSectorBytes, divide_up(end, kSectorBytes));
    const u32 whole = between(divide_up(start, kSectorBytes), end / kSectorBytes);
    LineAccess& access = lines.append();
    access.line = (physical + done) / kLineBytes;
    access.sectors = touched;
    access.partial = touched & ~whole;
    access.bytes = length;
    access.set_virtual_address(address + done);
  });
}

// An answer from L2 is written straight into one row of the banks, sector by sector. So a line that
// goes to several rows needs a request for each, and a sector that straddles two of a row's is
// asked for once for each half (calibrate/tensor.cu).
void Coalescer::split_copy(Trace& trace, const Lanes<u64>& from, const Lanes<u32>& to,
                           exec::LaneMask lanes) const {
  constexpr u32 kHalf = kSectorBytes / 2;
  exec::Record& record = trace.records.back();
  record.passes = 0;
  const auto key_of = [&](u32 lane) {
    const u64 partner = to[lane ^ 1] ^ to[lane];
    const bool is_whole = (from[lane] ^ from[lane ^ 1]) == kHalf && partner < kSectorBytes;
    const u32 half =
        is_whole || ((from[lane] ^ to[lane]) & kHalf) == 0 ? 0 : 1 + to[lane] / kHalf % 2;
    return (from[lane] / kLineBytes << 16 | to[lane] / kLineBytes % (1 << 14) << 2) | half;
  };
  std::array<u64, kWarpSize> keys;
  std::array<u8, kWarpSize> sectors;
  u32 count = 0;
  for (const u32 lane : SetBits(lanes)) {
    const u64 key = key_of(lane);
    u32 place = count;
    while (place != 0 && keys[place - 1] != key) --place;
    if (place == 0) {
      keys[count] = key;
      sectors[count] = 0;
      place = ++count;
    }
    sectors[place - 1] |= 1 << from[lane] % kLineBytes / kSectorBytes;
  }
  if (count == record.lines) return;

  std::array<LineAccess, kWarpSize> whole;
  LineAccess* const first = trace.lines.end() - record.lines;
  const auto whole_end = std::copy(first, trace.lines.end(), whole.begin());
  trace.lines.cut_at(first);
  for (u32 i = 0; i < count; ++i) {
    LineAccess part = *std::ranges::find(whole.begin(), whole_end, (keys[i] >> 16) * kLineBytes,
                                         &LineAccess::virtual_address);
    part.sectors = sectors[i];
    part.partial &= sectors[i];
    part.bytes = std::popcount(sectors[i]) * ((keys[i] & 3) == 0 ? kSectorBytes : kHalf);
    trace.lines.append() = part;
  }
  record.lines = count;
}

void Coalescer::texel(Trace& trace, u64 address, u64 physical) const {
  const u32 line = physical / kLineBytes;
  const std::reverse_iterator newest(trace.lines.end());
  const auto own_end = newest + trace.records.back().lines;
  const auto found = std::ranges::find(newest, own_end, line, &LineAccess::line);
  const u8 sector = 1 << physical % kLineBytes / kSectorBytes;
  if (found != own_end) {
    found->sectors |= sector;
    return;
  }
  (trace.lines.append() = {line, sector}).set_virtual_address(address);
  ++trace.records.back().lines;
}

// The hardware interleaves the lanes' stacks word by word.
void Coalescer::local(Trace& trace, u32 slot, u64 stack_bytes, const Lanes<u64>& offsets,
                      exec::Shape shape) const {
  constexpr u64 kSlotsPerSm = 256;
  constexpr u32 kWord = 4;
  const u64 base = kLocalPhysicalBase + (sm_ * kSlotsPerSm + slot) * stack_bytes * kWarpSize;
  for (u32 part = 0; part < shape.bytes; part += kWord) {
    Lanes<u64> addresses;
    Lanes<u64> physical{};
    for (const u32 lane : SetBits(shape.lanes)) {
      const u64 offset = offsets[lane] + part;
      const u64 interleaved = offset / kWord * kLineBytes + u64{lane} * kWord + offset % kWord;
      addresses[lane] = exec::kLocalWindow + interleaved;
      physical[lane] = base + interleaved;
    }
    global(trace, addresses, physical, {shape.lanes, std::min(shape.bytes, kWord), shape.intent});
  }
}

void Coalescer::shared(Trace& trace, const Lanes<u32>& offsets, exec::Shape shape) const {
  trace.records.back().passes += banks_.passes_of(offsets, shape);
}

void Coalescer::shared_octets(Trace& trace, const std::array<u32, exec::kOctets>& firsts, u32 bytes,
                              bool is_uniform) const {
  trace.records.back().passes = banks_.passes_of_octets(firsts, bytes, is_uniform);
}

// The constant cache serves one address at a time. It has lines of its own size.
void Coalescer::constant(Trace& trace, const Lanes<u64>& addresses, exec::LaneMask lanes,
                         bool is_parameter) const {
  exec::Record& record = trace.records.back();
  while (lanes != 0) {
    const u64 served = addresses[std::countr_zero(lanes)];
    for (const u32 lane : SetBits(lanes))
      lanes &= addresses[lane] == served ? ~exec::kLaneBit[lane] : ~0U;
    ++record.passes;
    const u32 line = served / ConstantCache::kLineBytes;
    if (is_parameter || (record.lines != 0 && trace.lines.back().line == line)) continue;
    trace.lines.append() = {line};
    ++record.lines;
  }
}

u32 Coalescer::passes_of(std::span<const LineAccess> lines, u32 bank_passes, u32 least, Use use,
                         Counts& counts) const {
  std::array<u16, kMostTagBanks> look_ups{};
  u32 passes = bank_passes;
  u32 bytes = 0;
  u32 sectors = 0;
  for (const LineAccess& line : lines) {
    // All pairs of bits are folded, so lines that are a power of two apart do not collide.
    u32 bank = line.line ^ line.line >> 8;
    bank ^= bank >> 4;
    bank = (bank ^ bank >> 2) & (tag_banks_ - 1);
    passes = std::max<u32>(passes, ++look_ups[bank]);
    bytes += line.bytes;
    sectors += std::popcount(line.sectors);
  }
  counts[kReplays] += passes - 1;
  passes = std::max({passes, least, divide_up(bytes, kLineBytes)});
  counts[kPasses] += passes;
  if (use == Use::kLoad || use == Use::kStore) {
    counts[use == Use::kLoad ? kLoadSectors : kStoreSectors] += sectors;
    counts[use == Use::kLoad ? kLoadExcess : kStoreExcess] +=
        sectors - std::min(sectors, divide_up(bytes, kSectorBytes));
  }
  return passes;
}

}  // namespace warpsim::timing
