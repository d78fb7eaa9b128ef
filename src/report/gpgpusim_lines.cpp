#include "report/gpgpusim_lines.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "config/gpu.h"
#include "exec/trace.h"
#include "report/measures.h"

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

// The sectors that were looked up in a cache, by GPGPU-Sim's outcomes.
struct CacheSectors {
  u64 read_hits = 0;
  u64 pending_hits = 0;
  u64 line_misses = 0;
  u64 sector_misses = 0;
  u64 writes = 0;
  u64 write_hits = 0;
  u64 atomics = 0;

  // `read` and `write` begin the counters' names.
  static CacheSectors of(const Counts& counts, const std::string& read, const std::string& write) {
    // Ours count a sector that is on its way as a hit, and GPGPU-Sim's do not.
    const u64 pending = counts.named(read + "_pending_sectors");
    return {.read_hits = counts.named(read + "_hit_sectors") - pending,
            .pending_hits = pending,
            .line_misses = counts.named(read + "_line_miss_sectors"),
            .sector_misses = counts.named(read + "_sector_miss_sectors"),
            .writes = counts.named(write + "_sectors"),
            .write_hits = counts.named(write + "_hit_sectors")};
  }

  [[nodiscard]] u64 reads() const { return read_hits + pending_hits + line_misses + sector_misses; }
  [[nodiscard]] u64 accesses() const { return reads() + writes + atomics; }
  [[nodiscard]] u64 misses() const { return line_misses + sector_misses + writes - write_hits; }
};

bool is_on(const config::Config& config, const std::string& key) {
  return std::get<bool>(config.value_of(key));
}

// The counters of writes go on while a cache is off, but nothing is looked up in it.
CacheSectors in_l1(const Counts& counts, const config::Config& config) {
  if (!is_on(config, "l1.enabled")) return {};
  return CacheSectors::of(counts, "l1.load", "l1.store");
}

CacheSectors in_l2(const Counts& counts, const config::Config& config) {
  if (!is_on(config, "l2.enabled")) return {};
  CacheSectors sectors = CacheSectors::of(counts, "l2.read", "l2.write");
  sectors.atomics = counts.named("l2.atomic_sectors");
  return sectors;
}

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

  // Scripts need the tab.
  void breakdown(std::string_view name, const CacheSectors& cache) {
    const auto result = [&](std::string_view type, std::string_view outcome, u64 value) {
      count(fmt::format("\t{}_cache_stats_breakdown[{}][{}]", name, type, outcome), value);
    };
    result(kReads, "HIT", cache.read_hits);
    result(kReads, "HIT_RESERVED", cache.pending_hits);
    result(kReads, "MISS", cache.line_misses);
    result(kReads, "SECTOR_MISS", cache.sector_misses);
    result(kReads, "MSHR_HIT", cache.pending_hits);
    if (cache.reads() != 0) result(kReads, "TOTAL_ACCESS", cache.reads());
    // A write never waits for a fill.
    result(kWrites, "HIT", cache.write_hits);
    result(kWrites, "HIT_RESERVED", 0);
    result(kWrites, "MSHR_HIT", 0);
    if (cache.writes != 0) result(kWrites, "TOTAL_ACCESS", cache.writes);
  }

  // GPGPU-Sim indents L1's lines and not L2's.
  void cache_totals(std::string_view indent, std::string_view name, const CacheSectors& cache) {
    count(fmt::format("{}_total_cache_accesses", name), cache.accesses());
    const std::string prefix = fmt::format("{}{}_total_cache_", indent, name);
    // No counter tells whether an atomic hit.
    if (cache.atomics == 0) {
      count(prefix + "misses", cache.misses());
      if (cache.accesses() != 0) {
        text_ += fmt::format(
            "{}miss_rate = {:.4f}\n", prefix,
            static_cast<double>(cache.misses()) / static_cast<double>(cache.accesses()));
      }
    }
    count(prefix + "pending_hits", cache.pending_hits);
  }

  void conflicts_and_latency(const Counts& counts) {
    count("gpgpu_n_shmem_bkconflict", counts.named("shared.replays"));
    count("gpgpu_n_l1cache_bkconflict", counts.named("l1.replays"));
    if (const u64 reads = counts.named("memory.reads"); reads != 0)
      text_ += fmt::format("averagemflatency = {} \n", counts.named("memory.read_cycles") / reads);
  }

  void dram(const Counts& counts) {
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
  const CacheSectors l1 = in_l1(total.counts, place.config);
  const CacheSectors l2 = in_l2(total.counts, place.config);
  if (!has_seen_local_memory_) {
    block.breakdown("Total_core", l1);
    block.breakdown("L2", l2);
  }
  block.count("gpgpu_n_tot_w_icount", total.counts[exec::kPtxInstructions]);
  block.cache_totals("\t", "L1D", l1);
  block.cache_totals("", "L2", l2);
  block.conflicts_and_latency(total.counts);
  block.dram(total.counts);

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
