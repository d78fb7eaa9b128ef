// Each pass: PTX in, text out.
#include "lower/lower.h"

#include "base/text.h"
#include "config/reader.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

using testing::MatchesRegex;

struct Lowering {
  std::optional<ptx::Resources> resources{};
  std::vector<std::string> overrides{};

  // The opcodes after a pass, each with the machine instructions that it costs unless that is one.
  [[nodiscard]] std::string opcodes(const std::string& body, const std::string& pass) const {
    const config::Config config = config::read_gpu("h100", overrides);
    const ptx::Module module = ptx::parse(kernel_around(body), "test.ptx");
    const lower::Request request{module, module.functions[0], config, {}, resources};
    std::vector<std::string> all;
    for (const std::string& line : split(lower::lower_to_text(request, pass), '\n')) {
      const std::size_t comment = line.find("// issues ");
      if (comment == std::string::npos) continue;
      const std::vector<std::string> words = split(trimmed(line), ' ');
      const int issues = std::stoi(line.substr(comment + 10));
      all.push_back(words[words[0][0] == '@' ? 1 : 0] +
                    (issues == 1 ? "" : fmt::format("*{}", issues)));
    }
    return joined(all, " ");
  }
};

std::string opcodes(const std::string& body, const std::string& pass) {
  return Lowering{}.opcodes(body, pass);
}

std::string summing_loop(const std::string& bound, const std::string& pragma = "") {
  return "mov.u32 %r1, 0; mov.u32 %r2, 0; mov.u64 %rd1, %out; top:" + pragma +
         "ld.global.u32 %r3, [%rd1]; xor.b32 %r2, %r2, %r3; add.s64 %rd1, %rd1, 4;"
         "add.s32 %r1, %r1, 1; setp.lt.s32 %p1, %r1, " +
         bound + "; @%p1 bra top; st.global.u32 [%out], %r2;";
}

TEST(OrderBlocks, PutsAJoinAfterBothSidesAndAnExitAfterItsLoop) {
  const std::string text = lowered(
      "@%p1 bra loop; st.u32 [%out], 1; join: st.u32 [%out], 4; ret;"
      "loop: @%p2 bra more; st.u32 [%out], 3; bra join; more: st.u32 [%out], 2; bra loop;",
      "split_registers");
  EXPECT_THAT(text, MatchesRegex(".*, 1\n.*, 2\n.*, 3\n.*, 4\n.*"));
}

TEST(PropagateCopies, LeavesParametersAndFoldedNumbersAsOperands) {
  EXPECT_EQ(lowered("cvta.to.global.u64 %rd1, %out; mov.u32 %r1, 6; mul.lo.s32 %r2, %r1, 7; "
                    "st.global.u32 [%rd1], %r2;",
                    "remove_dead_code"),
            "st.global.u32 [param[0]], 42\nexit\n");
}

TEST(PropagateCopies, ReadsAParameterThroughItsAddress) {
  EXPECT_EQ(lowered("mov.u64 %rd1, buffer; ld.param.v2.u32 {%r1, %r2}, [%rd1];"
                    "st.global.v2.u32 [%out], {%r2, %r1};",
                    "remove_dead_code"),
            "st.global.v2.u32 [param[0]], param[4], param[0]\nexit\n");
}

TEST(PropagateCopies, GivesEachVariableItsFirstNumberDirectly) {
  EXPECT_THAT(lowered("mov.u32 %r1, 5; mov.u32 %r2, %r1; top: add.u32 %r1, %r1, %r2;"
                      "popc.b32 %r2, %r1; setp.lt.u32 %p1, %r1, %t; @%p1 bra top;",
                      "allocate_registers"),
              MatchesRegex(".*mov.u32 r., 5\nmov.u32 r., 5\n.*"));
}

TEST(RemoveDeadCode, MakesAReductionOfAnAtomicWhoseResultIsUnused) {
  EXPECT_EQ(lowered("atom.global.add.u32 %r1, [%out], 1; add.u32 %r2, %r1, 1;", "remove_dead_code"),
            "red.global.add.u32 [param[0]], 1\nexit\n");
}

