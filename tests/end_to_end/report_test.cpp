// `warpsim report`: its findings, and its page in a real browser.
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/system.h"
#include "base/text.h"
#include "base/types.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using testing::ContainsRegex;

// As `file:line`, the first line of a workload that holds `code`.
std::string place_of(const std::string& workload, const std::string& code) {
  const std::string source = read_file(SOURCE_FOLDER "/bench/workloads/" + workload + ".cu");
  const std::string before = source.substr(0, source.find(code));
  return fmt::format("{}.cu:{}", workload, 1 + std::ranges::count(before, '\n'));
}

class Report : public testing::Test {
 protected:
  void record(const std::string& file, const std::string& program,
              const std::string& options = "") const {
    const Outcome outcome = scratch.run(fmt::format(
        "warpsim run --cold-caches --stats {} {} -- $PROGRAMS/{}", file, options, program));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }

  // The most costly one that is printed for this kernel.
  std::string finding_in(const std::string& program, const std::string& kernel) const {
    record("s", program, "--time-kernels " + kernel);
    const std::string text = scratch.run("warpsim report s").out;
    return text.substr(0, text.find('\n'));
  }

  const Scratch scratch;
};

TEST_F(Report, BlamesTheUncoalescedStoresOfANaiveTranspose) {
  EXPECT_THAT(finding_in("transpose_lineinfo small", "naive"),
              HasSubstr(place_of("transpose", "out[") + ": uncoalesced stores"));
}

TEST_F(Report, BlamesTheContendedAtomicsOfAHistogram) {
  EXPECT_THAT(finding_in("histogram_lineinfo", "global"),
              HasSubstr(place_of("histogram", "atomicAdd(&bins[data") + ": contended atomics"));
}

TEST_F(Report, BlamesAScanOfOneBlockForTheIdleSms) {
  EXPECT_THAT(finding_in("scan_lineinfo", "totals"), HasSubstr("too few blocks: 1 block for 132"));
}

TEST_F(Report, BlamesDramForASumOfVectors) {
  EXPECT_THAT(finding_in("vector_add_lineinfo", "add"),
              HasSubstr(place_of("vector_add", "c[i] =") + ": DRAM bandwidth"));
}

struct Cause {
  std::string kernel;
  std::string finding;
};

class PlantedCause : public Report, public testing::WithParamInterface<Cause> {};
INSTANTIATE_TEST_SUITE_P(All, PlantedCause,
                         testing::ValuesIn(std::vector<Cause>{
                             {"imbalance", "imbalance between blocks: the longest block does 3"},
                             {"partial_wave", "a partial last wave"},
                             {"double_precision", ".cu:28: accidental double precision"},
                             {"spills", "spilled registers"},
                             {"idle_tensor_cores", "idle tensor cores"},
                             {"launch_gaps", "gaps between launches"},
                             {"sound_waves", "the issue slots"},
                             {"sound_doubles", "the issue slots"},
                             {"sound_halves", "the latency of global memory"},
                             {"sound_sequence", "chains of dependent arithmetic"}}),
                         [](const auto& info) { return info.param.kernel; });

TEST_P(PlantedCause, IsTheFirstFinding) {
  scratch.run("warpsim run --stats s -- $PROGRAMS/planted_causes_lineinfo " + GetParam().kernel);
  EXPECT_THAT(split(scratch.run("warpsim report s").out, '\n').at(0),
              HasSubstr(GetParam().finding));
}

TEST_F(Report, SumsTheKernelsOfEachNvtxRange) {
  record("s", "planted_causes_lineinfo layers");
  EXPECT_THAT(scratch.run("warpsim report s").out,
              ContainsRegex("by NVTX range:\n.* us 100%  step\n.* us  [12].%    light <b>\n"
                            ".* us  [78].%    heavy\n$"));
}

