#include "timing/statistics/collector.h"

#include "timing/memory/dram_controller.h"

namespace warpsim::timing {
namespace {

const config::Option<bool> kParts{
    "statistics.parts", "false",
    "Adds the counters of each SM, GPC, slice of L2, DRAM channel and bank to the statistics"};

// Counts the commands of each bank of one channel.
class BankCounts {
 public:
  explicit BankCounts(DramSite& channel) : banks_(channel.config[kDramBanks]) {
    channel.commanded.listen([this](const DramCommand& command) {
      Commands& own = commands_[command.access.grid];
      own.resize(banks_);
      ++own[command.access.bank][static_cast<std::size_t>(command.kind)];
    });
  }

  void forget(GridSlot slot) { commands_.erase(slot); }

  void append_to(GridSlot slot, exec::PartCounts::mapped_type& lists) {
    Commands& own = commands_[slot];
    own.resize(banks_);
    for (const auto& bank : own) {
      for (std::size_t kind = 0; kind < kNames.size(); ++kind)
        lists[kNames[kind]].push_back(bank[kind]);
    }
  }

 private:
  // In the order of DramCommand::Kind.
  static constexpr std::array<std::string_view, 4> kNames{"precharges", "activates", "reads",
                                                          "writes"};
  using Commands = std::vector<std::array<u64, kNames.size()>>;  // by bank

  const u32 banks_;
  std::map<GridSlot, Commands> commands_;
};

template <class AnySite>
std::vector<Site*> as_sites(std::span<AnySite* const> sites) {
  return {sites.begin(), sites.end()};
}

}  // namespace

Collector::Collector(GpuSite& gpu, std::span<GpcSite* const> gpcs,
                     std::span<SliceSite* const> slices, std::span<DramSite* const> channels,
                     Site& links)
    : lists_parts_(gpu.config[kParts]),
      kinds_{{"block_scheduler", {&gpu}},
             {"sm", as_sites<SmSite>(gpu.sms)},
             {"gpc", as_sites(gpcs)},
             {"l2_slice", as_sites(slices)},
             {"dram_channel", as_sites(channels)},
             {"links", {&links}}},
      memory_sites_(as_sites(slices)) {
  memory_sites_.insert(memory_sites_.end(), channels.begin(), channels.end());
  if (!lists_parts_) return;
  channels_.assign(channels.begin(), channels.end());
  for (DramSite* channel : channels_) state_of<BankCounts>(*channel);
}

void Collector::forget(GridSlot slot) {
  for (const Kind& kind : kinds_) {
    for (Site* site : kind.sites) site->forget_counts(slot);
  }
  for (DramSite* channel : channels_) state_of<BankCounts>(*channel).forget(slot);
}

Counts Collector::total(GridSlot slot) const {
  Counts total;
  for (const Kind& kind : kinds_) {
    for (const Site* site : kind.sites) {
      if (const Counts* counts = site->counts_if_any(slot)) total += *counts;
    }
  }
  return total;
}

void Collector::collect(GridSlot slot, exec::Grid& grid) {
  grid.counts = total(slot);
  if (!lists_parts_) return;
  for (const auto& [name, sites] : kinds_) {
    for (const Site* site : sites) {
      const Counts* counts = site->counts_if_any(slot);
      if (counts == nullptr) continue;
      for (const Counter* counter : enrolled<Counter>()) {
        if ((*counts)[*counter] == 0) continue;
        std::vector<u64>& list = grid.parts[name][counter->name];
        list.resize(sites.size());
        list[site->index] = (*counts)[*counter];
      }
    }
  }
  for (DramSite* channel : channels_)
    state_of<BankCounts>(*channel).append_to(slot, grid.parts["dram_bank"]);
}

u64 Collector::sum(GridSlot slot, std::span<const Counter* const> counters) const {
  u64 total = 0;
  for (const Site* site : memory_sites_) {
    const Counts* counts = site->counts_if_any(slot);
    for (const Counter* counter : counters) total += counts == nullptr ? 0 : (*counts)[*counter];
  }
  return total;
}

}  // namespace warpsim::timing
