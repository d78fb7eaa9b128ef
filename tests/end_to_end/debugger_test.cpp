// warpsim debug, driven by files of commands, on ../programs/debugger/debuggee.cu.
#include <regex>
#include <sstream>

#include "base/system.h"
#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using testing::ContainsRegex;

// Puts the number of the line whose comment is "// mark" in the place of each "{mark}".
std::string with_lines(std::string text) {
  std::istringstream source(read_file(SOURCE_FOLDER "/tests/programs/debugger/debuggee.cu"));
  int number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    const std::size_t comment = line.find("  // ");
    if (comment == std::string::npos) continue;
    const std::string mark = '{' + trimmed(line.substr(comment + 5)) + '}';
    for (std::size_t at = 0; (at = text.find(mark)) != std::string::npos;)
      text.replace(at, mark.size(), std::to_string(number));
  }
  return text;
}

// These texts must come in this order.
void expect_in(const std::string& output, const std::vector<std::string>& texts) {
  std::size_t at = 0;
  for (const std::string& text : texts) {
    at = output.find(with_lines(text), at);
    ASSERT_NE(at, std::string::npos) << "no '" << with_lines(text) << "' in its place in:\n"
                                     << output;
    ++at;
  }
}

class Debugger : public testing::Test, public Scratch {
 protected:
  // A semicolon ends a command. Both streams go to `out`.
  Outcome debug(const std::string& options, const std::string& program,
                std::string commands) const {
    std::ranges::replace(commands, ';', '\n');
    write("commands", with_lines(commands));
    return run(fmt::format("warpsim debug --quiet --batch -x commands {} -- \"$PROGRAMS\"/{} 2>&1",
                           options, program));
  }
};

struct Way {
  const char* name;
  const char* options;
  const char* program;
};

class DebuggerWays : public Debugger, public testing::WithParamInterface<Way> {
 protected:
  std::string session(const std::string& kernel, const std::string& commands,
                      const std::string& options = "") const {
    return debug(GetParam().options + (' ' + options), GetParam().program + (' ' + kernel),
                 commands)
        .out;
  }
};
INSTANTIATE_TEST_SUITE_P(All, DebuggerWays,
                         testing::Values(Way{"Functional", "", "debuggee_debug"},
                                         Way{"Timing", "--timing", "debuggee_debug"},
                                         Way{"Blackwell", "--gpu rtx5090", "debuggee_blackwell"}),
                         [](const auto& info) { return info.param.name; });

TEST_P(DebuggerWays, PrintsVariablesOfEachKind) {
  expect_in(
      session(
          "variables",
          "break {call} block 1 thread 37; run; info args; info locals;"
          "print particle.tag + table[2]; print world::counter > 3; print tile[62]@2;"
          "x/2f &tile[2]; lanes i; print more; set var scale = 2; print scale; print &tile[64]"),
      {"Breakpoint 1, launch 0, block (1,0,0), thread (37,0,0)",
       "in variables<float> at debuggee.cu:{call}\n{call}\t",
       "particle = {<Base> = {tag = 9}, position = {1, 2, 3}, letter = 112 'p', ",
       "low = -2, high = 300, next = 0x0}\n", "scale = 0.5\n", "small = 1.5\n",
       "pair = {x = 1, y = 2}\n", "i = 37\n", "colour = green\n", "large = -5000000037\n",
       "$1 = 11.5\n$2 = true\n$3 = {31, 31.5}\n", ":\t1\t1.5\n", "lane  8: 40 41 42",
       "$4 = 111\n$5 = 2\n", "0 bytes past the end of tile"});
}

