#include "config/gpgpusim/vocabulary.h"

#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace warpsim::config::gpgpusim {
namespace {

// In a family, each of `names` follows `prefix`, and may be followed by `=` and its default.
struct Family {
  Kind kind;
  std::string_view prefix;
  std::string_view names;
};

constexpr std::string_view kCollectors = "sp dp sfu int tensor_core mem gen";

constexpr Family kFamilies[] = {
    {Kind::kSwitch, "-gpgpu_",
     "adaptive_cache_config=0 cache:dl2_texture_only cdp_enabled=0 clock_gated_lanes=0 "
     "clock_gated_reg_file=0 concurrent_kernel_sm=0 deadlock_detect=1 dual_issue_diff_exec_units=1 "
     "enable_specialized_operand_collector=1 experimental_lib_support flush_l1_cache=0 "
     "flush_l2_cache=0 gmem_skip_L1D=0 ignore_resources_limitation=0 local_mem_map=1 mem_addr_test "
     "perf_sim_memcpy=1 perfect_inst_const_cache=0 perfect_mem=0 ptx_convert_to_ptxplus=0 "
     "ptx_inst_debug_to_file ptx_save_converted_ptxplus=0 ptx_use_cuobjdump reg_bank_use_warp_id=0 "
     "shmem_limited_broadcast simple_dram_model=0 sub_core_model=0"},
    {Kind::kSwitch, "-accelwattch_hybrid_perfsim_",
     "CC_ACC CYCLES DRAM_RD DRAM_WR L1_RH L1_RM L1_WH L1_WM L2_RH L2_RM L2_WH L2_WM NOC "
     "NUM_SM_IDLE PIPE_DUTY SHARED_ACC VOLTAGE"},
    {Kind::kSwitch, "-",
     "aggregate_power_stats dram_elimnate_rw_turnaround=0 dram_seperate_write_queue_enable=0 "
     "dvfs_enabled enable_ptx_file_line_stats=1 keep=0 l2_ideal=0 power_per_cycle_dump "
     "power_simulation_enabled=0 power_trace_enabled=0 save_embedded_ptx=0 "
     "steady_power_levels_enabled trace_enabled=0 visualizer_enabled"},

    {Kind::kNumber, "-gpgpu_",
     "TB_launch_latency=0 cflog_interval coalesce_arch compute_capability_major=7 "
     "compute_capability_minor=0 dram_burst_length=4 dram_buswidth=4 dram_return_queue_size "
     "dram_scheduler=1 frfcfs_dram_sched_queue_size=0 heap_size_limit=8388608 "
     "inst_fetch_throughput kernel_launch_latency=0 l1_banks=1 l1_banks_byte_interleaving "
     "l1_banks_hashing_function l1_cache_write_ratio l1_latency=1 l2_rop_latency=85 "
     "max_completed_cta=0 max_concurrent_kernel max_cta=0 max_cycle=0 max_insn=0 "
     "max_insn_issue_per_warp mem_address_mask mem_unit_ports memlatency_stat "
     "memory_partition_indexing=0 n_cluster_ejection_buffer_size n_clusters=10 "
     "n_cores_per_cluster=3 n_ldst_response_buffer_size n_mem=8 n_mem_per_ctrlr=1 "
     "n_sub_partition_per_mchannel=1 num_cta_barriers num_dp_units=0 num_int_units=0 num_mem_units "
     "num_reg_banks=8 num_sched_per_core=1 num_sfu_units=1 num_sp_units=1 num_tensor_core_units=0 "
     "occupancy_sm_number ptx_force_max_capability ptx_force_min_capability "
     "ptx_inst_debug_thread_uid ptx_instruction_classification=0 ptx_sim_mode=0 "
     "reg_file_port_throughput=1 registers_per_block runtime_pending_launch_count_limit=2048 "
     "runtime_sync_depth_limit=2 shader_cta=32 shader_registers=8192 shmem_num_banks "
     "shmem_per_block shmem_size=16384 shmem_sizeDefault shmem_size_PrefL1 shmem_size_PrefShared "
     "shmem_warp_parts simd_model=1 simt_core_sim_order smem_latency=3 stack_size_limit=1024 "
     "tensor_core_avail unified_l1d_size=0 warp_issue_shader warpdistro_shader"},
    {Kind::kNumber, "-gpgpu_operand_collector_num_units_", kCollectors},
    {Kind::kNumber, "-gpgpu_operand_collector_num_in_ports_", kCollectors},
    {Kind::kNumber, "-gpgpu_operand_collector_num_out_ports_", kCollectors},
    {Kind::kNumber, "-checkpoint_", "CTA CTA_t insn_Y kernel option"},
    {Kind::kNumber, "-resume_", "CTA kernel option"},
    {Kind::kNumber, "-icnt_",
     "arbiter_algo flit_size=32 grant_cycles in_buffer_limit out_buffer_limit subnets verbose"},
    {Kind::kNumber, "-ptx_opcode_",
     "initiation_sfu=8 initiation_tensor=64 latency_sfu=8 latency_tesnor=64"},
    {Kind::kNumber, "-",
     "dram_bnk_indexing_policy=0 dram_bnkgrp_indexing_policy dram_data_command_freq_ratio=2 "
     "dram_dual_bus_interface=0 dram_latency=30 liveness_message_freq n_regfile_gating_group "
     "network_mode power_simulation_mode power_trace_zlevel trace_sampling_core "
     "trace_sampling_memory_partition visualizer_zlevel"},

    {Kind::kText, "-gpgpu_",
     "cache:dl1=none cache:dl1PrefL1=none cache:dl1PrefShared=none "
     "cache:dl2=64:128:8,L:B:m:N,A:16:4,4 cache:il1 clock_domains=500:2000:2000:2000 "
     "const_cache:l1 dram_partition_queues dram_timing_opt=4:2:8:12:21:13:34:9:4:5:13 "
     "mem_addr_mapping pipeline_widths ptx_inst_debug_file runtime_stat scheduler=gto "
     "shader_core_pipeline=1024:32 shmem_option=0 tex_cache:l1"},
    {Kind::kText, "-ptx_opcode_",
     "initiation_dp=8,8,8,8,130 initiation_fp=1,1,1,1,5 initiation_int=1,1,4,4,32,4 "
     "latency_dp=8,8,8,8,335 latency_fp=1,1,1,1,30 latency_int=1,1,19,25,145,32"},
    {Kind::kText, "-specialized_unit_", "1 2 3 4 5 6 7 8"},
    {Kind::kText, "-",
     "accelwattch_xml_file cdp_latency config dram_write_queue_size gpuwattch_xml_file "
     "hw_perf_bench_name hw_perf_file_name inter_config_file ptx_line_stats_filename "
     "steady_state_definition trace_components visualizer_outputfile"}};

// Older files give these without `gpgpu_`.
constexpr std::string_view kOnceWithoutPrefix =
    "adaptive_cache_config enable_specialized_operand_collector gmem_skip_l1d l1_banks l1_latency "
    "mem_unit_ports memory_partition_indexing perf_sim_memcpy smem_latency sub_core_model";

std::map<std::string, Term> all_terms() {
  std::map<std::string, Term> terms;
  for (const Family& family : kFamilies) {
    for (std::string_view rest = family.names; !rest.empty();) {
      const std::string_view word = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
      const std::string_view ending = word.substr(0, word.find('='));
      const std::string name = std::string(family.prefix).append(ending);
      terms.emplace(lowercase(name),
                    Term{name, family.kind, word.substr(std::min(ending.size() + 1, word.size()))});
    }
  }
  for (const std::string& name : split(kOnceWithoutPrefix, ' '))
    terms.emplace("-" + name, terms.at("-gpgpu_" + name));
  terms.emplace("-rop_latency", terms.at("-gpgpu_l2_rop_latency"));
  return terms;
}

}  // namespace

const std::map<std::string, Term>& vocabulary() {
  // Never destroyed: a static destructor may be the first to use the GPU.
  static const auto& terms = *new std::map(all_terms());
  return terms;
}

const Term& find_term(std::string_view name) {
  const std::map<std::string, Term>& terms = vocabulary();
  if (const auto found = terms.find(lowercase(name)); found != terms.end()) return found->second;
  std::vector<std::string_view> names;
  names.reserve(terms.size());
  for (const auto& [key, term] : terms) names.push_back(term.name);
  constexpr std::size_t kLongestShown = 80;
  name = name.substr(0, kLongestShown);
  fail(Status::kBadSetting, "unknown GPGPU-Sim option '{}'; the nearest is '{}'", name,
       nearest(name, names));
}

}  // namespace warpsim::config::gpgpusim
