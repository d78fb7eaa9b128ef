#include "report/gpgpusim_lines.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "config/gpu.h"
#include "exec/trace.h"

namespace warpsim::report {
namespace {

constexpr std::string_view kExitLine = "\nGPGPU-Sim: *** exit detected ***\n";
constexpr std::string_view kReads = "GLOBAL_ACC_R";
constexpr std::string_view kWrites = "GLOBAL_ACC_W";

pid_t printing_process = 0;

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

// This runs after the exit handlers, which finish the kernels that are still in flight.
[[gnu::destructor]] void print_exit_line() {
  if (printing_process == getpid()) print(kExitLine);
}

double ratio(double amount, double per) { return per == 0 ? 0 : amount / per; }

class Block {
 public:
  void count(std::string_view name, u64 value) { text_ += fmt::format("{} = {}\n", name, value); }

  void rate(std::string_view name, u64 amount, double per, std::string_view unit = "") {
    text_ += fmt::format("{} = {:12.4f}{}\n", name, ratio(static_cast<double>(amount), per), unit);
  }

  // `infix` makes `gpu_sim_cycle` or `gpu_tot_sim_cycle`.
  void progress(std::string_view infix, const Sums& sums) {
    const u64 instructions = sums.counts[exec::kPtxThreadInstructions];
    count(fmt::format("gpu_{}sim_cycle", infix), sums.cycles);
    count(fmt::format("gpu_{}sim_insn", infix), instructions);
    rate(fmt::format("gpu_{}ipc", infix), instructions, static_cast<double>(sums.cycles));
  }

  void occupancy(std::string_view name, const Sums& sums) {
    const auto filled = static_cast<double>(sums.counts.named("warp_cycles"));
    text_ += fmt::format("{} = {:.4f}% \n", name, 100 * ratio(filled, sums.warp_slot_cycles));
  }

  void l2_bandwidth(std::string_view name, const Sums& sums) {
    rate(name, l2_sectors(sums.counts) * exec::kSectorBytes, sums.seconds * 1e9, " GB/Sec");
  }

  // Of the sectors that `counters` begins the names of. Ours count a sector that is on its way as a
  // hit, and GPGPU-Sim's do not. Scripts need the tab.
  void breakdown(std::string_view cache, std::string_view type, const Counts& counts,
                 const std::string& counters) {
    const auto result = [&](std::string_view name, u64 value) {
      count(fmt::format("\t{}_cache_stats_breakdown[{}][{}]", cache, type, name), value);
    };
    const u64 pending = type == kReads ? counts.named(counters + "_pending_sectors") : 0;
    result("HIT", counts.named(counters + "_hit_sectors") - pending);
    result("HIT_RESERVED", pending);
    result("MSHR_HIT", pending);
    if (const u64 total = counts.named(counters + "_sectors"); total != 0)
      result("TOTAL_ACCESS", total);
  }

  void caches(const Counts& counts) {
    breakdown("Total_core", kReads, counts, "l1.load");
    breakdown("Total_core", kWrites, counts, "l1.store");
    breakdown("L2", kReads, counts, "l2.read");
    breakdown("L2", kWrites, counts, "l2.write");
  }

  void traffic(const Counts& counts) {
    count("gpgpu_n_tot_w_icount", counts[exec::kPtxInstructions]);
    count("L1D_total_cache_accesses",
          counts.named("l1.load_sectors") + counts.named("l1.store_sectors"));
    count("L2_total_cache_accesses", l2_sectors(counts));
    count("total dram reads", counts.named("dram.read_bytes") / exec::kSectorBytes);
    count("total dram writes", counts.named("dram.write_bytes") / exec::kSectorBytes);
  }

  void speed(const Sums& total, u64 seconds) {
    text_ +=
        fmt::format("gpgpu_simulation_time = {} days, {} hrs, {} min, {} sec ({} sec)\n",
                    seconds / 86400, seconds / 3600 % 24, seconds / 60 % 60, seconds % 60, seconds);
    text_ += fmt::format("gpgpu_simulation_rate = {} (inst/sec)\n",
                         total.counts[exec::kPtxThreadInstructions] / seconds);
  }

  void add(std::string_view lines) { text_ += lines; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  static u64 l2_sectors(const Counts& counts) {
    return counts.named("l2.read_sectors") + counts.named("l2.write_sectors") +
           counts.named("l2.atomic_sectors");
  }

  std::string text_ = "\n";  // The program may have left a line unfinished.
};

bool has_local_memory(const exec::Kernel& kernel) {
  return std::ranges::count(kernel.ops, exec::Space::kLocal, &exec::MicroOp::space) != 0 ||
         kernel.local_bytes != 0;
}

}  // namespace

GpgpusimLines::GpgpusimLines() {
  printing_process = getpid();
  print("GPGPU-Sim statistics from warpsim [build warpsim-" WARPSIM_VERSION "]\n");
}

u64 GpgpusimLines::wall_seconds() const {
  return std::max<s64>(1, (std::chrono::steady_clock::now() - started_) / std::chrono::seconds(1));
}

void GpgpusimLines::print_timed(const exec::Grid& grid, const Place& place, const Sums& total) {
  const Sums kernel = Sums::of(grid, place.config);
  Block block;
  block.add(fmt::format("kernel_name = {} \n", grid.kernel().symbol));
  block.count("kernel_launch_uid", grid.launch.id + 1);
  block.count("kernel_stream_id", place.stream);
  block.progress("", kernel);
  block.progress("tot_", total);
  block.count("gpu_tot_issued_cta", total.blocks_started);
  block.occupancy("gpu_occupancy", kernel);
  block.occupancy("gpu_tot_occupancy", total);
  block.l2_bandwidth("L2_BW ", kernel);
  block.l2_bandwidth("L2_BW_total ", total);
  // The caches count global and local accesses together.
  has_seen_local_memory_ |= has_local_memory(grid.kernel());
  if (!has_seen_local_memory_) block.caches(total.counts);
  block.traffic(total.counts);

  const u64 seconds = wall_seconds();
  const u64 cycle_rate = total.cycles / seconds;
  block.speed(total, seconds);
  block.add(fmt::format("gpgpu_simulation_rate = {} (cycle/sec)\n", cycle_rate));
  block.add(fmt::format("gpgpu_silicon_slowdown = {:.0f}x\n",
                        ratio(place.config[gpu::kSmClock] * 1e6, static_cast<double>(cycle_rate))));
  print(block.text());
}

void GpgpusimLines::print_functional(const Sums& total) const {
  Block block;
  block.add(fmt::format("GPGPU-Sim: Done functional simulation ({} instructions simulated).\n",
                        total.counts[exec::kPtxThreadInstructions]));
  block.speed(total, wall_seconds());
  print(block.text());
}

void GpgpusimLines::print_limit_reached() {
  print("GPGPU-Sim: ** break due to reaching the maximum cycles (or instructions) **");
  print(kExitLine);
}

}  // namespace warpsim::report
