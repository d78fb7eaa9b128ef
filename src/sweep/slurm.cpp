#include "sweep/slurm.h"

#include <algorithm>
#include <thread>

#include "base/error.h"
#include "base/log.h"
#include "base/system.h"
#include "base/text.h"
#include "base/types.h"
#include "sweep/files.h"
#include "sweep/plan.h"

namespace warpsim::sweep {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kLargestArray = 1000;  // what Slurm allows unless a site says more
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

// Looks at the queue less and less often, since a cluster's controller serves many users.
class Queue {
 public:
  explicit Queue(std::string job_name) : job_name_(std::move(job_name)) {}

  bool holds_jobs() {
    const ProgramResult result =
        ask({"squeue", "--noheader", "--all", "--format=%j", "--name=" + job_name_});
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
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  unsigned failures_ = 0;
  bool has_answered_ = false;
};

}  // namespace

Slurm::Slurm(const std::filesystem::path& folder)
    : folder_(folder), job_name_("warpsim-" + fingerprint(folder).substr(0, 10)) {}

void Slurm::wait_for_earlier_jobs() const {
  Queue queue(job_name_);
  if (!queue.holds_jobs()) return;
  log::info(fmt::format("waiting for this sweep's earlier jobs; 'scancel --name={}' ends them",
                        job_name_));
  while (queue.holds_jobs()) std::this_thread::sleep_for(queue.pause());
}

void Slurm::submit(const std::vector<PointFolder>& points, const SlurmRequest& request) const {
  const std::filesystem::path script = folder_ / "slurm" / "job.sh";
  std::filesystem::create_directories(script.parent_path());
  replace_file(script, kJobScript);
  // Slurm reads the whole path as a pattern.
  std::string logs;
  for (const char letter : script.parent_path().string())
    logs.append(letter == '%' ? 2 : 1, letter);
  const std::size_t arrays = divide_up(points.size(), kLargestArray);
  for (std::size_t first = 0; first < points.size(); first += kLargestArray) {
    const std::size_t count = std::min(kLargestArray, points.size() - first);
    const std::string throttle =
        request.at_once == 0 ? "" : fmt::format("%{}", divide_up(request.at_once, arrays));
    std::vector<std::string> command{"sbatch", "--export=ALL", "--output=" + logs + "/%A_%a.log"};
    command.insert(command.end(), request.options.begin(), request.options.end());
    command.insert(command.end(), {"--job-name=" + job_name_, "--chdir=" + folder_.string(),
                                   fmt::format("--array=0-{}{}", count - 1, throttle), script,
                                   installation_root() / "bin" / "warpsim"});
    for (std::size_t i = 0; i < count; ++i) command.push_back(points[first + i].name());
    const ProgramResult result = ask(command);
    if (!result.succeeded)
      fail(Status::kBadSetting, "Slurm refused the jobs: {}", trimmed(result.output));
    log::info(fmt::format("{}, named {}", trimmed(result.output), job_name_));
  }
}

void Slurm::run(const std::vector<PointFolder>& points, const SlurmRequest& request,
                Progress& progress) const {
  submit(points, request);
  std::vector<PointFolder> waiting = points;
  const auto report_ended = [&] {
    std::erase_if(waiting, [&](const PointFolder& point) {
      const Outcome outcome = point.recorded();
      if (outcome.has_ended()) progress.point_ended(point, outcome);
      return outcome.has_ended();
    });
  };
  Queue queue(job_name_);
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
