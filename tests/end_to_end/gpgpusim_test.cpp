// Programs under GPGPU-Sim's config files, and the lines that its users' scripts read.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;

const std::string kExitLine = "\nGPGPU-Sim: *** exit detected ***\n";
const std::string kSmallGpgpusimConfig = R"(-gpgpu_n_clusters 4 -gpgpu_n_cores_per_cluster 1
  -gpgpu_compute_capability_major 9 -gpgpu_shader_registers 65536 -icnt_subnets 1
  -gpgpu_shader_core_pipeline 2048:32 -gpgpu_kernel_launch_latency 500
  -gpgpu_n_mem 2 -gpgpu_cache:dl2 S:32:128:8,L:B:m:L:P,A:192:4,32:0,32
)";
const std::string kL1 = "-gpgpu_cache:dl1 S:4:128:64,L:T:m:L:L,A:512:8,16:0,32\n";

// Of each line that is `name = value`.
std::vector<double> values_in(const std::string& output, const std::string& name) {
  std::vector<double> values;
  for (const std::string& line : split(output, '\n')) {
    if (line.starts_with(name + " = ")) values.push_back(std::stod(line.substr(name.size() + 3)));
  }
  return values;
}

class Gpgpusim : public testing::Test, public Scratch {
 protected:
  Outcome run_with(const std::string& more, const std::string& variables = "") const {
    write("gpgpusim.config", kSmallGpgpusimConfig + more);
    return run(variables + R"( warpsim run --stats stats -- "$PROGRAMS/rereads")");
  }

  [[nodiscard]] nlohmann::json record(std::size_t index) const {
    return nlohmann::json::parse(split(read("stats"), '\n').at(index));
  }
};

TEST_F(Gpgpusim, TheLinesAgreeWithTheStatistics) {
  const Outcome outcome = run_with("");
  const std::string& out = outcome.out;
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(out, ContainsRegex("^GPGPU-Sim.*\\[build .*\\]"));
  EXPECT_THAT(out, HasSubstr("\nkernel_name = _Z3sumPKiPi \nkernel_launch_uid = 2\n"));
  EXPECT_THAT(out, EndsWith(kExitLine));
  const double first = record(1)["cycles"];
  const double second = record(2)["cycles"];
  const double warp_instructions = record(1)["ptx_warp_instructions"];
  EXPECT_THAT(values_in(out, "gpu_sim_cycle"), ElementsAre(first, second));
  EXPECT_THAT(values_in(out, "gpu_tot_sim_cycle"), ElementsAre(first, first + second));
  EXPECT_THAT(values_in(out, "gpgpu_n_tot_w_icount"),
              ElementsAre(warp_instructions, 2 * warp_instructions));
  EXPECT_THAT(values_in(out, "gpu_tot_issued_cta"), ElementsAre(64, 128));
  // No lane of this kernel is ever inactive, though a few guards are false.
  const double instructions = values_in(out, "gpu_sim_insn").at(0);
  EXPECT_NEAR(instructions, 31 * warp_instructions, warp_instructions);
  EXPECT_NEAR(values_in(out, "gpu_tot_ipc").at(1), 2 * instructions / (first + second), 1e-4);
  EXPECT_THAT(out, HasSubstr("\n\tL2_cache_stats_breakdown[GLOBAL_ACC_W][TOTAL_ACCESS] = 2048\n"));

  const std::string notice = "gpgpusim.config:2: -icnt_subnets = 1: no effect; ";
  EXPECT_THAT(outcome.err, HasSubstr(notice));
  EXPECT_EQ(outcome.err.find(notice), outcome.err.rfind(notice));
  // Accel-Sim takes these for a verdict.
  EXPECT_THAT(lowercase(out + outcome.err),
              Not(ContainsRegex("passed|failed|assertion|aborted|deadlock")));
}

