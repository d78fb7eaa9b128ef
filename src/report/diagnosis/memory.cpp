// Findings about how a kernel reaches memory.
#include "report/diagnosis/diagnosis.h"

namespace warpsim::report {

double Diagnosis::uncoalesced(const std::string& access) {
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

double Diagnosis::atomics() {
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

double Diagnosis::bank_conflicts() {
  const double conflicts = m_.count("shared.conflicts");
  const double passes = m_.count("shared.passes");
  if (ratio(conflicts, passes) < 0.15) return 0;
  const bool of_atomics =
      over_lines(by({"shared_atomic_conflicts"})) > over_lines(by({"shared_conflicts"})) / 2;
  add({"bank_conflicts", std::min(1.0, ratio(conflicts, m_.cycles * std::min(m_.sms(), m_.blocks))),
       of_atomics ? "atomics that collide in shared memory" : "bank conflicts",
       fmt::format("shared memory takes {:.1f} times the passes that it would without conflicts",
                   ratio(passes, passes - conflicts)),
       of_atomics ? "Give each warp its own copy, or combine equal addresses within the warp."
                  : "Make a warp's threads fall in different banks: pad each row by one element, "
                    "as in tile[32][33], or swizzle the index."},
      by({"shared_conflicts"}));
  return ratio(conflicts, passes + m_.count("l1.passes"));
}

double Diagnosis::spills() {
  const double share = ratio(m_.count("uncertain.spills"), m_.count("lsu.global_instructions"));
  if (share < 0.25) return 0;
  const double bound = std::max({memory_bound_, share_of(Kind::kL1), share_of(Kind::kLink)});
  add({"spills", std::min(1.0, share) * bound, "spilled registers",
       fmt::format("{} of its loads and stores outside shared memory move values that do not fit "
                   "in its {:.0f} registers",
                   percent(std::min(1.0, share)), m_.registers),
       "Allow it more registers, by __launch_bounds__ or -maxrregcount, or keep fewer values at a "
       "time, as by unrolling less."},
      by({"local_sectors"}));
  return std::min(1.0, share);
}

void Diagnosis::local_memory() {
  const double share =
      ratio(over_lines(by({"local_sectors"})), over_lines(by({"load_sectors", "store_sectors"})));
  if (share < 0.25) return;
  add({"local_memory", share * std::max(memory_bound_, share_of(Kind::kL1)),
       "arrays in local memory", percent(share) + " of the sectors are of threads' own stacks",
       "Index small arrays only by constants, by unrolling, so that they can live in registers."},
      by({"local_sectors"}));
}

void Diagnosis::page_walks() {
  const double share = ratio(m_.count("tlb.walk_cycles"), m_.count("memory.read_cycles"));
  if (share < 0.25) return;
  add({"page_walks", std::min(1.0, share) * memory_bound_, "misses in the TLBs",
       percent(ratio(m_.count("tlb.walks"), m_.count("interconnect.requests"))) +
           " of the requests wait for the page table",
       "Work on a smaller range of addresses at a time."},
      by_traffic());
}

}  // namespace warpsim::report
