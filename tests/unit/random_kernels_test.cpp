// Seeded random kernels give one result, whatever the passes, the mode and the back end.
#include <random>

#include "base/text.h"
#include "config/reader.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

// Each thread has 16 words of global memory and 4 of shared memory to itself.
class KernelWriter {
 public:
  explicit KernelWriter(u32 seed) : random_(seed) {}

  std::string write() {
    text_ =
        ".shared .align 16 .b8 s[1280]; mul.wide.u32 %rd0, %t, 64; add.u64 %rd0, %out, %rd0;"
        "mov.u32 %r31, s; mad.lo.u32 %r31, %t, 16, %r31;";
    for (u32 i = 0; i < kVariables; ++i)
      text_ += fmt::format("mad.lo.u32 %r{}, %t, {}, {};", i, random_(), i);
    statements(12, 0);
    for (u32 i = 0; i < kVariables; ++i)
      text_ += fmt::format("st.global.u32 [%rd0+{}], %r{};", 32 + 4 * i, i);
    return text_;
  }

 private:
  static constexpr u32 kVariables = 8;

  u32 below(u32 bound) { return random_() % bound; }
  std::string variable() { return fmt::format("%r{}", below(kVariables)); }
  std::string value() { return below(4) == 0 ? std::to_string(below(40)) : variable(); }

  // In `pattern`, $d is a variable, $v a value, $o an offset and $g perhaps a guard.
  void expand(std::string_view pattern) {
    text_ += "{.reg .b32 t, u; .reg .b64 w;";
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] != '$') {
        text_ += pattern[i];
        continue;
      }
      const char kind = pattern[++i];
      text_ += kind == 'd'     ? variable()
               : kind == 'v'   ? value()
               : kind == 'o'   ? std::to_string(4 * below(4))
               : below(3) == 0 ? fmt::format("@%p{}", below(3))
                               : "";
    }
    text_ += "}\n";
  }

  void statements(u32 count, u32 depth) {
    static constexpr std::string_view kPatterns[] = {
        "$g add.s32 $d, $v, $v;",
        "$g mov.u32 $d, $v;",
        "mov.u32 t, $d; mov.u32 $d, $v; mov.u32 $d, t;",
        "shl.b32 t, $d, 3; $g xor.b32 $d, $v, 5; add.s32 $d, t, $v;",
        "mul.lo.s32 t, $d, $v; add.s32 u, $v, t; add.s32 $d, u, $v;",
        "and.b32 t, $d, $v; or.b32 $d, t, $v;",
        "setp.lt.s32 %p0, $d, $v;",
        "and.b32 t, $d, 4; setp.eq.u32 %p1|%p2, t, 0;",
        "selp.b32 $d, $v, $v, %p1;",
        "$g st.global.u32 [%rd0+$o], $d;",
        "$g ld.global.u32 $d, [%rd0+$o];",
        "and.b32 t, $d, 7; cvt.s64.s32 w, t; shl.b64 w, w, 2; add.s64 w, %rd0, w; ld.u32 $d, [w];",
        "$g st.shared.u32 [%r31+$o], $d;",
        "ld.shared.u32 t, [%r31]; ld.shared.u32 u, [%r31+4]; sub.s32 $d, t, u;",
        "atom.global.add.u32 t, [%rd0+$o], $d;",
        "$g atom.global.exch.b32 $d, [%rd0+$o], $v;",
        "cvt.rn.f32.s32 t, $d; div.rz.f32 u, t, 0f40400000; cvt.rzi.s32.f32 $d, u;",
        "xor.b32 t, %t, 9; xor.b32 u, %t, 9; mad.lo.u32 $d, t, u, $v;",
        R"(ld.global.u32 t, [%rd0]; $g st.global.u32 [%rd0+$o], $d;
           ld.global.u32 u, [%rd0]; add.s32 $d, t, u;)",
        "rem.u32 $d, $d, $v;"};
    while (count-- > 0) {
      const u32 choice = below(depth < 3 ? 11 : 7);
      const u32 label = labels_++;
      if (choice < 7) {
        expand(kPatterns[below(std::size(kPatterns))]);
      } else if (choice < 9) {
        text_ += fmt::format("@%p{} bra else{};", below(3), label);
        statements(1 + below(3), depth + 1);
        text_ += fmt::format("{1} bra end{0}; else{0}:", label, below(4) == 0 ? "@%p0" : "");
        statements(below(3), depth + 1);
        text_ += fmt::format("end{}:", label);
      } else if (choice == 9) {
        counted_loop(label, depth);
      } else {
        text_ += fmt::format(
            "and.b32 %r{1}, {2}, 3; top{0}: sub.s32 %r{1}, %r{1}, 1; setp.ge.s32 %p{3}, %r{1}, 0;",
            label, 20 + depth, variable(), 4 + depth);
        statements(2, depth + 1);
        text_ += fmt::format("@!%p{1} bra end{0}; @%p{2} bra top{0};", label, 4 + depth, below(3));
        statements(2, depth + 1);
        text_ += fmt::format("bra top{0}; end{0}:", label);
      }
    }
  }

  // Its counter, a word or a wide one, may cross zero or start beyond its bound.
  void counted_loop(u32 label, u32 depth) {
    const bool is_wide = below(4) == 0;
    const s32 step = (1 + static_cast<s32>(below(3))) * (below(2) == 0 ? 1 : -1);
    const u32 first = below(2) == 0 ? 100 : below(4);
    const std::string type = fmt::format("{}{}", first == 100 ? 'u' : 's', is_wide ? 64 : 32);
    static constexpr std::string_view kRelations[] = {"lt", "le", "gt", "ge"};
    const bool is_exact = below(3) == 0;
    text_ +=
        fmt::format("{{.reg .{0} i, n; .reg .b32 k; .reg .pred p; mov.{0} i, {1};", type, first);
    text_ += below(2) == 0 ? fmt::format("mov.u32 k, {};", below(12))
                           : fmt::format("and.b32 k, {}, 7;", variable());
    text_ += fmt::format("add.s32 k, k, {0}; cvt.{1}.s32 n, k; mad.lo.{1} n, n, {2}, i;",
                         is_exact ? 1 : -1, type, step);
    text_ += fmt::format("top{0}: cvt.u32.{1} k, i; mad.lo.s32 k, k, 5, {2}; xor.b32 {3}, {4}, k;",
                         label, type, value(), variable(), variable());
    statements(1 + below(2), depth + 2);
    text_ += fmt::format(
        "add.{0} i, i, {1}; setp.{2}.{0} p, i, n; @p bra top{3}; cvt.u32.{0} {4}, i;}}", type, step,
        is_exact ? "ne" : kRelations[(step < 0 ? 2 : 0) + below(2)], label, variable());
  }

  std::mt19937 random_;
  std::string text_;
  u32 labels_ = 0;
};

