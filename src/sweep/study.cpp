#include "sweep/study.h"

#include <algorithm>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "sweep/names.h"
#include "sweep/summary.h"

namespace warpsim::sweep {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPoints = "points";
constexpr std::string_view kLock = ".lock";
constexpr std::string_view kLaunchTable = "results.csv";
constexpr std::string_view kSummaryTable = "summary.csv";
constexpr std::string_view kPage = "results.html";
constexpr const char* kOtherSimulator = "another build of warpsim";

fs::path claim(const fs::path& folder) {
  std::error_code error;
  const bool is_a_sweeps = fs::exists(folder / kPoints, error);
  for (const std::string_view name : {kLaunchTable, kSummaryTable, kPage}) {
    const fs::path file = folder / name;
    // The sweeps of the first release had no summary, so one in such a folder is the user's.
    const bool is_ours = is_a_sweeps && (name != kSummaryTable || is_summary_table(file));
    if (fs::exists(file, error) && !is_ours)
      fail(Status::kBadSetting, "{} would be overwritten; choose another --out", file.string());
  }
  fs::create_directories(folder / kPoints, error);
  if (error)
    fail(Status::kBadSetting, "cannot make the folder {}: {}", folder.string(), error.message());
  return fs::canonical(folder);
}

std::string difference(const std::string& script, const std::string& other) {
  const std::vector<std::string> lines = split(script, '\n');
  const std::vector<std::string> other_lines = split(other, '\n');
  const auto line = std::ranges::mismatch(lines, other_lines).in1;
  if (line != lines.end() && line->starts_with("# Simulator")) return kOtherSimulator;
  if (line != lines.end() && line->starts_with("# Program"))
    return "another program, or another build of it";
  return "another command";
}

}  // namespace

Study::Study(const fs::path& folder, Plan plan, std::vector<Program> programs)
    : folder_(claim(folder)),
      plan_(std::move(plan)),
      programs_(std::move(programs)),
      lock_(folder_ / kLock) {
  if (lock_.is_held_elsewhere())
    fail(Status::kBadSetting, "another sweep is running in {}", folder_.string());
  take_over_results();
}

fs::path Study::launch_table() const { return folder_ / kLaunchTable; }

fs::path Study::summary_table() const { return folder_ / kSummaryTable; }

fs::path Study::page() const { return folder_ / kPage; }

PointFolder Study::folder_of(const Program& program, const Point& point) const {
  return PointFolder(folder_ / kPoints / (prefixes_.at(program.name) + point.name));
}

void Study::take_over_results() {
  std::vector<PointFolder> results;
  for (const fs::path& entry : fs::directory_iterator(folder_ / kPoints)) {
    const Outcome outcome = PointFolder(entry).outcome();
    if (outcome.has_result() || outcome.kind == Outcome::Kind::kRunning)
      results.emplace_back(entry);
  }
  choose_prefixes(results);
  for (const PointFolder& old : results) check_result(old);
}

// A program is known by its script, so one that gains a name, or another name, keeps its folders.
void Study::choose_prefixes(const std::vector<PointFolder>& results) {
  std::map<std::string, std::string> unclaimed;  // by prefix, the script
  for (const PointFolder& old : results) {
    if (const std::string prefix = prefix_in(old.name()); !unclaimed.contains(prefix))
      unclaimed[prefix] = read_file(old.script());
  }
  std::vector<const Program*> without_results;
  for (const Program& program : programs_) {
    const std::string prefix = program.is_listed ? program_prefix(program.name) : "";
    prefixes_[program.name] = prefix;
    if (unclaimed.erase(prefix) == 0) without_results.push_back(&program);
  }
  for (const Program* program : without_results) {
    const auto same = std::ranges::find_if(
        unclaimed, [&](const auto& entry) { return entry.second == program->script; });
    if (same == unclaimed.end()) continue;
    prefixes_[program->name] = same->first;
    unclaimed.erase(same);
  }
}

void Study::check_result(const PointFolder& old) const {
  const auto refuse = [&](const std::string& reason) {
    fail(Status::kBadSetting,
         "{} holds the results of a different sweep: its point {} {}. Choose another --out, or "
         "delete the folder",
         folder_.string(), old.name(), reason);
  };
  const std::string prefix = prefix_in(old.name());
  const auto program = std::ranges::find_if(
      programs_, [&](const Program& known) { return prefixes_.at(known.name) == prefix; });
  const auto point =
      std::ranges::find(plan_.points, old.name().substr(prefix.size()), &Point::name);
  if (point == plan_.points.end()) refuse("is not in this one");
  const std::string script = read_file(old.script());
  if (program == programs_.end()) {
    const std::string cause = difference(programs_[0].script, script);
    refuse(cause == kOtherSimulator ? "ran with " + cause
                                    : "ran a command, or a build of it, that is not in this one");
  }
  if (script != program->script) refuse("ran with " + difference(program->script, script));
  if (read_file(old.config()) != point->config) refuse("has another config");
}

std::vector<PointFolder> Study::prepare() {
  // Jobs that an earlier run left in Slurm's queue may have ended since the last look.
  take_over_results();
  std::vector<PointFolder> waiting;
  for (const Program& program : programs_) {
    for (const Point& point : plan_.points) {
      const PointFolder folder = folder_of(program, point);
      fs::create_directories(folder.path());
      const FileLock lock(folder.lock());
      if (folder.recorded().has_result()) continue;
      waiting.push_back(folder);
      if (lock.is_held_elsewhere()) continue;
      folder.clear();
      replace_file(folder.config(), point.config);
      replace_file(folder.script(), program.script);
    }
  }
  return waiting;
}

}  // namespace warpsim::sweep
