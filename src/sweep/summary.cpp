#include "sweep/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>

#include "base/text.h"
#include "sweep/csv.h"
#include "sweep/programs.h"

namespace warpsim::sweep {
namespace {

struct Column {
  std::string_view name;
  int decimals;
};

constexpr std::string_view kSpeedup = "speedup";
constexpr std::array<Column, 9> kColumns{{{"cycles", 0},
                                          {"microseconds", 3},
                                          {kSpeedup, 6},
                                          {"ipc", 6},
                                          {"warp_ipc", 6},
                                          {"l1_hit_rate", 6},
                                          {"l2_hit_rate", 6},
                                          {"energy_joules", 9},
                                          {"power_watts", 1}}};

// Of one program, or of the mean, at one point.
struct Line {
  std::string program;
  std::string status;
  Row launches{"", ""};  // all, and the timed ones
  std::array<Number, kColumns.size()> numbers{};
  std::vector<std::string> notes;
  Row folders{"", ""};  // its own, and its baseline's
  bool has_result = false;
  bool lacks_baseline = false;
  bool is_partial = false;  // or its baseline is
};

Line line_of(const std::string& program, const PointResult& point, const PointResult* baseline) {
  const Totals& totals = point.totals;
  Line line{.program = program,
            .status = point.outcome.status(),
            .folders = {point.folder, baseline == nullptr ? "" : baseline->folder},
            .has_result = point.outcome.has_result(),
            .is_partial = totals.is_partial};
  if (!point.outcome.detail.empty()) line.notes.push_back(point.outcome.detail);
  if (!line.has_result) return line;

  line.launches = {std::to_string(totals.launches), std::to_string(totals.timed_launches)};
  const Number speedup = baseline == nullptr ? std::nullopt : totals.speedup_over(baseline->totals);
  for (std::size_t i = 0; i < kColumns.size(); ++i)
    line.numbers[i] = kColumns[i].name == kSpeedup ? speedup : totals[kColumns[i].name];
  line.lacks_baseline = baseline != nullptr && !baseline->outcome.has_result();
  if (line.lacks_baseline) line.notes.emplace_back("its baseline has no result");
  if (speedup && (totals.is_partial || baseline->totals.is_partial)) {
    line.is_partial = true;
    line.notes.emplace_back("a run is partial, so speedup compares instructions per microsecond");
  }
  return line;
}

// A mean is of all the programs or it is left empty, and the notes name those that are to blame.
Line mean_of(const std::vector<Line>& lines) {
  Line mean{.program = std::string(kMeanName), .status = "ok"};
  const auto note = [&](const std::string& text, auto applies) {
    std::vector<std::string> names;
    for (const Line& line : lines) {
      if (applies(line)) names.push_back(line.program);
    }
    if (!names.empty()) mean.notes.push_back(text + joined(names, ", "));
    return !names.empty();
  };
  if (note("partial runs of ", [](const Line& line) { return line.is_partial; }))
    mean.status = "partial";
  if (note("no result for ", [](const Line& line) { return !line.has_result; }))
    mean.status = "incomplete";
  if (note("no baseline for ", [](const Line& line) { return line.lacks_baseline; }))
    mean.status = "incomplete";
  for (std::size_t i = 0; i < kColumns.size(); ++i) {
    const auto has_number = [i](const Line& line) { return line.numbers[i].has_value(); };
    if (std::ranges::all_of(lines, has_number)) {
      double logarithms = 0;
      for (const Line& line : lines) logarithms += std::log(line.numbers[i].value_or(0));
      mean.numbers[i] = std::exp(logarithms / static_cast<double>(lines.size()));
    } else if (std::ranges::any_of(lines, has_number)) {
      note(fmt::format("no {} for ", kColumns[i].name), [&](const Line& line) {
        const bool is_noted =
            !line.has_result || (line.lacks_baseline && kColumns[i].name == kSpeedup);
        return !is_noted && !has_number(line);
      });
    }
  }
  return mean;
}

std::string text_of(const Line& line, const Point& point) {
  Row row{line.program};
  row.insert(row.end(), point.values.begin(), point.values.end());
  row.insert(row.end(), {line.status, line.launches[0], line.launches[1]});
  for (std::size_t i = 0; i < kColumns.size(); ++i) {
    const Number number = line.numbers[i];
    row.push_back(number ? fmt::format("{:.{}f}", *number, kColumns[i].decimals) : "");
  }
  row.insert(row.end(), {joined(line.notes, "; "), line.folders[0], line.folders[1]});
  return csv_line(row);
}

std::string heading(Row keys) {
  keys.insert(keys.begin(), "program");
  keys.insert(keys.end(), {"status", "launches", "timed_launches"});
  for (const Column& column : kColumns) keys.emplace_back(column.name);
  keys.insert(keys.end(), {"note", "point", "baseline"});
  return csv_line(keys);
}

}  // namespace

std::string summary_table(const std::vector<ProgramResults>& programs, const Plan& plan,
                          const Baseline& baseline) {
  std::string text = heading(plan.keys());
  std::vector<std::vector<Line>> by_point(plan.points.size());
  for (const ProgramResults& program : programs) {
    for (std::size_t i = 0; i < plan.points.size(); ++i) {
      const PointResult* reference =
          baseline.is_given() ? &program.points[baseline.reference_for(i, plan)] : nullptr;
      by_point[i].push_back(line_of(program.name, program.points[i], reference));
      text += text_of(by_point[i].back(), plan.points[i]);
    }
  }
  if (programs.size() == 1) return text;
  for (std::size_t i = 0; i < plan.points.size(); ++i)
    text += text_of(mean_of(by_point[i]), plan.points[i]);
  return text;
}

bool is_summary_table(const std::filesystem::path& file) {
  std::string first;
  std::getline(std::ifstream(file), first);
  // A spreadsheet may have saved it with other separators.
  return first.find("timed_launches") != std::string::npos;
}

}  // namespace warpsim::sweep
