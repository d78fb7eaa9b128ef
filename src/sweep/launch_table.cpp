#include "sweep/launch_table.h"

#include <fmt/format.h>

namespace warpsim::sweep {

LaunchTable::LaunchTable(Row keys) {
  const std::vector<std::string> counts = count_names();
  keys.insert(keys.end(), {"status", "launch", "kernel", counts[0], "microseconds"});
  keys.insert(keys.end(), counts.begin() + 1, counts.end());
  keys.insert(keys.end(), {"energy_joules", "power_watts", "note", "point"});
  columns_ = keys.size();
  text_ = csv_line(keys);
}

void LaunchTable::add(Row values, const PointFolder& point, const Outcome& outcome,
                      const std::vector<Launch>& launches) {
  values.push_back(outcome.status());
  const auto end_row = [&](Row row, const std::string& note) {
    row.resize(columns_ - 2);
    row.insert(row.end(), {note, point.name()});
    text_ += csv_line(row);
  };
  if (launches.empty()) end_row(values, outcome.detail);
  for (const Launch& launch : launches) {
    Row row = values;
    row.insert(row.end(), {std::to_string(launch.number), launch.kernel});
    for (const std::optional<u64>& count : launch.counts)
      row.push_back(count ? std::to_string(*count) : "");
    row.insert(row.end() - std::ssize(launch.counts) + 1,
               launch.cycles() ? fmt::format("{:.3f}", launch.microseconds()) : "");
    if (launch.joules && launch.microseconds() > 0) {
      row.insert(row.end(), {fmt::format("{:.9f}", *launch.joules),
                             fmt::format("{:.1f}", 1e6 * *launch.joules / launch.microseconds())});
    }
    end_row(row, launch.was_stopped ? "stopped at " + outcome.detail : "");
  }
}

}  // namespace warpsim::sweep