TEST(FuseMultiplyAdd, FusesOnlyWhatPtxasWould) {
  const auto fuses = [](const std::string& middle) {
    return lowered("ld.v2.f32 {%f1, %f2}, [%out];" + middle + "st.v2.f32 [%out], {%f4, %f5};",
                   "fuse_multiply_add")
               .find("fma.rn") != std::string::npos;
  };
  EXPECT_TRUE(fuses("mul.f32 %f3, %f1, %f2; sub.f32 %f4, %f1, %f3; add.f32 %f5, %f3, %f2;"));
  EXPECT_FALSE(fuses("mul.rn.f32 %f3, %f1, %f2; add.f32 %f4, %f1, %f3;"));
  EXPECT_FALSE(fuses("mul.ftz.f32 %f3, %f1, %f2; add.f32 %f4, %f1, %f3;"));
  EXPECT_FALSE(fuses("mul.f32 %f5, %f1, %f2; add.f32 %f4, %f1, %f5;"));
}

TEST(FoldIntegers, MakesOneInstructionOfAnArrayIndex) {
  EXPECT_EQ(lowered("cvt.s64.s32 %rd1, %t; shl.b64 %rd2, %rd1, 2; add.s64 %rd3, %out, %rd2; "
                    "add.s64 %rd4, %rd3, 16; st.global.u32 [%rd4+4], 0;",
                    "allocate_registers"),
            "%tid.x r0\nmad.wide.s32 d0, r0, 4, param[0]\nst.global.u32 [d0+20], 0\nexit\n");
}

TEST(PredicateBranches, GuardsAShortSideAndExitsEarly) {
  EXPECT_EQ(lowered("setp.eq.u32 %p1, %t, 0; @%p1 bra skip; st.global.u32 [%out], 1; skip: @!%p1 "
                    "bra end; bar.sync 0; end: ret;",
                    "allocate_registers"),
            "%tid.x r0\nsetp.eq.u32 p0, r0, 0\n@!p0 st.global.u32 [param[0]], 1\n@!p0 "
            "exit\nB1:\nbar.sync 0, 0\nexit\n");
}

TEST(JoinTests, BranchesOnceOnTwoShortTests) {
  const auto body = [](const std::string& first, const std::string& way) {
    return "setp.lt.u32 %p1, %t, 8; @" + first + " bra " + way +
           "; and.b32 %r1, %t, 1; setp.eq.u32 %p2, %r1, 0; @%p2 bra no;"
           "yes: div.s32 %r2, 100, %t; mad.wide.u32 %rd1, %t, 4, %out; st.u32 [%rd1], %r2;"
           "no: st.u32 [%out+256], 1;";
  };
  for (const char* first : {"%p1", "!%p1"}) {
    for (const char* way : {"yes", "no"}) {
      EXPECT_EQ(std::ranges::count(split(opcodes(body(first, way), "join_tests"), ' '), "bra"), 1);
      const auto run = [&](const std::string& setting) {
        const auto result =
            Simulation{.overrides = {"lower.join_tests=" + setting}}.run(body(first, way));
        return std::pair(result.memory, result.counts[exec::kPtxThreadInstructions]);
      };
      EXPECT_EQ(run("on"), run("off"));
    }
  }
}

TEST(MergeSharedLoads, MergesOnlyWhatIsAlignedAndUndisturbed) {
  const auto merged = [](int shift, const std::string& between) {
    return lowered("shl.b32 %r1, %t, " + std::to_string(shift) +
                       "; ld.shared.u32 %r2, [%r1]; ld.shared.u32 %r3, [%r1+4];" + between +
                       "ld.shared.u32 %r4, [%r1+12]; ld.shared.u32 %r5, [%r1+8]; st.global.v4.u32 "
                       "[%out], {%r2, %r3, %r4, %r5};",
                   "merge_shared_loads");
  };
  EXPECT_THAT(merged(4, ""), HasSubstr("ld.shared.v4"));
  EXPECT_THAT(merged(3, ""),
              testing::AllOf(HasSubstr("ld.shared.v2"), Not(HasSubstr("ld.shared.v4"))));
  EXPECT_THAT(merged(4, "st.shared.u32 [%t], 0;"), Not(HasSubstr("ld.shared.v4")));
  EXPECT_THAT(merged(2, ""), Not(HasSubstr("ld.shared.v")));
}

