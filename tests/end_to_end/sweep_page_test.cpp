// A sweep's page, and the figures that it saves, in a browser.
#include "end_to_end/sweep_fixture.h"

namespace warpsim::test {
namespace {

class SweepPage : public SweepTest {
 protected:
  // What the script logs. It has the functions of work_the_sweep.js.
  [[nodiscard]] std::vector<std::string> browse(const std::string& script) const {
    write("script.js", script);
    return split(run(R"sh(
      { cat out/results.html; echo '<script>'; cat "$ROOT/tests/end_to_end/work_the_sweep.js" script.js
        echo '</script>'; } >page.html
      chromium --headless --no-sandbox --disable-gpu --disable-background-networking \
        --user-data-dir="$PWD/profile" --enable-logging=stderr --dump-dom page.html 2>&1 >/dev/null |
        sed -n 's/.*CONSOLE[^ ]* "\(.*\)", source.*/\1/p')sh")
                     .out,
                 '\n');
  }
};

TEST_F(SweepPage, HeavyHasBarsByProgramThatAgreeWithTheSummary) {
  write("trouble", "exit 3");
  run("warpsim sweep --gpu t4 --out out --vary sm.count=2,4 --vary l2.size=64KiB,1MiB --baseline "
      "sm.count=2 --program 'a: ./app' --program \"b: '$PROGRAMS/rereads' together\"");
  std::vector<std::string> speedups = column("speedup", "out/summary.csv");
  for (std::string& text : speedups)
    text = text.empty() ? "–" : fmt::format("{}", std::round(std::stod(text) * 1000) / 1000);
  EXPECT_THAT(
      browse(R"(
      console.log(cellsOf("Speed-up").join(" "));
      console.log(cellsOf("Status")[10]);
      for (const group of ["legend", "x-axis", "values", "notes"]) console.log(savedTexts(group));
      console.log(`bars: ${heightsOfBars().length}`);
      const speedups = heightsOfBars().map((height) => (height / heightsOfBars()[0]).toFixed(2));
      choose({ measure: "ipc", normalised: true });
      console.log(savedTexts("y-axis").split("|")[0]);
      console.log(heightsOfBars().every((height, i) => (height / heightsOfBars()[0]).toFixed(2) === speedups[i]));
      choose({ "baseline-0": "4", "shown-1": "1MiB" });
      console.log(savedTexts("notes"));
      console.log(cellsOf("IPC, normalised").filter((_, row) => row % 2 === 1).join(" "));)"),
      ElementsAre(joined(speedups, " "), "incomplete: no result for a",
                  "sm.count, l2.size:|2, 64KiB|2, 1MiB|4, 64KiB|4, 1MiB", "geomean|b|a|Program",
                  "×|×", "Baseline: sm.count = 2. × No value.", "bars: 10", "IPC, normalised",
                  "true", "At l2.size = 1MiB. Baseline: sm.count = 4.", "1 1 1"));
}

TEST_F(SweepPage, HeavyPlotsTimeAgainstEnergyWhenAClockVaries) {
  run("warpsim sweep --out out --vary sm.clock_mhz=500,1000,2000 -- \"$PROGRAMS/nbody\" small");
  std::vector<double> joules;
  for (const std::string& text : column("energy_joules", "out/summary.csv"))
    joules.push_back(std::stod(text));
  EXPECT_THAT(
      browse(R"(
      console.log(saved("title")[0].textContent);
      console.log(savedTexts("values"));
      const [a, b, c] = placesOfMarks();
      console.log(((b - a) / (c - a)).toFixed(2), textsOutsideTheFigure());
      choose({ "by-energy": false });
      console.log(saved("title")[0].textContent);)"),
      ElementsAre("Time (µs) against Energy (J)", "500|1000|2000",
                  fmt::format("{:.2f} 0", (joules.at(1) - joules[0]) / (joules.at(2) - joules[0])),
                  "Time (µs) against sm.clock_mhz"));
}

TEST_F(SweepPage, HeavyPlacesSizesByTheirValueAndNamesInTheirOrder) {
  run("warpsim sweep --gpu t4 --out out --vary l2.size=1MiB,64KiB,256KiB --vary device.name=1,2 "
      "./app");
  EXPECT_THAT(browse(R"js(
      const middle = () => { const [a, b, c] = placesOfMarks(); return ((b - a) / (c - a)).toFixed(2); };
      console.log(middle());
      choose({ "logarithmic-x": true, logarithmic: true });
      console.log(middle());
      console.log(savedTexts("x-axis"));
      choose({ axis: "device.name", kernel: "sum(int const*, int*)" });
      console.log(`marks: ${placesOfMarks().length}, bars: ${heightsOfBars().length}`);
      console.log(savedTexts("notes"));)js"),
              ElementsAre("0.20", "0.50", "1MiB|256KiB|64KiB|l2.size", "marks: 0, bars: 6",
                          "Kernel: sum(int const*, int*)."));
}

TEST_F(SweepPage, HeavySavesAFigureThatStandsAloneAndKeepsNamesAsText) {
  write("list", "'</script><img src=x onerror=alert(1)>&': ./app\n__proto__: ./app\n");
  const std::string sweep = "warpsim sweep --gpu t4 --out out --vary sm.count=2,4 --programs list";
  run(sweep +
      R"sh(; sed -i 's|"name":"sum[^"]*|"name":"<b>\\u0001]]>|' out/points/*/stats.jsonl; )sh" +
      sweep);
  EXPECT_THAT(browse(R"(
      choose({ axis: "sm.count", program: "all", kernel: "<b>\x01]]>" });
      console.log(savedTexts("legend"));
      console.log(savedTexts("notes"));
      console.log(`foreign: ${saved("parsererror, script, img, b, style, [style]").length + document.images.length}`);
      console.log(saved("svg")[0].namespaceURI);
      choose({ axis: "program", width: "one column" });
      console.log(`${saved("svg")[0].getAttribute("width")}, outside: ${textsOutsideTheFigure()}`);)"),
              ElementsAre("program:|</script><img src=x onerror=alert(1)>&|__proto__|geomean",
                          "Kernel: <b>\uFFFD]]>.", "foreign: 0", "http://www.w3.org/2000/svg",
                          "240pt, outside: 0"));
}

TEST_F(SweepPage, HeavyOpensWithoutTimesOrResults) {
  const std::string sweep = "rm -rf out; warpsim sweep --gpu t4 --out out --vary sm.count=2 ";
  const std::string script =
      R"(console.log(`${placesOfMarks().length} ${savedText().includes("NaN")}`))";
  run(sweep + "--functional ./app");
  EXPECT_THAT(browse(script), ElementsAre("1 false"));
  run(sweep + "--baseline sm.count=2 false");
  EXPECT_THAT(browse(script), ElementsAre("0 false"));
}

}  // namespace
}  // namespace warpsim::test
