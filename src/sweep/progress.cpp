#include "sweep/progress.h"

#include <fmt/format.h>

#include "base/log.h"

namespace warpsim::sweep {

Progress::Progress(std::size_t done, std::size_t total) : done_(done), total_(total) {
  std::signal(SIGCHLD, SIG_DFL);
  sigemptyset(&awaited_);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    // What `nohup` ignores stays ignored.
    if (action.sa_handler != SIG_IGN) sigaddset(&awaited_, signal);
  }
  sigprocmask(SIG_BLOCK, &awaited_, &blocked_before_);
}

Progress::~Progress() { restore_signals(); }

void Progress::restore_signals() const { sigprocmask(SIG_SETMASK, &blocked_before_, nullptr); }

bool Progress::wait(std::chrono::seconds span) {
  const timespec limit{stop_signal_ == 0 ? span.count() : 0, 0};
  const int signal = sigtimedwait(&awaited_, nullptr, &limit);
  if (signal > 0 && signal != SIGCHLD) stop_signal_ = signal;
  return stop_signal_ == 0;
}

void Progress::point_ended(const PointFolder& point, const Outcome& outcome) {
  const auto seconds = (std::chrono::steady_clock::now() - started_) / std::chrono::seconds(1);
  log::info(fmt::format("[{}/{} at {}:{:02}:{:02}] {}: {}{}{}", ++done_, total_, seconds / 3600,
                        seconds / 60 % 60, seconds % 60, point.name(), outcome.status(),
                        outcome.detail.empty() ? "" : ", ", outcome.detail));
}

}  // namespace warpsim::sweep
