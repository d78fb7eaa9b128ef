// Sweeps of several programs, and the lists that name them.
#include "end_to_end/sweep_fixture.h"
#include "sweep/words.h"

namespace warpsim::test {
namespace {

using sweep::words_of;
using testing::IsEmpty;

const std::string kSweepOfOnePoint = "warpsim sweep --gpu t4 --vary sm.count=2 ";

using SweepOfPrograms = SweepTest;

TEST(SweepWords, AreQuotedAsInAShell) {
  EXPECT_THAT(words_of("  a\t'b c'  \"it's\" d\\ e '' \"\"f"),
              ElementsAre("a", "b c", "it's", "d e", "", "f"));
  EXPECT_THAT(words_of(R"('a\b' "\$x \"y\" \n" 'it'\''s' '`;|')"),
              ElementsAre(R"(a\b)", R"($x "y" \n)", "it's", "`;|"));
}

TEST(SweepWords, AreNeverExpanded) {
  EXPECT_THAT(
      words_of(R"sh($HOME "${HOME} $(id) $((1+1))" ~ a=~/b /* /et? /[e]tc $)sh"),
      ElementsAre("$HOME", "${HOME} $(id) $((1+1))", "~", "a=~/b", "/*", "/et?", "/[e]tc", "$"));
}

TEST(SweepWords, EndAtAComment) {
  EXPECT_THAT(words_of("a#b ' #c' d\\ #e # it's (not) read"), ElementsAre("a#b", " #c", "d #e"));
  for (const char* line : {"", " \t", "#a", "  # it's"}) EXPECT_THAT(words_of(line), IsEmpty());
}

TEST_F(SweepOfPrograms, EachHasItsOwnNameArgumentsAndLinks) {
  write("first", "1");
  write("second", "2");
  write("list", "./app a\nlinked: --link first --link=second ./app b\n");
  const Outcome outcome =
      run(kSweepOfOnePoint + R"(--out out --programs list --program '"=my app": ./app "c d" *')");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(column("program"),
              ElementsAre("app", "app", "linked", "linked", "'=my app", "'=my app"));
  EXPECT_EQ(column("point").at(0), "program=app+sm.count=2");
  EXPECT_EQ(run("cat out/points/program={app,linked,_my}*/arguments").out, "a\nb\nc d\n*\n");
  EXPECT_EQ(run("cat out/points/*/{first,second}").out, "12");
}

TEST_F(SweepOfPrograms, AListMeansTheSameHoweverItWasSaved) {
  write("clean", "a: ./app 1\nb: ./app 'x y'\n");
  write("messy",
        "\xEF\xBB\xBF# Tom's list\r\n\r\n  a:\t./app\xC2\xA0"
        "1 # small\r\n \r\n\"b\": \"./app\" \"x y\"");
  run("iconv -t UTF-16 clean >wide");
  for (const std::string list : {"clean", "messy", "wide"}) {
    ASSERT_EQ(run(fmt::format("{0}--programs {1} --out {1}.out", kSweepOfOnePoint, list)).status, 0)
        << list;
    EXPECT_EQ(read(list + ".out/summary.csv"), read("clean.out/summary.csv"));
    EXPECT_EQ(run("cat " + list + ".out/points/*/arguments").out, "1\nx y\n");
  }
}

TEST_F(SweepOfPrograms, ABadLineIsNamedBeforeAnythingRuns) {
  const std::pair<std::string, std::string> cases[] = {
      {"b: ./app 'open", "a quote is not closed"},
      {"b: ./app \\", "a quote is not closed, or the line ends with a backslash"},
      {"b: ./app <input", "no shell runs this command"},
      {"b: ./app $(touch made)", "no shell runs this command"},
      {"b: ./app `touch made`", "a ` must be in single quotes"},
      {"b: ./app \x1b", "a command cannot hold a control character"},
      {"b: ./app " + std::string(20'000, 'x'), "a command can have at most 16384 bytes"},
      {"b: ./absent", "cannot run ./absent"},
      {"my app: ./app", "cannot run my: there is no such program; expected [NAME:] PROGRAM"},
      {"b:", "expected [NAME:] PROGRAM"},
      {"b: --link", "expected [NAME:] PROGRAM"},
      {"b: --link absent ./app", "--link absent"},
      {": ./app", "there is no name"},
      {"./app 2", "two programs are called 'app'"},
      {"geomean: ./app", "'geomean' stands for the mean"}};
  for (const auto& [line, message] : cases) {
    write("list", "./app\r\n\r\n" + line + "\r\n");
    const Outcome outcome = run(kSweepOfOnePoint + "--out out --programs list");
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, HasSubstr("list:3: " + message));
  }
  write("list", "# nothing\n");
  for (const auto& [words, message] : {std::pair{"--programs list", "list:1: there is no program"},
                                       {"--programs absent", "cannot read absent"},
                                       {"--programs /dev/zero", "is not a list of programs"},
                                       {"--program ''", "--program '': expected"}}) {
    EXPECT_THAT(run(kSweepOfOnePoint + "--out out " + words).err, HasSubstr(message));
  }
  EXPECT_EQ(run("ls").out, "app\nlist\n");
}

TEST_F(SweepOfPrograms, AddingOrRenamingOneRunsOnlyWhatIsMissing) {
  const std::string sweep = kSweepOfOnePoint + "--out out ";
  ASSERT_EQ(run(sweep + "-- ./app 1").status, 0);
  EXPECT_THAT(read("out/results.csv"), testing::StartsWith("sm.count,status,launch,"));
  ASSERT_EQ(run(sweep + "--program 'b: ./app 2' -- ./app 1").status, 0);
  EXPECT_EQ(starts(), 2);
  ASSERT_EQ(
      run(sweep + "--program 'c: ./app 3' --program 'B: ./app 2' --program 'A: ./app 1'").status,
      0);
  EXPECT_EQ(starts(), 3);
  EXPECT_THAT(column("program", "out/summary.csv"), ElementsAre("c", "B", "A", "geomean"));
  EXPECT_THAT(column("point", "out/summary.csv"),
              ElementsAre("program=c+sm.count=2", "program=b+sm.count=2", "sm.count=2", ""));
}

TEST_F(SweepOfPrograms, OneThatHasResultsCannotChangeOrGo) {
  const std::string sweep = kSweepOfOnePoint + "--out out --program 'a: ./app 1' ";
  ASSERT_EQ(run(sweep + "--program 'b: ./app 2'").status, 0);
  EXPECT_THAT(run(sweep + "--program 'b: ./app 3'").err,
              HasSubstr("program=b+sm.count=2 ran with another command"));
  EXPECT_THAT(
      run(sweep).err,
      HasSubstr("program=b+sm.count=2 ran a command, or a build of it, that is not in this one"));
  EXPECT_EQ(starts(), 2);
}

}  // namespace
}  // namespace warpsim::test
