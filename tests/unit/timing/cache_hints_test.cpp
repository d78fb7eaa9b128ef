// Cache hints, from the PTX to L2. calibrate/hints.cu shows the same on a real GPU.
#include "timing/memory/l1_cache.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

using exec::CachePolicy;
using exec::Eviction;

constexpr u64 kCutlassFirst = 0x12F0'0000'0000'0000;
constexpr u64 kCutlassLast = 0x14F0'0000'0000'0000;
constexpr u64 kCutlassNormal = 0x1000'0000'0000'0000;

// One thread, and an L2 of one set.
Counts counts_of(const std::string& body) {
  const Simulation simulation{
      .block = {1},
      .overrides = {"l2.slices=1", "l2.partitions=1", "l2.size=16KiB", "l2.ways=128"},
      .words = 16384};
  const Simulation::Result result = simulation.run(
      ".shared .align 128 .b8 s[256]; .shared .align 8 .b64 bar; mov.u32 %r1, 0;" + body);
  EXPECT_EQ(result.fault, "");
  return result.counts;
}

// It waits for the load before it, since the buffer holds zeros.
std::string load(const std::string& modifiers, int offset, const std::string& policy = "") {
  return fmt::format(
      "cvt.u64.u32 %rd1, %r1; add.u64 %rd1, %rd1, %out; ld.global{}.u32 %r1, [%rd1+{}]{};",
      modifiers, offset, policy.empty() ? "" : ", " + policy);
}

const std::string kUse = "st.shared.u32 [s], %r1;";

// Line 0 is read by `first`, then twice as many others as L2 holds, and then line 0 again.
Counts after_sweep(const std::string& first, const std::string& modifiers,
                   const std::string& policy = "") {
  std::string body = first;
  for (int line = 1; line <= 256; ++line) body += load(modifiers, 128 * line, policy);
  return counts_of(body + load(".cg", 0) + kUse);
}

TEST(CacheHints, LinesThatGoFirstLeaveTheOthersInL2) {
  const std::string plain = load(".cg", 0);
  EXPECT_EQ(after_sweep(plain, "").named("l2.read_hit_sectors"), 0);
  for (const char* modifier : {".cs", ".lu", ".L1::no_allocate"}) {
    const Counts counts = after_sweep(plain, modifier);
    EXPECT_EQ(counts.named("l2.read_hit_sectors"), 1) << modifier;
    EXPECT_EQ(counts.named("l2.evicted_first_lines"), 257 - 128) << modifier;
  }
  for (const u64 policy : {kCutlassFirst, kCutlassNormal}) {
    EXPECT_EQ(
        after_sweep(plain + fmt::format("mov.b64 %rd2, {};", policy), ".L2::cache_hint", "%rd2")
            .named("l2.read_hit_sectors"),
        policy == kCutlassFirst ? 1 : 0);
  }
}

TEST(CacheHints, EachKindOfAccessCanMakeItsLinePersist) {
  const std::string policy = "createpolicy.fractional.L2::evict_last.b64 %rd2;";
  const std::string bulk_load =
      "mbarrier.init.shared.b64 [bar], 1; cp.async.bulk.shared::cluster.global."
      "mbarrier::complete_tx::bytes.L2::cache_hint [s], [%out], 128, [bar], %rd2;";
  for (const std::string& access : std::vector<std::string>{
           load(".cg.L2::cache_hint", 0, "%rd2"), "prefetch.global.L2::evict_last [%out];",
           "st.global.L2::cache_hint.v2.u32 [%out+32], {%r1, %r1}, %rd2;" + load(".cg", 0),
           "cp.async.cg.shared.global.L2::cache_hint [s], [%out], 16, %rd2;",
           "cp.async.cg.shared.global.L2::cache_hint [s], [%out], 16, 8, %rd2;",
           "cp.async.bulk.prefetch.L2.global.L2::cache_hint [%out], 128, %rd2;", bulk_load}) {
    const Counts counts = after_sweep(policy + access, "");
    EXPECT_EQ(counts.named("l2.persisted_lines"), 1) << access;
    EXPECT_EQ(counts.named("l2.read_hit_sectors"), 1) << access;
  }
}

