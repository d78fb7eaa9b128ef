// Clocks, toggles, energies and the power limit, each by itself.
#include <random>

#include "config/clocks.h"
#include "config/reader.h"
#include "device/energy_meter.h"
#include "exec/frequency.h"
#include "power/limiter.h"
#include "unit/simulation.h"

namespace warpsim::test {
namespace {

using namespace std::chrono_literals;
using exec::Toggles;

config::Config h100(const std::vector<std::string>& overrides = {}) {
  return config::read_gpu("h100", overrides);
}

TEST(Clocks, OnlyADomainsOwnClockChangesItsTimes) {
  const gpu::Clocks halved(h100({"sm.clock_mhz=990"}));
  EXPECT_EQ(halved.fixed({200}), Cycles{100});
  EXPECT_EQ(halved.of_l2({200}), Cycles{100});
  EXPECT_EQ(halved.tensor, 990);
  const gpu::Clocks others(
      h100({"l2.clock_ratio=0.5", "l2.clock_mhz=495", "interconnect.clock_mhz=3960"}));
  EXPECT_EQ(others.fixed({200}), Cycles{200});
  EXPECT_EQ(others.of_l2({200}), Cycles{400});
  EXPECT_EQ(others.of_interconnect({200}), Cycles{100});
}

TEST(Clocks, AStoredConfigKeepsItsOwnClockAsTheReference) {
  const gpu::Clocks clocks(
      config::read_gpu(SOURCE_FOLDER "/tests/release/a100.config", {"sm.clock_mhz=705"}));
  EXPECT_EQ(clocks.reference, 1410);
  EXPECT_EQ(clocks.fixed({200}), Cycles{100});
}

TEST(Frequency, CountsDipsAndDelays) {
  exec::Frequency frequency(
      h100({"sm.clock_mhz=1000", "sm.reference_mhz=1000", "sm.tensor_clock_mhz=500"}));
  frequency.dip({100}, {150});
  frequency.dip({140}, {300});
  frequency.end_dip({200});
  frequency.delay({200}, 1us);
  EXPECT_EQ(frequency.time_at({100}), 100ns);
  EXPECT_EQ(frequency.time_at({199}), 298ns);
  EXPECT_EQ(frequency.time_at({250}), 1350ns);
  EXPECT_EQ(frequency.time_between({200}, {250}), 50ns);
  EXPECT_EQ(frequency.cycle_at(500ns), Cycle{200});
}

TEST(Frequency, FindsTheFirstCycleThatIsNotBeforeATime) {
  std::mt19937 random(1);
  exec::Frequency frequency(h100());
  Cycle now;
  for (int i = 0; i < 200; ++i) {
    const Cycle from = now + Cycles{static_cast<s64>(random() % 100)};
    now = from + Cycles{static_cast<s64>(random() % 100)};
    frequency.dip(from, now);
    if (i % 7 == 0) frequency.delay(now, Time(random() % 5000));
    const Time time(random() % (frequency.time_at(now).count() + 50000));
    const Cycle found = frequency.cycle_at(time);
    EXPECT_GE(frequency.time_at(found), time);
    EXPECT_LT(frequency.time_at(found - Cycles{1}), time + Time{1});
  }
}

// Each lane has bits of its own, and each instruction other operands than the one before.
exec::ToggleCounts toggles_of(const std::string& seed, u32 threads = 1) {
  std::string body =
      "mad.lo.u32 %r1, %t, 747796405, 2891336453; mul.lo.u32 %r1, %r1, " + seed + ";";
  for (int i = 0; i < 50; ++i)
    body += "shf.l.wrap.b32 %r2, %r1, %r1, 13; mad.lo.u32 %r1, %r2, %r1, %r2;";
  body += "st.global.u32 [%out], %r1;";
  return Simulation{.grid = {64}, .block = {128}, .threads = threads}.run(body).toggles;
}

TEST(Toggles, HalfTheBitsOfRandomOperandsToggleAndNoneOfZeros) {
  const exec::ToggleCounts random = toggles_of("%t");
  // Half of the instructions are multiplies, with four operands of 32 lanes.
  EXPECT_NEAR(random.mean(Toggles::kMultiply, Toggles::kInstructions), 4 * 32 * 16 / 2.0, 120);
  EXPECT_LT(
      toggles_of("%nsmid; and.b32 %r1, %r1, 0").mean(Toggles::kMultiply, Toggles::kInstructions),
      40);
  EXPECT_EQ(toggles_of("%t", 2), random);
}

TEST(Toggles, LanesThatMoveOneValueCountAsOne) {
  const auto distinct_share = [](const std::string& seed) {
    std::string body = ".shared .u32 s; mov.u32 %r1, " + seed + ";";
    for (int i = 0; i < 50; ++i)
      body += "mad.lo.u32 %r1, %r1, 747796405, 2891336453; st.shared.u32 [s], %r1;";
    return Simulation{.grid = {64}}.run(body).toggles.mean(Toggles::kDistinctData, Toggles::kData);
  };
  EXPECT_NEAR(distinct_share("%t"), 1, 0.01);
  EXPECT_NEAR(distinct_share("%ctaid.x"), 1.0 / 32, 0.01);
}

TEST(Energy, DynamicEnergyFollowsTheSquareOfTheVoltageAndStaticPowerTheVoltage) {
  const auto parts_at = [](const std::string& clock) {
    const config::Config config =
        h100({"sm.clock_mhz=" + clock, "power.voltage_slope=0.4", "power.least_voltage=0.7",
              "power.constant_watts=50", "power.sm_static_watts=0.5", "power.issue_pj=100",
              "power.dram_read_pj=1000"});
    Counts counts;
    counts[Counter::named("issued_warp_instructions")] = 1e10;
    counts[Counter::named("dram.read_bytes")] = 32e9;
    std::map<std::string_view, double> parts;
    for (const auto& part : power::Model(config).energy_of(counts, {}, 1s).parts)
      parts[part.name] = part.joules;
    return std::array{parts["constant"], parts["static"], parts["issue"], parts["dram"]};
  };
  const auto near = [](std::array<double, 4> values) {
    return testing::Pointwise(testing::DoubleNear(1e-9), values);
  };
  EXPECT_THAT(parts_at("1980"), near({50, 66, 1, 1}));
  EXPECT_THAT(parts_at("990"), near({50, 66 * 0.8, 0.64, 1}));
  EXPECT_THAT(parts_at("99"), near({50, 66 * 0.7, 0.49, 1}));
}

TEST(Limiter, SlowsOnlyTensorWorkOfAMeasuredGpuDownToTheLimit) {
  const auto throttle = [](double joules, u64 lowered, const std::vector<std::string>& more = {}) {
    EnergyBreakdown energy{
        {{"constant", Domain::kBoard, 0.1}, {"tensor", Domain::kSm, joules, true}}};
    const auto throttling = power::keep_limit(energy, 1ms, lowered, h100(more));
    const Time delay = throttling ? throttling->delay : Time{};
    return std::pair(std::round(energy.joules() / seconds_of(1ms + delay)), delay > Time{});
  };
  EXPECT_EQ(throttle(0.5, 1800000), std::pair(600.0, false));
  // A lower voltage is enough here, since the tensor cores' clock is lower anyway.
  EXPECT_EQ(throttle(0.61, 1800000), std::pair(700.0, false));
  EXPECT_EQ(throttle(0.9, 1800000), std::pair(700.0, true));
  EXPECT_EQ(throttle(0.9, 0), std::pair(1000.0, false));
  EXPECT_EQ(throttle(0.9, 1800000, {"power.measured=false"}), std::pair(1000.0, false));
}

TEST(EnergyMeter, SpreadsWorkOverItsTimeInWhateverOrderItComes) {
  const config::Config config = h100({"power.constant_watts=100", "power.sm_static_watts=0"});
  device::EnergyMeter meter(config);
  EXPECT_EQ(meter.watts_at({}, 1s), 100);
  meter.add(400ms, 600ms, 20);
  meter.add(100ms, 200ms, 10);
  EXPECT_DOUBLE_EQ(meter.joules_at(500ms), 50 + 10 + 10);
  EXPECT_DOUBLE_EQ(meter.watts_at(500ms, 1s), 140);
  EXPECT_DOUBLE_EQ(meter.watts_at(500ms, 50ms), 200);
  meter.add(5s, 6s, 1);
  EXPECT_DOUBLE_EQ(meter.joules_at(6s), 631);
}

}  // namespace
}  // namespace warpsim::test