TEST(Schedule, HoistsALoadOverASharedStoreButNotOverAGlobalOne) {
  const auto order = [](const std::string& space) {
    return lowered("ld.global.u32 %r1, [%out]; st." + space +
                       ".u32 [8], %r1; ld.global.u32 %r2, [%out+4]; st.global.u32 [%out], %r2;",
                   "allocate_registers");
  };
  EXPECT_THAT(order("shared"), MatchesRegex("ld[^\n]*\nld[^\n]*\nst.*"));
  EXPECT_THAT(order("global"), MatchesRegex("ld[^\n]*\nst[^\n]*\nld.*"));
}

TEST(Schedule, HoistsOnlyAsManyLoadsAsThereAreRegisters) {
  std::string body = "mov.u32 %r1, %t;";
  for (int i = 0; i < 24; ++i)
    body += fmt::format("ld.global.u32 %r2, [%out+{}]; mul.lo.s32 %r1, %r1, %r2;", 4 * i);
  body += "st.global.u32 [%out], %r1;";
  const auto loads_ahead = [&body](const Lowering& lowering) {
    const std::string text = lowering.opcodes(body, "schedule");
    return std::ranges::count(split(text.substr(0, text.find("mul")), ' '), "ld.global.u32");
  };
  EXPECT_EQ(loads_ahead({ptx::Resources{64}}), 24);
  EXPECT_EQ(loads_ahead({ptx::Resources{16}}), 12);
  EXPECT_EQ(loads_ahead({.overrides = lower::overrides_that_keep_accesses()}), 1);
}

TEST(Schedule, HoistsLoadsWhereMoreIsLiveThanPtxasHadRegisters) {
  std::string body = ".reg .b32 %a<24>;";
  for (int i = 0; i < 24; ++i) body += fmt::format("ld.volatile.shared.u32 %a{}, [{}];", i, 4 * i);
  for (int i = 0; i < 24; ++i) body += fmt::format("st.volatile.shared.u32 [{}], %a{};", 4 * i, i);
  body += "mov.u32 %r1, %t;";
  for (int i = 0; i < 20; ++i)
    body += fmt::format("ld.global.u32 %r2, [%out+{}]; mul.lo.s32 %r1, %r1, %r2;", 4 * i);
  const std::string text =
      Lowering{ptx::Resources{16}}.opcodes(body + "st.global.u32 [%out], %r1;", "schedule");
  EXPECT_EQ(std::ranges::count(split(text.substr(0, text.find("mul")), ' '), "ld.global.u32"), 20);
}

TEST(Schedule, FillsTheTimeOfABusyPipeWithOtherWork) {
  std::string body = "ld.shared.v4.f32 {%f1, %f2, %f3, %f4}, [0];";
  for (int i = 1; i <= 4; ++i) body += fmt::format("ex2.approx.ftz.f32 %f{}, %f{};", i + 4, i);
  for (int i = 1; i <= 4; ++i) body += fmt::format("mul.f32 %f{0}, %f{0}, %f{0};", i);
  body += "st.v4.f32 [%out], {%f1, %f2, %f3, %f4}; st.v4.f32 [%out+16], {%f5, %f6, %f7, %f8};";
  EXPECT_THAT(opcodes(body, "schedule"), HasSubstr("f32 ex2.approx.ftz.f32 mul.f32 mul.f32"));
}

TEST(Schedule, LoadsTheOperandsOfAProductShortlyBeforeIt) {
  std::string body = ".reg .b32 %a<32>;";
  for (int i = 0; i < 16; ++i) {
    body += fmt::format(
        "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {{%a{0}, %a{1}}}, [%t+{2}];"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {{%f0, %f1, %f2, %f3}},"
        "{{%a{0}, %a{1}}}, {{%a{0}}}, {{%f0, %f1, %f2, %f3}};",
        2 * i, 2 * i + 1, 512 * i);
  }
  const std::string text = Lowering{ptx::Resources{128}}.opcodes(
      body + "st.v4.f32 [%out], {%f0, %f1, %f2, %f3};", "schedule");
  EXPECT_LT(text.find("mma"), text.rfind("ldmatrix"));
  EXPECT_THAT(text, MatchesRegex(".*(ldmatrix[^ ]* mma[^ ]* ){8}.*"));
}

