#include "sweep/point_folder.h"

#include <algorithm>
#include <array>
#include <fstream>

#include "base/file_lock.h"
#include "base/output_file.h"

namespace warpsim::sweep {
namespace {

namespace fs = std::filesystem;

// By Outcome::Kind.
constexpr std::array<std::string_view, 6> kStatuses{"not run", "running", "failed",
                                                    "killed",  "ok",      "limit"};

}  // namespace

std::string Outcome::status() const {
  return std::string(kStatuses.at(static_cast<std::size_t>(kind)));
}

bool PointFolder::is_own_file(const std::string& name) {
  const PointFolder any("");
  const std::array files{any.config(), any.script(), any.statistics(), any.output(),
                         any.errors(), any.lock(),   any.status()};
  return std::ranges::count(files, fs::path(name)) != 0;
}

Outcome PointFolder::recorded() const {
  std::ifstream file(status());
  std::string word;
  Outcome outcome;
  std::getline(file, word);
  std::getline(file, outcome.detail);
  if (const auto* found = std::ranges::find(kStatuses, word); found != kStatuses.end())
    outcome.kind = static_cast<Outcome::Kind>(found - kStatuses.begin());
  return outcome.has_result() && !fs::exists(statistics()) ? Outcome{} : outcome;
}

Outcome PointFolder::outcome() const {
  if (Outcome outcome = recorded(); outcome.kind != Outcome::Kind::kRunning) return outcome;
  const FileLock held(lock());
  Outcome outcome = recorded();
  if (held.is_held_elsewhere() || outcome.has_ended()) return outcome;
  return {Outcome::Kind::kKilled, "it ended with the job that ran it"};
}

void PointFolder::record(const Outcome& outcome) const {
  replace_file(status(), outcome.status() + '\n' + outcome.detail + '\n');
}

void PointFolder::clear() const {
  for (const fs::path& entry : fs::directory_iterator(path_)) {
    if (entry != config() && entry != script() && entry != lock()) fs::remove_all(entry);
  }
}

}  // namespace warpsim::sweep
