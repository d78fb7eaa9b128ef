#include "report/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "exec/lanes.h"

namespace warpsim::report {
namespace {

using Kind = Load::Kind;
using Blame = std::function<double(const Numbers&)>;

constexpr double kLeastShare = 0.08;
// From here on a part is what limits a kernel, since none is ever busy all the time.
constexpr double kSaturated = 0.6;

Blame by(std::vector<std::string> names) {
  return [names = std::move(names)](const Numbers& counts) {
    double sum = 0;
    for (const auto& [name, value] : counts) {
      for (const std::string& wanted : names) {
        if (wanted.ends_with('.') ? name.starts_with(wanted) : name == wanted) sum += value;
      }
    }
    return sum;
  };
}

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

class Diagnosis {
 public:
  explicit Diagnosis(const Measures& measures)
      : m_(measures), loads_(measures.loads()), running_(1 - measures.overhead()) {
    const double waiting = ratio(
        m_.count("stall.global_memory") + m_.count("stall.memory_queue") + m_.count("stall.drain"),
        m_.count("warp_cycles"));
    memory_bound_ = std::max(waiting * std::max(0.0, running_ - busiest(true).share),
                             std::max(share_of(Kind::kL2), share_of(Kind::kDram)));
  }

  std::vector<Finding> all() {
    if (is_bound_beyond_gpu()) return sorted();
    const double idle = too_few_blocks();
    // Each of these returns the share of the memory traffic that it explains.
    const double explained = std::min(1.0, uncoalesced("load") + uncoalesced("store") + atomics());
    const double conflicts = bank_conflicts();
    local_memory();
    divergence();
    launch_overhead();
    page_walks();
    if (loads_[0].share >= kSaturated * running_) {
      saturated(loads_[0], loads_[0].kind == Kind::kCompute ? 0
                           : loads_[0].kind == Kind::kL1    ? std::max(explained, conflicts)
                                                            : explained);
    } else {
      latency(std::max({explained, conflicts, idle}));
    }
    return sorted();
  }

 private:
  std::vector<Finding> sorted() {
    std::ranges::stable_sort(findings_, std::greater(), &Finding::share);
    const auto small = std::find_if(findings_.begin() + 1, findings_.end(),
                                    [](const Finding& each) { return each.share < kLeastShare; });
    findings_.erase(small, findings_.end());
    return findings_;
  }

  // Page faults and links. Where one of them takes most of the time, nothing in the GPU matters.
  bool is_bound_beyond_gpu() {
    const Blame traffic = by({"load_sectors", "store_sectors", "atomic_sectors"});
    const double faulting = std::min(1.0, ratio(m_.count("managed.fault_cycles"), m_.cycles));
    if (faulting > 0) {
      const double evicted = m_.count("managed.evicted_bytes");
      add({"page_faults", faulting, "page faults on managed memory",
           fmt::format("the driver serves {:.0f} for {} of the time, and moves {:.1f} MB{}",
                       m_.count("managed.faults"), percent(faulting),
                       m_.count("managed.migrated_bytes") / 1e6,
                       evicted > 0
                           ? fmt::format(" in and {:.1f} MB out of the full GPU", evicted / 1e6)
                           : ""),
           evicted > 0
               ? "Work on as much at a time as the GPU holds, and prefetch the next part."
               : "Bring the data over with cudaMemPrefetchAsync before the launch, and keep "
                 "the host away from it between launches."},
          traffic);
    }
    // Without a saturated link, the warps' waits go to it as its share of all memory's latency.
    const double waiting =
        memory_bound_ * (1 - faulting) *
        std::min(1.0, ratio(m_.count("memory.far_cycles"), m_.count("memory.read_cycles")));
    const auto link =
        std::ranges::find_if(loads_, [](const Load& load) { return load.kind >= Kind::kHostLink; });
    if (link != loads_.end() && link->share >= kSaturated * running_) {
      saturated(*link, 0);
      if (ratio(m_.count("l1.load_excess_sectors"), m_.count("l1.load_sectors")) >= 0.3 ||
          ratio(m_.count("l1.store_excess_sectors"), m_.count("l1.store_sectors")) >= 0.3)
        findings_.back().advice +=
            " Its accesses are not coalesced, which wastes most of the link.";
      return true;
    }
    if (link != loads_.end()) {
      add({link->kind == Kind::kNvlink ? "nvlink_latency" : "host_link_latency",
           std::max(waiting, link->share),
           link->kind == Kind::kNvlink ? "the latency of NVLink"
                                       : "the latency of the link to the host",
           fmt::format("warps wait for memory beyond it, and it is {} busy", percent(link->share)),
           "Copy the data to this GPU first, or have more accesses under way at once."},
          traffic);
    }
    return std::ranges::any_of(findings_, [](const Finding& each) { return each.share > 0.5; });
  }

