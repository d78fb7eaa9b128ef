#include "config/reader.h"
#include "support/scratch.h"

namespace warpsim::test {
namespace {

using Values = std::map<std::string, std::string>;

const std::string kFile = R"(-gpgpu_n_clusters 6 -gpgpu_n_cores_per_cluster 2  # 12 SMs
-gpgpu_compute_capability_major 8 -gpgpu_compute_capability_minor 6
-gpgpu_clock_domains 1000.0:2000:500:1500.5
-gpgpu_shader_core_pipeline 1536:32 -gpgpu_shader_cta 0x10 -gpgpu_shader_registers 0200000
-gpgpu_num_sched_per_core 4 -gpgpu_scheduler lrr
-gpgpu_num_sp_units 4 -gpgpu_num_int_units 2 -gpgpu_num_dp_units 0 -gpgpu_num_sfu_units 1
-ptx_opcode_latency_fp 4,13,4,5,39 -ptx_opcode_initiation_fp 2,2,2,2,4
-ptx_opcode_latency_int 6,13,7,8,145,21 -ptx_opcode_initiation_int 1,2,2,3,8,4
-gpgpu_shmem_size 65536 -gpgpu_adaptive_cache_config -gpgpu_shmem_option 0,16,64
-gpgpu_unified_l1d_size 96 -gpgpu_cache:dl1 S:4:128:64,F:T:m:L:L,A:300:8,16:0,32
-gpgpu_n_mem 3 -gpgpu_n_sub_partition_per_mchannel 2 -gpgpu_l2_rop_latency 160
-gpgpu_cache:dl2 S:32:128:24,L:B:m:L:P,A:192:4,32:0,32 -icnt_flit_size 40
-gpgpu_dram_buswidth 2 -gpgpu_dram_burst_length 16 -dram_data_command_freq_ratio 4
-gpgpu_dram_timing_opt "nbk=16:CCD=1:RRD=3:RCD=12:RAS=28:RP=13:RC=40:  # goes on
                        CL=14:WL=2:CDLR=3:WR=10"
-gpgpu_mem_addr_mapping dramid@8;00000000.00000000.00000000.00000000.0000RRRR.RRRRRRRR.RBBBCCCB.CCCSSSSS
-gpgpu_dram_scheduler 0 -gpgpu_max_insn 5000000000
)";

class GpgpusimConfig : public testing::Test, public Scratch {
 protected:
  [[nodiscard]] Values values_of(const std::string& text) const {
    const config::Config config = config::read_gpu(write("gpu", text), {}, config::Notice::kOmit);
    Values values;
    for (const auto& [name, entry] : config.entries())
      values.emplace(name, config::to_text(entry.value));
    return values;
  }
};

TEST_F(GpgpusimConfig, MapsOptionsOntoKeys) {
  const Values expected{{"device.compute_capability", "8.6"},
                        {"sm.count", "12"},
                        {"sm.clock_mhz", "1000"},
                        {"sm.max_threads", "1536"},
                        {"sm.max_blocks", "16"},
                        {"sm.registers", "65536"},
                        {"sm.warp_scheduler", "round_robin"},
                        {"pipe.fp32_latency", "5"},
                        {"pipe.fp32_interval", "2"},
                        {"pipe.add_latency", "6"},
                        {"pipe.multiply_interval", "6"},
                        {"pipe.shuffle_latency", "21"},
                        {"pipe.fp64_interval", "32"},
                        {"shared.size", "64KiB"},
                        {"shared.granularity", "16KiB"},
                        {"shared.least", "0"},
                        {"l1.size", "96KiB"},
                        {"l1.replacement", "fifo"},
                        {"l1.mshrs", "300"},
                        {"interconnect.response_width", "64B"},
                        {"interconnect.latency", "53"},
                        {"l2.latency", "54"},
                        {"l2.size", "576KiB"},
                        {"l2.slices", "6"},
                        {"l2.ways", "24"},
                        {"l2.clock_ratio", "0.5"},
                        {"l2.interleave", "256B"},
                        {"dram.clock_mhz", "3001"},
                        {"dram.bus_bits", "48"},
                        {"dram.burst_size", "32B"},
                        {"dram.row_size", "2KiB"},
                        {"dram.t_rp", "26"},
                        {"dram.t_cl", "28"},
                        {"dram.scheduler", "in_order"},
                        {"limit.thread_instructions", "5000000000"},
                        {"simulation.gpgpusim_stats", "true"}};
  EXPECT_THAT(values_of(kFile), testing::IsSupersetOf(expected));
}

TEST_F(GpgpusimConfig, TheLastSettingWinsAcrossFiles) {
  write("more/first", "-gpgpu_n_clusters 7 -config second");
  write("more/second", "-gpgpu_n_cores_per_cluster 3");
  EXPECT_EQ(values_of(kFile + "-config more/first")["sm.count"], "21");
  EXPECT_EQ(values_of(kFile + "-config more/first -gpgpu_n_clusters 1")["sm.count"], "3");
}

TEST_F(GpgpusimConfig, AnEmptyFileHasGpgpusimsDefaultsAndCanBeIncluded) {
  write("old/gpgpusim.config", "");
  Values values = values_of("include = old\n[sm]\nclock_mhz = 700");
  EXPECT_EQ(values["sm.count"], "30");
  EXPECT_EQ(values["sm.clock_mhz"], "700");
  EXPECT_EQ(values["l2.size"], "512KiB");
  EXPECT_EQ(values["shared.least"], "16KiB");
}

TEST_F(GpgpusimConfig, ReadsFilesAsPeopleSaveThemAndAsOlderVersionsWroteThem) {
  EXPECT_EQ(
      values_of(
          "\xEF\xBB\xBF\r\n\t-GPGPU_N_CLUSTERS\t4\r\n-gpgpu_scheduler\r\n  LRR\r\n-rop_latency 90\r"
          "-gpgpu_cache:dl2 \"32:128:16, l:b:m:w, A:32:4, 4\" -l1_latency\u00A09"),
      values_of("-gpgpu_n_clusters 4 -gpgpu_scheduler lrr -gpgpu_l2_rop_latency 90 "
                "-gpgpu_cache:dl2 N:32:128:16,L:B:m:W:L,A:32:4,4:0,128 -gpgpu_l1_latency 9"));
}

TEST_F(GpgpusimConfig, ConvertsToAFileThatGivesTheSameGpu) {
  const std::string converted =
      config::read_gpu(write("theirs", kFile), {}, config::Notice::kOmit).to_file();
  EXPECT_EQ(values_of(converted), values_of(kFile));
}

TEST_F(GpgpusimConfig, MapsPoliciesAndSwitches) {
  const std::string dl1 = "-gpgpu_cache:dl1 ";
  const std::string dl2 = "-gpgpu_cache:dl2 ";
  const std::pair<std::string, Values> cases[] = {
      {"",
       {{"l1.enabled", "true"},
        {"l1.fetch_size", "32B"},
        {"l1.write_policy", "write_through"},
        {"l1.write_allocate", "true"},
        {"l2.write_policy", "write_back"},
        {"l2.write_allocate", "lazy_fetch"},
        {"l2.mshrs", "192"},
        {"l2.address_hash", "modulo"}}},
      {dl1 + "N:4:128:64,L:E:m:N:L,A:2000:3,16",
       {{"l1.fetch_size", "128B"},
        {"l1.write_policy", "write_evict"},
        {"l1.write_allocate", "false"},
        {"l1.mshrs", "2000"},
        {"l1.mshr_targets", "3"},
        {"l1.requests_in_flight", "2000"}}},
      {dl1 + "S:4:128:64,L:B:m:L:L,A:8:8,16", {{"l1.write_policy", "write_back"}}},
      {dl1 + "S:8:128:16,L:T:m:L:L,A:8:8,16 -gpgpu_adaptive_cache_config 0",
       {{"l1.size", "80KiB"}}},
      {dl1 + "none", {{"l1.enabled", "false"}}},
      {"-gpgpu_gmem_skip_L1D 1", {{"l1.enabled", "false"}}},
      {"-gpgpu_perfect_mem 1 -gpgpu_gmem_skip_L1D 1 " + dl2 + "none",
       {{"l1.perfect", "true"}, {"l2.perfect", "true"}}},
      {dl2 + "N:32:128:8,L:T:m:F:L,A:16:4,32",
       {{"l2.fetch_size", "128B"},
        {"l2.write_policy", "write_through"},
        {"l2.write_allocate", "fetch_on_write"}}},
      {dl2 + "S:32:128:8,L:B:m:N:L,A:16:4,32", {{"l2.write_allocate", "none"}}},
      {dl2 + "none", {{"l2.enabled", "false"}}},
      {"-gpgpu_cache:dl2_texture_only 1", {{"l2.enabled", "false"}}},
      {"-l2_ideal 1", {{"l1.perfect", "false"}, {"l2.perfect", "true"}}},
      {"-gpgpu_cache:il1 N:8:128:4,L:R:f:N:L,S:2:32,4", {{"fetch.size", "8KiB"}}},
      {"-gpgpu_perfect_inst_const_cache 1", {{"fetch.group_latency", "0"}}},
      {"-gpgpu_shmem_num_banks 16", {{"shared.banks", "16"}}},
      {"-gpgpu_num_reg_banks 12 -gpgpu_reg_file_port_throughput 2",
       {{"registers.read_ports", "6"}}},
      {"-gpgpu_memory_partition_indexing 2", {{"l2.address_hash", "scattered"}}},
      {"-gpgpu_dram_timing_opt 16:1:3:12:50:13:40:14:2:3:10", {{"dram.t_rc", "126"}}},
      {"-dram_elimnate_rw_turnaround 1", {{"dram.t_turnaround", "0"}}},
      {"-ptx_opcode_initiation_int 1,2,2,3,8", {{"pipe.shuffle_latency", "21"}}}};
  for (const auto& [edit, expected] : cases)
    EXPECT_THAT(values_of(kFile + edit), testing::IsSupersetOf(expected)) << edit;
}

// Files with such values have always opened.
TEST_F(GpgpusimConfig, TakesTheNearestValueWhereAKeyCannotFollow) {
  const Values expected{{"shared.banks", "8"},    {"registers.read_ports", "1"},
                        {"l1.mshr_targets", "1"}, {"l2.mshrs", "65536"},
                        {"fetch.size", "1KiB"},   {"l2.address_hash", "scattered"}};
  EXPECT_THAT(values_of(kFile + R"(-gpgpu_shmem_num_banks -1 -gpgpu_num_reg_banks -2
      -gpgpu_cache:dl1 S:4:128:64,L:R:s:W:C,T:1:0,0 -gpgpu_cache:il1 1:8:1,L:R:f:N,A:2:32,4
      -gpgpu_cache:dl2 S:32:128:24,L:B:m:L:P,A:100000:4,32 -gpgpu_memory_partition_indexing -3
      -gpgpu_tex_cache:l1 replaced -gpgpu_tex_cache:l1 none)"),
              testing::IsSupersetOf(expected));
}

TEST_F(GpgpusimConfig, NamesTheLineAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"-gpgpu_n_clustres 4",
       "unknown GPGPU-Sim option '-gpgpu_n_clustres'; the nearest is '-gpgpu_n_clusters'"},
      {"gpgpu_n_clusters 4", "expected '-option value', not 'gpgpu_n_clusters'"},
      {"-gpgpu_n_clusters 8O", "-gpgpu_n_clusters needs a whole number, not '8O'"},
      {"-gpgpu_n_clusters -4", "-gpgpu_n_clusters needs a whole number of at least 1"},
      {"-gpgpu_n_clusters 99999999999999999999", "-gpgpu_n_clusters needs a whole number"},
      {"-gpgpu_n_clusters 4000", "-gpgpu_n_clusters: sm.count must be"},
      {"-gpgpu_n_clusters\n-gpgpu_n_mem 2", "-gpgpu_n_clusters needs a value"},
      {"-gpgpu_num_reg_banks many", "-gpgpu_num_reg_banks needs a whole number"},
      {"-visualizer_enabled 2", "-visualizer_enabled needs 0 or 1"},
      {"-gpgpu_clock_domains 700:700:700", "-gpgpu_clock_domains needs CORE:INTERCONNECT:L2:DRAM"},
      {"-gpgpu_clock_domains 0:700:700:700", "-gpgpu_clock_domains needs a number above 0"},
      {"-gpgpu_shader_core_pipeline 2048:64", "-gpgpu_shader_core_pipeline needs warps of 32"},
      {"-gpgpu_shader_core_pipeline 1000:32",
       "-gpgpu_shader_core_pipeline: an SM holds whole warps"},
      {"-gpgpu_scheduler best", "-gpgpu_scheduler needs lrr, gto"},
      {"-gpgpu_cache:dl2 S:32:128", "-gpgpu_cache:dl2 needs 'none' or a cache"},
      {"-gpgpu_cache:il1 N:4:128:4,Q:R:f:N:L,S:2:32,4",
       "-gpgpu_cache:il1 needs one of the letters LF"},
      {"-gpgpu_dram_timing_opt nbk=16:RDC=3", "-gpgpu_dram_timing_opt needs the name of a timing"},
      {"-gpgpu_dram_timing_opt \"nbk=16:\nCCD=2", "this quote is never closed"},
      {"-gpgpu_mem_addr_mapping dramid@8;RRBB", "-gpgpu_mem_addr_mapping needs [dramid@BIT;]"},
      {"-ptx_opcode_latency_fp 4,x,4,5,39", "-ptx_opcode_latency_fp needs a whole number"},
      {"-gpgpu_unified_l1d_size 32",
       "-gpgpu_unified_l1d_size: the largest shared memory must leave"},
      {"-config absent", "cannot read absent"}};
  for (const auto& each : cases) {
    EXPECT_THAT(error_of([&] { return values_of(kFile + each.first); }),
                HasSubstr("gpu:18: " + each.second));
  }
  EXPECT_THAT(error_of([&] { return values_of("-config gpu"); }), HasSubstr("gpu:1: more than 64"));
}

}  // namespace
}  // namespace warpsim::test
