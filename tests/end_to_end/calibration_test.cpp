// `warpsim calibrate` and `warpsim correlate`.
#include "support/scratch.h"

namespace warpsim::test {
namespace {

class Calibration : public testing::Test, public Scratch {};

TEST_F(Calibration, GivesTheShippedConfigs) {
  const Outcome outcome = run(R"(for gpu in h100 h200; do
      warpsim calibrate --from "$ROOT/calibrate/measured/$gpu.txt" -o $gpu && diff $gpu "$ROOT/configs/$gpu.config" && echo same
    done)");
  EXPECT_EQ(outcome.out, "same\nsame\n") << outcome.err;
}

TEST_F(Calibration, DoesWithoutNsightComputeAndClusters) {
  EXPECT_THAT(run(R"(grep -v '^counted\|^one_group' "$ROOT/calibrate/measured/h100.txt" >fewer
      warpsim calibrate --from fewer -o mine && warpsim config --gpu mine)")
                  .out,
              HasSubstr("slices = 62"));
}

TEST_F(Calibration, TakesFiguresFromBeforeItMeasuredOperandsAndSequences) {
  EXPECT_THAT(run(R"(grep -v '^operands\|^stream\|^graph\|percentile\|^special_register' \
        "$ROOT/calibrate/measured/h100.txt" >fewer
      warpsim calibrate --from fewer -o mine && warpsim config --gpu mine)")
                  .out,
              HasSubstr("latency_spread = 0"));
}

TEST_F(Calibration, WritesTheRestWithoutAnEnergyCounterAndSaysWhatIsMissing) {
  const Outcome outcome = run(R"(grep -v '^power' "$ROOT/calibrate/measured/h100.txt" >fewer
      warpsim calibrate --from fewer -o mine && warpsim config --gpu mine)");
  EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("measured = false"), HasSubstr("slices = 80")));
  for (const std::string& text : {outcome.err, read("mine")})
    EXPECT_THAT(text, HasSubstr("NVML's energy counter could not be read"));
}

TEST_F(Calibration, NamesAMissingFigureAndKeepsTheOldFile) {
  write("mine", "[sm]");
  const Outcome outcome = run(R"(grep -v ^l1.latency "$ROOT/calibrate/measured/h100.txt" >fewer
      warpsim calibrate --from fewer -o mine)");
  EXPECT_THAT(outcome.err, HasSubstr("the figure l1.latency is missing"));
  EXPECT_EQ(read("mine"), "[sm]");
}

TEST_F(Calibration, ReplacesNeitherItsInputNorAFileOfAnotherKind) {
  run(R"(cp "$ROOT/calibrate/measured/h100.txt" figures; echo notes >notes)");
  const std::string figures = read("figures");
  for (const std::string outputs :
       {"-o figures", "-o notes", "-o new --figures ./new", "-o new --figures notes"})
    EXPECT_EQ(run("warpsim calibrate --from figures " + outputs).status, 1) << outputs;
  EXPECT_EQ(read("figures"), figures);
  EXPECT_EQ(read("notes"), "notes\n");
}

TEST_F(Calibration, WritesNothingWithoutARealGpu) {
  const std::string path = "PATH=$PATH:" TOOLKIT_FOLDER "; ";
  const Outcome simulated = run(path + "warpsim run -- warpsim calibrate -o mine; ls");
  EXPECT_THAT(simulated.err, HasSubstr("this GPU is simulated"));
  const Outcome absent = run(path + "CUDA_VISIBLE_DEVICES=-1 warpsim calibrate -o mine; ls");
  EXPECT_THAT(absent.err, HasSubstr("needs nvcc and an NVIDIA GPU"));
  EXPECT_THAT(simulated.out + absent.out, Not(HasSubstr("mine")));
}