TEST(ShareExpressions, ComputesOnceFromAVariableUntilItChanges) {
  EXPECT_THAT(opcodes("mov.u32 %r1, %t; top: popc.b32 %r2, %r1; popc.b32 %r3, %r1;"
                      "@%p1 add.u32 %r1, %r2, %r3; popc.b32 %r4, %r1; setp.gt.u32 %p1, %r4, 1;"
                      "@%p1 bra top;",
                      "remove_dead_code"),
              MatchesRegex("[^c]* popc.b32 add.u32 popc.b32 .*"));
}

TEST(ShareExpressions, SeesAPredicateThroughAWord) {
  EXPECT_EQ(opcodes("setp.eq.u32 %p1, %t, 3; selp.u32 %r1, 1, 0, %p1; setp.ne.b32 %p2, %r1, 0;"
                    "@%p2 st.u32 [%out], 1;",
                    "remove_dead_code"),
            "%tid.x setp.eq.u32 st.u32 exit");
  EXPECT_EQ(opcodes("setp.eq.u32 %p1, %t, 3; selp.u32 %r1, 1, 0, %p1; setp.eq.b32 %p2, %r1, 0;"
                    "@%p2 st.u32 [%out], 1;",
                    "remove_dead_code"),
            "%tid.x setp.eq.u32 not.pred*0 st.u32 exit");
}

TEST(ShareExpressions, LoadsOnceUnlessAStoreOrTheSanitizerIsBetween) {
  const auto twice = [](const std::string& between) {
    return "ld.global.u32 %r1, [%out];" + between +
           "ld.global.u32 %r2, [%out]; popc.b32 %r3, %r1; popc.b32 %r4, %r2;"
           "st.global.v2.u32 [%out], {%r3, %r4};";
  };
  const std::string pass = "remove_dead_code";
  EXPECT_EQ(opcodes(twice(""), pass), "ld.global.u32 popc.b32 st.global.v2.u32 exit");
  EXPECT_THAT(opcodes(twice("st.u32 [%out], 1;"), pass), HasSubstr("st.u32 ld.global.u32"));
  EXPECT_THAT(Lowering{.overrides = lower::overrides_that_keep_accesses()}.opcodes(twice(""), pass),
              HasSubstr("ld.global.u32 ld.global.u32"));
}

TEST(FoldOffsets, AddsUpAChainOfNumbers) {
  EXPECT_THAT(lowered("add.s64 %rd1, %out, 16; add.s64 %rd2, %rd1, -4; st.global.u32 [%rd2+8], 0;",
                      "fold_offsets"),
              HasSubstr("st.global.u32 [param[0]+20], 0"));
}

TEST(Specialise, ChargesLessForNumbersAndForHalvesThatAreNotRead) {
  EXPECT_EQ(opcodes("ld.u64 %rd1, [%out]; and.b64 %rd2, %rd1, -8; shr.u64 %rd3, %rd2, 32;"
                    "sub.s64 %rd4, %rd3, %rd1; cvt.u32.u64 %r1, %rd4; st.u32 [%out], %r1;",
                    "specialise"),
            "ld.u64 and.b64 shr.u64*0 sub.s64 cvt.u32.u64*0 st.u32 exit");
}

TEST(ShareReciprocals, ChargesTheReciprocalOfADivisorOnce) {
  EXPECT_EQ(opcodes("ld.v2.u32 {%r1, %r2}, [%out]; div.u32 %r3, %r1, %t; rem.u32 %r4, %r1, %t;"
                    "rem.u32 %r5, %r2, %t; st.v4.u32 [%out], {%r3, %r4, %r5, %r5};",
                    "share_reciprocals"),
            "%tid.x ld.v2.u32 div.u32*18 rem.u32*4 rem.u32*8 st.v4.u32 exit");
}

TEST(ShareReciprocals, MakesTheReciprocalBeforeALoop) {
  EXPECT_THAT(opcodes("ld.u32 %r1, [%out]; top: div.u32 %r1, %r1, %t; setp.gt.u32 %p1, %r1, 1;"
                      "@%p1 bra top;",
                      "combine_instructions"),
              HasSubstr("nothing*9 div.u32*9 "));
}