TEST(CacheHints, WithNothingSetAsideOnlyTheNewestLineOfASetPersists) {
  const std::string policy = fmt::format("mov.b64 %rd2, {};", kCutlassLast);
  const std::string own = load(".cg.L2::cache_hint", 0, "%rd2");
  const std::string other = load(".cg.L2::cache_hint", 49152, "%rd2");
  EXPECT_EQ(after_sweep(policy + other + own, "").named("l2.read_hit_sectors"), 1);
  EXPECT_EQ(after_sweep(policy + own + other, "").named("l2.read_hit_sectors"), 0);
}

TEST(CacheHints, AMissBringsAsMuchAsItsLoadSays) {
  for (const auto& [modifier, bytes] : std::map<std::string, u64>{
           {"", 64}, {".L2::64B", 64}, {".L2::128B", 128}, {".L2::256B", 256}})
    EXPECT_EQ(counts_of(load(modifier, 0) + kUse).named("dram.read_bytes"), bytes) << modifier;
}

TEST(CacheHints, NoAllocateKeepsALineOutOfL1) {
  EXPECT_EQ(counts_of(load("", 0) + load("", 4) + kUse).named("l1.load_hit_sectors"), 1);
  EXPECT_EQ(
      counts_of(load(".L1::no_allocate", 0) + load("", 4) + kUse).named("l1.load_hit_sectors"), 0);
}

TEST(CacheHints, APrefetchBringsItsLineToL2AndNothingToTheSm) {
  for (const char* level : {"L1", "L2"}) {
    const Counts counts = counts_of(fmt::format("prefetch.global.{} [%out];", level));
    EXPECT_EQ(counts.named("l2.prefetch_sectors"), 4);
    EXPECT_EQ(counts.named("dram.read_bytes"), 128);
    EXPECT_EQ(counts.named("memory.reads") + counts.named("l2.write_sectors"), 0);
  }
}

TEST(CacheHints, APrefetchOfWhatIsNotMappedDoesNothing) {
  EXPECT_EQ(counts_of("mov.u64 %rd1, 256; prefetch.global.L2 [%rd1];"
                      "cp.async.bulk.prefetch.L2.global [%rd1], 128;")
                .named("interconnect.requests"),
            0);
}

TEST(CachePolicy, IsMadeAsLibrariesSpellIt) {
  EXPECT_EQ(CachePolicy::of_fraction(Eviction::kFirst).bits, kCutlassFirst);
  EXPECT_EQ(CachePolicy::of_fraction(Eviction::kLast).bits, kCutlassLast);
}

TEST(CachePolicy, PicksAFractionOrARange) {
  const CachePolicy quarter = CachePolicy::of_fraction(Eviction::kLast, true, 0.25);
  std::map<Eviction, int> lines;
  for (u64 line = 0; line < 1000; ++line) ++lines[quarter.eviction_at(128 * line)];
  EXPECT_NEAR(lines[Eviction::kLast], 250, 5);
  EXPECT_EQ(lines[Eviction::kLast] + lines[Eviction::kFirst], 1000);

  constexpr u64 kStart = 0x7F00'0030'0000;
  const CachePolicy range = CachePolicy::of_range(Eviction::kLast, true, kStart, kMiB, 4 * kMiB);
  EXPECT_EQ(range.eviction_at(kStart + kMiB - 1), Eviction::kLast);
  EXPECT_EQ(range.eviction_at(kStart + kMiB), Eviction::kFirst);
}

TEST(AccessWindow, HoldsForAccessesInItThatHaveNoHintOfTheirOwn) {
  timing::AccessHints hints{.window = {4096, 4096, 1, Eviction::kLast, Eviction::kFirst}};
  EXPECT_EQ(hints.eviction_at(4096), Eviction::kLast);
  EXPECT_EQ(hints.eviction_at(8192), Eviction::kNormal);
  hints.named.eviction = Eviction::kFirst;
  EXPECT_EQ(hints.eviction_at(4096), Eviction::kFirst);
}

}  // namespace
}  // namespace warpsim::test