TEST_P(DebuggerWays, StepsThroughCalls) {
  expect_in(session("variables",
                    "tbreak {call inlined} block 0 thread 2; run; step; next; backtrace; print "
                    "tripled; next; step;"
                    "until {deepest}; backtrace; up 2; print n; finish; next; next; print more"),
            {"In thrice at", "{inlined}\t",
             "#0  thrice (value=2) at debuggee.cu:{inlined}\n#1  variables<float>", "$1 = 6",
             "In variables<float> at debuggee.cu:{call}", "In factorial",
             "#0  factorial (n=1) at debuggee.cu:{deepest}\n#1  factorial (n=2)", "$2 = 3",
             "In variables<float> at debuggee.cu:{call}", "{count}\t", "{rest}\t", "$3 = 12"});
}

TEST_P(DebuggerWays, FollowsAThreadThroughDivergence) {
  expect_in(session("branches",
                    "start; print x; thread 20; next 3; print x; info warps; break {leave}; "
                    "continue; lanes x; next; next 2"),
            {"x is not set yet", "debuggee.cu:{else} [lanes 8-31]", "$1 = 7", "* warp 0",
             "lanes 0-7", "Breakpoint 1,", "thread (20,0,0)", "lane  0: 101 101",
             "lane  8: 201 201", "{joined}\t", "Launch 0 has ended"});
}

TEST_P(DebuggerWays, WatchesMemoryAndVariables) {
  expect_in(
      session("variables",
              "tbreak {first} block 0 thread 0; run; watch tile[40]; continue; delete; tbreak "
              "{call inlined} block 0 thread 3;"
              "continue; watch more; continue; continue; delete; rwatch table[1] thread 9; "
              "continue; delete;"
              "watch out[0]; continue; continue; continue"),
      {"Watchpoint 2: tile[40]\nOld value = 0\nNew value = 20\nWritten at debuggee.cu:{share}",
       "thread (40,0,0)", "Old value = <not set yet>\nNew value = 9",
       "Old value = 9\nNew value = 15", "Value = 1.5\nRead at debuggee.cu:{last}", "thread (9,0,0)",
       "New value = 0\nWritten by a copy or a fill."});
}

TEST_P(DebuggerWays, AWatchedArrayNamesTheElementThatChanges) {
  expect_in(session("variables", "tbreak {first} block 0; run; watch tile warp 0; continue"),
            {"At element 1\nOld value = 0\nNew value = 0.5\n", "thread (1,0,0)"});
}

TEST_P(DebuggerWays, StopsAtAFaultAndLetsItTakeItsCourse) {
  expect_in(
      session("stray", "run; print target; print i; continue"),
      {"unmapped address 0x0", "block (1,0,0), thread (6,0,0), in stray at debuggee.cu:{fault}",
       "$1 = (int *) 0x0\n$2 = 70", "cudaErrorIllegalAddress"});
  expect_in(session("asserts", "run; continue"),
            {"thread (33,0,0), in asserts at debuggee.cu:{assert}", "cudaErrorAssert"});
  EXPECT_THAT(session("stray", "catch fault block 0; run"), Not(HasSubstr("cannot go on")));
}

TEST_P(DebuggerWays, StopsAtABreakpointInstructionAndGoesOn) {
  expect_in(
      session("pauses", "catch brkpt block 1 warp 1; run; continue"),
      {"Catchpoint 1, launch 0, block (1,0,0), thread (32,0,0), in pauses at debuggee.cu:{brkpt}",
       "cudaSuccess, out[1] = 1"});
  expect_in(session("pauses", "run; catch brkpt off; continue"),
            {"breakpoint instruction", "cudaSuccess"});
}

TEST_P(DebuggerWays, StopsAtAFinding) {
  expect_in(session("races", "run; continue", "--sanitize race"),
            {"error: race:", "in races at debuggee.cu:{race}", "status 1"});
  expect_in(session("overruns", "run; print threadIdx.x", "--sanitize memory"),
            {"out of bounds", "debuggee.cu:{overrun}", "$1 = 63"});
}

TEST_P(DebuggerWays, StopsAtADeadlock) {
  expect_in(
      session("sticks", "run; info warps; continue"),
      {"deadlock", "* warp 0 ", "debuggee.cu:{one barrier} ", "waits on barrier 1", "  warp 1 ",
       "debuggee.cu:{other barrier} ", "waits on barrier 2", "cudaErrorLaunchTimeout"});
}