TEST_F(Gpgpusim, TheMissesConflictsAndLatencyAgreeWithTheCounters) {
  write("gpgpusim.config", kSmallGpgpusimConfig + kL1);
  const std::string out = run(R"(warpsim run --stats stats -- "$PROGRAMS/transpose" small)").out;
  const auto first = [&](const std::string& name) { return values_in(out, name).at(0); };
  const auto last = [&](const std::string& name) { return values_in(out, name).back(); };
  const auto counter = [this](const std::string& name) {
    double sum = 0;
    for (const std::string& line : split(read("stats"), '\n'))
      sum +=
          nlohmann::json::parse(line).value("counters", nlohmann::json::object()).value(name, 0.0);
    return sum;
  };
  for (const auto& [cache, breakdown, reads, writes] :
       {std::array<std::string, 4>{"L1D", "Total_core", "l1.load", "l1.store"},
        {"L2", "L2", "l2.read", "l2.write"}}) {
    const double accesses = counter(reads + "_sectors") + counter(writes + "_sectors");
    const double read_misses = counter(reads + "_sectors") - counter(reads + "_hit_sectors");
    const double misses =
        read_misses + counter(writes + "_sectors") - counter(writes + "_hit_sectors");
    ASSERT_GT(read_misses, 0);
    EXPECT_EQ(last(cache + "_total_cache_accesses"), accesses);
    EXPECT_EQ(last(cache + "_total_cache_misses"), misses);
    EXPECT_NEAR(last(cache + "_total_cache_miss_rate"), misses / accesses, 1e-4);
    EXPECT_EQ(last(cache + "_total_cache_pending_hits"), counter(reads + "_pending_sectors"));
    const std::string row = breakdown + "_cache_stats_breakdown[GLOBAL_ACC_R]";
    EXPECT_EQ(last(row + "[MISS]") + last(row + "[SECTOR_MISS]"), read_misses);
  }
  EXPECT_EQ(last("gpgpu_n_shmem_bkconflict"), counter("shared.replays"));
  EXPECT_EQ(last("gpgpu_n_l1cache_bkconflict"), counter("l1.replays"));
  EXPECT_GT(first("gpgpu_n_l1cache_bkconflict"), 0);
  EXPECT_EQ(last("averagemflatency"),
            std::floor(counter("memory.read_cycles") / counter("memory.reads")));
  EXPECT_THAT(out, ContainsRegex("\n\tL1D_total_cache_miss_rate = [01]\\.[0-9]{4}\n"));
  EXPECT_THAT(out, ContainsRegex("\nL2_total_cache_miss_rate = [01]\\.[0-9]{4}\n"));
  EXPECT_THAT(out, ContainsRegex("\naveragemflatency = [0-9]+ \n"));
}

TEST_F(Gpgpusim, ALineWithoutAFigureIsLeftOut) {
  const std::string skipped = run_with(kL1 + "-gpgpu_gmem_skip_L1D 1").out;
  EXPECT_THAT(values_in(skipped, "L1D_total_cache_accesses"), ElementsAre(0, 0));
  EXPECT_THAT(skipped, Not(HasSubstr("L1D_total_cache_miss_rate")));
  const std::string perfect = run_with(kL1 + "-gpgpu_perfect_mem 1").out;
  EXPECT_THAT(values_in(perfect, "L1D_total_cache_miss_rate"), ElementsAre(0, 0));
  EXPECT_THAT(perfect, Not(ContainsRegex("L2_total_cache_miss_rate|averagemflatency")));
  EXPECT_LT(values_in(perfect, "gpu_sim_cycle"), values_in(skipped, "gpu_sim_cycle"));

  write("gpgpusim.config", kSmallGpgpusimConfig);
  const std::string atomics = run(R"(warpsim run -- "$PROGRAMS/histogram" small)").out;
  EXPECT_LT(values_in(atomics, "L2_total_cache_misses").size(),
            values_in(atomics, "L2_total_cache_accesses").size());
}

TEST_F(Gpgpusim, FewerBanksShowAsMoreConflicts) {
  const auto conflicts = [this](const std::string& banks) {
    write("gpgpusim.config", kSmallGpgpusimConfig + "-gpgpu_shmem_num_banks " + banks);
    const std::string out = run(R"(warpsim run -- "$PROGRAMS/transpose" small)").out;
    return values_in(out, "gpgpu_n_shmem_bkconflict");
  };
  EXPECT_GT(conflicts("16"), conflicts("32"));
}

TEST_F(Gpgpusim, MoreSmsOrMoreL2ShowInThePropertiesAndTheCycles) {
  const std::string base = run_with("").out;
  const std::string more_sms = run_with("-gpgpu_n_clusters 8").out;
  const std::string more_l2 = run_with("-gpgpu_cache:dl2 S:64:128:8,L:B:m:L:P,A:192:4,32:0,32").out;
  EXPECT_THAT(base, HasSubstr("4 SMs, 64 KiB of L2\n"));
  EXPECT_THAT(more_sms, HasSubstr("8 SMs, 64 KiB of L2\n"));
  EXPECT_THAT(more_l2, HasSubstr("4 SMs, 128 KiB of L2\n"));
  const auto cycles = [](const std::string& out) {
    return values_in(out, "gpu_tot_sim_cycle").at(1);
  };
  EXPECT_NE(cycles(more_sms), cycles(base));
  EXPECT_LT(cycles(more_l2), cycles(base));
}

