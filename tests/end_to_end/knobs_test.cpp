// The keys that papers turn, on whole programs, and the files that the last release wrote.
#include <nlohmann/json.hpp>

#include "base/system.h"
#include "base/text.h"
#include "config/reader.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using Json = nlohmann::json;

std::vector<Json> records_of(const std::string& settings, const std::string& program) {
  const Scratch scratch;
  const Outcome outcome = scratch.run(
      fmt::format("WARPSIM_SET='{}' warpsim run --stats s -- $PROGRAMS/{}", settings, program));
  EXPECT_THAT(outcome.err, Not(HasSubstr("error"))) << settings;
  std::vector<Json> records;
  for (const std::string& line : split(scratch.read("s"), '\n')) {
    if (Json record = Json::parse(line); record.contains("counters")) records.push_back(record);
  }
  return records;
}

// The first launch's counters, and its cycles.
Json counters_of(const std::string& settings, const std::string& program) {
  Json record = records_of("simulation.cold_caches=true;" + settings, program + " small").at(0);
  record["counters"]["cycles"] = record["cycles"];
  return record["counters"];
}

class Knob : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(
    All, Knob,
    testing::Values("l1.enabled=false;l2.enabled=false", "l1.perfect=true",
                    "l2.perfect=true;l1.fetch_size=128B;l1.write_policy=write_evict",
                    "dram.perfect=true;l2.write_policy=write_through;l2.size=160KiB",
                    "l1.write_policy=write_back;l1.capacity=4KiB;l2.write_allocate=fetch_on_write",
                    "l1.mshrs=2;l1.mshr_targets=1;l2.mshrs=1;l2.write_allocate=none",
                    "launch.block_latency=1;shared.banks=8;registers.read_ports=1"),
    [](const auto& info) { return std::to_string(info.index); });

TEST_P(Knob, ChangesNoResult) {
  const Scratch scratch;
  for (const std::string program : {"asynchrony", "across_blocks", "clusters", "tensor_copies"}) {
    const Outcome outcome = scratch.run(
        fmt::format("WARPSIM_SET='{}' warpsim run -- $PROGRAMS/{}", GetParam(), program));
    EXPECT_EQ(outcome.out, read_file(SOURCE_FOLDER "/tests/expected/" + program + ".txt"))
        << program << outcome.err;
  }
  const Json counters = counters_of(GetParam(), "stencil2d");
  for (const std::string cache : {"l1.load", "l2.read"}) {
    u64 sum = 0;
    for (const char* kind : {"hit", "line_miss", "sector_miss", "bypass"})
      sum += counters.at(fmt::format("{}_{}_sectors", cache, kind)).get<u64>();
    EXPECT_EQ(sum, counters[cache + "_sectors"]) << cache;
  }
}

TEST(Knobs, EachPerfectLevelIsFasterThanTheOneBehindIt) {
  s64 before = std::numeric_limits<s64>::max();
  for (const char* settings : {"l1.enabled=false;l2.enabled=false", "l1.enabled=false", "",
                               "dram.perfect=true", "l2.perfect=true", "l1.perfect=true"}) {
    const s64 cycles = counters_of(settings, "spmv_csr")["cycles"];
    EXPECT_LT(cycles, std::exchange(before, cycles)) << settings;
  }
}

TEST(Knobs, AnL1ThatWritesBackLosesNoStore) {
  const Json counters = counters_of("l1.write_policy=write_back", "vector_add");
  EXPECT_EQ(counters["l2.write_sectors"], counters["l1.store_sectors"]);
  EXPECT_EQ(counters["l1.write_back_sectors"], counters["l1.store_sectors"]);
}

TEST(Knobs, WhatCannotBeHonouredIsRefused) {
  for (const auto& [settings, rule] : std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"l1.capacity=3000"}, "a whole number of sets"},
           {{"l1.fetch_size=96B"}, "a power of two"},
           {{"l2.enabled=false", "l2.perfect=true"}, "both off and perfect"},
           {{"l1.enabled=false", "l1.prefetcher=next_line"}, "an L1 that is off or perfect"},
           {{"shared.banks=24"}, "a power of two"}}) {
    EXPECT_THAT(error_of([&] { return config::read_gpu("h100", settings); }), HasSubstr(rule));
  }
}

TEST(StoppedRuns, AKernelThatIsCutShortHasAllItsCounters) {
  const Json counters =
      records_of("sm.count=4;limit.cycles=8000", "vector_add small").at(0)["counters"];
  EXPECT_GT(counters["issued_warp_instructions"], 0);
  EXPECT_GT(counters["l2.read_sectors"], 0);
  EXPECT_GT(counters["warp_cycles"], counters["stall.global_memory"]);
}

TEST(Launches, EmptyEveryL1AsOnHardware) {
  const Outcome outcome = Scratch().run("warpsim run -- $PROGRAMS/overlap_test l1.emptied 1");
  EXPECT_THAT(outcome.out, testing::ContainsRegex("none +0.000.*1_block +1.000.*all_sms +1.000"));
}

TEST(Launches, GiveBlocksToTheEmptiestSmsAsOnHardware) {
  const Outcome outcome = Scratch().run("warpsim run -- $PROGRAMS/overlap_test block.share 1");
  EXPECT_THAT(outcome.out, HasSubstr(" 1.000 "));
}

TEST(HostLink, AHigherLatencyOrALowerRateDelaysTheKernelAfterACopy) {
  const auto start = [](const std::string& setting) -> s64 {
    return records_of(setting, "vector_add small").at(0)["start_cycle"];
  };
  const s64 usual = start("");
  EXPECT_GT(start("link.latency_ns=7000"), usual);
  EXPECT_GT(start("link.gb_per_second=50"), usual);
}

TEST(Release, ItsConfigOpensWithEveryValue) {
  const std::string file = SOURCE_FOLDER "/tests/release/a100.config";
  const std::string now = config::read_gpu(file).to_file();
  for (const std::string& line : split(read_file(file), '\n')) {
    if (line.starts_with('#')) continue;
    EXPECT_THAT('\n' + now, HasSubstr('\n' + line + '\n'));
  }
}

TEST(Release, ItsStatisticsOpenBesideNewOnes) {
  const Outcome outcome = Scratch().run(
      "warpsim run --stats new -- $PROGRAMS/vector_add small && warpsim report '" SOURCE_FOLDER
      "/tests/release/vector_add.jsonl' new");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
  EXPECT_THAT(outcome.out, HasSubstr("vector_add.jsonl\nvector_add: the cost of launching"));
}

}  // namespace
}  // namespace warpsim::test
