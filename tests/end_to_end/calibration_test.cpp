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

TEST_F(Calibration, NamesAMissingFigureAndKeepsTheOldFile) {
  write("mine", "old");
  const Outcome outcome = run(R"(grep -v ^l1.latency "$ROOT/calibrate/measured/h100.txt" >fewer
      warpsim calibrate --from fewer -o mine)");
  EXPECT_THAT(outcome.err, HasSubstr("the figure l1.latency is missing"));
  EXPECT_EQ(read("mine"), "old");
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
        "report,0,\"</script>, too\",1000000,\r\n");
  const Outcome outcome =
      run(R"(warpsim correlate --measured table --programs "$PROGRAMS" -o page)");
  EXPECT_THAT(outcome.out, testing::ContainsRegex("</script>, too +1000000 +[0-9]+ +-99.[0-9]% +-"))
      << outcome.err;
  EXPECT_THAT(outcome.out, testing::ContainsRegex("mean error of 1 launches +99.[0-9]%"));
  EXPECT_THAT(read("page"), HasSubstr("\\u003c/script>, too"));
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
