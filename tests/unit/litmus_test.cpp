// Generated tests of the memory model. A writer changes a word and releases a flag; a reader
// acquires the flag and must then see the word.
#include <random>

#include "unit/simulation.h"

namespace warpsim::test {
namespace {

enum class Who : u8 { kLanes, kWarps, kBlocksOfCluster, kBlocks };
// In a cluster, shared memory is the writer's or the reader's.
enum class Place : u8 { kGlobal, kGeneric, kWriters, kReaders };

// In these, $S stands for the scope and $P for the space. %r1 is the round, which counts from 1.
constexpr const char* kWrites[] = {"st$P.u32 [%rd1], %r1;",
                                   "st.volatile$P.u32 [%rd1], %r1;",
                                   "st.relaxed$S$P.u32 [%rd1], %r1;",
                                   "st$P.v4.u32 [%rd1], {%r1, %r1, %r1, %r1};",
                                   "red$P.add.u32 [%rd1], 1;",
                                   "atom$P.exch.b32 %r9, [%rd1], %r1; add.u32 %r10, %r10, %r9;"};
constexpr const char* kReleases[] = {
    "st.release$S$P.u32 [%rd2], %r1;", "red.release$S$P.add.u32 [%rd2], 1;",
    "atom.acq_rel$S$P.exch.b32 %r9, [%rd2], %r1; add.u32 %r10, %r10, %r9;",
    "fence.acq_rel$S; st.relaxed$S$P.u32 [%rd2], %r1;",
    "fence.sc$S; st.volatile$P.u32 [%rd2], %r1;"};
constexpr const char* kAcquires[] = {"ld.acquire$S$P.u32 %r2, [%rd2];",
                                     "atom.acquire$S$P.or.b32 %r2, [%rd2], 0;",
                                     "ld.relaxed$S$P.u32 %r2, [%rd2]; fence.acq_rel$S;"};
constexpr const char* kReads[] = {"ld$P.u32 %r3, [%rd1];", "ld.relaxed$S$P.u32 %r3, [%rd1];",
                                  "atom$P.or.b32 %r3, [%rd1], 0;"};
constexpr const char* kScopes[] = {".cta", ".cluster", ".gpu", ".sys"};
constexpr u32 kRounds = 6;

struct Litmus {
  Who who;
  u32 scope;
  Place data;
  Place flag;
  u32 write;
  u32 release;
  u32 acquire;
  u32 read;
  bool is_relayed;  // another warp of the writer's block releases, after a barrier

  [[nodiscard]] bool is_possible() const {
    const auto fits = [this](Place place) {
      return place <= Place::kGeneric || who == Who::kBlocksOfCluster ||
             (who != Who::kBlocks && place == Place::kWriters);
    };
    const u32 least_scope = who == Who::kBlocks ? 2 : who == Who::kBlocksOfCluster ? 1 : 0;
    return scope >= least_scope && fits(data) && fits(flag) &&
           (!is_relayed || who >= Who::kBlocksOfCluster);
  }

  [[nodiscard]] std::string spelled(std::string text, Place place) const {
    const char* space = place == Place::kGlobal        ? ".global"
                        : place == Place::kGeneric     ? ""
                        : who == Who::kBlocksOfCluster ? ".shared::cluster"
                                                       : ".shared";
    for (std::size_t at = 0; (at = text.find('$')) != text.npos;)
      text.replace(at, 2, text[at + 1] == 'S' ? kScopes[scope] : space);
    return text + '\n';
  }

  [[nodiscard]] std::string address(const char* target, Place place, u32 offset) const {
    if (place <= Place::kGeneric)
      return fmt::format("add.u64 {}, %out, {};\n", target, 4096 + 8 * offset);
    std::string text = fmt::format("mov.u64 {}, room + {};\n", target, offset);
    if (who != Who::kBlocksOfCluster) return text;
    return text + fmt::format("mapa.shared::cluster.u64 {0}, {0}, {1};\n", target,
                              place == Place::kReaders ? 1 : 0);
  }

