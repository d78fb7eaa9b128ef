// Loads and stores take a quicker way where their lanes lie in a pattern. These tests put lanes in
// and around such patterns, and check each byte that moves.
#include <fmt/format.h>

#include <cstring>
#include <random>

#include "unit/simulation.h"

namespace warpsim::test {
namespace {

struct Element {
  std::string_view type;
  u32 bytes;
  std::string_view registers;
};

constexpr Element kElements[] = {{"u8", 1, "%r9"},
                                 {"s16", 2, "%r9"},
                                 {"u32", 4, "%r9"},
                                 {"v2.u16", 4, "{%r9, %r10}"},
                                 {"u64", 8, "%rd9"},
                                 {"v2.u32", 8, "{%r9, %r10}"},
                                 {"v4.u32", 16, "{%r9, %r10, %r11, %r12}"},
                                 {"v2.u64", 16, "{%rd9, %rd10}"}};

// Where a lane is, in elements.
struct Pattern {
  u32 start, per_octet, per_lane, stray_lane;

  static Pattern any(std::mt19937& random, bool may_overlap) {
    const auto below = [&](u32 limit) -> u32 { return random() % limit; };
    if (may_overlap)
      return {below(9), below(3) == 0 ? 8 : below(17), below(4) / 2 + below(9) / 8, below(128)};
    return {below(9), below(2) == 0 ? 8 : 8 + below(9), 1, below(128)};
  }
  [[nodiscard]] u32 of(u32 lane) const {
    return lane == stray_lane ? 100 : start + lane / 8 * per_octet + lane % 8 * per_lane;
  }
  // Leaves the lane's byte offset in %r1.
  [[nodiscard]] std::string code(u32 bytes) const {
    return fmt::format(
        "shr.u32 %r1, %t, 3; and.b32 %r2, %t, 7; mad.lo.u32 %r1, %r1, {}, {};"
        "mad.lo.u32 %r1, %r2, {}, %r1; setp.eq.u32 %p1, %t, {}; selp.u32 %r1, 100, %r1, %p1;"
        "mul.lo.u32 %r1, %r1, {}; cvt.u64.u32 %rd1, %r1; add.u64 %rd1, %rd1, %out;"
        "mov.u32 %r2, tile; add.u32 %r1, %r1, %r2;\n",
        per_octet, start, per_lane, stray_lane, bytes);
  }
};

// Both memories get 2 KiB of known words. Each lane then copies an element to the 2 KiB after
// those.
constexpr u32 kHalf = 2048;
constexpr u32 kMixer = 0x9E3779B1;

std::string copying_kernel(const Element& element, bool is_shared, const Pattern& from,
                           const Pattern& to) {
  const auto for_each_word = [](u32 first, std::string_view body) {
    return fmt::format(
        "mad.lo.u32 %r3, %t, 4, {0}; loop{0}: cvt.u64.u32 %rd2, %r3; add.u64 %rd2, %rd2, %out;"
        "mov.u32 %r4, tile; add.u32 %r4, %r4, %r3; {1} add.u32 %r3, %r3, 128;"
        "setp.lt.u32 %p2, %r3, {2}; @%p2 bra loop{0}; bar.sync 0;\n",
        first, body, first + kHalf);
  };
  const std::string_view space = is_shared ? "shared" : "global";
  const std::string_view base = is_shared ? "%r1" : "%rd1";
  std::string code = ".shared .align 16 .b8 tile[4096];\n";
  code += for_each_word(0, fmt::format("mul.lo.u32 %r5, %r3, {}; st.global.u32 [%rd2], %r5;"
                                       "st.shared.u32 [%r4], %r5;",
                                       kMixer));
  code += from.code(element.bytes);
  code += fmt::format("ld.{}.{} {}, [{}];\n", space, element.type, element.registers, base);
  code += to.code(element.bytes);
  code += fmt::format("st.{}.{} [{}+{}], {}; bar.sync 0;\n", space, element.type, base, kHalf,
                      element.registers);
  if (is_shared)
    code += for_each_word(kHalf, "ld.shared.u32 %r5, [%r4]; st.global.u32 [%rd2], %r5;");
  return code;
}

TEST(AccessPatterns, EachLaneMovesItsOwnBytes) {
  std::mt19937 random(1);
  const std::vector<exec::Simd> backends = exec::available_simd();
  for (int turn = 0; turn < 400; ++turn) {
    const Element& element = kElements[turn % std::size(kElements)];
    const Pattern from = Pattern::any(random, true);
    const Pattern to = Pattern::any(random, false);
    std::vector<u32> expected(2 * kHalf / 4);
    for (u32 word = 0; word < kHalf / 4; ++word) expected[word] = 4 * word * kMixer;
    auto* const bytes = reinterpret_cast<std::byte*>(expected.data());
    for (u32 lane = 0; lane < exec::kWarpSize; ++lane) {
      std::memcpy(&bytes[kHalf + to.of(lane) * element.bytes],
                  &bytes[std::size_t{from.of(lane)} * element.bytes], element.bytes);
    }
    const std::string code = copying_kernel(element, random() % 2 == 0, from, to);
    const Simulation simulation{.overrides = {"sm.count=1"},
                                .is_timed = random() % 2 == 0,
                                .simd = backends[random() % backends.size()],
                                .words = 2 * kHalf / 4};
    const Simulation::Result result = simulation.run(code);
    ASSERT_EQ(result.fault, "") << code;
    ASSERT_EQ(result.memory, expected) << code;
  }
}

TEST(AccessPatterns, AnOctetThatEndsBeyondSharedMemoryFaults) {
  const auto fault_at = [](u32 start) {
    return Simulation{.is_timed = false}
        .run(fmt::format(
            "mad.lo.u32 %r1, %t, 4, {}; ld.shared.u32 %r2, [%r1]; st.global.u32 [%out], %r2;",
            start))
        .fault;
  };
  // A block has the 1 KiB that the system reserves.
  EXPECT_EQ(fault_at(1024 - 128), "");
  EXPECT_THAT(fault_at(1024 - 124), HasSubstr("out-of-range shared"));
  EXPECT_THAT(fault_at(2), HasSubstr("misaligned"));
}

}  // namespace
}  // namespace warpsim::test
