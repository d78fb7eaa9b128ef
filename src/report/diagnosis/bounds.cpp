// The finding that every kernel has: the part that is at its peak, or else what warps wait for.
#include "report/diagnosis/diagnosis.h"

namespace warpsim::report {
namespace {

struct Wait {
  std::string_view stall;
  const char* title;
  const char* advice;
};

constexpr Wait kWaits[] = {
    {"global_memory", "the latency of global memory",
     "Have more loads under way at once: issue several before using any, use wider loads such as "
     "float4, or run more warps."},
    {"shared_memory", "the latency of shared memory",
     "Keep values that are used again in registers, and load several before using any."},
    {"dependency", "chains of dependent arithmetic",
     "Give each thread independent work, such as several accumulators, or run more warps."},
    {"barrier", "waiting at barriers",
     "Even out the work before the barrier, use smaller blocks, or replace it by warp shuffles."},
    {"branch", "waiting for branches", "Unroll the loop, and move conditions out of it."},
    {"fence", "waiting at fences", "Use fewer fences, or ones of a narrower scope."},
    {"sleep", "sleeping", "Sleep for less, or wait less often."},
    {"fetch", "waiting for code",
     "If the kernel's loops are very long, unroll and inline less. If it is short, give it more "
     "work."},
    {"pipe_busy", "bursts of work for one pipe", "Mix in work for other pipes."},
    {"memory_queue", "full queues on the way to memory", "Make fewer, wider accesses."},
    {"drain", "stores that outlast their warps", "Do more work for each thread."}};

}  // namespace

void Diagnosis::saturated(const Load& load, double explained) {
  const double share = load.share * (1 - explained);
  const std::string busy = fmt::format("at {} of its peak", percent(load.share));
  const Blame traffic = by_traffic();
  switch (load.kind) {
    case Kind::kDram:
      return add({"dram_bandwidth", share, "DRAM bandwidth",
                  fmt::format("it moves {:.0f} GB/s, {}",
                              ratio(m_.dram_bytes(), m_.microseconds) / 1000, busy),
                  "Only fewer bytes will help: use smaller types, or merge kernels so that data "
                  "is used again while it is on the chip."},
                 traffic);
    case Kind::kHostLink:
    case Kind::kNvlink: {
      const bool is_nvlink = load.kind == Kind::kNvlink;
      const std::string link = is_nvlink ? "nvlink" : "link";
      const double bytes = std::max(m_.count(link + ".in_bytes"), m_.count(link + ".out_bytes"));
      return add(
          {is_nvlink ? "nvlink_bandwidth" : "host_link_bandwidth", share,
           is_nvlink ? "NVLink's bandwidth" : "the link to the host",
           fmt::format("it moves {:.0f} GB/s, {}", ratio(bytes, m_.microseconds) / 1000, busy),
           "Let each byte cross only once, and keep what is used again in this GPU's "
           "memory."},
          traffic);
    }
    case Kind::kL2:
    case Kind::kLink:
      return add({"l2_bandwidth", share, "the bandwidth of L2",
                  fmt::format("the {} run{} {}", load.name, load.kind == Kind::kL2 ? "s" : "",
                              load.kind == Kind::kL2 ? busy : "at " + percent(load.share)),
                  "Use data again within the SM, from shared memory or registers."},
                 traffic);
    case Kind::kL1:
      return add({"l1_bandwidth", share, "the bandwidth of L1 and shared memory",
                  "their data path runs " + busy,
                  "Use each value more often once it is in a register, as by computing several "
                  "results in each thread."},
                 [traffic](const Numbers& counts) {
                   return number_of(counts, "shared_passes") + traffic(counts) / 4;
                 });
    case Kind::kCompute:
      return add({"arithmetic", share, fmt::format("the {}", load.name),
                  fmt::format("busy for {} of the time", percent(load.share)),
                  "Only fewer or cheaper instructions will help: move work out of loops, or use "
                  "lower precision, the fast intrinsics or the tensor cores."},
                 by({"issued"}));
  }
}

void Diagnosis::latency(double explained) {
  const auto cycles_of = [this](const Wait& each) {
    return m_.count(fmt::format("stall.{}", each.stall));
  };
  const Wait* wait = std::ranges::max_element(kWaits, {}, cycles_of);
  const double waiting = ratio(cycles_of(*wait), m_.count("warp_cycles"));
  std::string advice = wait->advice;
  if (m_.most_occupancy() <= 0.5 && m_.blocks > m_.blocks_per_sm * m_.sms()) {
    advice += fmt::format(" Now {} allow only {} occupancy.",
                          m_.limiter == "registers"       ? "the threads' registers"
                          : m_.limiter == "shared memory" ? "the blocks' needs of shared memory"
                                                          : "blocks of this size",
                          percent(m_.most_occupancy()));
  }
  add({"latency", waiting * std::max(0.0, running_ - loads_[0].share) * (1 - explained),
       wait->title,
       fmt::format("warps spend {} of their time on it, and no part is over {} busy",
                   percent(waiting), percent(loads_[0].share)),
       advice},
      by({wait == kWaits ? "awaited" : fmt::format("stall.{}", wait->stall)}));
}

}  // namespace warpsim::report