TEST_F(Gpgpusim, TheVariableBeatsTheFilesModeAndOurOwnBeatsBoth) {
  const auto mode = [this](const std::string& option, const std::string& variables) {
    run_with("-gpgpu_ptx_sim_mode " + option, variables);
    return record(1)["mode"];
  };
  EXPECT_EQ(mode("1", ""), "functional");
  EXPECT_EQ(mode("1", "PTX_SIM_MODE_FUNC=0"), "timing");
  EXPECT_EQ(mode("0", "PTX_SIM_MODE_FUNC=0 WARPSIM_FUNCTIONAL=1"), "functional");
  const std::string out = run_with("", "PTX_SIM_MODE_FUNC=1").out;
  EXPECT_THAT(out,
              ContainsRegex("Done functional simulation \\([1-9][0-9]* instructions simulated\\)"));
  EXPECT_THAT(out, Not(HasSubstr("gpu_sim_cycle")));
  EXPECT_THAT(out, EndsWith(kExitLine));
}

TEST_F(Gpgpusim, ALimitStopsTheRunWithinAKernel) {
  const std::string whole = run_with("").out;
  for (const auto& [limit, line, least] :
       {std::tuple{"-gpgpu_max_cycle 3000", "gpu_tot_sim_cycle", 3000},
        {"-gpgpu_max_insn 50000", "gpu_tot_sim_insn", 50000},
        {"-gpgpu_max_completed_cta 2", "gpu_tot_issued_cta", 2}}) {
    const Outcome outcome = run_with(limit);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(
        outcome.out,
        EndsWith("GPGPU-Sim: ** break due to reaching the maximum cycles (or instructions) **" +
                 kExitLine));
    EXPECT_THAT(values_in(outcome.out, line), ElementsAre(testing::Ge(least)));
    EXPECT_LT(values_in(outcome.out, "gpu_sim_cycle"), values_in(whole, "gpu_sim_cycle"));
    EXPECT_EQ(record(1)["type"], "stopped");
    EXPECT_EQ(record(2)["type"], "limit");
  }
  EXPECT_EQ(values_in(run_with("-gpgpu_max_cycle 1000000000").out, "gpu_sim_cycle"),
            values_in(whole, "gpu_sim_cycle"));
}

TEST_F(Gpgpusim, TheLinesComeOnRequestAndIncludeKernelsInFlightAtExit) {
  const std::string out =
      run(R"(WARPSIM_GPGPUSIM_STATS=1 LD_LIBRARY_PATH=$ROOT/lib "$PROGRAMS/report" unfinished)")
          .out;
  EXPECT_THAT(values_in(out, "gpu_tot_issued_cta"), ElementsAre(4, 4100));
  EXPECT_THAT(out, EndsWith(kExitLine));
  EXPECT_THAT(run(R"(WARPSIM_GPGPUSIM_STATS=1 warpsim run -- "$PROGRAMS/report" killed)").out,
              Not(HasSubstr("exit detected")));
}

TEST_F(Gpgpusim, KernelsThatOverlapCountTheirCyclesOnce) {
  write("gpgpusim.config", kSmallGpgpusimConfig);
  const std::string out = run(R"(warpsim run --stats stats -- "$PROGRAMS/rereads" together)").out;
  const auto end = [this](std::size_t i) {
    return record(i)["start_cycle"].get<double>() + record(i)["cycles"].get<double>();
  };
  const double start =
      std::min(record(1)["start_cycle"].get<double>(), record(2)["start_cycle"].get<double>());
  const double total = values_in(out, "gpu_tot_sim_cycle").at(1);
  EXPECT_EQ(total, std::max(end(1), end(2)) - start);
  EXPECT_LT(total, values_in(out, "gpu_sim_cycle").at(0) + values_in(out, "gpu_sim_cycle").at(1));
}

TEST_F(Gpgpusim, RunsUnderTheFilesThatGpgpusimShips) {
  const char* folder = std::getenv("GPGPUSIM_TESTED_CONFIGS");
  if (folder == nullptr)
    GTEST_SKIP() << "GPGPUSIM_TESTED_CONFIGS does not name a folder of GPGPU-Sim's configs";
  int count = 0;
  for (const std::filesystem::path& gpu : std::filesystem::directory_iterator(folder)) {
    if (!exists(gpu / "gpgpusim.config")) continue;
    ++count;
    const Outcome outcome =
        run("warpsim run --gpu '" + gpu.string() + R"(' -- "$PROGRAMS/rereads")");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.err.find("gpgpusim.config"), outcome.err.rfind("gpgpusim.config"))
        << outcome.err;
    EXPECT_THAT(values_in(outcome.out, "gpu_ipc"), ElementsAre(testing::Gt(0), testing::Gt(0)))
        << gpu;
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace warpsim::test