TEST_F(Debugger, StopsAtASpin) {
  expect_in(debug("--set host.deadlock_seconds=0.1", "debuggee_debug spins", "run; info warps").out,
            {"deadlock", "* warp 0", "spins at"});
}

TEST_F(Debugger, AKernelsBreakpointStopsOnceALaunchAndOutlastsTheRun) {
  const std::string out = debug("", "debuggee_debug",
                                "break variables; break {last} if i == 63; ignore 2 99; run; "
                                "continue; continue; info breakpoints;"
                                "commands 1; print $launch + 100; continue; end; run; run branches")
                              .out;
  expect_in(out, {"Breakpoint 1, launch 0,", "Breakpoint 1, launch 1,", "exited with status 0",
                  "hits: 2", "hits: 4", "$1 = 100", "$2 = 101", "branches: cudaSuccess"});
}

TEST_F(Debugger, WithoutDebugInformationItShowsThePtx) {
  const std::string first = debug("", "debuggee fuses", "start").out;
  std::smatch line;
  ASSERT_TRUE(std::regex_search(first, line, std::regex("at PTX line ([0-9]+)"))) << first;
  expect_in(
      debug("", "debuggee fuses",
            fmt::format(
                "break ptx:{} warp 1; run; info args; stepi 5; print %r1; info registers; print a",
                line[1].str()))
          .out,
      {"thread (32,0,0)", "param_0 = 0x", "lane 24: 56 57 58 59 60 61 62 63", "%rd1 ",
       "names only with nvcc -G"});
}

TEST_F(Debugger, ChangesNoResult) {
  const std::string plain = run("warpsim run --quiet -- $PROGRAMS/debuggee fuses").out;
  ASSERT_NE(
      plain,
      run("warpsim run --quiet --set lower.fuse_multiply_add=false -- $PROGRAMS/debuggee fuses")
          .out);
  EXPECT_THAT(debug("", "debuggee fuses", "run").out, HasSubstr(plain));
  for (const char* program :
       {"control", "spaces_debug", "clusters", "device_launches", "thrust_and_cub"}) {
    const std::string expected =
        run(fmt::format("warpsim run --quiet -- $PROGRAMS/{} 2>/dev/null", program)).out;
    const Outcome outcome =
        run(fmt::format("warpsim debug -batch -ex 'catch fault off' -ex start -ex 'step 50' -ex "
                        "'echo GO' -ex continue -- $PROGRAMS/{} 2>/dev/null",
                        program));
    EXPECT_THAT(outcome.out, HasSubstr(expected.substr(expected.size() / 2))) << program;
  }
}

TEST_F(Debugger, StoppingAtCyclesChangesNone) {
  for (const char* program : {"sgemm_tiled small", "reduction small", "clusters"}) {
    std::string commands = "tbreak cycle 4000; run";
    for (int step = 0; step < 100; ++step) commands += fmt::format("; cycle +{}", step % 37);
    write("commands", std::regex_replace(commands + "; continue; continue", std::regex(";"), "\n"));
    const std::string cycles =
        fmt::format("-- $PROGRAMS/{} 2>&1 | grep -o '>>>: [0-9]* cycles' | head -2", program);
    const std::string plain = run("warpsim run " + cycles).out;
    EXPECT_THAT(plain, HasSubstr("cycles"));
    EXPECT_EQ(run("warpsim debug --timing --batch -x commands " + cycles).out, plain) << program;
  }
}

