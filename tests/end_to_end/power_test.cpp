// Energy and clocks, as programs and their users see them.
#include "end_to_end/statistics_fixture.h"

namespace warpsim::test {
namespace {

using Power = StatisticsTest;

TEST_F(Power, RandomDataTakesMoreInTheSameCyclesAndThePartsAddUp) {
  const std::vector<Json> kernels = simulate("power zeros_then_random", "--cold-caches");
  const Json& random = kernels.at(1);
  EXPECT_NEAR(random["cycles"].get<double>() / kernels[0]["cycles"].get<double>(), 1, 0.02);
  EXPECT_EQ(kernels[0]["energy_parts"]["fp32"], 0);
  EXPECT_GT(random["power_watts"].get<double>(), 1.1 * kernels[0]["power_watts"].get<double>());

  double joules = 0;
  for (const Json& part : random["energy_parts"]) joules += part.get<double>();
  EXPECT_DOUBLE_EQ(joules, random["energy_joules"]);
  EXPECT_NEAR(1e6 * joules / random["microseconds"].get<double>(), random["power_watts"], 1e-6);
  // The launch itself belongs to no line.
  double picojoules = 1e12 * random["energy_parts"]["launch"].get<double>();
  for (const Json& line : random["lines"]) picojoules += line.value("picojoules", 0.0);
  EXPECT_NEAR(1e-12 * picojoules / random["dynamic_joules"].get<double>(), 1, 1e-3);
  EXPECT_THAT(outcome.err, testing::ContainsRegex("energy: [0-9.]+ mJ at [0-9]+ W; [a-z]"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("not measured")));
}

TEST_F(Power, IsTheSameOnEveryRunAndForAnyThreads) {
  const Json first = simulate("spmv_csr small", "--threads 1").back()["energy_parts"];
  EXPECT_EQ(simulate("spmv_csr small", "--threads 2").back()["energy_parts"], first);
}

TEST_F(Power, AGpuThatWasNotMeasuredSaysSoAndFunctionalModeHasNone) {
  simulate("power zeros_then_random", "--gpu rtx5090");
  EXPECT_THAT(outcome.err, HasSubstr("this GPU's energies were not measured"));
  EXPECT_TRUE(simulate("power meter", "--functional").at(0).at("energy_joules").is_null());
  EXPECT_EQ(printed_numbers().at(0), 3);
  EXPECT_THAT(outcome.err, HasSubstr("NVML has no power or energy in functional mode"));
}

TEST_F(Power, KernelsThatOverlapEachHaveTheWholeBoards) {
  const std::vector<Json> kernels = simulate("power two_streams");
  const Json& shorter = kernels.at(1);
  EXPECT_NEAR(kernels[0]["energy_parts"]["other_work"].get<double>() /
                  shorter["dynamic_joules"].get<double>(),
              1, 0.05);
  // The longer one also works while the shorter is being launched.
  EXPECT_NEAR(
      shorter["energy_parts"]["other_work"].get<double>() / shorter["dynamic_joules"].get<double>(),
      1.25, 0.25);
}

TEST_F(Power, NvmlCountsWhatTheStatisticsDo) {
  const Json kernel = simulate("power meter").at(0);
  const std::vector<double> printed = printed_numbers();
  const double rest = 1e-3 * (printed.at(2) - kernel["microseconds"].get<double>());
  EXPECT_NEAR(printed[1], 1000 * kernel["energy_joules"].get<double>() + 146 * rest, 2);
  EXPECT_GT(printed.at(3), 150);
  EXPECT_LT(printed[3], kernel["power_watts"]);
}

TEST_F(Power, APlugInAddsItsOwn) {
  const Json kernel =
      simulate("power zeros_then_random", "--plugin $PROGRAMS/extra_energy.so").at(0);
  EXPECT_DOUBLE_EQ(kernel["energy_parts"]["warp_table"],
                   1e-12 * 50 * 132 * 8 + 1e-6 * 0.25 * 132 * kernel["microseconds"].get<double>());
}

TEST_F(Power, TheTraceHasIt) {
  simulate("power zeros_then_random", "--trace t");
  EXPECT_THAT(read("t"), testing::AllOf(HasSubstr("\"watts\""), HasSubstr("\"energy_joules\":")));
}

TEST_F(Power, SamplingKeepsTheEnergyAndTheLowerClock) {
  const auto totals = [this](const std::string& options) {
    std::pair<double, double> sums;
    for (const Json& kernel : simulate("power repeated_products", options)) {
      sums.first += kernel["energy_joules"].get<double>();
      sums.second += kernel["microseconds"].get<double>();
    }
    return sums;
  };
  const auto [joules, microseconds] = totals("");
  const auto [sampled_joules, sampled_microseconds] = totals("--sample");
  EXPECT_THAT(read("s"), HasSubstr("\"estimated\":true"));
  EXPECT_NEAR(sampled_joules / joules, 1, 0.02);
  EXPECT_NEAR(sampled_microseconds / microseconds, 1, 0.02);
}

using Clocks = StatisticsTest;

TEST_F(Clocks, HalvingTheSmClockLeavesDramsLatencyAsItWas) {
  const auto nanoseconds = [this](const std::string& counter, int clock) {
    const Json counters =
        simulate("power chase", fmt::format("--cold-caches --set sm.clock_mhz={}", clock))
            .at(0)["counters"];
    return 1000 * counters[counter].get<double>() / counters["dram.reads"].get<double>() / clock;
  };
  EXPECT_NEAR(nanoseconds("dram.read_cycles", 990) / nanoseconds("dram.read_cycles", 1980), 1,
              0.04);
  EXPECT_NEAR(nanoseconds("memory.read_cycles", 990) / nanoseconds("memory.read_cycles", 1980), 1,
              0.05);
}

TEST_F(Clocks, EachDomainSlowsItsOwnPart) {
  const auto cycles = [this](const std::string& setting) {
    return simulate("power chase", "--cold-caches " + setting).at(0)["cycles"].get<double>() / 200;
  };
  const double usual = cycles("");
  // Both ways through the crossbar, with half its spread; L2, and in half the cases both ways
  // between its partitions.
  EXPECT_NEAR(cycles("--set interconnect.clock_mhz=990") - usual, 2 * 82 + 28, 15);
  EXPECT_NEAR(cycles("--set l2.clock_mhz=854") - usual, 55 + 108, 20);
}

TEST_F(Clocks, FallWhileTensorCoresWorkButNotInDoublePrecision) {
  const std::string clock = "--set sm.tensor_clock_mhz=1500";
  const Json kernel = simulate("power one_block_of_products", clock).at(0);
  EXPECT_NEAR(printed_numbers().at(0), 1500, 15);
  const double lowered = kernel["counters"]["clock.lowered_cycles"];
  EXPECT_NEAR(kernel["microseconds"],
              lowered / 1500 + (kernel["cycles"].get<double>() - lowered) / 1980, 0.001);
  EXPECT_GT(printed_numbers().at(1), kernel["microseconds"]);
  EXPECT_EQ(simulate("power double_products", clock).at(0)["counters"]["clock.lowered_cycles"], 0);
  EXPECT_NEAR(printed_numbers().at(0), 1980, 5);
}

TEST_F(Clocks, FallFurtherToKeepThePowerLimit) {
  const Json free = simulate("power products_everywhere", "--set power.limit_watts=5000").at(0);
  const double free_event = printed_numbers().at(1);
  const Json held = simulate("power products_everywhere", "--set power.limit_watts=400").at(0);
  EXPECT_EQ(held["cycles"], free["cycles"]);
  EXPECT_NEAR(held["power_watts"], 400, 1);
  EXPECT_LT(held["throttled_mhz"], 1700);
  EXPECT_NEAR(printed_numbers().at(1) - free_event,
              held["microseconds"].get<double>() - free["microseconds"].get<double>(), 0.02);
  EXPECT_THAT(outcome.err, HasSubstr("slowed down to keep the limit of 400 W"));
}

}  // namespace
}  // namespace warpsim::test
