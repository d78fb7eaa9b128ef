#include "config/gpgpusim/reasons.h"

#include "base/text.h"

namespace warpsim::config::gpgpusim {
namespace {

// It holds for a field whose title contains one of the pieces, which `|` separates.
struct Reason {
  std::string_view pieces;
  std::string_view text;
};

// The first that fits is given.
constexpr Reason kReasons[] = {
    {"dl1Pref|shmem_size_Pref", "a kernel's cache preference sets only its occupancy"},
    {"cache:il1", "only the size counts, and only with -gpgpu_perfect_inst_const_cache 0"},
    {"const_cache:l1", "reads of constants always hit"},
    {"tex_cache:l1", "textures are read through L1"},
    {"dl1 SETS", "-gpgpu_unified_l1d_size gives L1's size"},
    {"unified_l1d_size", "it counts only with -gpgpu_adaptive_cache_config 1"},
    {"shmem_option", "it counts only with -gpgpu_adaptive_cache_config 1 and a unified size"},
    {"ALLOC", "a line is always allocated on the miss"},
    {"INDEX", "the model's own hash chooses the set"},
    {"MSHR", "an MSHR always holds one request for up to a line"},
    {"MERGES", "any number of reads can wait in an MSHR of L2"},
    {"MISS_QUEUE|RESULT_FIFO|partition_queues|return_queue|buffer_size|buffer_limit",
     "the model has no such queue of limited depth"},
    {"PORT_BYTES|mem_unit", "L1 has one data path of 128 bytes"},
    {"l1_cache_write_ratio", "L1 can evict a written line at any time"},
    {"l1_banks_", "a hash of the line chooses L1's bank"},
    {"flush_l1_cache", "L1 is always emptied between kernels"},
    {"perf_sim_memcpy", "copies to the device always fill L2"},
    {"dl2_texture_only", "L2 serves every kind of access"},
    {"shmem_sizeDefault|shmem_per_block", "-gpgpu_shmem_size is used in its place"},
    {"shmem_num_banks", "shared memory has 32 banks unless the file says otherwise"},
    {"shmem_limited_broadcast|shmem_warp_parts",
     "conflicts are found over the whole warp, and any word can be broadcast"},
    {"coalesce_arch", "accesses always coalesce into sectors of 32 bytes"},

    {"DIV", "a division is the machine's sequence of instructions"},
    {"int MAX", "ADD is used in its place"},
    {"p SHFL", "shuffles take the integers' SHFL"},
    {"ptx_opcode_", "MAD is used in its place"},
    {"operand_collector|reg_bank_use_warp_id", "operands are read without collectors or conflicts"},
    {"pipeline_widths|SIMD_WIDTH|sub_core_model|specialized_unit|tensor_core_avail",
     "each scheduler has one pipe of each kind"},
    {"max_insn_issue_per_warp|dual_issue", "a scheduler issues one instruction in a cycle"},
    {"inst_fetch_throughput", "only a miss delays a fetch"},
    {"simd_model", "lanes always meet again at the post-dominator"},
    {"concurrent_kernel", "kernels of different streams share the SMs as room allows"},
    {"registers_per_block|num_cta_barriers|ignore_resources|size_limit|gpgpu_runtime_sync|"
     "launch_count_limit",
     "the limits are CUDA's"},

    {"network_mode|inter_config_file|-icnt_", "each SM and each slice has a port of limited width"},
    {"opt CCD", "the bus's width alone sets the time between two bursts"},
    {"nbkgrp|bnkgrp", "banks form no groups"},
    {"opt WL|opt WR|RTPL", "a row can close as soon as its last burst has ended"},
    {"opt CDLR", "-dram_elimnate_rw_turnaround 1 lets the bus turn at once"},
    {"dual_bus", "commands never wait for a bus"},
    {"write_queue", "writes always gather in a queue of their own"},
    {"simple_dram_model", "banks and rows are always modelled"},
    {"mem_addr_mapping|mem_address_mask|bnk_indexing", "the model's own hash chooses the bank"},

    {"capability|occupancy_sm_number", "the compute capability chooses the PTX"},
    {"power|wattch|dvfs|hw_perf|steady_state|gated|gating",
     "the power model has keys of its own, power.*"},
    {"checkpoint_|resume_", "there are no checkpoints"},
    {"ptxplus", "there is no PTXPlus"},
    {"cdp_", "dynamic parallelism is always on, and the keys nested.* give its costs"},
    {"visualizer|-trace_|_stat|classification|debug|cflog|liveness|warpdistro|warp_issue_shader",
     "that output is not written"}};

}  // namespace

std::string_view why_unused(const Setting& field) {
  const std::string title = field.title();
  for (const Reason& reason : kReasons) {
    for (const std::string& piece : split(reason.pieces, '|')) {
      if (title.find(piece) != std::string::npos) return reason.text;
    }
  }
  return "the model has no counterpart";
}

}  // namespace warpsim::config::gpgpusim