TEST_F(Report, HeavyPageOpensAtTheKernelOfItsUrl) {
  record("s", "planted_causes_lineinfo layers");
  const auto page_at = [this](const std::string& fragment) {
    return scratch
        .run(
            "warpsim report s >/dev/null && chromium --headless --no-sandbox --disable-gpu "
            "--disable-background-networking --user-data-dir=\"$PWD/profile\" --dump-dom "
            "\"file://$PWD/report.html" +
            fragment + "\" | sed -n '/<main/,/<.main>/p'")
        .out;
  };
  EXPECT_THAT(page_at(""), HasSubstr(">light &lt;b&gt;</span>"));
  EXPECT_THAT(page_at("#kernel=launch_gaps"), HasSubstr("<h1>launch_gaps(float*)</h1>"));
  EXPECT_THAT(page_at("#kernel=sound_sequence%28float*%29"), HasSubstr("<h1>sound_sequence("));
  EXPECT_THAT(page_at("#kernel=other"), HasSubstr("has no kernel other"));
}

TEST_F(Report, FallsBackOnPtxWithoutSourceLines) {
  EXPECT_THAT(finding_in("transpose small", "naive"),
              ContainsRegex("PTX line [0-9]+: uncoalesced stores"));
}

TEST_F(Report, WarnsOfHalfALineAndKeepsTheRest) {
  record("s", "scan small");
  const Outcome outcome = scratch.run("truncate --size -20 s; warpsim report s -o page.html");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("line 4 is cut short"));
  EXPECT_THAT(scratch.read("page.html"), HasSubstr("scan_totals"));
}

TEST_F(Report, RefusesWhatIsNotStatisticsAndNeverOverwritesThem) {
  scratch.write("notes", "hello\n");
  EXPECT_THAT(scratch.run("warpsim report notes").err, HasSubstr("notes holds no statistics"));
  EXPECT_THAT(scratch.run("warpsim report notes -o ./notes").err, HasSubstr("would overwrite"));
  EXPECT_EQ(scratch.read("notes"), "hello\n");
}

TEST_F(Report, HeavyStaysSmallWithAHundredThousandLaunches) {
  record("s", "vector_add small");
  const std::vector<std::string> lines = split(scratch.read("s"), '\n');
  nlohmann::json kernel = nlohmann::json::parse(lines[1]);
  for (const char* field : {"code", "code_id", "lines", "samples"}) kernel.erase(field);
  std::string text = lines[0] + '\n' + lines[1] + '\n';
  for (int launch = 1; launch < 100'000; ++launch) {
    kernel["name"] = fmt::format("kernel{}", launch % 1000);
    text += kernel.dump() + '\n';
  }
  scratch.write("s", text);
  ASSERT_EQ(scratch.run("warpsim report s").status, 0);
  EXPECT_LT(scratch.read("report.html").size(), 4 * kMiB);
}

TEST_F(Report, HeavyPageWorksInABrowserAndKeepsNamesAsText) {
  record("before", "transpose_lineinfo small");
  record("after", "transpose_lineinfo small", "--set sm.count=8");
  const Outcome outcome = scratch.run(R"sh(set -e
    sed -i 's|"name":"transpose_padded|"name":"</script><img src=x onerror=alert(1)>|' before after
    warpsim report before after >/dev/null
    echo "<script>$(cat "$ROOT/tests/end_to_end/work_the_report.js")</script>" >>report.html
    chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
      --user-data-dir="$PWD/profile" --enable-logging=stderr --dump-dom report.html 2>&1 >/dev/null |
      sed -n 's/.*CONSOLE[^ ]* "\(.*\)", source.*/\1/p')sh");
  EXPECT_EQ(outcome.out,
            "config differs in: sm.count\n"
            "kernels: 2, images: 0\n"
            "filtered: 1\n"
            "finding: Uncoalesced stores\n"
            "charts are drawn: true\n"
            "source line is marked: true\n"
            "its PTX is marked: true\n"
            "other run: 8 SMs\n")
      << outcome.err;
}

TEST(CounterReference, IsWhatTheDeclarationsGive) {
  EXPECT_EQ(Scratch().run("warpsim counters").out, read_file(SOURCE_FOLDER "/docs/counters.md"));
}

}  // namespace
}  // namespace warpsim::test
