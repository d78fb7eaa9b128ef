#include "sweep/local.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <deque>
#include <list>
#include <random>

#include "base/error.h"
#include "base/file_lock.h"
#include "base/output_file.h"
#include "sweep/records.h"

namespace warpsim::sweep {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Kind = Outcome::Kind;

bool redirect(int stream, const fs::path& file, int flags) {
  return dup2(open(file.c_str(), flags | O_CLOEXEC, 0666), stream) == stream;
}

// One run of a point's program.
class Attempt {
 public:
  explicit Attempt(const PointFolder& point)
      : point_(point),
        lock_(point.lock()),
        // A program that outlived an earlier sweep may still be writing to that one's file.
        statistics_(point.path() / fmt::format("stats-{:08x}.jsonl", std::random_device()())) {}

  [[nodiscard]] const PointFolder& point() const { return point_; }
  [[nodiscard]] bool is_running_elsewhere() const { return lock_.is_held_elsewhere(); }

  void start(const Progress& progress) {
    point_.clear();
    point_.record({Kind::kRunning});
    child_ = fork();
    if (child_ < 0) fail(Status::kBadSetting, "cannot start a process: {}", std::strerror(errno));
    if (child_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    progress.restore_signals();
    if (redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
        redirect(STDOUT_FILENO, point_.output(), O_WRONLY | O_CREAT) &&
        redirect(STDERR_FILENO, point_.errors(), O_WRONLY | O_CREAT)) {
      execl("/bin/sh", "sh", point_.script().c_str(), statistics_.c_str(), nullptr);
    }
    _exit(127);
  }

  // Returns false while the program runs.
  bool finish(Progress& progress) {
    int status = 0;
    if (waitpid(child_, &status, WNOHANG) == 0) return false;
    end(judge(status), progress);
    return true;
  }

  void stop(Progress& progress) {
    kill(child_, SIGKILL);
    waitpid(child_, nullptr, 0);
    end({Kind::kKilled, fmt::format("its job was stopped by signal {}", progress.stop_signal())},
        progress);
  }

 private:
  [[nodiscard]] Outcome judge(int status) const {
    if (WIFSIGNALED(status)) {
      return {Kind::kKilled,
              fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))};
    }
    const Records records = Records::read(statistics_);
    if (!records.problem.empty()) return {Kind::kFailed, records.problem};
    if (!records.limit.empty()) return {Kind::kLimit, records.limit};
    if (status != 0) return {Kind::kFailed, fmt::format("exit status {}", WEXITSTATUS(status))};
    if (!fs::exists(statistics_)) return {Kind::kFailed, "its statistics were deleted"};
    return {Kind::kOk, records.launches.empty() ? "no kernel ran" : ""};
  }

  void end(const Outcome& outcome, Progress& progress) const {
    std::error_code ignored;
    fs::rename(statistics_, point_.statistics(), ignored);
    point_.record(outcome);
    progress.point_ended(point_, outcome);
  }

  PointFolder point_;
  FileLock lock_;
  fs::path statistics_;
  pid_t child_ = 0;
};

}  // namespace

std::size_t available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void run_locally(const std::vector<PointFolder>& points, std::size_t at_once, Progress& progress) {
  std::deque<PointFolder> waiting(points.begin(), points.end());
  std::list<Attempt> running;
  do {
    running.remove_if([&](Attempt& attempt) { return attempt.finish(progress); });
    for (std::size_t left = waiting.size(); left != 0 && running.size() < at_once; --left) {
      Attempt& attempt = running.emplace_back(waiting.front());
      waiting.pop_front();
      if (attempt.is_running_elsewhere()) {
        waiting.push_back(attempt.point());
        running.pop_back();
      } else if (const Outcome outcome = attempt.point().recorded(); outcome.has_result()) {
        progress.point_ended(attempt.point(), outcome);
        running.pop_back();
      } else {
        attempt.start(progress);
      }
    }
  } while (!(running.empty() && waiting.empty()) && progress.wait(1s));
  for (Attempt& attempt : running) attempt.stop(progress);
}

}  // namespace warpsim::sweep
