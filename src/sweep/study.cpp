#include "sweep/study.h"

#include <algorithm>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"

namespace warpsim::sweep {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPoints = "points";
constexpr std::string_view kLock = ".lock";

fs::path claim(const fs::path& folder) {
  std::error_code error;
  for (const fs::path& file : {folder / "results.csv", folder / "results.html"}) {
    if (fs::exists(file, error) && !fs::exists(folder / kPoints, error))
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
  if (line != lines.end() && line->starts_with("# Simulator")) return "another build of warpsim";
  if (line != lines.end() && line->starts_with("# Program"))
    return "another program, or another build of it";
  return "another command";
}

}  // namespace

Study::Study(const fs::path& folder, Plan plan, std::string script)
    : folder_(claim(folder)),
      plan_(std::move(plan)),
      script_(std::move(script)),
      lock_(folder_ / kLock) {
  if (lock_.is_held_elsewhere())
    fail(Status::kBadSetting, "another sweep is running in {}", folder_.string());
  check_results();
}

PointFolder Study::folder_of(const Point& point) const {
  return PointFolder(folder_ / kPoints / point.name);
}

void Study::check_results() const {
  for (const fs::path& entry : fs::directory_iterator(folder_ / kPoints)) {
    const PointFolder old(entry);
    const Outcome outcome = old.outcome();
    if (!outcome.has_result() && outcome.kind != Outcome::Kind::kRunning) continue;
    const auto refuse = [&](const std::string& reason) {
      fail(Status::kBadSetting,
           "{} holds the results of a different sweep: its point {} {}. Choose another --out, or "
           "delete the folder",
           folder_.string(), old.name(), reason);
    };
    const auto point = std::ranges::find(plan_.points, old.name(), &Point::name);
    if (point == plan_.points.end()) refuse("is not in this one");
    if (const std::string script = read_file(old.script()); script != script_)
      refuse("ran with " + difference(script_, script));
    if (read_file(old.config()) != point->config) refuse("has another config");
  }
}

std::vector<PointFolder> Study::prepare() const {
  std::vector<PointFolder> waiting;
  for (const Point& point : plan_.points) {
    const PointFolder folder = folder_of(point);
    fs::create_directories(folder.path());
    const FileLock lock(folder.lock());
    if (folder.recorded().has_result()) continue;
    waiting.push_back(folder);
    if (lock.is_held_elsewhere()) continue;
    folder.clear();
    replace_file(folder.config(), point.config);
    replace_file(folder.script(), script_);
  }
  return waiting;
}

}  // namespace warpsim::sweep