TEST_F(Calibration, CorrelatesWithATableAsASpreadsheetSavesIt) {
  write("table",
        "\xEF\xBB\xBFProgram,launch,kernel,cycles_cold,sass_warp_instructions\r\n\r\n"
        "report,0,\"fill(</script>, too)\",1000000,\r\n");
  const Outcome outcome =
      run(R"(warpsim correlate --measured table --programs "$PROGRAMS" -o page)");
  EXPECT_THAT(outcome.out,
              testing::ContainsRegex("</script>, too. +1000000 +[0-9]+ +-99.[0-9]% +-"))
      << outcome.err;
  EXPECT_THAT(outcome.out, testing::ContainsRegex("mean error of 1 launches +99.[0-9]%"));
  EXPECT_THAT(read("page"), HasSubstr("\\u003c/script>, too"));
}

TEST_F(Calibration, CorrelateTakesTheLaunchOverheadOffBothSides) {
  // The second launch is no longer than the overhead, so it has no net error.
  write("table", "program,launch,cycles_cold\nreport,0,2000000\nreport,0,1000000\n");
  const Outcome outcome = run(
      R"(warpsim correlate --measured table --programs "$PROGRAMS" --set launch.overhead=1000000)");
  EXPECT_THAT(outcome.out, testing::ContainsRegex("mean error of 2 launches +25.[0-9]%"))
      << outcome.err;
  EXPECT_THAT(outcome.out, testing::ContainsRegex("mean net of the launch overhead +99.[0-9]%"));
}

TEST_F(Calibration, CorrelateRunsAProgramOnceForEachListOfArguments) {
  write("app", "#!/bin/sh\necho \"$#: $*\" >>calls\nexec \"$PROGRAMS/report\"\n");
  write("table", "program,arguments,launch,cycles_cold\napp,,0,9\napp,a  b,0,9\napp,a b,0,9\n");
  const Outcome outcome = run("chmod +x app; warpsim correlate --measured table --programs .");
  EXPECT_THAT(outcome.out, HasSubstr("mean error of 3 launches")) << outcome.err;
  EXPECT_EQ(read("calls"), "0: \n2: a b\n");
}

TEST_F(Calibration, CorrelateReadsEveryCountrysTables) {
  const auto result = [this](const std::string& table, const std::string& encoding = "UTF-8") {
    write("typed", table);
    const Outcome outcome =
        run("iconv -t " + encoding +
            R"( typed >table; warpsim correlate --measured table --programs "$PROGRAMS")");
    return outcome.out + outcome.err;
  };
  const std::string clean = result("program,launch,cycles_cold\nreport,0,1234567\n");
  ASSERT_THAT(clean, HasSubstr("fill "));
  for (const char* table :
       {"program;launch;cycles_cold\r\nreport;0,0;1.234.567,00\r\n;;\r\n",
        "sep=;\n\"Program\";\"Launch\";\"cycles_cold\";;\n\"report\";0;1 234 567;;",
        "program\tlaunch\tcycles_cold\rreport\t0\t1,234567E+06\r",
        "program,note,launch,cycles_cold\nreport,\"two\nlines, "
        "\"\"quoted\"\"\",0.0,\"1,234,567\"\n"})
    EXPECT_EQ(result(table), clean) << table;
  EXPECT_EQ(result("program\tlaunch\tcycles_cold\r\nreport\t0\t1234567\r\n", "UTF-16"), clean);
  EXPECT_THAT(result("program;launch;cycles_cold\nreport;0;12.345"),
              HasSubstr("table:2: in '12.345', the '.' may mark thousands"));
  EXPECT_THAT(
      result("program,launch,kernel,cycles_cold\nreport,0,fil,9"),
      HasSubstr("table:2: launch 0 of report is the kernel demo::fill(int*, int), not fil"));
}

TEST_F(Calibration, CorrelateNamesWhatIsWrongWithATable) {
  const auto error = [this](const std::string& row) {
    write("table", "program,launch,cycles_cold\n" + row);
    return run(R"(warpsim correlate --measured table --programs "$PROGRAMS")").err;
  };
  EXPECT_THAT(error("report,0,many"), HasSubstr("table:2: cycles_cold must be a count"));
  EXPECT_THAT(error("report,0"), HasSubstr("table:2: 2 fields"));
  EXPECT_THAT(error("report,7,100"), HasSubstr("report made no timed launch number 7"));
  EXPECT_THAT(error("nonesuch,0,100"), HasSubstr("nonesuch is not there"));
}

}  // namespace
}  // namespace warpsim::test