  // Word 0 counts the reads that saw the round, and word 64 is the reader's answer to each.
  [[nodiscard]] std::string body() const {
    const u32 reader = who == Who::kLanes ? 1 : who == Who::kWarps ? 32 : 64;
    const std::string meet = who == Who::kBlocksOfCluster
                                 ? "barrier.cluster.arrive; barrier.cluster.wait;\n"
                                 : "barrier.sync 0;\n";
    const std::string next_round =
        fmt::format("add.u32 %r1, %r1, 1; setp.le.u32 %p1, %r1, {};", kRounds);
    const std::string await_answer =
        "{ wait: ld.acquire.gpu.u32 %r4, [%out+256]; setp.ne.u32 %p1, %r4, %r1; @%p1 bra wait; }\n";
    const std::string relay = is_relayed ? "barrier.sync 1, 64;\n" : "";
    return ".shared .align 16 .b8 room[256];\n" + address("%rd1", data, 0) +
           address("%rd2", flag, 128) +
           "mov.u64 %rd3, room; st.shared.u32 [%rd3], 0; st.shared.u32 [%rd3+128], 0;\n" + meet +
           "mov.u32 %r0, %ctaid.x; mad.lo.u32 %r0, %r0, 64, %t; mov.u32 %r1, 1; mov.u32 %r10, "
           "0;\n" +
           fmt::format(
               "setp.eq.u32 %p0, %r0, {}; @%p0 bra reader; setp.eq.u32 %p0, %r0, 0; @%p0 bra "
               "writer;\n",
               reader) +
           fmt::format("setp.eq.u32 %p0, %r0, {}; @%p0 bra relay; bra end;\n",
                       is_relayed ? 32 : 0) +
           "writer:\n" + spelled(kWrites[write], data) +
           (is_relayed ? relay : spelled(kReleases[release], flag)) + await_answer + next_round +
           "@%p1 bra writer; bra end;\n" + "relay:\n" + relay + spelled(kReleases[release], flag) +
           next_round + "@%p1 bra relay; bra end;\n" + "reader:\n" +
           spelled(kAcquires[acquire], flag) + "setp.ne.u32 %p1, %r2, %r1; @%p1 bra reader;\n" +
           spelled(kReads[read], data) +
           "setp.eq.u32 %p1, %r3, %r1; @%p1 red.add.u32 [%out], 1; st.release.gpu.u32 [%out+256], "
           "%r1;\n" +
           next_round + "@%p1 bra reader;\n" +
           // Shared memory must outlast the other block's use of it.
           "end: setp.ne.u32 %p0, %r10, 0; @%p0 st.u32 [%out+512], %r10;\n" +
           fmt::format("setp.eq.u32 %p0, %t, 0; @!%p0 exit; mov.u32 %r1, {};\n", kRounds) +
           await_answer;
  }
};

std::vector<Litmus> all_litmus_tests() {
  std::vector<Litmus> all;
  constexpr u32 kCount = 4 * 4 * 4 * 4 * std::size(kWrites) * std::size(kReleases) *
                         std::size(kAcquires) * std::size(kReads) * 2;
  for (u32 number = 0; number < kCount; ++number) {
    auto next = [rest = number](u32 base) mutable {
      return std::exchange(rest, rest / base) % base;
    };
    const Litmus litmus{static_cast<Who>(next(4)),
                        next(4),
                        static_cast<Place>(next(4)),
                        static_cast<Place>(next(4)),
                        next(std::size(kWrites)),
                        next(std::size(kReleases)),
                        next(std::size(kAcquires)),
                        next(std::size(kReads)),
                        next(2) != 0};
    if (litmus.is_possible()) all.push_back(litmus);
  }
  return all;
}

// The window's length, the latencies and the host's threads all vary.
const Simulation kMachines[] = {
    {.gpu = "h100"},
    {.threads = 2, .gpu = "h200"},
    {.overrides = {"interconnect.latency=400"}},
    {.overrides = {"interconnect.latency=400", "sm.fence_latency=1"}, .steps_in_reverse = true},
    {.overrides = {"interconnect.latency=4", "l2.latency=4"}, .threads = 3},
    {.is_timed = false},
    {.is_timed = false, .threads = 2}};

void expect_order(const Litmus& litmus, Simulation machine) {
  machine.overrides.insert(machine.overrides.end(), {"sm.count=4", "l2.size=5MiB"});
  machine.block = {64};
  machine.grid = {litmus.who >= Who::kBlocksOfCluster ? 2U : 1U};
  machine.cluster = {litmus.who == Who::kBlocksOfCluster ? 2U : 1U};
  const Simulation::Result result = machine.run(litmus.body());
  ASSERT_EQ(result.memory[0], kRounds)
      << result.fault << "\non " << machine.gpu << " with " << machine.overrides[0]
      << (machine.is_timed ? "" : ", functional") << ":\n"
      << litmus.body();
}

TEST(Litmus, AReleaseOrdersWhatCameBeforeIt) {
  const std::vector<Litmus> all = all_litmus_tests();
  std::mt19937 random(1);
  for (u32 i = 0; i < 40; ++i) {
    const Litmus litmus = all[random() % all.size()];
    for (const Simulation& machine : kMachines)
      ASSERT_NO_FATAL_FAILURE(expect_order(litmus, machine));
  }
}

// Each test runs on one machine, which the seed picks.
TEST(LitmusHeavy, EveryReleaseOrdersWhatCameBeforeIt) {
  std::mt19937 random(2);
  for (const Litmus& litmus : all_litmus_tests())
    ASSERT_NO_FATAL_FAILURE(expect_order(litmus, kMachines[random() % std::size(kMachines)]));
}

TEST(Litmus, ABlocksReleaseOrdersAnEarlierAtomic) {
  for (const u32 write : {1, 4}) {
    for (const u32 release : {0, 1, 2}) {
      expect_order({Who::kWarps, 0, Place::kGlobal, Place::kWriters, write, release, 0, 0, false},
                   kMachines[0]);
      expect_order(
          {Who::kBlocksOfCluster, 1, Place::kGlobal, Place::kReaders, 0, release, 0, 0, true},
          kMachines[3]);
    }
  }
}

// Even blocks store a number in both halves of a vector, and odd ones count how often they differ.
TEST(Litmus, AVectorIsNeverSeenInHalves) {
  for (const char* strength : {"", ".relaxed.gpu"}) {
    const std::string body = fmt::format(R"(
        mov.u32 %r0, %ctaid.x; and.b32 %r0, %r0, 1; setp.eq.u32 %p0, %r0, 0; mov.u64 %rd1, 0;
        again: add.u64 %rd1, %rd1, 1;
        @%p0 st{0}.global.v2.u64 [%out+1024], {{%rd1, %rd1}};
        ld{1}.global.v2.u64 {{%rd2, %rd3}}, [%out+1024];
        setp.ne.u64 %p1, %rd2, %rd3; @%p1 red.global.add.u32 [%out], 1;
        setp.lt.u64 %p1, %rd1, 20000; @%p1 bra again;)",
                                         strength, *strength == '\0' ? ".cg" : strength);
    const Simulation simulation{.grid = {8}, .block = {1}, .is_timed = false, .threads = 2};
    const Simulation::Result result = simulation.run(body);
    EXPECT_EQ(result.memory[0], 0) << strength;
    EXPECT_EQ(result.memory[256], 20000) << result.fault;
  }
}

}  // namespace
}  // namespace warpsim::test
