#include "timing/memory/tlb.h"

#include <algorithm>
#include <bit>

namespace warpsim::timing {
namespace {

using config::Option;

constexpr u32 kSmallWays = 64;
constexpr u32 kLargeWays = 8;

const Option<Bytes> kPageSize{
    "tlb.page_size", "2MiB", {4 * kKiB, kGiB}, "What one translation covers"};
const Option<u32> kPagesInEntry{
    "tlb.pages_per_entry", "16", {1, 1024}, "Neighbouring pages that share an entry"};
const Option<u32> kSmallEntries{"tlb.l1_entries", "16", {1, 1 << 16}, "Of each SM's TLB"};
const Option<u32> kLargeEntries{"tlb.l2_entries", "2048", {1, 1 << 20}, "Of each GPC's TLB"};
const Option<Cycles> kMissLatency{
    "tlb.l2_latency", "11", {0, 100000}, "Cycles more if only the GPC's TLB has the page"};
const Option<Cycles> kWalkLatency{
    "tlb.walk_latency", "93", {0, 1e6}, "Cycles more again if the page table must be walked"};
const Option<double> kWalkInterval{
    "tlb.walk_interval", "5.3", {0, 10000}, "Cycles between a GPC's walks"};

const config::Constraint kGeometry{[](const config::Config& config) {
  config.require(std::has_single_bit(config[kPageSize].count), {&kPageSize},
                 "the size must be a power of two");
  for (const auto& [key, ways] :
       {std::pair(&kSmallEntries, kSmallWays), std::pair(&kLargeEntries, kLargeWays)}) {
    config.require(config[*key] < ways || config[*key] % ways == 0, {key},
                   "a TLB of more than " + std::to_string(ways) + " entries has sets of so many");
  }
}};

const Counter kMisses{"tlb.l1_misses", "requests", "Whose page was not in their SM's TLB"};
const Counter kWalks{"tlb.walks", "requests", "Whose page was not in their GPC's TLB either"};
const Counter kWalkCycles{"tlb.walk_cycles", "request cycles",
                          "For which those waited for the page table"};

}  // namespace

bool Tlbs::Level::misses(u32 number) {
  u32* const set = &entries_[std::size_t{number % sets_} * ways_];
  if (set[0] == number + 1) return false;
  u32* const found = std::find(set, set + ways_ - 1, number + 1);
  const bool is_miss = *found != number + 1 && *found != 0;
  std::move_backward(set, found, found + 1);
  set[0] = number + 1;
  return is_miss;
}

Tlbs::Tlbs(GpcSite& site, u32 first_sm, u32 sms)
    : site_(site),
      first_sm_(first_sm),
      reach_(site.config[kPageSize].count * site.config[kPagesInEntry]),
      miss_latency_(site.config[kMissLatency]),
      walk_latency_(site.config[kWalkLatency]),
      walk_interval_(Ticks::of(site.config[kWalkInterval])),
      small_(sms, Level(site.config[kSmallEntries], kSmallWays)),
      large_(site.config[kLargeEntries], kLargeWays) {}

void Tlbs::restart(u64 bytes) {
  can_miss_ = bytes > small_[0].size() * reach_;
  can_walk_ = can_miss_ && bytes > large_.size() * reach_;
  if (can_miss_) std::ranges::for_each(small_, &Level::clear);
  if (can_walk_) large_.clear();
}

Cycle Tlbs::translate(Cycle now, const Request& request) {
  const auto number = static_cast<u32>(u64{request.access.line} * exec::kLineBytes / reach_);
  if (!small_[request.sender - first_sm_].misses(number)) return now;
  Counts& counts = site_.counts(request.grid);
  ++counts[kMisses];
  const Cycle asked = now + miss_latency_;
  if (!can_walk_ || !large_.misses(number)) return asked;
  const Cycle walked = walker_.reserve(asked, walk_interval_) + walk_latency_;
  ++counts[kWalks];
  counts[kWalkCycles] += (walked - asked).count;
  return walked;
}

}  // namespace warpsim::timing
