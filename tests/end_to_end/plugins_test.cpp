// Plug-ins: the five examples, what a probe hears, and all that can be wrong with one.
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/text.h"
#include "base/types.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using Json = nlohmann::json;

const std::string kSmallGpu = " --gpu '" SOURCE_FOLDER "/examples/plugins/small.config' ";
const std::string kFaulty = " --plugin $PROGRAMS/faulty.so ";

class Plugins : public testing::Test, public Scratch {
 protected:
  // The statistics of the case's kernel that was launched last.
  Json simulate(const std::string& options, const std::string& workload) const {
    const Outcome outcome = run("warpsim run --cold-caches --stats s" + kSmallGpu + options +
                                " -- $PROGRAMS/cases " + workload);
    EXPECT_EQ(outcome.out, "PASS\n") << outcome.err;
    Json last;
    for (const std::string& line : split(read("s"), '\n')) {
      Json record = Json::parse(line);
      if (record["type"] == "kernel" && (last.is_null() || record["launch"] > last["launch"]))
        last = std::move(record);
    }
    last["counters"]["cycles"] = last["cycles"];
    return last;
  }

  // The counters without a plug-in's policy and with it, which must not depend on the threads.
  std::pair<Json, Json> compare(const std::string& plugin, const std::string& setting,
                                const std::string& workload) const {
    const std::string load = "--plugin $PROGRAMS/" + plugin + ".so";
    const Json with = simulate(load + " --threads 1 --set " + setting, workload)["counters"];
    EXPECT_EQ(simulate(load + " --threads 2 --set " + setting, workload)["counters"], with);
    return {simulate(load, workload)["counters"], with};
  }

  std::string error_with(const std::string& options, const std::string& workload = "queued") const {
    const Outcome outcome =
        run("warpsim run" + kSmallGpu + options + " -- $PROGRAMS/cases " + workload);
    EXPECT_EQ(outcome.status, 1) << options;
    return outcome.err;
  }

  // Builds `code` into NAME.so with the compiler alone.
  void build(const std::string& name, const std::string& code) const {
    write(name + ".cpp", "#include <warpsim/plugin.h>\nusing namespace warpsim;\n" + code);
    const Outcome outcome = run(fmt::format(
        R"(c++ -std=c++20 -shared -fPIC -I"$ROOT/include" {0}.cpp -L"$ROOT/lib" -lwarpsim -o {0}.so)",
        name));
    ASSERT_EQ(outcome.status, 0) << outcome.err;
  }
};

double ratio(const std::pair<Json, Json>& counters, const std::string& name) {
  return counters.second.at(name).get<double>() / counters.first.at(name).get<double>();
}

TEST_F(Plugins, CcwsThrottlesWarpsUntilL1Hits) {
  const auto counters = compare("ccws", "sm.warp_scheduler=ccws", "thrashing");
  EXPECT_GT(ratio(counters, "l1.load_hit_sectors"), 2.5);
  EXPECT_LT(ratio(counters, "cycles"), 0.6);
  EXPECT_GT(counters.second["ccws.lost_lines"], 0);
  EXPECT_EQ(counters.first["scheduler.declined_cycles"], 0);
  EXPECT_GT(counters.second["scheduler.declined_cycles"], 0);
}

TEST_F(Plugins, BypassingByPcKeepsATableInL1) {
  const auto counters = compare("pc_bypass", "l1.bypass=by_pc", "streaming");
  EXPECT_GT(ratio(counters, "l1.load_hit_sectors"), 5);
  EXPECT_GT(counters.second["l1.load_bypass_sectors"], 0);
  EXPECT_GT(compare("pc_bypass", "l2.bypass=by_pc", "streaming").second["l2.read_bypass_sectors"],
            0);
}

TEST_F(Plugins, TheStridePrefetcherRunsAheadOfAColumnWalk) {
  const auto counters = compare("stride_prefetcher", "l1.prefetcher=stride", "strided");
  // Each of 8 warps has 256 loads: two to learn the stride, and four until the first prefetch.
  EXPECT_EQ(counters.second["l1.useful_prefetches"], 8 * (256 - 2 - 4));
  EXPECT_LT(ratio(counters, "cycles"), 0.4);
}

TEST_F(Plugins, PartitioningLetsAShortKernelPassALongOne) {
  const auto counters = compare("sm_partition", "launch.block_dispatcher=partition", "queued");
  EXPECT_LT(ratio(counters, "cycles"), 0.25);
  EXPECT_EQ(counters.second["partition.sharing_blocks"], 16);
  EXPECT_EQ(counters.first["launch.refused_blocks"], 0);
}

TEST_F(Plugins, BlacklistingShortensTheLightKernelsWaitForDram) {
  const auto counters = compare("fair_dram", "dram.scheduler=bliss", "neighbours");
  EXPECT_LT(ratio(counters, "dram.read_cycles"), 0.6);
  EXPECT_GT(counters.second["bliss.overtakings"], 0);
}

TEST_F(Plugins, AProbeHearsEachPartAndItsCountersAreListedByPart) {
  const Json kernel = simulate(kFaulty + "--set statistics.parts=true", "streaming");
  const Json& counters = kernel["counters"];
  EXPECT_EQ(counters["heard.blocks"], 8);
  EXPECT_EQ(counters["heard.warps"], 64);
  EXPECT_EQ(counters["heard.issues"], counters["issued_warp_instructions"]);
  EXPECT_EQ(counters["heard.requests"], counters["interconnect.requests"]);
  EXPECT_EQ(counters["heard.evictions"], counters["l2.evictions"]);
  EXPECT_EQ(counters["heard.anonymous_reads"], 0);
  EXPECT_EQ(kernel["parts"]["sm"]["heard.warps"], Json(std::vector(8, 8)));
  const auto sum = [&](const char* part, const char* name, std::size_t count) {
    const std::vector<u64> values = kernel["parts"][part][name];
    EXPECT_EQ(values.size(), count);
    return std::reduce(values.begin(), values.end());
  };
  EXPECT_EQ(sum("l2_slice", "l2.read_sectors", 8), counters["l2.read_sectors"]);
  EXPECT_EQ(sum("dram_channel", "dram.read_bytes", 2), counters["dram.read_bytes"]);
  EXPECT_EQ(sum("dram_bank", "activates", 128), counters["heard.activates"]);
  EXPECT_EQ(simulate("", "streaming")["cycles"], kernel["cycles"]);
}