  [[nodiscard]] double share_of(Kind kind) const {
    return std::ranges::find(loads_, kind, &Load::kind)->share;
  }
  [[nodiscard]] const Load& busiest(bool computes) const {
    return *std::ranges::find_if(
        loads_, [&](const Load& load) { return (load.kind == Kind::kCompute) == computes; });
  }
  [[nodiscard]] double over_lines(const Blame& blame) const {
    double sum = 0;
    for (const Spot& spot : m_.spots) sum += blame(spot.counts);
    return sum;
  }

  void add(Finding finding, const Blame& blame) {
    constexpr std::size_t kMostSpots = 3;
    for (const Spot& spot : m_.spots) {
      if (blame && blame(spot.counts) > 0) finding.spots.push_back(&spot);
    }
    std::ranges::stable_sort(finding.spots, std::greater(),
                             [&](const Spot* spot) { return blame(spot->counts); });
    finding.spots.resize(std::min(finding.spots.size(), kMostSpots));
    while (finding.spots.size() > 1 &&
           blame(finding.spots.back()->counts) < blame(finding.spots[0]->counts) / 4)
      finding.spots.pop_back();
    findings_.push_back(std::move(finding));
  }

  // Returns the share of SMs that had nothing to do.
  double too_few_blocks() {
    const double idle = 1 - ratio(m_.blocks, m_.sms());
    // More blocks would not shorten a kernel that does next to nothing.
    if (idle < 0.25 || running_ < 0.15) return 0;
    add({"too_few_blocks", idle, "too few blocks",
         fmt::format("{:.0f} block{} for {:.0f} SMs, so {} of the GPU is idle", m_.blocks,
                     m_.blocks == 1 ? "" : "s", m_.sms(), percent(idle)),
         "Split the work among more blocks, at least one for each SM, or run other kernels beside "
         "it in other streams."},
        by({"stall."}));
    return idle;
  }

  double uncoalesced(const std::string& access) {
    const double sectors = m_.count("l1." + access + "_sectors");
    const double excess = m_.count("l1." + access + "_excess_sectors");
    // A row that starts within a sector is no cause for alarm.
    if (ratio(excess, sectors) < 0.3) return 0;
    const double share = ratio(excess, m_.count("l1.load_sectors") + m_.count("l1.store_sectors") +
                                           m_.count("l2.atomic_sectors"));
    add({access == "load" ? "uncoalesced_loads" : "uncoalesced_stores", share * memory_bound_,
         "uncoalesced " + access + "s",
         fmt::format("the {}s touch {:.1f} times the 32-byte sectors that their data would fill",
                     access, ratio(sectors, sectors - excess)),
         "Let neighbouring threads touch neighbouring addresses: swap the indices, use a structure "
         "of arrays, or pass the data through a tile in shared memory."},
        by({access + "_excess_sectors"}));
    return share;
  }

  double atomics() {
    const double sectors = m_.count("l2.atomic_sectors");
    if (sectors == 0) return 0;
    const double share = std::max(ratio(m_.count("l2.atomic_clocks"), m_.count("l2.busy_clocks")),
                                  ratio(sectors, m_.l2_sectors()));
    const double wait = ratio(m_.count("l2.atomic_wait_cycles"), sectors);
    const bool is_contended = wait > m_.setting("l2.latency");
    add({is_contended ? "contended_atomics" : "atomics", share * memory_bound_,
         is_contended ? "contended atomics" : "global atomics",
         fmt::format("they are {} of L2's work, and each queues there for {:.0f} cycles",
                     percent(share), wait),
         "Combine the updates first, within the warp or in a copy in shared memory, and send one "
         "atomic for each result. Or spread them over several copies."},
        by({"atomic_sectors"}));
    return share;
  }

