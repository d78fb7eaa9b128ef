#include "report/diagnosis/diagnosis.h"

namespace warpsim::report {
namespace {

constexpr double kLeastShare = 0.08;

}  // namespace

Diagnosis::Diagnosis(const Measures& measures)
    : m_(measures),
      loads_(measures.loads()),
      running_(1 - measures.overhead()),
      span_(measures.microseconds) {
  const double waiting = ratio(
      m_.count("stall.global_memory") + m_.count("stall.memory_queue") + m_.count("stall.drain"),
      m_.count("warp_cycles"));
  memory_bound_ = std::max(waiting * std::max(0.0, running_ - busiest(true).share),
                           std::max(share_of(Kind::kL2), share_of(Kind::kDram)));
}

std::vector<Finding> Diagnosis::all() {
  if (is_bound_beyond_gpu()) return sorted();
  const double waiting_sms = tail();
  // While SMs wait for the last blocks, the other SMs' troubles matter less.
  memory_bound_ *= 1 - waiting_sms;
  const double idle = std::max(too_few_blocks(), waiting_sms);
  const double spilled = spills();
  const double traffic =
      std::min(1.0, spilled + uncoalesced("load") + uncoalesced("store") + atomics());
  const double conflicts = bank_conflicts();
  const double doubles = double_precision();
  const double explained = std::max(idle_tensor_cores(), waiting_sms > 0 ? 0.5 : 0);
  if (spilled == 0) local_memory();
  divergence();
  launch_overhead();
  page_walks();
  if (loads_[0].share >= kSaturated * running_) {
    saturated(loads_[0],
              std::max(explained, loads_[0].kind == Kind::kCompute ? doubles
                                  : loads_[0].kind == Kind::kL1    ? std::max(traffic, conflicts)
                                                                   : traffic));
  } else {
    latency(std::max({explained, traffic, conflicts, doubles, idle}));
  }
  launch_gaps();
  return sorted();
}

std::vector<Finding> Diagnosis::sorted() {
  std::ranges::stable_sort(findings_, std::greater(), &Finding::share);
  const auto small = std::find_if(findings_.begin() + 1, findings_.end(),
                                  [](const Finding& each) { return each.share < kLeastShare; });
  findings_.erase(small, findings_.end());
  for (Finding& finding : findings_) finding.microseconds = finding.share * span_;
  return findings_;
}

Diagnosis::Blame Diagnosis::by(std::vector<std::string> names) {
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

double Diagnosis::share_of(Kind kind) const {
  return std::ranges::find(loads_, kind, &Load::kind)->share;
}

const Load& Diagnosis::busiest(bool computes) const {
  return *std::ranges::find_if(
      loads_, [&](const Load& load) { return (load.kind == Kind::kCompute) == computes; });
}

double Diagnosis::over_lines(const Blame& blame) const {
  double sum = 0;
  for (const Spot& spot : m_.spots) sum += blame(spot.counts);
  return sum;
}

void Diagnosis::add(Finding finding, const Blame& blame) {
  constexpr std::size_t kMostSpots = 3;
  for (const Spot& spot : m_.spots) {
    if (blame && blame(spot.counts) > 0) finding.spots.push_back(&spot);
  }
  // The functions of the mathematical library have no source lines, but their callers do.
  const auto has_source = [](const Spot* spot) { return spot->source_line != 0; };
  if (std::ranges::any_of(finding.spots, has_source))
    std::erase_if(finding.spots, std::not_fn(has_source));
  std::ranges::stable_sort(finding.spots, std::greater(),
                           [&](const Spot* spot) { return blame(spot->counts); });
  finding.spots.resize(std::min(finding.spots.size(), kMostSpots));
  while (finding.spots.size() > 1 &&
         blame(finding.spots.back()->counts) < blame(finding.spots[0]->counts) / 4)
    finding.spots.pop_back();
  findings_.push_back(std::move(finding));
}

}  // namespace warpsim::report
