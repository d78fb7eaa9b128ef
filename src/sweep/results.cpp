#include "sweep/results.h"

#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "report/page.h"
#include "sweep/launch_table.h"
#include "sweep/summary.h"

WARPSIM_EMBED(kSweepPage, WARPSIM_SWEEP_PAGE);
WARPSIM_EMBED(kSweepNumbers, WARPSIM_SWEEP_NUMBERS);
WARPSIM_EMBED(kSweepFigure, WARPSIM_SWEEP_FIGURE);
WARPSIM_EMBED(kSweepControls, WARPSIM_SWEEP_CONTROLS);

namespace warpsim::sweep {
namespace {

using Json = nlohmann::json;

std::string whole_page() {
  constexpr std::string_view kPlace = "/* script */";
  std::string html = kSweepPage;
  return html.replace(html.find(kPlace), kPlace.size(),
                      joined({kSweepNumbers, kSweepFigure, kSweepControls}, "\n"));
}

template <class T>
Json json_of(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

template <class T>
Json json_of(const std::vector<T>& values) {
  Json list = Json::array();
  for (const T& value : values) list.push_back(json_of(value));
  return list;
}

Json json_of(const Totals& totals) {
  return {{"measures", json_of(totals.measures)},
          {"isPartial", totals.is_partial},
          {"throughput", json_of(totals.throughput())}};
}

// A list, because a kernel may have a name that is special to JavaScript's objects.
Json totals_by_kernel(const std::vector<Launch>& launches, bool was_limited) {
  std::map<std::string, std::vector<Launch>> kernels;
  for (const Launch& launch : launches) kernels[launch.kernel].push_back(launch);
  Json list = Json::array();
  for (const auto& [name, own] : kernels) {
    list.push_back(json_of(Totals::of(own, was_limited)));
    list.back()["name"] = name;
  }
  return list;
}

Json page_data(const Study& study, const Baseline& baseline) {
  Json data{{"title", study.folder().filename().string()},
            {"keys", study.plan().keys()},
            {"baseline", json_of(baseline.choices)},
            {"measures", measure_names()},
            {"meanName", kMeanName}};
  for (const Axis& axis : study.plan().axes)
    data["axes"].push_back({{"values", axis.values}, {"numbers", axis.numbers()}});
  return data;
}

// A point whose statistics turn out to be damaged is recorded as failed.
std::pair<Outcome, std::vector<Launch>> read_point(const PointFolder& folder) {
  const Outcome outcome = folder.outcome();
  Records records = outcome.has_result() ? Records::read(folder.statistics()) : Records{};
  if (records.problem.empty()) return {outcome, std::move(records.launches)};
  const Outcome failure{Outcome::Kind::kFailed, records.problem};
  folder.record(failure);
  return {failure, {}};
}

}  // namespace

std::size_t write_results(const Study& study, const Baseline& baseline) {
  const auto with_program = [&](const std::string& program, Row row) {
    if (study.programs()[0].is_listed) row.insert(row.begin(), program);
    return row;
  };
  LaunchTable table(with_program("program", study.plan().keys()));
  std::vector<ProgramResults> results;
  Json data = page_data(study, baseline);
  std::size_t missing = 0;
  for (const Program& program : study.programs()) {
    results.push_back({program.name});
    Json points;
    for (const Point& point : study.plan().points) {
      const PointFolder folder = study.folder_of(program, point);
      const auto [outcome, launches] = read_point(folder);
      const bool was_limited = outcome.kind == Outcome::Kind::kLimit;
      const Totals totals = Totals::of(launches, was_limited);
      missing += outcome.has_result() ? 0 : 1;
      table.add(with_program(program.name, point.values), folder, outcome, launches);
      results.back().points.push_back({folder.name(), outcome, totals});
      points.push_back({{"status", outcome.status()},
                        {"note", outcome.detail},
                        {"totals", json_of(totals)},
                        {"kernels", totals_by_kernel(launches, was_limited)}});
    }
    data["programs"].push_back({{"name", program.name}, {"points", std::move(points)}});
  }
  replace_file(study.launch_table(), table.text());
  replace_file(study.summary_table(), summary_table(results, study.plan(), baseline));
  replace_file(study.page(),
               report::page(whole_page(), data.dump(-1, ' ', false, Json::error_handler_t::replace),
                            report::Charts::kItsOwn));
  return missing;
}

}  // namespace warpsim::sweep
