// Dynamic parallelism. recorded_test.cpp compares its order, errors and limits with the hardware's.
#include "base/system.h"
#include "end_to_end/statistics_fixture.h"

namespace warpsim::test {
namespace {

using Nested = StatisticsTest;

double end_of(const Json& kernel) {
  return kernel["start_cycle"].get<double>() + kernel["cycles"].get<double>();
}

TEST_F(Nested, ChildrenAreInTheStatisticsAndTheTrace) {
  std::map<std::string, std::vector<Json>> kernels;
  for (const Json& kernel : simulate("family_tree", "--trace t"))
    kernels[split(kernel["name"].get<std::string>(), '(')[0]].push_back(kernel);
  EXPECT_EQ(outcome.out, "25\n");
  ASSERT_EQ(kernels["grandchild"].size(), 2);
  const Json& parent = kernels["parent"].at(0);
  const Json& child = kernels["child"].at(0);
  const Json& tail = kernels["tail"].at(0);
  EXPECT_FALSE(parent.contains("parent"));
  EXPECT_EQ(child["parent"], parent["launch"]);
  EXPECT_EQ(tail["depth"], 1);
  for (const Json& grandchild : kernels["grandchild"]) {
    EXPECT_EQ(grandchild["depth"], grandchild["parent"] == child["launch"] ? 2 : 1);
    EXPECT_GT(tail["start_cycle"], end_of(grandchild));
  }
  EXPECT_LT(child["start_cycle"], end_of(parent));
  EXPECT_GT(kernels["next"].at(0)["start_cycle"], end_of(tail));
  EXPECT_THAT(read("t"), testing::ContainsRegex("child.*\"parent\":0"));
}

TEST_F(Nested, CyclesDoNotDependOnTheHostsThreads) {
  const auto cycles = [this](const std::string& threads) {
    std::vector<double> ends;
    for (const Json& kernel : simulate("device_launches", "--threads " + threads))
      ends.push_back(end_of(kernel));
    return ends;
  };
  EXPECT_EQ(cycles("1"), cycles("2"));
}

TEST_F(Nested, ChildrenOfATimedKernelAreTimed) {
  for (const Json& kernel : simulate("family_tree", "--time-kernels parent"))
    EXPECT_EQ(kernel["mode"], kernel["name"] == "next(int*)" ? "functional" : "timing");
}

TEST_F(Nested, AParentMayLaunchMoreThanCanBePendingWhileItsChildrenEnd) {
  for (const std::string mode : {"", "--functional"}) {
    EXPECT_EQ(simulate("family_tree many", mode).size(), 102) << mode;
    EXPECT_EQ(outcome.out, "5\n") << mode;
  }
}

TEST_F(Nested, RunsInABuildForDebuggingWithPerThreadStreams) {
  simulate("family_tree_debug");
  EXPECT_EQ(outcome.out, "25\n");
}

TEST_F(Nested, TheSanitizerKnowsTheOrderOfAFamily) {
  const std::string command = "warpsim run --quiet --sanitize memory,race -- $PROGRAMS/family_tree";
  EXPECT_EQ(run(command).err, "");
  EXPECT_THAT(run(command + " race").err, HasSubstr("race: kernel grandchild"));
}

TEST_F(Nested, ACaptureSaysThatItLeavesOutParents) {
  outcome = run("warpsim run --capture c -- $PROGRAMS/family_tree && warpsim replay c");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("kernel child(int*) is not captured"));
}

std::map<std::string, double> figures_in(const std::string& text) {
  std::map<std::string, double> figures;
  for (const std::string& line : split(text, '\n'))
    figures[line.substr(0, line.find(' '))] = std::stod(line.substr(line.find(' ')));
  return figures;
}

TEST_F(Nested, CostsAreNearAnH100s) {
  const auto simulated =
      figures_in(run("warpsim run --quiet -- $PROGRAMS/nested_test nested 1").out);
  const auto measured = figures_in(read_file(SOURCE_FOLDER "/bench/data/h100-nested.txt"));
  double errors = 0;
  for (const auto& [name, cycles] : measured) errors += std::abs(simulated.at(name) / cycles - 1);
  EXPECT_LT(errors / static_cast<double>(measured.size()), 0.1);
}

}  // namespace
}  // namespace warpsim::test
