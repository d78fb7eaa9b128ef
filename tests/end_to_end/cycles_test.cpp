// The model's figures do not change by accident, and stay near those of real hardware.
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/system.h"
#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> workloads() {
  std::vector<std::string> names;
  for (const fs::directory_entry& file : fs::directory_iterator(SOURCE_FOLDER "/bench/workloads")) {
    if (file.path().extension() == ".cu") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

// Each launch's cycles, and those of its counters that are not zero.
nlohmann::json figures_of(const std::string& program, const std::string& options) {
  const Scratch scratch;
  scratch.run(fmt::format("warpsim run --stats s {} -- \"$PROGRAMS/{}\" small", options, program));
  nlohmann::json launches;
  for (const std::string& line : split(scratch.read("s"), '\n')) {
    const nlohmann::json record = nlohmann::json::parse(line);
    if (record["type"] != "kernel") continue;
    nlohmann::json& figures = launches.emplace_back();
    figures["cycles"] = record["cycles"];
    for (const auto& [name, value] : record["counters"].items()) {
      if (value != 0) figures[name] = value;
    }
  }
  return launches;
}

class PinnedCycles : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(All, PinnedCycles, testing::ValuesIn(workloads()),
                         [](const auto& info) { return info.param; });

TEST_P(PinnedCycles, AreAsRecorded) {
  const nlohmann::json figures{{"warm", figures_of(GetParam(), "")},
                               {"cold", figures_of(GetParam(), "--cold-caches")}};
  const std::string file = SOURCE_FOLDER "/tests/cycles/" + GetParam() + ".json";
  if (std::getenv("RECORD_CYCLES") != nullptr) std::ofstream(file) << figures.dump(1) << '\n';
  EXPECT_EQ(nlohmann::json::diff(nlohmann::json::parse(read_file(file)), figures).dump(1), "[]")
      << "If the model was meant to change, run this test again with RECORD_CYCLES=1.";
}

// The first figure after `label`, in per cent.
double figure_after(const std::string& label, const std::string& text) {
  return std::stod(text.substr(text.find(label) + label.size()));
}

// The bounds are the errors that docs/accuracy.md reports, rounded up.
TEST(Accuracy, HeavyCyclesStayNearAnH100s) {
  const Outcome outcome =
      Scratch().run(R"(warpsim correlate --gpu h100 --programs "$PROGRAMS" --summary)");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_LE(figure_after("mean error of 28 launches", outcome.out), 8);
  EXPECT_LE(figure_after("largest", outcome.out), 33);
}

}  // namespace
}  // namespace warpsim::test
