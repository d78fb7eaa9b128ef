#include "report/report.h"

#include <fmt/format.h>

#include "base/counter.h"
#include "base/text.h"
#include "report/doubts.h"
#include "report/findings.h"
#include "report/page.h"
#include "report/recording.h"

WARPSIM_EMBED(kReportPage, WARPSIM_REPORT_PAGE);
WARPSIM_EMBED(kReportStyle, WARPSIM_REPORT_STYLE);
WARPSIM_EMBED(kReportCharts, WARPSIM_REPORT_CHARTS);
WARPSIM_EMBED(kReportCode, WARPSIM_REPORT_CODE);
WARPSIM_EMBED(kReportViews, WARPSIM_REPORT_VIEWS);

namespace warpsim::report {
namespace {

// These keep the page small, whatever the run.
constexpr std::size_t kMostKernels = 300;
constexpr std::size_t kMostListings = 40;
constexpr std::size_t kMostPrinted = 5;
constexpr std::size_t kMostRanges = 500;
constexpr std::size_t kMostPrintedRanges = 20;

void add_listing(Json& data, const RecordedKernel& kernel) {
  data["code"] = kernel.code;
  for (const auto& [number, spot] : kernel.lines)
    data["lines"][std::to_string(number)] = spot.counts;
}

void add_energy(Json& data, const RecordedKernel& kernel) {
  const Measures& measures = kernel.measures;
  data["joules"] = measures.joules();
  data["dynamic_joules"] = kernel.dynamic_joules;
  data["watts"] = measures.watts();
  data["energy_remark"] = measures.energy_remark();
  data["energy"] = Json::array();
  for (const auto& [name, share] : measures.energy_shares())
    data["energy"].push_back({{"name", name}, {"share", share}});
}

Json data_of(const RecordedKernel& kernel, const std::vector<Finding>& findings) {
  const Measures& measures = kernel.measures;
  Json data{{"name", kernel.name},
            {"launches", kernel.launches},
            {"instructions", kernel.ptx_instructions},
            {"findings", Json::array()}};
  for (const char* field : {"grid", "block", "registers", "shared_bytes", "blocks_per_sm",
                            "occupancy_limiter", "library"})
    data[field] = kernel.longest.value(field, Json());
  if (measures.launches == 0) return data;

  data["cycles"] = measures.cycles;
  data["time"] = measures.microseconds;
  // The page takes a missing counter for 0.
  Numbers counters = measures.counters;
  std::erase_if(counters, [](const auto& counter) { return counter.second == 0; });
  data["counters"] = counters;
  data["config"] = measures.config;
  data["occupancy"] = measures.occupancy();
  data["most_occupancy"] = measures.most_occupancy();
  data["dram_peak"] = measures.peak_dram_bytes_per_cycle();
  data["l2_clock"] = measures.l2_clocks_per_cycle();
  if (!measures.energy.empty()) add_energy(data, kernel);
  data["stalls"] = Json::array();
  for (const auto& [name, share] : measures.stalls())
    data["stalls"].push_back({{"name", name}, {"share", share}});
  for (const Load& load : measures.loads()) {
    data["loads"].push_back({{"name", std::string(load.name)},
                             {"share", load.share},
                             {"computes", load.kind == Load::Kind::kCompute}});
  }
  for (const Doubt& doubt : doubts_of(std::bind_front(&Measures::count, &measures)))
    data["doubts"].push_back(doubt.reason);
  if (kernel.estimated_launches != 0) {
    data["doubts"].push_back(
        fmt::format("--sample estimated {} of its {} launches, which leaves {:.1f}% in doubt",
                    kernel.estimated_launches, kernel.launches,
                    100 * ratio(kernel.uncertain_cycles, measures.cycles)));
  }
  data["profiled"] = kernel.profiled_launches;
  data["operations"] = Json::object();
  for (const auto& [pipe, count] : kernel.operations)
    data["operations"][pipe] = count * ratio(kernel.ptx_instructions, kernel.profiled_instructions);
  if (!kernel.sampled.is_null()) data["samples"] = kernel.sampled.value("samples", Json::array());
  for (const Finding& finding : findings) {
    Json spots = Json::array();
    for (const Spot* spot : finding.spots)
      spots.push_back({{"place", kernel.place_of(*spot)}, {"ptx_line", spot->ptx_line}});
    data["findings"].push_back({{"kind", std::string(finding.kind)},
                                {"share", finding.share},
                                {"time", finding.microseconds},
                                {"title", finding.title},
                                {"evidence", finding.evidence},
                                {"advice", finding.advice},
                                {"spots", spots}});
  }
  return data;
}

std::string text_of(const RecordedKernel& kernel, const Finding& finding) {
  constexpr std::size_t kLongestName = 100;
  return fmt::format("{}{}: {}: {}\n  {}\n", kernel.name.substr(0, kLongestName),
                     finding.spots.empty() ? "" : ", " + kernel.place_of(*finding.spots[0]),
                     finding.title, finding.evidence, finding.advice);
}

Json data_of(const RangeTree& ranges) {
  Json rows = Json::array();
  for (const RangeTree::Row& row : ranges.rows(kMostRanges)) {
    rows.push_back({{"name", row.name},
                    {"depth", row.depth},
                    {"launches", row.launches},
                    {"time", row.microseconds},
                    {"joules", row.joules},
                    {"kernel", row.longest_kernel}});
  }
  return rows;
}

std::string text_of(const RangeTree& ranges, double time) {
  if (ranges.size() == 0 || time == 0) return {};
  std::string text = "Time in kernels, by NVTX range:\n";
  for (const RangeTree::Row& row : ranges.rows(kMostPrintedRanges)) {
    text += fmt::format("{:>12.1f} us {:>4}  {:{}}{}\n", row.microseconds,
                        percent(row.microseconds / time), "", 2 * row.depth, row.name);
  }
  return text;
}

Json data_of(const Recording& recording, std::string& text) {
  Json kernels = Json::array();
  std::multimap<double, std::string, std::greater<>> by_cost;
  double time = 0;
  double joules = 0;
  u64 launches = 0;
  for (const RecordedKernel& kernel : recording.kernels) {
    time += kernel.measures.microseconds;
    joules += kernel.measures.joules() - number_of(kernel.measures.energy, kOtherWork);
    launches += kernel.launches;
    if (kernels.size() == kMostKernels) continue;
    std::vector<Finding> findings;
    if (kernel.measures.launches != 0) findings = findings_of(kernel.measures);
    kernels.push_back(data_of(kernel, findings));
    if (kernels.size() <= kMostListings && !kernel.code.is_null())
      add_listing(kernels.back(), kernel);
    for (const Finding& finding : findings)
      by_cost.emplace(finding.microseconds, text_of(kernel, finding));
  }
  std::size_t printed = 0;
  for (const auto& [cost, finding] : by_cost) {
    if (printed++ < kMostPrinted) text += finding;
  }
  text += text_of(recording.ranges, time);
  return {{"path", recording.path},
          {"ranges", data_of(recording.ranges)},
          {"range_count", recording.ranges.size()},
          {"command", recording.run.value("command", Json::array())},
          {"config", recording.run["config"]},
          {"warnings", recording.warnings},
          {"time", time},
          {"joules", joules},
          {"launches", launches},
          {"kernel_count", recording.kernels.size()},
          {"kernels", kernels}};
}

std::string whole_page() {
  std::string html = kReportPage;
  for (const auto& [place, text] :
       {std::pair<std::string_view, std::string>{"/* style */", kReportStyle},
        {"/* script */", joined({kReportCharts, kReportCode, kReportViews}, "\n")}})
    html.replace(html.find(place), place.size(), text);
  return html;
}

}  // namespace

Report Report::of(const std::vector<std::string>& paths) {
  Report report;
  Json data{{"version", WARPSIM_VERSION}};
  for (const Counter* counter : enrolled<Counter>()) {
    data["counters"][std::string(counter->name)] = {{"unit", std::string(counter->unit)},
                                                    {"help", std::string(counter->help)}};
  }
  for (const std::string& path : paths) {
    const Recording recording = Recording::read(path);
    if (paths.size() > 1) report.findings += fmt::format("# {}\n", path);
    data["runs"].push_back(data_of(recording, report.findings));
    for (const std::string& warning : recording.warnings)
      report.warnings.push_back(fmt::format("{}: {}", path, warning));
  }
  report.html = page(whole_page(), data.dump(-1, ' ', false, Json::error_handler_t::replace));
  return report;
}

}  // namespace warpsim::report
