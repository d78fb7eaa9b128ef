#include "report/launch_table.h"

#include <algorithm>

#include "base/text.h"
#include "config/gpu.h"
#include "report/findings.h"

namespace warpsim::report {
namespace {

constexpr std::size_t kMostRows = 20;
constexpr std::size_t kLongestName = 100;

}  // namespace

std::string bare_name(const std::string& symbol) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  const std::string whole = demangled(symbol);
  std::string_view rest = whole;
  if (rest.starts_with("void ")) rest.remove_prefix(5);
  std::string name;
  for (int depth = 0; !rest.empty();) {
    if (rest.starts_with(kUnnamed)) {
      rest.remove_prefix(kUnnamed.size());
    } else if (rest.starts_with("::")) {
      while (!name.empty() &&
             (std::isalnum(static_cast<u8>(name.back())) != 0 || name.back() == '_'))
        name.pop_back();
      rest.remove_prefix(2);
    } else if (rest[0] == '(' && depth == 0) {
      break;
    } else {
      depth += rest[0] == '<' ? 1 : rest[0] == '>' ? -1 : 0;
      name += rest[0];
      rest.remove_prefix(1);
    }
  }
  return name.size() <= kLongestName ? name : name.substr(0, kLongestName) + "...";
}

LaunchTable::Row& LaunchTable::Row::operator+=(const Row& other) {
  launches += other.launches;
  timed_launches += other.timed_launches;
  instructions += other.instructions;
  microseconds += other.microseconds;
  estimated_launches += other.estimated_launches;
  uncertainty += other.uncertainty;
  joules += other.joules;
  return *this;
}

void LaunchTable::add(const exec::Grid& grid, const config::Config& config) {
  const Row launch{
      1,
      grid.is_timed ? 1U : 0U,
      grid.counts[exec::kPtxInstructions],
      grid.is_timed ? 1e6 * seconds_of(grid.duration) : 0,
      grid.estimate ? 1U : 0U,
      grid.estimate ? static_cast<double>(grid.estimate->uncertainty.count) / config[gpu::kSmClock]
                    : 0,
      grid.energy.joules_alone()};
  rows_[grid.kernel().symbol] += launch;
  total_ += launch;
}

std::string LaunchTable::progress() const {
  const std::string count = fmt::format("{} launches of {} kernel{}", total_.launches, rows_.size(),
                                        rows_.size() == 1 ? "" : "s");
  if (total_.timed_launches == 0) return count + ", not timed";
  std::string text = fmt::format("{}, {:.1f} us", count, total_.microseconds);
  if (total_.timed_launches != total_.launches)
    text += fmt::format(" for the {} that were timed", total_.timed_launches);
  if (total_.estimated_launches != 0)
    text += fmt::format(", give or take {:.1f}, with {} estimated", total_.uncertainty,
                        total_.estimated_launches);
  return text;
}

std::string LaunchTable::line_of(const Row& row, const std::string& name) const {
  const bool is_timed = row.timed_launches != 0;
  return fmt::format("\n{:>9} {:>12} {:>6} {:>17}  {}", row.launches,
                     is_timed ? fmt::format("{:.1f}", row.microseconds) : "-",
                     is_timed ? percent(row.microseconds / total_.microseconds) : "-",
                     row.instructions, name);
}

std::string LaunchTable::text() const {
  std::vector<std::pair<std::string, Row>> rows(rows_.begin(), rows_.end());
  std::ranges::stable_sort(rows, std::greater{}, [](const auto& entry) {
    return std::pair(entry.second.microseconds, entry.second.instructions);
  });
  std::string text = fmt::format("{}\n{:>9} {:>12} {:>6} {:>17}  kernel", progress(), "launches",
                                 "us", "share", "PTX instructions");
  Row others;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i < kMostRows) {
      text += line_of(rows[i].second, bare_name(rows[i].first));
    } else {
      others += rows[i].second;
    }
  }
  if (others.launches != 0)
    text += line_of(others, fmt::format("({} more)", rows.size() - kMostRows));
  if (total_.timed_launches == 0) return text;
  return text + fmt::format("\n  energy: {} at {:.0f} W", energy_text(total_.joules),
                            ratio(1e6 * total_.joules, total_.microseconds));
}

}  // namespace warpsim::report
