// The device as a whole: what it reports, how it launches kernels, and when a run stops.
#include <algorithm>

#include "config/gpgpusim/rules.h"

namespace warpsim::config::gpgpusim {
namespace {

void properties(Translation& to) {
  const Setting major = to.use("-gpgpu_compute_capability_major");
  const Setting minor = to.use("-gpgpu_compute_capability_minor");
  to.set("device.compute_capability", fmt::format("{}.{}", major.number(), minor.number()),
         {major, minor});
  // Programs tell a simulator by this prefix.
  to.set("device.name", "GPGPU-Sim_v4.2 config on warpsim", {major});
  to.set("device.ecc", false, {major});
  // GPGPU-Sim reports 2 GB but lets a program allocate more.
  to.set("dram.size", "32GiB", {major});
}

void launches(Translation& to) {
  to.copy("launch.overhead", "-gpgpu_kernel_launch_latency");
  const Setting latency = to.use("-gpgpu_TB_launch_latency");
  to.set_whole("launch.block_latency", latency.real(), kFromOne, {latency});
  // Each cluster can start a block in every cycle.
  const Setting clusters = to.use("-gpgpu_n_clusters");
  const double interval = 1 / clusters.real(1);
  to.set_nearest("launch.block_interval", std::max(0.01, interval), interval, {clusters});
  to.set("launch.warp_interval", 0, {clusters});
}

void mode_and_limits(Translation& to) {
  const Setting mode = to.use("-gpgpu_ptx_sim_mode");
  if (mode.number() > 1) mode.refuse("0 or 1");
  to.set("simulation.functional", mode.number(), {mode});
  to.set("simulation.gpgpusim_stats", true, {mode});
  to.copy("simulation.cold_caches", "-gpgpu_flush_l2_cache");
  to.copy("limit.cycles", "-gpgpu_max_cycle");
  to.copy("limit.thread_instructions", "-gpgpu_max_insn");
  const Setting started = to.use("-gpgpu_max_cta");
  const Setting finished = to.use("-gpgpu_max_completed_cta");
  const bool starts_end_it =
      started.number() != 0 && (finished.number() == 0 || started.number() < finished.number());
  if (starts_end_it) to.remark({started}, "the run stops once so many blocks have finished");
  to.copy("limit.blocks", starts_end_it ? started.name : finished.name);
}

}  // namespace

void map_device(Translation& to) {
  properties(to);
  launches(to);
  mode_and_limits(to);
}

}  // namespace warpsim::config::gpgpusim