TEST(CombineInstructions, MakesOneWideMultiplyOfBothHalves) {
  EXPECT_THAT(opcodes("ld.u32 %r1, [%out]; mul.hi.u32 %r2, %r1, %t; mul.lo.s32 %r3, %t, %r1;"
                      "st.v2.u32 [%out], {%r2, %r3};",
                      "combine_instructions"),
              HasSubstr("mul.hi.u32 mul.lo.s32*0 "));
}

TEST(CombineInstructions, NegatesAProductApart) {
  const auto difference = [](const std::string& operands) {
    return opcodes("ld.u32 %r1, [%out]; mul.lo.s32 %r2, %r1, %t; sub.s32 %r3, " + operands +
                       "; st.u32 [%out], %r3;",
                   "combine_instructions");
  };
  EXPECT_THAT(difference("%r2, %t"), HasSubstr("mul.lo.s32*0 sub.s32 "));
  EXPECT_THAT(difference("%t, %r2"), HasSubstr("mul.lo.s32 sub.s32 "));
}

TEST(CombineInstructions, MakesOneOfLogicOnThreeInputsButNotOnFour) {
  const auto logic = [](const std::string& last) {
    return opcodes(
        "ld.v4.u32 {%r1, %r2, %r3, %r4}, [%out]; and.b32 %r5, %r1, %r2; or.b32 %r6, %r5, %r3;"
        "xor.b32 %r7, %r6, " +
            last + "; st.u32 [%out], %r7;",
        "combine_instructions");
  };
  EXPECT_THAT(logic("%r1"), HasSubstr("and.b32*0 or.b32*0 xor.b32 "));
  EXPECT_THAT(logic("%r4"), HasSubstr("and.b32*0 or.b32 xor.b32 "));
}

TEST(UnrollLoops, RunsFourTripsThenTwoThenOne) {
  const auto loads = [](const std::string& body) {
    std::string pattern;
    for (const std::string& opcode : split(opcodes(body, "allocate_registers"), ' '))
      pattern += opcode.starts_with("ld.") ? "L" : opcode.starts_with("bra") ? "|" : "";
    return pattern;
  };
  EXPECT_EQ(loads(summing_loop("%t")), "|LLLL||LL|L|");
  EXPECT_EQ(loads(summing_loop("6")), "LLLLLL");
  EXPECT_EQ(loads(summing_loop("%t", R"(.pragma "nounroll";)")), "L|");
  EXPECT_THAT(lowered(summing_loop("%t"), "allocate_registers"), HasSubstr("+12]"));
}

TEST(UnrollLoops, RunsTheOddTripsOfALongLoopFirst) {
  const std::string text = opcodes(summing_loop("1024"), "unroll_loops");
  EXPECT_EQ(std::ranges::count(split(text, ' '), "ld.global.u32"), 102 + 4);
  const auto last_count = [](const std::string& setting) {
    return Simulation{.overrides = {"lower.unroll_loops=" + setting}, .is_timed = false}
        .run(
            "mov.u32 %r1, 0; mov.u32 %r2, 1; top: mad.lo.u32 %r2, %r2, 3, %r1; brev.b32 %r2, %r2;"
            "add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, 5003; @%p1 bra top; st.u32 [%out], %r2;")
        .memory[0];
  };
  EXPECT_EQ(last_count("on"), last_count("off"));
}

TEST(UnrollLoops, CountsThePtxAsItWasWritten) {
  const auto counts = [](const std::string& setting) {
    const Counts all = Simulation{.overrides = {"lower.unroll_loops=" + setting}, .is_timed = false}
                           .run(summing_loop("%t"))
                           .counts;
    return std::pair(all[exec::kPtxInstructions], all[exec::kPtxThreadInstructions]);
  };
  EXPECT_EQ(counts("on"), counts("off"));
}

TEST(UnrollLoops, LetsACounterWrapAround) {
  EXPECT_EQ(Simulation{}
                .run("mov.u32 %r1, %t; mov.u32 %r2, 0; top: add.u32 %r2, %r2, 1; add.u32 %r1, %r1, "
                     "0x60000000;"
                     "setp.lt.u32 %p1, %r1, 0xD0000000; @%p1 bra top; st.u32 [%out], %r2;")
                .memory[0],
            5);
}