TEST_F(Plugins, LoadByTheVariableAndTheirStatisticsOpenWithoutThem) {
  const Outcome outcome = run(
      "WARPSIM_PLUGIN=$PROGRAMS/ccws.so:$PROGRAMS/fair_dram.so:$PROGRAMS/ccws.so WARPSIM_STATS=s "
      "WARPSIM_SET='sm.warp_scheduler=ccws;bliss.streak=2' LD_LIBRARY_PATH=$ROOT/lib "
      "$PROGRAMS/rereads && warpsim report s && warpsim config --plugin $PROGRAMS/ccws.so");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("[ccws]\n"));
  EXPECT_THAT(read("s"), HasSubstr("\"bliss.streak\":2"));
}

TEST_F(Plugins, ASweepVariesTheirKeysAndNoticesANewBuild) {
  const std::string sweep = "warpsim sweep --plugin mine.so --set l1.prefetcher=stride" +
                            kSmallGpu +
                            "--vary stride.distance=1,4 --out study -- $PROGRAMS/cases strided";
  const Outcome outcome = run("cp $PROGRAMS/stride_prefetcher.so mine.so && " + sweep);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(read("study/results.csv"), HasSubstr("stride.predicted_loads"));
  EXPECT_EQ(run(sweep).status, 0);
  EXPECT_NE(run("echo >>mine.so && " + sweep).status, 0);
}

TEST_F(Plugins, AnImpossibleChoiceEndsTheRunAndNamesThePlugin) {
  for (const auto& [setting, message] : std::vector<std::pair<std::string, std::string>>{
           {"sm.warp_scheduler=idle_warp", "picked slot 63, whose warp cannot issue"},
           {"sm.warp_scheduler=no_warp", "declined for more than 50000 cycles"},
           {"sm.warp_scheduler=unwilling", "threw an exception: not today"},
           {"l1.replacement=far_way", "chose to evict way 1000 of a set that has 16"},
           {"l2.replacement=far_way", "chose to evict way 1000"},
           {"launch.block_dispatcher=first_sm", "chose SM 0, which has no room"},
           {"launch.block_dispatcher=far_sm", "chose SM 5000, which does not exist"},
           {"launch.block_dispatcher=no_sm", "refuses every block"},
           {"dram.scheduler=past_the_end", "chose access"},
           {"l2.address_hash=far_unit", "chose a slice or a channel that does not exist"},
           {"l1.prefetcher=no_sectors", "asked for sectors"}}) {
    EXPECT_THAT(
        error_with(fmt::format("{}--set {}", kFaulty, setting)),
        testing::AllOf(HasSubstr("the policy " + split(setting, '=')[1] + " of the plug-in /"),
                       HasSubstr("/faulty.so " + message)));
  }
  EXPECT_THAT(error_with(kFaulty + "--set sm.warp_scheduler=throwing"),
              HasSubstr("/faulty.so: out of ideas"));
}

TEST_F(Plugins, AFileThatIsNoPluginForThisVersionIsRefusedByName) {
  run("cp $PROGRAMS/ccws.so good.so; head -c 20000 good.so >cut.so; echo text >text.so; :>empty.so;"
      "mkdir folder.so; cp $PROGRAMS/libplugin.so other.so;"
      "sed 's/" WARPSIM_VERSION " (headers ./" WARPSIM_VERSION " (headers X/' good.so >old.so");
  for (const auto& [file, message] : std::vector<std::pair<std::string, std::string>>{
           {"missing.so", "No such file"},
           {"folder.so", "Is a directory"},
           {"cut.so", "this is not a whole warpsim plug-in"},
           {"text.so", "this is not a whole warpsim plug-in"},
           {"empty.so", "this is not a whole warpsim plug-in"},
           {"other.so", "this is not a whole warpsim plug-in"},
           {"old.so", "it was built for warpsim " WARPSIM_VERSION " (headers X"}}) {
    EXPECT_THAT(error_with("--plugin " + file),
                HasSubstr(fmt::format("cannot load the plug-in {}: {}", file, message)));
  }
  EXPECT_THAT(error_with("--plugin good.so --plugin $PROGRAMS/ccws.so"),
              HasSubstr("ccws.so: there already is a key called ccws."));
}

TEST_F(Plugins, AWrongDeclarationIsRefusedByName) {
  for (const auto& [code, message] : std::vector<std::pair<std::string, std::string>>{
           {R"(const Counter kMine{"l1.passes", "", ""};)", "there already is a counter called"},
           {R"(const config::Option<u32> kMine{"depth", "1", {1, 4}, ""};)",
            "must be section.name"},
           {R"(const config::Option<u32> kMine{"my.depth", "9", {1, 4}, ""};)", "from 1 to 4"},
           {"void absent(); void call() { absent(); }", "undefined symbol"}}) {
    build("mine", code);
    EXPECT_THAT(error_with("--plugin mine.so"),
                testing::AllOf(HasSubstr("cannot load the plug-in mine.so"), HasSubstr(message)));
  }
}

}  // namespace
}  // namespace warpsim::test
