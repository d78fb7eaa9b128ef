// The blacklisting memory scheduler (BLISS), after Subramanian, Lee, Seshadri, Rastogi and Mutlu,
// ICCD 2014.
//
// First-ready, first-come first-served (FR-FCFS) favours whoever fills the queue and hits open
// rows, so a kernel that reads little waits behind one that streams. BLISS puts a source that has
// been served several times in a row on a blacklist, and serves all the others first. The list is
// cleared from time to time, so that nobody starves.
//
// It listens to DRAM's commands and steers its scheduler:
//
//     warpsim run --plugin fair_dram.so --set dram.scheduler=bliss -- ./cases neighbours
#include <warpsim/plugin.h>

#include <set>

namespace {

using namespace warpsim;
using namespace warpsim::timing;

const config::Option<u32> kStreak{
    "bliss.streak", "4", {1, 1024}, "Reads in a row that put their source on the blacklist"};
const config::Option<Cycles> kInterval{
    "bliss.interval", "10000", {1, 1e9}, "Cycles after which the blacklist is cleared"};
const config::Option<std::string> kSource{"bliss.source", "kernel", "Among whom it is fair", [] {
                                            return std::vector<std::string_view>{"kernel", "sm"};
                                          }};

const Counter kBlacklistings{"bliss.blacklistings", "times", "A channel blacklisted the kernel"};
const Counter kOvertakings{"bliss.overtakings", "requests",
                           "Served ahead of an older access of a blacklisted source"};

class Bliss : public DramScheduler {
 public:
  explicit Bliss(const Setup& setup)
      : channel_(setup.channel),
        longest_streak_(setup.config[kStreak]),
        interval_(setup.config[kInterval]),
        is_by_sm_(setup.config[kSource] == "sm") {
    channel_.commanded.listen([this](const DramCommand& command) {
      if (command.kind == DramCommand::Kind::kRead) note_read(command.access);
    });
  }

  u32 pick(std::span<const DramAccess> waiting, std::span<const DramBank> banks,
           Ticks deadline) override {
    if (channel_.now >= next_clearing_) {
      blacklist_.clear();
      next_clearing_ = channel_.now + interval_;
    }
    // The lowest rank wins, and the oldest among equals. Without the blacklist, this is FR-FCFS.
    const auto rank_of = [&](const DramAccess& access) {
      const DramBank& bank = banks[access.bank];
      const bool misses_row = bank.open_row != access.row;
      return std::tuple(is_blacklisted(access), misses_row,
                        misses_row ? std::max(bank.can_reopen, deadline) : deadline);
    };
    const auto best = std::ranges::min_element(waiting, {}, rank_of);
    if (!is_blacklisted(*best) && is_blacklisted(waiting.front()))
      channel_.count(kOvertakings, best->grid);
    return best - waiting.begin();
  }

 private:
  [[nodiscard]] u32 source_of(const DramAccess& access) const {
    return is_by_sm_ ? access.sm : access.grid;
  }

  [[nodiscard]] bool is_blacklisted(const DramAccess& access) const {
    return blacklist_.contains(source_of(access));
  }

  void note_read(const DramAccess& access) {
    const u32 source = source_of(access);
    streak_ = source == std::exchange(last_source_, source) ? streak_ + 1 : 1;
    if (streak_ < longest_streak_) return;
    streak_ = 0;
    if (blacklist_.insert(source).second) channel_.count(kBlacklistings, access.grid);
  }

  DramSite& channel_;
  const u32 longest_streak_;
  const Cycles interval_;
  const bool is_by_sm_;

  std::set<u32> blacklist_;
  Cycle next_clearing_;
  u32 last_source_ = 0;
  u32 streak_ = 0;
};

const config::Policy<DramScheduler> kPolicy{"bliss", std::type_identity<Bliss>()};

}  // namespace