TEST(RepeatAtomics, TakesATripForEachLaneOnTheFullestBank) {
  const auto issued = [](int stride) {
    return Simulation{}
        .run(fmt::format(".shared .f32 s[1024]; mov.u32 %r1, s; mad.lo.u32 %r1, %t, {}, %r1;"
                         "red.shared.add.f32 [%r1], 0f3F800000;",
                         stride))
        .counts[Counter::named("issued_warp_instructions")];
  };
  EXPECT_EQ(issued(16) - issued(4), 3 * 5);
  EXPECT_EQ(issued(128) - issued(4), 31 * 5);
}

TEST(AggregateAtomics, ElectsALaneOnlyIfAllHaveOneAddress) {
  const auto add_at = [](const std::string& index) {
    return opcodes("mad.wide.u32 %rd1, " + index + ", 4, %out; red.global.add.u32 [%rd1], 1;",
                   "aggregate_atomics");
  };
  EXPECT_THAT(add_at("%ctaid.x"), HasSubstr("red.global.add.u32*6 "));
  EXPECT_THAT(add_at("%t"), HasSubstr("red.global.add.u32 "));
}

TEST(UseUniformPipe, FetchesFixedConstantsInPairs) {
  EXPECT_THAT(
      opcodes("ld.const.u32 %r1, [8]; ld.const.u32 %r2, [12]; st.v2.u32 [%out], {%r1, %r2};",
              "use_uniform_pipe"),
      HasSubstr("ld.const.u32 ld.const.u32*0"));
}

TEST(SpillRegisters, SpillsTheValueThatALoopDoesNotUse) {
  const std::string body = "ld.global.u32 %r9, [%out+64];" +
                           summing_loop("%t", R"(.pragma "nounroll";)") +
                           "st.global.u32 [%out+4], %r9;";
  EXPECT_THAT(
      (Lowering{ptx::Resources{16, 4}}.opcodes(body, "spill_registers")),
      MatchesRegex(".*ld.global.u32 st.local.b32 .* bra .*ld.local.b32 st.global.u32 exit"));
  EXPECT_THAT((Lowering{ptx::Resources{16, 0}}.opcodes(body, "spill_registers")),
              Not(HasSubstr("local")));
}

TEST(SpillRegisters, LoadsAValueOnceForUsesThatAreNear) {
  const std::string body = "ld.global.u32 %r9, [%out+64];" +
                           summing_loop("%t", R"(.pragma "nounroll";)") +
                           "st.global.u32 [%out+4], %r9; st.global.u32 [%out+8], %r9;";
  const std::string text = Lowering{ptx::Resources{16, 4}}.opcodes(body, "spill_registers");
  EXPECT_EQ(std::ranges::count(split(text, ' '), "ld.local.b32"), 1);
}

TEST(StraightenBranches, LeavesOneBranchInALoopAndCountsThePtxAsWritten) {
  const std::string body =
      "mov.u32 %r1, %t; top: popc.b32 %r1, %r1; setp.gt.u32 %p1, %r1, 1; @%p1 bra top; bra end;"
      "end: st.u32 [%out], %r1;";
  const std::string around =
      "setp.eq.u32 %p2, %t, 0; @%p2 bra other;" + body + "ret; other: div.s32 %r1, 9, %t; bra end;";
  const auto counts = [&around](const std::string& setting) {
    return Simulation{.overrides = {"lower.straighten_branches=" + setting}}.run(around).counts;
  };
  const Counter& issued = Counter::named("issued_warp_instructions");
  EXPECT_LT(counts("on")[issued], counts("off")[issued]);
  EXPECT_EQ(counts("on")[exec::kPtxInstructions], counts("off")[exec::kPtxInstructions]);
}