  // Returns their share of the passes through L1 and shared memory.
  double bank_conflicts() {
    const double conflicts = m_.count("shared.conflicts");
    const double passes = m_.count("shared.passes");
    if (ratio(conflicts, passes) < 0.15) return 0;
    const bool of_atomics =
        over_lines(by({"shared_atomic_conflicts"})) > over_lines(by({"shared_conflicts"})) / 2;
    add({"bank_conflicts",
         std::min(1.0, ratio(conflicts, m_.cycles * std::min(m_.sms(), m_.blocks))),
         of_atomics ? "atomics that collide in shared memory" : "bank conflicts",
         fmt::format("shared memory takes {:.1f} times the passes that it would without conflicts",
                     ratio(passes, passes - conflicts)),
         of_atomics ? "Give each warp its own copy, or combine equal addresses within the warp."
                    : "Make a warp's threads fall in different banks: pad each row by one element, "
                      "as in tile[32][33], or swizzle the index."},
        by({"shared_conflicts"}));
    return ratio(conflicts, passes + m_.count("l1.passes"));
  }

  void local_memory() {
    const double share =
        ratio(over_lines(by({"local_sectors"})), over_lines(by({"load_sectors", "store_sectors"})));
    if (share < 0.25) return;
    add({"local_memory", share * std::max(memory_bound_, share_of(Kind::kL1)),
         "arrays in local memory", percent(share) + " of the sectors are of threads' own stacks",
         "Index small arrays only by constants, by unrolling, so that they can live in registers."},
        by({"local_sectors"}));
  }

  void divergence() {
    const double lanes =
        ratio(m_.count("issued_thread_instructions"), m_.count("issued_warp_instructions"));
    if (lanes == 0 || lanes > 22) return;
    const double most = m_.threads / std::ceil(m_.threads / exec::kWarpSize);
    const bool is_by_shape = most <= 24;
    add({is_by_shape ? "partial_warps" : "divergence",
         (1 - lanes / exec::kWarpSize) * busiest(true).share,
         is_by_shape ? "warps that are not full" : "divergence",
         fmt::format("on average {:.0f} of a warp's 32 threads take part in an instruction", lanes),
         is_by_shape ? "Make the block's size a multiple of 32."
                     : "Give the threads of a warp the same path and the same number of turns, for "
                       "instance by sorting the work."},
        [](const Numbers& counts) {
          const double idle = 1 - ratio(number_of(counts, "lanes"),
                                        exec::kWarpSize * number_of(counts, "executions"));
          return number_of(counts, "executions") > 0 ? idle * number_of(counts, "issued") : 0;
        });
  }

  void page_walks() {
    const double share = ratio(m_.count("tlb.walk_cycles"), m_.count("memory.read_cycles"));
    if (share < 0.25) return;
    add({"page_walks", std::min(1.0, share) * memory_bound_, "misses in the TLBs",
         percent(ratio(m_.count("tlb.walks"), m_.count("interconnect.requests"))) +
             " of the requests wait for the page table",
         "Work on a smaller range of addresses at a time."},
        by({"load_sectors", "store_sectors", "atomic_sectors"}));
  }

  void launch_overhead() {
    if (m_.overhead() < 0.25) return;
    add({"launch_overhead", m_.overhead(), "the cost of launching",
         fmt::format("the kernel is so short that starting it takes {} of its time",
                     percent(m_.overhead())),
         "Do more in one launch: merge it with its neighbours, or give it more data."},
        nullptr);
  }

  void saturated(const Load& load, double explained) {
    const double share = load.share * (1 - explained);
    const std::string busy = fmt::format("at {} of its peak", percent(load.share));
    const Blame traffic = by({"load_sectors", "store_sectors", "atomic_sectors"});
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

  // Nothing is near its peak, so the warps are too few to hide their waits.
  void latency(double explained) {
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

  const Measures& m_;
  const std::vector<Load> loads_;
  const double running_;  // the share of the time after the launch
  double memory_bound_;   // the share that global memory decides
  std::vector<Finding> findings_;
};

}  // namespace

std::string percent(double share) { return fmt::format("{:.0f}%", 100 * share); }

std::string energy_text(double joules) {
  return joules < 1 ? fmt::format("{:.3f} mJ", 1000 * joules) : fmt::format("{:.3f} J", joules);
}

std::vector<Finding> findings_of(const Measures& measures) { return Diagnosis(measures).all(); }

}  // namespace warpsim::report