TEST(RandomKernels, GiveOneResultWhateverThePassesTheModeAndTheBackEnd) {
  std::vector<std::string> switches;
  const config::Config config = config::read_gpu("h100");
  for (const auto& [name, entry] : config.entries()) {
    if (name.starts_with("lower.") && std::holds_alternative<bool>(entry.value))
      switches.push_back(std::string(name) + "=off");
  }
  const std::vector<exec::Simd> back_ends = exec::available_simd();
  for (u32 seed = 0; seed < 150; ++seed) {
    const std::string kernel = KernelWriter(seed).write();
    Simulation simulation{.block = {80}, .overrides = switches, .is_timed = false};
    const auto plain = simulation.run(kernel);
    ASSERT_EQ(plain.fault, "");
    simulation.overrides = {switches[seed % switches.size()]};
    ASSERT_TRUE(simulation.run(kernel).memory == plain.memory) << "seed " << seed << "\n" << kernel;
    simulation.overrides = {"sm.count=1", "l2.size=1MiB"};
    simulation.simd = back_ends[seed % back_ends.size()];
    const auto functional = simulation.run(kernel);
    simulation.is_timed = true;
    simulation.resources = ptx::Resources{16 + seed % 32, seed % 4 * 8};
    const auto timed = simulation.run(kernel);
    ASSERT_TRUE(functional.memory == plain.memory && timed.memory == plain.memory)
        << "seed " << seed << "\n"
        << kernel;
    ASSERT_EQ(functional.counts[exec::kPtxThreadInstructions],
              plain.counts[exec::kPtxThreadInstructions])
        << "seed " << seed;
    ASSERT_EQ(timed.counts[exec::kPtxInstructions], functional.counts[exec::kPtxInstructions])
        << "seed " << seed;
  }
}

TEST(RandomConfigs, RunToTheEndIfTheyAreAccepted) {
  const config::Config h100 = config::read_gpu("h100");
  const std::vector<std::string> values{"0",   "1",    "2",    "3",        "7",    "32",
                                        "128", "1000", "4096", "in_order", "fifo", "round_robin"};
  const std::string kernel = KernelWriter(1).write();
  const auto expected = Simulation{.block = {32}, .is_timed = false}.run(kernel);
  std::mt19937 random(1);
  for (u32 round = 0; round < 40; ++round) {
    Simulation simulation{.overrides = {"sm.count=2", "l2.size=1MiB"}};
    for (const auto& [name, entry] : h100.entries()) {
      if (random() % 4 != 0 || name == "sm.count") continue;
      simulation.overrides.push_back(std::string(name) + "=" + values[random() % values.size()]);
      if (error_of([&] { config::read_gpu("h100", simulation.overrides); }) != "no error")
        simulation.overrides.pop_back();
    }
    ASSERT_TRUE(simulation.run(kernel).memory == expected.memory)
        << joined(simulation.overrides, " ");
  }
}

}  // namespace
}  // namespace warpsim::test