TEST(ChargeMoves, ChargesACopyWhoseSourceIsNeededAgain) {
  const auto copy_then_store = [](const std::string& stored) {
    return opcodes(
        "mov.u32 %r1, %t; top: popc.b32 %r1, %r1; setp.gt.u32 %p1, %r1, 1; @%p1 bra top;"
        "st.u32 [%out], " +
            stored + ";",
        "charge_moves");
  };
  EXPECT_THAT(copy_then_store("%t"), HasSubstr("mov.u32 "));
  EXPECT_THAT(copy_then_store("%r1"), Not(HasSubstr("mov.u32 ")));
}

TEST(ChargeConstants, FetchesParametersAndMovesStoredNumbers) {
  // The stack pointer, the descriptor of global memory, the address and the number.
  EXPECT_EQ(opcodes("st.global.u32 [%out], 7;", "charge_constants"), "st.global.u32*5 exit");
}

TEST(ChargeConstants, FetchesTwoWordsOfTheParametersAtOnce) {
  EXPECT_THAT(opcodes("ld.param.v2.u32 {%r1, %r2}, [buffer]; add.u32 %r3, %t, %r1;"
                      "xor.b32 %r4, %r3, %r2; st.local.u32 [0], %r4;",
                      "charge_constants"),
              HasSubstr("%tid.x*4 "));
}

TEST(ChargeConstants, FetchesBeforeALoopUnlessTheUseIsGuarded) {
  const auto in_loop = [](const std::string& guard) {
    return opcodes(R"(mov.u32 %r1, %t; top: .pragma "nounroll"; popc.b32 %r1, %r1;)"
                   "setp.gt.u32 %p1, %r1, 1;" +
                       guard + "xor.b32 %r1, %r1, %ntid.x; @%p1 bra top; st.u32 [%out], %r1;",
                   "charge_constants");
  };
  EXPECT_THAT(in_loop(""), HasSubstr("popc.b32 "));
  EXPECT_THAT(in_loop("@%p1 "), HasSubstr("popc.b32*2 "));
}

TEST(ChargeReconvergence, YieldsInALoopThatPolls) {
  EXPECT_THAT(opcodes("top: ld.volatile.global.u32 %r1, [%out]; setp.eq.u32 %p1, %r1, 0;"
                      "@%p1 bra top;",
                      "charge_reconvergence"),
              HasSubstr("ld.volatile.global.u32*2 "));
}

TEST(ChargeReconvergence, JoinsOnlyLanesThatCanPart) {
  const auto skip_by = [](const std::string& value) {
    return opcodes("setp.eq.u32 %p1, " + value +
                       ", 0; @%p1 bra join; ld.u32 %r1, [%out]; div.s32 %r1, %r1, %t;"
                       "st.u32 [%out], %r1; join: st.u32 [%out+4], 0;",
                   "charge_reconvergence");
  };
  EXPECT_THAT(skip_by("%t"), HasSubstr("nothing "));
  EXPECT_THAT(skip_by("%ctaid.x"), Not(HasSubstr("nothing")));
}

TEST(MarkSharedReuse, HoldsAStoreThatComesLongAfterAReadWithNoBarrierBetween) {
  const auto store_after = [](int steps, const std::string& barrier) {
    std::string body = ".shared .u32 s[64]; bar.sync 0; ld.shared.u32 %r1, [s];";
    for (int i = 0; i < steps; ++i) body += "shfl.sync.bfly.b32 %r1, %r1, 1, 31, -1;";
    return opcodes(body + barrier + "st.shared.u32 [s], %r1;", "mark_shared_reuse");
  };
  EXPECT_THAT(store_after(10, ""), HasSubstr("await_readers"));
  EXPECT_THAT(store_after(10, "bar.sync 0;"), Not(HasSubstr("await_readers")));
  EXPECT_THAT(store_after(1, ""), Not(HasSubstr("await_readers")));
}

TEST(AllocateRegisters, ReusesRegistersAndZeroesThoseNeverWritten) {
  EXPECT_EQ(
      lowered("not.b32 %r1, %r9; popc.b32 %r2, %r1; brev.b32 %r3, %r2; st.global.u32 [%out], %r3;",
              "allocate_registers"),
      "mov.u32 r0, 0\nnot.b32 r0, r0\npopc.b32 r0, r0\nbrev.b32 r0, r0\nst.global.u32 [param[0]], "
      "r0\nexit\n");
}

}  // namespace
}  // namespace warpsim::test
