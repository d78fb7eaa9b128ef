// Cache-conscious wavefront scheduling (CCWS), after Rogers, O'Connor and Aamodt, MICRO 2012.
//
// When too many warps share L1, they evict each other's lines before those are used again. CCWS
// notices when a warp misses a line that it had itself, gives that warp a high score, and stops
// the warps with low scores from loading until the cache has calmed down.
//
// It listens to L1 and steers the warp schedulers:
//
//     warpsim run --plugin ccws.so --set sm.warp_scheduler=ccws -- ./cases thrashing
#include <warpsim/plugin.h>

#include <deque>
#include <unordered_map>

namespace {

using namespace warpsim;
using namespace warpsim::timing;

const config::Option<u32> kVictims{
    "ccws.victim_tags", "64", {1, 4096}, "Evicted lines that are remembered for each warp"};
const config::Option<double> kThrottle{
    "ccws.throttle", "8", {0, 1000}, "How strongly lost locality raises a warp's score"};
const config::Option<u32> kBaseScore{
    "ccws.base_score", "100", {1, 500}, "The score of a warp that has lost nothing"};
const config::Option<Cycles> kInterval{
    "ccws.interval", "16", {1, 10000}, "Cycles between two rankings of the warps"};

const Counter kLostLocality{"ccws.lost_lines", "lines", "Missed by the warp that had them before"};

// One for each SM, which its sub-cores' schedulers share.
class LocalityScores {
 public:
  explicit LocalityScores(SmSite& sm)
      : sm_(sm),
        most_victims_(sm.config[kVictims]),
        throttle_(sm.config[kThrottle]),
        base_(sm.config[kBaseScore]),
        interval_(sm.config[kInterval]),
        warps_(sm.warp_slots) {
    sm.warp_started.listen([this](const WarpEvent& event) {
      warps_[event.warp.id] = {};
      resident_.push_back(event.warp.id);
    });
    sm.warp_ended.listen([this](const WarpEvent& event) { std::erase(resident_, event.warp.id); });
    sm.issued.listen([this](const IssueEvent&) { ++issued_; });
    sm.cache_accessed.listen([this](const CacheAccess& access) { note_access(access); });
    sm.cache_evicted.listen([this](const Eviction& eviction) { note_eviction(eviction.line); });
    sm.cache_emptied.listen([this](u32) { owners_.clear(); });
  }

  bool may_load(u32 warp) {
    if (sm_.now >= next_ranking_) rank();
    return warps_[warp].may_load;
  }

 private:
  struct Warp {
    std::deque<u32> victims;  // the victim tag array: its lines that were evicted
    s64 score = 0;
    Cycle scored;  // The score has fallen by one in each cycle since.
    bool may_load = true;
  };

  void note_access(const CacheAccess& access) {
    if (access.outcome != CacheOutcome::kLineMiss) return;
    const Request& request = access.request;
    owners_[request.access.line] = request.warp;
    Warp& warp = warps_[request.warp];
    if (std::erase(warp.victims, request.access.line) == 0) return;
    sm_.count(kLostLocality, request.grid);
    // The more locality the whole SM loses for each instruction, the more room the warp gets.
    const double share = std::min(throttle_ * ++lost_ / issued_, 1.0);
    warp.score = static_cast<s64>(share * static_cast<double>(cutoff()));
    warp.scored = sm_.now;
  }

  void note_eviction(u32 line) {
    const auto owner = owners_.extract(line);
    if (!owner) return;
    std::deque<u32>& victims = warps_[owner.mapped()].victims;
    victims.push_back(line);
    if (victims.size() > most_victims_) victims.pop_front();
  }

  [[nodiscard]] s64 cutoff() const { return base_ * std::ssize(resident_); }

  [[nodiscard]] s64 score_of(u32 id) const {
    return std::max(warps_[id].score - (sm_.now - warps_[id].scored).count, base_);
  }

  // The scores are stacked, the highest first. A warp that starts above the cutoff may not load.
  void rank() {
    next_ranking_ = sm_.now + interval_;
    std::vector<u32> order = resident_;
    std::ranges::stable_sort(order, std::greater(), [this](u32 id) { return score_of(id); });
    s64 below = 0;
    for (const u32 id : order) {
      warps_[id].may_load = below < cutoff();
      below += score_of(id);
    }
  }

  SmSite& sm_;
  const u32 most_victims_;
  const double throttle_;
  const s64 base_;
  const Cycles interval_;

  std::vector<Warp> warps_;              // by id
  std::vector<u32> resident_;            // the oldest first
  std::unordered_map<u32, u32> owners_;  // for each line in L1, the warp that brought it
  double lost_ = 0;
  double issued_ = 1;
  Cycle next_ranking_;
};

// Greedy-then-oldest (GTO) among the warps that the scores leave.
class Ccws : public WarpScheduler {
 public:
  explicit Ccws(const Setup& setup)
      : sub_core_(setup.sub_core), scores_(state_of<LocalityScores>(setup.sub_core.sm)) {}

  u32 pick(SlotMask eligible) override {
    u32 oldest = kNoWarp;
    Cycle oldest_launch = kNever;
    for (const u32 slot : exec::SetBits(eligible)) {
      const WarpInfo warp = sub_core_.warp(slot);
      if (warp.is_global_load && !scores_.may_load(warp.id)) continue;
      if (slot == last_) return slot;
      if (warp.launched >= oldest_launch) continue;
      oldest = slot;
      oldest_launch = warp.launched;
    }
    if (oldest != kNoWarp) last_ = oldest;
    return oldest;
  }

 private:
  SubCoreView sub_core_;
  LocalityScores& scores_;
  u32 last_ = kNoWarp;
};

const config::Policy<WarpScheduler> kPolicy{"ccws", std::type_identity<Ccws>()};

}  // namespace
