// `warpsim check`, and the page of forms.
#include "base/system.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

constexpr const char* kKernels = R"(.version 8.0
.target sm_90
.address_size 64
.extern .func absent();
.entry plain() { ret; }
.entry elects() {
  .reg .pred p;
  elect.sync _|p, -1;
}
.entry _Z7refusedv() {
  .reg .b32 r<4>; .reg .b64 t;
  tex.2dms.v4.s32.s32 {r0, r1, r2, r3}, [t, {0, 0, 0, 0}];
  call absent;
}
)";

TEST(Check, NamesEachKernelWithItsLinesAndCauses) {
  const Scratch scratch;
  scratch.write("k.ptx", kKernels);
  const Outcome outcome = scratch.run("warpsim check k.ptx");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out,
              testing::StartsWith("kernel refused():\n"
                                  "  k.ptx:12: 'tex.2dms.v4.s32.s32' is not simulated\n"
                                  "  k.ptx:13: the function 'absent'"));
  EXPECT_THAT(scratch.run("warpsim check --gpu a100 k.ptx").out,
              HasSubstr("kernel elects:\n  k.ptx:8: 'elect.sync' needs sm_90"));
}

TEST(Check, FindsNothingInProgramsThatUseTheToolkitsLibraries) {
  for (const std::string name : {"thrust_and_cub", "device_libraries", "textures", "surfaces"}) {
    const Outcome outcome = Scratch().run("warpsim check \"$PROGRAMS/" + name + "\"");
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    EXPECT_THAT(outcome.out, testing::ContainsRegex("nothing found in [1-9][0-9]* kernels"));
  }
}

TEST(Check, FindsModulesWithoutPtx) {
  const Outcome outcome = Scratch().run("warpsim check \"$PROGRAMS/report_no_ptx\"");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("no PTX: 1"));
}

TEST(Check, PassesOverTheEmptyModuleOfALinkForAnyGpu) {
  for (const std::string gpu : {"h100", "t4"}) {
    const Outcome outcome =
        Scratch().run("warpsim check --gpu " + gpu + " \"$PROGRAMS/host_static\"");
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }
}

TEST(Check, FindsClosedLibrariesThatHaveNoStandIn) {
  const Outcome outcome = Scratch().run(
      "cc -shared -xc /dev/null -Wl,-soname,libnccl.so.2 -o libnccl.so &&"
      "cc -shared -xc /dev/null -Wl,--no-as-needed -L. -lnccl -o a && warpsim check a");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("libnccl.so.2 is one of NVIDIA's closed libraries"));
}

TEST(Check, FindsImportsThatAreOnlyStubs) {
  const Scratch scratch;
  scratch.write("a.c",
                "int cudaFree(), cudaGraphicsMapResources();"
                "int f() { return cudaFree() + cudaGraphicsMapResources(); }");
  for (const std::string kind : {"-shared", "-c"}) {
    const Outcome outcome = scratch.run("cc -fPIC " + kind + " a.c -o a && warpsim check a");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_EQ(outcome.out, "function cudaGraphicsMapResources is not supported\n") << outcome.err;
  }
}

TEST(Check, RefusesWhatItCannotRead) {
  const Scratch scratch;
  scratch.write("notes.txt", "some notes\n");
  for (const auto& [file, message] :
       {std::pair{"notes.txt", "notes.txt:1"}, {"absent", "cannot read absent"}}) {
    const Outcome outcome = scratch.run(fmt::format("warpsim check {}", file));
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST(Forms, ThePageIsCurrent) {
  EXPECT_EQ(Scratch().run("warpsim forms").out, read_file(SOURCE_FOLDER "/docs/ptx.md"))
      << "Run: bin/warpsim forms >docs/ptx.md";
}

}  // namespace
}  // namespace warpsim::test
