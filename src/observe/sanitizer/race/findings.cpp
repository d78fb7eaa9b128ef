#include "observe/sanitizer/race/findings.h"

#include "base/log.h"
#include "base/text.h"
#include "observe/sanitizer/allocations.h"
#include "observe/sanitizer/race/advice.h"
#include "report/summary.h"

namespace warpsim::observe::race {
namespace {

// The compiler makes many instructions of one line.
std::string place_of(const Side& side) {
  const exec::Kernel* kernel = side.party->kernel.get();
  if (kernel == nullptr) return side.kind.writes ? "copy to" : "copy from";
  const exec::MicroOpInfo& info = kernel->infos[side.op];
  if (info.source_line == 0) return fmt::format("{} {}", kernel->symbol, info.ptx_line);
  return fmt::format("{} {}:{}", kernel->symbol, kernel->source_files[info.source_file],
                     info.source_line);
}

std::pair<std::string, std::string> places_of(const Race& race) {
  return std::minmax({place_of(race.later), place_of(race.earlier)});
}

std::string action_of(Kind kind) {
  return fmt::format("{}{}", kind.is_asynchronous ? "asynchronous " : "",
                     kind.is_update ? "atomic update"
                     : kind.writes  ? "write"
                                    : "read");
}

std::string queue_of(const Party& party, const Party& other) {
  std::string text =
      party.stream == 0 ? " in the default stream" : fmt::format(" in stream {}", party.stream);
  return party.device == other.device ? text : fmt::format("{} of GPU {}", text, party.device);
}

// What it shares with the other side is left out if `is_short`.
std::string maker_of(const Side& side, const Side& other, bool is_short) {
  const Party& party = *side.party;
  const bool is_one_party = side.party == other.party;
  const std::string queue = is_one_party ? "" : queue_of(party, *other.party);
  if (!party.kernel) return fmt::format("a copy{}{}", side.kind.writes ? " or a fill" : "", queue);
  std::string text;
  if (!is_short || !is_one_party)
    text = fmt::format("kernel {}{}, ", report::short_name(party.kernel->symbol), queue);
  if (!is_short || !is_one_party || side.block != other.block)
    text +=
        fmt::format("block {}, ", text_of(exec::block_id(party.grid, party.cluster, side.block)));
  return text + fmt::format("thread {}, at {}", text_of(party.block.point(side.thread)),
                            party.kernel->place(side.op));
}

}  // namespace

Scope scope_between(const Party& party, u32 block, const Party& other, u32 other_block) {
  if (&party != &other) return scope_between(party, other);
  if (block == other_block) return Scope::kBlock;
  const u32 size = party.cluster.volume();
  return block / size == other_block / size ? Scope::kCluster : Scope::kGpu;
}

bool Findings::is_new(const Race& race, bool has_same_value) {
  const auto op_of = [](const Side& side) {
    return Op(side.party->kernel.get(), side.party->kernel ? side.op : u32{side.kind.writes});
  };
  return seen_.insert({op_of(race.later), op_of(race.earlier), has_same_value}).second;
}

std::string Findings::describe(const Race& race, std::string_view relation) const {
  std::string place;
  if (race.in_shared_of != nullptr) {
    place = ", " + shared_place(*race.in_shared_of, race.address);
  } else if (const device::Allocation* allocation = memory_.find(race.address)) {
    place = ", " + Allocations::Entry{*allocation}.place_of(race.address);
  }
  return fmt::format("{}\n  {} at {} address {:#x}{}\n  {} the {} by {}",
                     maker_of(race.later, race.earlier, false), action_of(race.later.kind),
                     race.in_shared_of != nullptr ? "shared" : "global", race.address, place,
                     relation, action_of(race.earlier.kind),
                     maker_of(race.earlier, race.later, true));
}

void Findings::add(const Race& race) {
  if (!is_new(race, false) || !races_.insert(places_of(race)).second) return;
  verdict.announce("race", race.later.thread,
                   fmt::format("{}\n  to mend it: {}", describe(race, "nothing orders it with"),
                               advice_for(race)));
}

void Findings::add_same_value(const Race& race) {
  if (is_new(race, true)) same_values_.emplace(places_of(race), describe(race, "it repeats"));
}

// Where a line has a real race too, that the values agreed was luck.
bool Findings::conclude() {
  std::set<std::string_view> raced;
  for (const auto& [one, other] : races_) raced.insert({one, other});
  for (const auto& [places, text] : same_values_) {
    if (!raced.contains(places.first) && !raced.contains(places.second))
      log::info(fmt::format(
          "same value: {}\n  either order leaves the same, so the run does not fail", text));
  }
  return verdict.conclude("race");
}

}  // namespace warpsim::observe::race
