// An SM's sizes, scheduler, pipes and register file.
#include "base/text.h"
#include "config/gpgpusim/rules.h"

namespace warpsim::config::gpgpusim {
namespace {

void sizes(Translation& to) {
  const Setting clusters = to.use("-gpgpu_n_clusters");
  const Setting cores = to.use("-gpgpu_n_cores_per_cluster");
  to.set("sm.count", clusters.real(1) * cores.real(1), {clusters, cores});
  const Setting clock = to.use("-gpgpu_clock_domains", "CORE");
  to.set("sm.clock_mhz", clock.positive_real(), {clock});
  to.set("sm.reference_mhz", clock.positive_real(), {clock});
  const Setting warp = to.use("-gpgpu_shader_core_pipeline", "WARP_SIZE");
  if (warp.number() != 32) warp.refuse("warps of 32 threads");
  const Setting threads = to.use("-gpgpu_shader_core_pipeline", "THREADS");
  to.set("sm.max_threads", threads.number(), {threads});
  to.copy("sm.max_blocks", "-gpgpu_shader_cta");
  to.copy("sm.registers", "-gpgpu_shader_registers");
  to.copy("sm.sub_cores", "-gpgpu_num_sched_per_core");
}

void scheduler(Translation& to) {
  constexpr std::string_view kForm = "lrr, gto, rrr, old, two_level_active or warp_limiting";
  const Setting setting = to.use("-gpgpu_scheduler");
  const std::string name = lowercase(setting.parts(':', 1, 4, kForm)[0].text);
  const bool takes_turns = name == "lrr" || name == "rrr" || name == "two_level_active";
  if (!takes_turns && name != "gto" && name != "old" && name != "warp_limiting")
    setting.refuse(kForm);
  if (!setting.means("lrr") && !setting.means("gto"))
    to.remark({setting}, takes_turns ? "lrr is used in its place" : "gto is used in its place");
  to.set("sm.warp_scheduler", takes_turns ? "round_robin" : "greedy_oldest", {setting});
}

// With none of its own, an instruction runs on another kind of unit.
Setting units(Translation& to, const std::string& name, const Setting& substitute) {
  Setting own = to.use(name);
  if (own.number() != 0) return own;
  to.remark({own}, fmt::format("there is still such a pipe, as fast as {} says", substitute.name));
  return substitute;
}

// `pieces` is the number of our instructions that make one of GPGPU-Sim's.
void pipe_latency(Translation& to, const std::string& pipe, const Setting& latency,
                  double pieces = 1) {
  to.set_whole("pipe." + pipe + "_latency", latency.real() / pieces, kFromOne, {latency});
}

// GPGPU-Sim counts an SM's units, and we give each sub-core one pipe of a kind.
void pipe_interval(Translation& to, const std::string& pipe, const Setting& interval,
                   const Setting& units, double pieces = 1) {
  const Setting schedulers = to.use("-gpgpu_num_sched_per_core");
  to.set_whole("pipe." + pipe + "_interval",
               interval.real() * schedulers.real() / units.real(1) / pieces, kFromOne,
               {interval, units, schedulers});
}

void pipes(Translation& to) {
  const auto arithmetic = [&to](const std::string& pipe, const std::string& type,
                                std::string_view operation, const Setting& units) {
    if (const std::string name = "-ptx_opcode_latency_" + type; to.has(name, operation))
      pipe_latency(to, pipe, to.use(name, operation));
    if (const std::string name = "-ptx_opcode_initiation_" + type; to.has(name, operation))
      pipe_interval(to, pipe, to.use(name, operation), units);
  };
  const Setting single = to.use("-gpgpu_num_sp_units");
  const Setting special = to.use("-gpgpu_num_sfu_units");
  const Setting integer = units(to, "-gpgpu_num_int_units", single);
  arithmetic("fp32", "fp", "MAD", single);
  arithmetic("fp16", "fp", "MAD", single);
  arithmetic("fp64", "dp", "MAD", units(to, "-gpgpu_num_dp_units", special));
  arithmetic("add", "int", "ADD", integer);
  arithmetic("integer", "int", "ADD", integer);
  arithmetic("multiply", "int", "MAD", integer);
  arithmetic("multiply_wide", "int", "MUL", integer);
  arithmetic("shuffle", "int", "SHFL", integer);
  pipe_latency(to, "special", to.use("-ptx_opcode_latency_sfu"));
  pipe_interval(to, "special", to.use("-ptx_opcode_initiation_sfu"), special);
  constexpr double kPiecesOfWmma = 16 * 16 * 16 / 1024.0;
  pipe_latency(to, "tensor", to.use("-ptx_opcode_latency_tesnor"), kPiecesOfWmma);
  pipe_interval(to, "tensor", to.use("-ptx_opcode_initiation_tensor"),
                units(to, "-gpgpu_num_tensor_core_units", special), kPiecesOfWmma);
}

// Each port of a bank gives one operand in a cycle, and the sub-cores divide the banks.
void register_file(Translation& to) {
  const Setting banks = to.use("-gpgpu_num_reg_banks");
  const Setting ports = to.use("-gpgpu_reg_file_port_throughput");
  const Setting schedulers = to.use("-gpgpu_num_sched_per_core");
  const double operands =
      static_cast<double>(*banks.integer()) * static_cast<double>(*ports.integer());
  to.set_whole("registers.read_ports", operands / schedulers.real(1), {1, 255},
               {banks, ports, schedulers});
}

}  // namespace

void map_cores(Translation& to) {
  sizes(to);
  scheduler(to);
  pipes(to);
  register_file(to);
}

}  // namespace warpsim::config::gpgpusim
