#include "config/gpgpusim/stock.h"

#include <algorithm>

#include "config/gpgpusim/strings.h"

namespace warpsim::config::gpgpusim {
namespace {

enum Gpus : u32 {
  kGtx480 = 1,
  kQv100 = 2,
  kH100 = 4,
  kRtx2060 = 8,
  kRtx3070 = 16,
  kVolta = kQv100 | kH100,  // The H100's file is a draft that was made from the V100's.
  kRtx = kRtx2060 | kRtx3070,
  kModern = kVolta | kRtx,
  kAll = kGtx480 | kModern
};

struct Fact {
  const char* option;
  u32 gpus;
  const char* value;
};

// From version 4.2. Options that go into a key as they are need no row.
constexpr Fact kFacts[] = {
    {"-dram_bnk_indexing_policy", kAll, "0"},
    {"-dram_bnkgrp_indexing_policy", kAll, "1"},
    {"-dram_data_command_freq_ratio", kGtx480 | kRtx, "4"},
    {"-dram_data_command_freq_ratio", kVolta, "2"},
    {"-dram_dual_bus_interface", kVolta, "1"},
    {"-dram_dual_bus_interface", kRtx, "0"},
    {"-enable_ptx_file_line_stats", kAll, "1"},
    {"-gpgpu_adaptive_cache_config", kModern, "1"},
    {"-gpgpu_cache:dl1", kGtx480, "N:32:128:4,L:L:m:N:H,S:64:8,8"},
    {"-gpgpu_cache:dl1", kVolta, "S:4:128:64,L:T:m:L:L,A:512:8,16:0,32"},
    {"-gpgpu_cache:dl1", kRtx2060, "S:4:128:64,L:T:m:L:L,A:256:32,16:0,32"},
    {"-gpgpu_cache:dl1", kRtx3070, "S:4:128:256,L:T:m:L:L,A:384:48,16:0,32"},
    {"-gpgpu_cache:dl2", kGtx480, "S:64:128:8,L:B:m:L:L,A:256:4,4:0,32"},
    {"-gpgpu_cache:dl2", kQv100, "S:32:128:24,L:B:m:L:P,A:192:4,32:0,32"},
    {"-gpgpu_cache:dl2", kH100, "S:64:128:40,L:B:m:L:P,A:192:4,32:0,32"},
    {"-gpgpu_cache:dl2", kRtx, "S:64:128:16,L:B:m:L:P,A:192:4,32:0,32"},
    {"-gpgpu_cache:dl2_texture_only", kAll, "0"},
    {"-gpgpu_cache:il1", kGtx480, "N:4:128:4,L:R:f:N:L,S:2:32,4"},
    {"-gpgpu_cache:il1", kModern, "N:64:128:16,L:R:f:N:L,S:2:48,4"},
    {"-gpgpu_clock_domains", kGtx480, "700:700:700:924"},
    {"-gpgpu_clock_domains", kVolta, "1132:1132:1132:850"},
    {"-gpgpu_clock_domains", kRtx2060, "1365:1365:1365:3500.5"},
    {"-gpgpu_clock_domains", kRtx3070, "1132:1132:1132:3500.5"},
    {"-gpgpu_clock_gated_lanes", kVolta, "1"},
    {"-gpgpu_coalesce_arch", kGtx480, "20"},
    {"-gpgpu_coalesce_arch", kVolta, "70"},
    {"-gpgpu_coalesce_arch", kRtx2060, "75"},
    {"-gpgpu_coalesce_arch", kRtx3070, "86"},
    {"-gpgpu_const_cache:l1", kGtx480, "N:64:64:2,L:R:f:N:L,S:2:32,4"},
    {"-gpgpu_const_cache:l1", kModern, "N:128:64:8,L:R:f:N:L,S:2:64,4"},
    {"-gpgpu_dram_burst_length", kGtx480, "8"},
    {"-gpgpu_dram_burst_length", kVolta, "2"},
    {"-gpgpu_dram_burst_length", kRtx, "16"},
    {"-gpgpu_dram_buswidth", kGtx480, "4"},
    {"-gpgpu_dram_buswidth", kQv100, "16"},
    {"-gpgpu_dram_buswidth", kH100, "8"},
    {"-gpgpu_dram_buswidth", kRtx, "2"},
    {"-gpgpu_dram_partition_queues", kAll, "64:64:64:64"},
    {"-gpgpu_dram_return_queue_size", kGtx480, "116"},
    {"-gpgpu_dram_return_queue_size", kModern, "192"},
    {"-gpgpu_dram_timing_opt", kGtx480, "16:2:6:12:28:12:40:12:4:5:12:4:3:2"},
    {"-gpgpu_dram_timing_opt", kVolta, "16:1:3:12:28:12:40:12:2:3:10:4:2:3"},
    {"-gpgpu_dram_timing_opt", kRtx, "16:4:12:24:55:24:78:24:8:10:24:4:6:4"},
    {"-gpgpu_dual_issue_diff_exec_units", kModern, "1"},
    {"-gpgpu_enable_specialized_operand_collector", kModern, "0"},
    {"-gpgpu_flush_l1_cache", kAll, "1"},
    {"-gpgpu_frfcfs_dram_sched_queue_size", kAll, "64"},
    {"-gpgpu_gmem_skip_L1D", kAll, "0"},
    {"-gpgpu_heap_size_limit", kAll, "8388608"},
    {"-gpgpu_inst_fetch_throughput", kModern, "4"},
    {"-gpgpu_l1_banks", kQv100 | kRtx, "4"},
    {"-gpgpu_l1_banks", kH100, "8"},
    {"-gpgpu_l1_cache_write_ratio", kModern, "25"},
    {"-gpgpu_max_concurrent_kernel", kModern, "128"},
    {"-gpgpu_max_insn_issue_per_warp", kAll, "1"},
    {"-gpgpu_mem_addr_mapping", kGtx480,
     "dramid@8;000000000000000000000000000000000000RRRRRRRRRRRRBBBCCCCBCCSSSSSS"},
    {"-gpgpu_mem_addr_mapping", kVolta,
     "dramid@8;000000000000000000000000000000000000RRRRRRRRRRRRRBBBCCCBCCCSSSSS"},
    {"-gpgpu_mem_addr_mapping", kRtx,
     "dramid@8;000000000000000000000000000000000000RRRRRRRRRRRRRBBBCCCCBCCSSSSS"},
    {"-gpgpu_mem_address_mask", kAll, "1"},
    {"-gpgpu_memlatency_stat", kAll, "14"},
    {"-gpgpu_memory_partition_indexing", kGtx480 | kRtx2060, "0"},
    {"-gpgpu_memory_partition_indexing", kRtx3070 | kVolta, "2"},
    {"-gpgpu_n_cluster_ejection_buffer_size", kAll, "32"},
    {"-gpgpu_n_clusters", kGtx480, "15"},
    {"-gpgpu_n_clusters", kQv100, "80"},
    {"-gpgpu_n_clusters", kH100, "132"},
    {"-gpgpu_n_clusters", kRtx2060, "30"},
    {"-gpgpu_n_clusters", kRtx3070, "46"},
    {"-gpgpu_n_mem", kGtx480, "6"},
    {"-gpgpu_n_mem", kQv100, "32"},
    {"-gpgpu_n_mem", kH100, "80"},
    {"-gpgpu_n_mem", kRtx2060, "12"},
    {"-gpgpu_n_mem", kRtx3070, "16"},
    {"-gpgpu_n_mem_per_ctrlr", kGtx480, "2"},
    {"-gpgpu_n_mem_per_ctrlr", kModern, "1"},
    {"-gpgpu_n_sub_partition_per_mchannel", kAll, "2"},
    {"-gpgpu_num_dp_units", kGtx480, "0"},
    {"-gpgpu_num_dp_units", kModern, "4"},
    {"-gpgpu_num_int_units", kModern, "4"},
    {"-gpgpu_num_reg_banks", kGtx480 | kVolta, "16"},
    {"-gpgpu_num_reg_banks", kRtx, "8"},
    {"-gpgpu_num_sched_per_core", kGtx480, "2"},
    {"-gpgpu_num_sched_per_core", kModern, "4"},
    {"-gpgpu_num_sfu_units", kGtx480, "1"},
    {"-gpgpu_num_sfu_units", kModern, "4"},
    {"-gpgpu_num_sp_units", kGtx480, "2"},
    {"-gpgpu_num_sp_units", kModern, "4"},
    {"-gpgpu_num_tensor_core_units", kModern, "4"},
    {"-gpgpu_occupancy_sm_number", kGtx480, "20"},
    {"-gpgpu_occupancy_sm_number", kVolta, "70"},
    {"-gpgpu_occupancy_sm_number", kRtx2060, "75"},
    {"-gpgpu_occupancy_sm_number", kRtx3070, "86"},
    {"-gpgpu_operand_collector_num_in_ports_gen", kModern, "8"},
    {"-gpgpu_operand_collector_num_in_ports_sp", kGtx480, "2"},
    {"-gpgpu_operand_collector_num_out_ports_gen", kModern, "8"},
    {"-gpgpu_operand_collector_num_out_ports_sp", kGtx480, "2"},
    {"-gpgpu_operand_collector_num_units_gen", kModern, "8"},
    {"-gpgpu_operand_collector_num_units_sfu", kGtx480, "8"},
    {"-gpgpu_operand_collector_num_units_sp", kGtx480, "6"},
    {"-gpgpu_perf_sim_memcpy", kAll, "1"},
    {"-gpgpu_perfect_inst_const_cache", kModern, "1"},
    {"-gpgpu_pipeline_widths", kGtx480, "2,0,0,1,1,2,0,0,1,1,2"},
    {"-gpgpu_pipeline_widths", kModern, "4,4,4,4,4,4,4,4,4,4,8,4,4"},
    {"-gpgpu_ptx_convert_to_ptxplus", kAll, "0"},
    {"-gpgpu_ptx_force_max_capability", kGtx480, "20"},
    {"-gpgpu_ptx_force_max_capability", kVolta, "70"},
    {"-gpgpu_ptx_force_max_capability", kRtx2060, "75"},
    {"-gpgpu_ptx_force_max_capability", kRtx3070, "86"},
    {"-gpgpu_ptx_instruction_classification", kAll, "0"},
    {"-gpgpu_ptx_save_converted_ptxplus", kAll, "0"},
    {"-gpgpu_reg_file_port_throughput", kModern, "2"},
    {"-gpgpu_registers_per_block", kModern, "65536"},
    {"-gpgpu_runtime_pending_launch_count_limit", kModern, "2048"},
    {"-gpgpu_runtime_stat", kAll, "500"},
    {"-gpgpu_runtime_sync_depth_limit", kModern, "2"},
    {"-gpgpu_scheduler", kGtx480, "gto"},
    {"-gpgpu_scheduler", kModern, "lrr"},
    {"-gpgpu_shmem_limited_broadcast", kAll, "0"},
    {"-gpgpu_shmem_num_banks", kAll, "32"},
    {"-gpgpu_shmem_option", kVolta, "0,8,16,32,64,96"},
    {"-gpgpu_shmem_option", kRtx2060, "32,64"},
    {"-gpgpu_shmem_option", kRtx3070, "0,8,16,32,64,100"},
    {"-gpgpu_shmem_per_block", kVolta, "65536"},
    {"-gpgpu_shmem_per_block", kRtx, "49152"},
    {"-gpgpu_shmem_size", kGtx480, "49152"},
    {"-gpgpu_shmem_size", kVolta, "98304"},
    {"-gpgpu_shmem_size", kRtx2060, "65536"},
    {"-gpgpu_shmem_size", kRtx3070, "102400"},
    {"-gpgpu_shmem_sizeDefault", kGtx480, "49152"},
    {"-gpgpu_shmem_sizeDefault", kVolta, "98304"},
    {"-gpgpu_shmem_sizeDefault", kRtx2060, "65536"},
    {"-gpgpu_shmem_sizeDefault", kRtx3070, "102400"},
    {"-gpgpu_shmem_warp_parts", kAll, "1"},
    {"-gpgpu_simd_model", kAll, "1"},
    {"-gpgpu_stack_size_limit", kAll, "1024"},
    {"-gpgpu_sub_core_model", kModern, "1"},
    {"-gpgpu_TB_launch_latency", kModern, "0"},
    {"-gpgpu_tensor_core_avail", kModern, "1"},
    {"-gpgpu_tex_cache:l1", kGtx480, "N:4:128:24,L:R:m:N:L,T:128:4,128:2"},
    {"-gpgpu_tex_cache:l1", kModern, "N:4:128:256,L:R:m:N:L,T:512:8,128:2"},
    {"-gpgpu_unified_l1d_size", kRtx3070 | kVolta, "128"},
    {"-gpgpu_unified_l1d_size", kRtx2060, "96"},
    {"-gpuwattch_xml_file", kGtx480, "gpuwattch_gtx480.xml"},
    {"-icnt_arbiter_algo", kModern, "1"},
    {"-icnt_flit_size", kAll, "40"},
    {"-icnt_in_buffer_limit", kModern, "512"},
    {"-icnt_out_buffer_limit", kModern, "512"},
    {"-icnt_subnets", kModern, "2"},
    {"-inter_config_file", kGtx480, "config_fermi_islip.icnt"},
    {"-network_mode", kGtx480, "1"},
    {"-network_mode", kModern, "2"},
    {"-power_simulation_enabled", kGtx480, "1"},
    {"-power_simulation_enabled", kRtx, "0"},
    {"-ptx_opcode_initiation_dp", kGtx480, "8,16,8,8,130"},
    {"-ptx_opcode_initiation_dp", kVolta, "4,4,4,4,130"},
    {"-ptx_opcode_initiation_dp", kRtx, "64,64,64,64,130"},
    {"-ptx_opcode_initiation_fp", kGtx480, "1,2,1,1,4"},
    {"-ptx_opcode_initiation_fp", kRtx2060 | kVolta, "2,2,2,2,4"},
    {"-ptx_opcode_initiation_fp", kRtx3070, "1,1,1,1,2"},
    {"-ptx_opcode_initiation_int", kGtx480, "1,2,2,1,8,4"},
    {"-ptx_opcode_initiation_int", kVolta, "2,2,2,2,8,4"},
    {"-ptx_opcode_initiation_int", kRtx, "2,2,2,2,2"},
    {"-ptx_opcode_initiation_sfu", kModern, "8"},
    {"-ptx_opcode_initiation_tensor", kModern, "64"},
    {"-ptx_opcode_latency_dp", kGtx480 | kVolta, "8,19,8,8,330"},
    {"-ptx_opcode_latency_dp", kRtx, "64,64,64,64,330"},
    {"-ptx_opcode_latency_fp", kGtx480 | kVolta, "4,13,4,5,39"},
    {"-ptx_opcode_latency_fp", kRtx, "4,4,4,4,39"},
    {"-ptx_opcode_latency_int", kGtx480, "4,13,4,5,145,32"},
    {"-ptx_opcode_latency_int", kVolta, "4,13,4,5,145,21"},
    {"-ptx_opcode_latency_int", kRtx, "4,4,4,4,21"},
    {"-ptx_opcode_latency_tesnor", kModern, "64"},
    {"-visualizer_enabled", kAll, "0"}};

using FieldsByOption = std::map<std::string, std::vector<Setting>>;

FieldsByOption values_of(Gpus gpu) {
  FieldsByOption values;
  for (const Fact& fact : kFacts) {
    if ((fact.gpus & gpu) != 0) values[fact.option] = fields_of({fact.option, fact.value, ""});
  }
  return values;
}

// The share of the stock file's fields to which the options give the same value.
double agreement(const FieldsByOption& stock, const Options& options) {
  double all = 0;
  double same = 0;
  for (const auto& [name, fields] : stock) {
    all += static_cast<double>(fields.size());
    const auto stated = options.stated().find(name);
    if (stated == options.stated().end()) continue;
    for (const Setting& field : stated->second) {
      const Setting* original = find_field(fields, field.field);
      if (original != nullptr && field.means(original->text)) ++same;
    }
  }
  return same / all;
}

}  // namespace

Stock::Stock(const Options& options) {
  double most = -1;
  for (const Gpus gpu : {kQv100, kH100, kRtx2060, kRtx3070, kGtx480}) {
    FieldsByOption values = values_of(gpu);
    const double share = agreement(values, options);
    if (share <= most) continue;
    most = share;
    fields_ = std::move(values);
  }
  // A file that agrees in less than three quarters did not begin as a copy of this one.
  if (most < 0.75) return;
  for (const auto& [name, fields] : fields_) {
    if (!options.stated().contains(name)) removed_.push_back(name);
  }
}

std::optional<Setting> Stock::original(const Setting& field) const {
  const auto found = fields_.find(field.name);
  const std::vector<Setting> fields =
      found != fields_.end() ? found->second : default_fields(field.name, "");
  const Setting* same = find_field(fields, field.field);
  return same == nullptr || same->text.empty() ? std::nullopt : std::optional(*same);
}

bool Stock::is_edited(const Setting& field) const {
  if (!field.is_stated() && std::ranges::count(removed_, field.name) == 0) return false;
  const std::optional<Setting> before = original(field);
  return !before || !field.means(before->text);
}

}  // namespace warpsim::config::gpgpusim
