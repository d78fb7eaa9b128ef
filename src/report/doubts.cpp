#include "report/doubts.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/findings.h"

namespace warpsim::report {
namespace {

struct Cause {
  std::string_view kind;  // Its counter is `uncertain.` and this.
  bool is_in_sectors;     // and else in accesses
  double least_share;
  const char* reason;
};

// The host's link is some fifty times slower than DRAM, so a small share of the traffic matters.
constexpr Cause kCauses[] = {
    {"host_sectors", true, 0.01,
     "of its traffic is to the host's memory or waits for page faults, whose speed differs from "
     "one host to the next"},
    {"ignored_hints", false, 0.1, "of its accesses have a cache hint that the model ignores"},
    {"spills", false, 0.1, "of its accesses are register spills, whose number is an estimate"},
    {"texture_fetches", false, 0.1,
     "of its accesses are texture fetches, whose rate and latency are approximate"}};

}  // namespace

std::vector<Doubt> doubts_of(const std::function<double(std::string_view)>& count) {
  constexpr double kSectorBytes = 32;
  const double sectors = count("l1.load_sectors") + count("l1.store_sectors") +
                         count("l2.atomic_sectors") + count("bulk.bytes") / kSectorBytes;
  const double accesses = count("lsu.global_instructions") + count("shared.passes");
  std::vector<Doubt> doubts;
  for (const Cause& cause : kCauses) {
    const double part = count(fmt::format("uncertain.{}", cause.kind));
    const double share = ratio(part, std::max(part, cause.is_in_sectors ? sectors : accesses));
    if (share >= cause.least_share)
      doubts.push_back({cause.kind, fmt::format("{} {}", percent(share), cause.reason)});
  }
  return doubts;
}

}  // namespace warpsim::report