TEST_F(Debugger, ShowsTheScoreboardAndTheQueues) {
  const std::string out = debug("--timing", "vector_add small",
                                "break cycle 5; run; cycle 5000; info scoreboard; info queues; "
                                "info warps; cycle; cycle 10; cycle 9999999")
                              .out;
  expect_in(out,
            {"Cycle 5 of launch 0 has ended.\nNo block is resident.",
             "Cycle 5000 of launch 0 has ended.", "Cycle 5000, SM ", "stall.global_memory",
             "no answer yet, and needed next", "memory queue", "L2's misses", "issues PTX line",
             "is at cycle 5000", "already at cycle 5000", "Launch 0 has ended after"});
  EXPECT_THAT(out, ContainsRegex("L1's misses +[1-9]"));
  // At a breakpoint, the instructions before it have issued.
  expect_in(debug("--timing", "debuggee_debug", "break {last}; run; info scoreboard").out,
            {"(debuggee.cu:{last}) next"});
  expect_in(debug("", "vector_add small", "start; cycle 5000").out, {"--timing"});
}

TEST_F(Debugger, AWrongCommandGetsItsPlaceAndTheRestRun) {
  write("loop", "source loop");
  const Outcome outcome = debug("", "debuggee_debug",
                                "brake; break varaibles; break 1; break {last} if nothing; step; "
                                "run; print colur; print *(int*)8;"
                                "thread 64; block 1; source loop; print 1 + 1");
  expect_in(outcome.out, {"commands:1: there is no command 'brake'", "the nearest is variables.",
                          "no GPU code there", "commands:5: the program does not run",
                          "cannot be tested: no variable 'nothing'", "the nearest is 'colour'",
                          "no memory of the GPU is at 0x8", "the block is (64,1,1)", "not started",
                          "nested more than 16 deep", "= 2\n"});
  EXPECT_EQ(outcome.status, 1);
}

TEST_F(Debugger, TakesFilesAsTheyAreSavedAndCommandsFromAPipe) {
  write("windows", "\xEF\xBB\xBF# A comment\r\n\r\n\tBreak   stray  \r\nRUN stray");
  const Outcome outcome =
      run("echo 'print blockDim.x' | warpsim debug -x windows -- $PROGRAMS/debuggee_debug");
  expect_in(outcome.out, {"Breakpoint 1, launch 0", "$1 = 64"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Debugger, StopsEachProcessOfAScriptAndLeavesNoFile) {
  write("script", "$PROGRAMS/debuggee_debug branches; $PROGRAMS/debuggee_debug branches; exit 3");
  const Outcome outcome =
      run("mkdir tmp; TMPDIR=tmp warpsim debug -batch -ex 'break branches' -ex run -ex c -ex c -- "
          "sh script; echo $? $(ls tmp).");
  expect_in(outcome.out,
            {"Breakpoint 1, launch 0", "cudaSuccess", "Breakpoint 1, launch 0", "status 3", "3 ."});
}

TEST_F(Debugger, OnATerminalItEditsLinesAndTakesCtrlC) {
  write("type.py", R"(
import os, pty, sys, time
child, terminal = pty.fork()
if child == 0:
    os.execvp("warpsim", ["warpsim", "debug", "--set", "host.deadlock_seconds=0", "--", sys.argv[1], "spins"])
def until(text):
    seen = ""
    while text not in seen:
        seen += os.read(terminal, 1).decode()
    print(seen, end="")
until("(warpsim) ")
for keys in ["inf\tbr\t\n", "start\n", "stepi\n", "\n"]:
    os.write(terminal, keys.encode())
    until("\n(warpsim) ")
os.write(terminal, b"continue\n")
until("\n")
time.sleep(0.5)
os.write(terminal, b"\x03")
until("\n(warpsim) ")
os.write(terminal, b"set var *flag = 1\n")
until("\n(warpsim) ")
os.write(terminal, b"c\n")
until("(warpsim) ")
os.write(terminal, b"quit\n")
sys.exit(os.waitpid(child, 0)[1] != 0)
)");
  const Outcome outcome = run("TERM=dumb timeout 100 python3 type.py $PROGRAMS/debuggee_debug");
  expect_in(outcome.out, {"There are no breakpoints", "=> ", "=> ", "Interrupted.",
                          "debuggee.cu:{spin}", "cudaSuccess"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

}  // namespace
}  // namespace warpsim::test
