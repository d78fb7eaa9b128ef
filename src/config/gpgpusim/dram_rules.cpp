// DRAM, and how addresses are spread over it.
#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "config/gpgpusim/rules.h"

namespace warpsim::config::gpgpusim {
namespace {

void bus(Translation& to) {
  const Setting channels = to.use("-gpgpu_n_mem");
  const Setting chips = to.use("-gpgpu_n_mem_per_ctrlr");
  const Setting width = to.use("-gpgpu_dram_buswidth");
  const Setting burst = to.use("-gpgpu_dram_burst_length");
  const double bytes = width.real(1) * chips.real(1);
  to.set("dram.channels", channels.number(), {channels});
  to.set("dram.bus_bits", 8 * bytes * channels.real(), {width, chips, channels});
  to.set_power_of_two("dram.burst_size", bytes * burst.real(1), {32, 128}, {width, chips, burst});
}

void timings(Translation& to) {
  constexpr Range kClocks{0, 10000};
  // Our clock is the one with two transfers a cycle.
  const Setting ratio = to.use("-dram_data_command_freq_ratio");
  const double scale = ratio.real(1) / 2;
  const Setting clock = to.use("-gpgpu_clock_domains", "DRAM");
  to.set("dram.clock_mhz", clock.positive_real() * scale, {clock, ratio});

  const auto timing = [&to](const char* field) { return to.use("-gpgpu_dram_timing_opt", field); };
  to.set("dram.banks", timing("nbk").number(), {timing("nbk")});
  for (const char* field : {"RCD", "RP", "RRD", "CL"}) {
    const Setting time = timing(field);
    to.set_whole("dram.t_" + lowercase(field), time.real() * scale, kClocks, {time, ratio});
  }
  // A bank opens its next row only after the last has stayed open for RAS and has closed.
  const Setting cycle = timing("RC");
  const Setting open = timing("RAS");
  const Setting close = timing("RP");
  to.set_whole("dram.t_rc", std::max(cycle.real(), open.real() + close.real()) * scale, kClocks,
               {cycle, open, close, ratio});
  if (const Setting is_free = to.use("-dram_elimnate_rw_turnaround"); is_free.number() == 1) {
    to.set("dram.t_turnaround", 0, {is_free});
  } else {
    // The bus idles so long from a write to a read, and we spread that over both turns.
    const Setting wait = timing("CDLR");
    const Setting read = timing("CL");
    to.set_whole("dram.t_turnaround", (wait.real() + read.real()) * scale / 2, kClocks,
                 {wait, read, ratio});
  }
  to.set("dram.refresh_percent", 0, {ratio});
  to.set("dram.refresh_ns", 0, {ratio});
}

void controller(Translation& to) {
  const Setting latency = to.use("-dram_latency");
  to.set_whole("dram.latency", latency.real(), kFromOne, {latency});
  const Setting scheduler = to.use("-gpgpu_dram_scheduler");
  if (scheduler.number() > 1) scheduler.refuse("0 or 1");
  to.set("dram.scheduler", scheduler.number() == 0 ? "in_order" : "first_ready", {scheduler});
  const Setting queue = to.use("-gpgpu_frfcfs_dram_sched_queue_size");
  constexpr double kDeepest = 1024;
  if (queue.number() == 0) to.remark({queue}, "the scheduler chooses among at most 1024 accesses");
  to.set_whole("dram.queue_depth", queue.number() == 0 ? kDeepest : queue.real(), {1, kDeepest},
               {queue});
}

void address_mapping(Translation& to) {
  const Setting indexing = to.use("-gpgpu_memory_partition_indexing");
  to.set("l2.address_hash", indexing.means("0") ? "modulo" : "scattered", {indexing});
  if (!indexing.means("0")) to.remark({indexing}, "the model's own hash chooses the slice");

  const std::string mapping = "-gpgpu_mem_addr_mapping";
  if (!to.is_stated(mapping)) return;
  constexpr Range kSizes{128, 64 * kKiB};
  const Setting channel = to.use(mapping, "dramid");
  to.set_power_of_two("l2.interleave", std::exp2(channel.real()), kSizes, {channel});
  const Setting bits = to.use(mapping, "BITS");
  const std::string letters = lowercase(bits.text);
  to.remark({bits}, "only the number of C and S counts, as a row's size; a hash chooses the bank");
  to.set_power_of_two(
      "dram.row_size",
      std::exp2(std::ranges::count(letters, 'c') + std::ranges::count(letters, 's')), kSizes,
      {bits});
}

}  // namespace

void map_dram(Translation& to) {
  bus(to);
  timings(to);
  controller(to);
  address_mapping(to);
}

}  // namespace warpsim::config::gpgpusim
