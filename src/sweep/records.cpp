#include "sweep/records.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "base/counter.h"
#include "base/energy_breakdown.h"

namespace warpsim::sweep {
namespace {

using Json = nlohmann::json;

struct Process {
  u64 number;
  double clock_mhz;
};

Launch launch_of(const Json& record, const Process& process,
                 const std::vector<std::string>& names) {
  Launch launch{process.number,
                record.at("launch"),
                record.at("name"),
                record.at("type") == "stopped",
                process.clock_mhz,
                record.value("device", u64{0}),
                record.value("start_cycle", u64{0})};
  for (const std::string& name : names) {
    const Json count = (record.contains(name) ? record : record.at("counters")).value(name, Json());
    launch.counts.push_back(count.is_null() ? std::nullopt : std::optional(count.get<u64>()));
  }
  if (!record.contains("energy_parts")) return launch;
  const double joules = record.at("energy_joules");
  launch.joules = joules;
  launch.dynamic_joules = record.at("dynamic_joules");
  launch.static_joules =
      joules - launch.dynamic_joules - record["energy_parts"].value(std::string(kOtherWork), 0.0);
  if (const double microseconds = record.at("microseconds"); microseconds > 0)
    launch.clock_mhz = record.at("cycles").get<double>() / microseconds;
  return launch;
}

}  // namespace

std::vector<std::string> count_names() {
  std::vector<std::string> names;
  for (const Counter* counter : enrolled<Counter>()) names.emplace_back(counter->name);
  // Those of no one part come first.
  std::ranges::sort(names, {}, [](const std::string& name) {
    return std::pair(name.find('.') != std::string::npos, name);
  });
  names.insert(names.begin(), "cycles");
  return names;
}

Records Records::read(const std::filesystem::path& file) {
  const std::vector<std::string> names = count_names();
  Records records;
  std::map<std::string, Process> processes;
  std::ifstream lines(file);
  try {
    for (std::string line; std::getline(lines, line);) {
      const Json record = Json::parse(line);
      const std::string type = record.at("type");
      if (type == "run") {
        processes.emplace(record.at("run"),
                          Process{processes.size(), record.at("config").at("sm.clock_mhz")});
      } else if (type == "kernel" || type == "stopped") {
        records.launches.push_back(launch_of(record, processes.at(record.at("run")), names));
      } else if (type == "limit") {
        records.limit = record.at("message");
      } else if (type == "fault") {
        records.problem = "a fault in " + record.at("name").get<std::string>();
      }
    }
  } catch (const std::exception&) {
    records.problem = "its statistics are damaged";
  }
  std::ranges::sort(records.launches, {},
                    [](const Launch& launch) { return std::pair(launch.process, launch.number); });
  return records;
}

}  // namespace warpsim::sweep
