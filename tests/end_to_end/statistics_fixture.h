// For tests that read a run's statistics.
#pragma once

#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.h"
#include "base/types.h"
#include "support/scratch.h"

namespace warpsim::test {

using Json = nlohmann::json;

class StatisticsTest : public testing::Test, public Scratch {
 protected:
  // The records of the kernels, in the order of their launches. `program` is one of $PROGRAMS.
  std::vector<Json> simulate(const std::string& program, const std::string& options = "") {
    outcome = run(fmt::format("warpsim run --stats s {} -- $PROGRAMS/{}", options, program));
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
    std::vector<Json> kernels;
    for (const std::string& line : split(read("s"), '\n')) {
      if (Json record = Json::parse(line); record["type"] == "kernel") kernels.push_back(record);
    }
    std::ranges::sort(kernels, {}, [](const Json& kernel) { return kernel["launch"].get<u64>(); });
    return kernels;
  }

  // One counter of each launch.
  static std::vector<u64> counts(const std::vector<Json>& kernels, const std::string& name) {
    std::vector<u64> all;
    all.reserve(kernels.size());
    for (const Json& kernel : kernels) all.push_back(kernel["counters"].value(name, u64{}));
    return all;
  }

  // What the program has printed.
  [[nodiscard]] std::vector<double> printed_numbers() const {
    std::istringstream text(outcome.out);
    return {std::istream_iterator<double>(text), {}};
  }

  Outcome outcome;  // of the last run
};

}  // namespace warpsim::test
