#include "sweep/slurm.h"

#include <algorithm>

#include <thread>

#include "base/error.h"
#include "base/file_lock.h"
#include "base/log.h"
#include "base/output_file.h"
#include "base/system.h"
#include "base/text.h"
#include "base/types.h"
#include "sweep/names.h"

namespace warpsim::sweep {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kLargestArray = 1000;  // what Slurm allows unless a site says otherwise
constexpr unsigned kMostFailedQueries = 10;
constexpr auto kLongestPause = 30s;

// All that varies comes as arguments, so the shell never reads a user's text.
constexpr std::string_view kJobScript = R"(#!/bin/sh
# A task of a sweep's job array. The arguments are warpsim, and then a point for each task.
warpsim=$1
shift $((SLURM_ARRAY_TASK_ID + 1))
exec "$warpsim" sweep-point "points/$1"
)";

ProgramResult ask(const std::vector<std::string>& command) {
  std::optional<ProgramResult> result = run_program(command, "");
  if (!result)
    fail(Status::kBadSetting, "--slurm needs Slurm's {}, which is not on PATH", command[0]);
  return *result;
}

// The number that follows a word, past any spaces and `=`.
std::optional<std::size_t> number_after(std::string_view text, std::string_view word) {
  const std::size_t place = text.find(word);
  if (place == text.npos) return std::nullopt;
  text.remove_prefix(std::min(text.find_first_not_of(" =", place + word.size()), text.size()));
  return parse_number<std::size_t>(text.substr(0, text.find_first_not_of("0123456789")));
}

// What sbatch would take from its options or its variable.
std::string clusters_in(const std::vector<std::string>& options) {
  const char* variable = std::getenv("SBATCH_CLUSTERS");
  std::string clusters = variable == nullptr ? "" : variable;
  for (const std::string& option : options) {
    if (option.starts_with("-M")) clusters = trimmed(option.substr(2));
    if (option.starts_with("--cluster=") || option.starts_with("--clusters="))
      clusters = option.substr(option.find('=') + 1);
  }
  return clusters;
}

std::size_t largest_array(const std::string& clusters) {
  std::vector<std::vector<std::string>> commands;
  for (const std::string& cluster : split(clusters, ','))
    commands.push_back({"scontrol", "--clusters=" + cluster, "show", "config"});
  if (commands.empty()) commands.push_back({"scontrol", "show", "config"});
  std::size_t largest = kLargestArray;
  for (const std::vector<std::string>& command : commands) {
    const std::string config = run_program(command, "").value_or(ProgramResult{}).output;
    for (const char* key : {"MaxArraySize", "max_array_tasks"})
      largest = std::min(largest, number_after(config, key).value_or(largest));
  }
  if (largest == 0)
    fail(Status::kBadSetting, "this site's Slurm has job arrays switched off (MaxArraySize is 0)");
  return largest;
}

// From sbatch's "Submitted batch job 12 on cluster big", or its "12;big" with --parsable.
std::vector<std::string> options_to_follow(const std::string& answer) {
  for (const std::string& line : split(answer, '\n')) {
    const std::optional<std::size_t> job =
        number_after(line, line.starts_with("Submitted") ? "job" : "");
    if (!job) continue;
    std::vector<std::string> options{fmt::format("--dependency=afterany:{}", *job)};
    if (line.find(';') != line.npos || line.find(" on cluster ") != line.npos)
      options.push_back("--clusters=" + line.substr(line.find_last_of("; ") + 1));
    return options;
  }
  fail(Status::kBadSetting,
       "--jobs needs the number of the job that was submitted, and sbatch gave none");
}

