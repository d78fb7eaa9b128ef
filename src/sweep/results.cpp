#include "sweep/results.h"

#include <fmt/format.h>

#include <iomanip>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.h"
#include "report/page.h"
#include "sweep/records.h"

WARPSIM_EMBED(kSweepPage, WARPSIM_SWEEP_PAGE);

namespace warpsim::sweep {
namespace {

using Json = nlohmann::json;
using Row = std::vector<std::string>;

// Nothing in it depends on where or how fast the points ran.
class Table {
 public:
  explicit Table(Row keys) {
    const std::vector<std::string> counts = count_names();
    keys.insert(keys.end(), {"status", "launch", "kernel", counts[0], "microseconds"});
    keys.insert(keys.end(), counts.begin() + 1, counts.end());
    keys.insert(keys.end(), {"note", "point"});
    columns_ = keys.size();
    add(keys);
  }

  void add(const Point& point, const Outcome& outcome, const std::vector<Launch>& launches) {
    Row start = point.values;
    start.push_back(outcome.status());
    const auto end_row = [&](Row row, const std::string& note) {
      row.resize(columns_ - 2);
      row.insert(row.end(), {note, point.name});
      add(row);
    };
    if (launches.empty()) end_row(start, outcome.detail);
    for (const Launch& launch : launches) {
      Row row = start;
      row.insert(row.end(), {std::to_string(launch.number), launch.kernel});
      for (const std::optional<u64>& count : launch.counts)
        row.push_back(count ? std::to_string(*count) : "");
      const std::optional<u64> cycles = launch.counts[0];
      row.insert(
          row.end() - std::ssize(launch.counts) + 1,
          cycles ? fmt::format("{:.3f}", static_cast<double>(*cycles) / launch.clock_mhz) : "");
      end_row(row, launch.was_stopped ? "stopped at " + outcome.detail : "");
    }
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add(Row row) {
    for (std::string& field : row) field = csv_field(std::move(field));
    text_ += joined(row, ",") + '\n';
  }

  std::size_t columns_;
  std::string text_;
};

// For the page: by kernel, the sums over its launches of the microseconds and then the counts.
Json sums_by_kernel(const std::vector<Launch>& launches) {
  std::map<std::string, std::vector<double>> kernels;
  for (const Launch& launch : launches) {
    std::vector<double>& sums = kernels[launch.kernel];
    sums.resize(launch.counts.size() + 1);
    for (std::size_t i = 0; i < launch.counts.size(); ++i) {
      // Not a number becomes JSON's null.
      sums[i + 1] += launch.counts[i] ? static_cast<double>(launch.counts[i].value_or(0)) : NAN;
    }
    sums[0] = sums[1] / launch.clock_mhz;
  }
  return kernels;
}

}  // namespace

std::string csv_field(std::string text) {
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (text.find_first_of(",;\"\r\n") == std::string::npos) return text;
  std::ostringstream quoted;
  quoted << std::quoted(text, '"', '"');
  return quoted.str();
}

std::size_t write_results(const Study& study) {
  std::vector<std::string> measures = count_names();
  measures.insert(measures.begin(), "microseconds");
  Json data{{"title", study.folder().filename().string()},
            {"keys", study.plan().keys},
            {"measures", measures}};
  Table table(study.plan().keys);
  std::size_t missing = 0;
  for (const Point& point : study.plan().points) {
    const PointFolder folder = study.folder_of(point);
    Outcome outcome = folder.outcome();
    Records records = outcome.has_result() ? Records::read(folder.statistics()) : Records{};
    if (!records.problem.empty()) {
      folder.record(outcome = {Outcome::Kind::kFailed, records.problem});
      records.launches.clear();
    }
    missing += outcome.has_result() ? 0 : 1;
    table.add(point, outcome, records.launches);
    data["points"].push_back({{"values", point.values},
                              {"status", outcome.status()},
                              {"note", outcome.detail},
                              {"kernels", sums_by_kernel(records.launches)}});
  }
  replace_file(study.folder() / "results.csv", table.text());
  replace_file(study.folder() / "results.html",
               report::page(kSweepPage, data.dump(-1, ' ', false, Json::error_handler_t::replace)));
  return missing;
}

}  // namespace warpsim::sweep