// The user's own settings for squeue would hide jobs that are still there.
void forget_squeue_settings() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const std::string_view text = *entry; text.starts_with("SQUEUE_"))
      names.emplace_back(text.substr(0, text.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

// Looks at the queue less and less often, since a cluster's controller serves many users.
class Queue {
 public:
  Queue(const std::string& job_name, const std::string& clusters)
      : job_name_(job_name),
        command_{"squeue", "--noheader", "--all", "--format=%j", "--name=" + job_name} {
    forget_squeue_settings();
    if (!clusters.empty()) command_.push_back("--clusters=" + clusters);
  }

  bool holds_jobs() {
    const ProgramResult result = ask(command_);
    has_answered_ |= result.succeeded;
    failures_ = result.succeeded ? 0 : failures_ + 1;
    if (failures_ > (has_answered_ ? kMostFailedQueries : 0))
      fail(Status::kBadSetting, "Slurm does not answer: {}", trimmed(result.output));
    return !result.succeeded || result.output.find(job_name_) != std::string::npos;
  }

  [[nodiscard]] std::chrono::steady_clock::duration pause() const {
    using Span = std::chrono::steady_clock::duration;
    return std::clamp<Span>((std::chrono::steady_clock::now() - started_) / 10, 1s, kLongestPause);
  }

 private:
  std::string job_name_;
  std::vector<std::string> command_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  unsigned failures_ = 0;
  bool has_answered_ = false;
};

}  // namespace

Slurm::Slurm(const std::filesystem::path& folder, SlurmRequest request)
    : folder_(folder),
      request_(std::move(request)),
      clusters_(clusters_in(request_.options)),
      job_name_("warpsim-" + fingerprint(folder).substr(0, 10)) {}

void Slurm::wait_for_earlier_jobs() const {
  Queue queue(job_name_, clusters_);
  if (!queue.holds_jobs()) return;
  log::info(fmt::format("waiting for this sweep's earlier jobs; 'scancel --name={}' ends them",
                        job_name_));
  while (queue.holds_jobs()) std::this_thread::sleep_for(queue.pause());
}

void Slurm::submit(const std::vector<PointFolder>& points) const {
  const std::filesystem::path script = folder_ / "slurm" / "job.sh";
  std::filesystem::create_directories(script.parent_path());
  replace_file(script, kJobScript);
  // Slurm reads the whole path as a pattern.
  std::string logs;
  for (const char letter : script.parent_path().string())
    logs.append(letter == '%' ? 2 : 1, letter);
  const std::size_t largest = largest_array(clusters_);
  const std::string throttle = request_.at_once == 0 ? "" : fmt::format("%{}", request_.at_once);
  std::vector<std::string> after_previous;
  for (std::size_t first = 0; first < points.size(); first += largest) {
    const std::size_t count = std::min(largest, points.size() - first);
    std::vector<std::string> command{"sbatch", "--export=ALL", "--output=" + logs + "/%A_%a.log"};
    command.insert(command.end(), request_.options.begin(), request_.options.end());
    command.insert(command.end(), after_previous.begin(), after_previous.end());
    command.insert(command.end(), {"--job-name=" + job_name_, "--chdir=" + folder_.string(),
                                   fmt::format("--array=0-{}{}", count - 1, throttle), script,
                                   installation_root() / "bin" / "warpsim"});
    for (std::size_t i = 0; i < count; ++i) command.push_back(points[first + i].name());
    const ProgramResult result = ask(command);
    if (!result.succeeded && first == 0)
      fail(Status::kBadSetting, "Slurm refused the jobs: {}", trimmed(result.output));
    if (!result.succeeded) {
      fail(Status::kBadSetting,
           "Slurm refused the last {} of {} points: {}\nThe first {} were submitted and go on. Run "
           "this again to "
           "collect them and submit the rest, or end them with 'scancel --name={}'",
           points.size() - first, points.size(), trimmed(result.output), first, job_name_);
    }
    log::info(fmt::format("{}, named {}", trimmed(result.output), job_name_));
    // A throttle holds only within an array, so the arrays take turns.
    if (request_.at_once != 0 && first + count < points.size())
      after_previous = options_to_follow(result.output);
  }
}

void Slurm::run(const std::vector<PointFolder>& points, Progress& progress) const {
  submit(points);
  std::vector<PointFolder> waiting = points;
  const auto report_ended = [&] {
    std::erase_if(waiting, [&](const PointFolder& point) {
      const Outcome outcome = point.recorded();
      if (outcome.has_ended()) progress.point_ended(point, outcome);
      return outcome.has_ended();
    });
  };
  Queue queue(job_name_, clusters_);
  for (; queue.holds_jobs(); report_ended()) {
    // The end of squeue is itself a child's, which would cut the pause short.
    progress.wait(0s);
    if (!progress.wait(std::chrono::ceil<std::chrono::seconds>(queue.pause()))) {
      log::info(
          fmt::format("the jobs go on: run this again to collect them, or end them with "
                      "'scancel --name={}'",
                      job_name_));
      return;
    }
  }
  report_ended();
  for (const PointFolder& point : waiting) {
    Outcome outcome = point.outcome();
    if (outcome.kind == Outcome::Kind::kNotRun) {
      outcome.detail =
          "its job was cancelled or could not start; see sacct, and the logs in slurm/";
      point.record(outcome);
    }
    progress.point_ended(point, outcome);
  }
}

}  // namespace warpsim::sweep
