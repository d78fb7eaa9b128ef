// What the user sees of a sweep under way, and how they stop it.
#pragma once

#include <chrono>
#include <csignal>

#include "sweep/point_folder.h"

namespace warpsim::sweep {

class Progress {
 public:
  // Until it is destroyed, Ctrl-C and its like only end wait().
  Progress(std::size_t done, std::size_t total);
  Progress(const Progress&) = delete;
  ~Progress();

  void point_ended(const PointFolder& point, const Outcome& outcome);

  // Ends early if a child process does. Returns false once the user has asked to stop.
  bool wait(std::chrono::seconds span);
  // The signal that asked, or 0.
  [[nodiscard]] int stop_signal() const { return stop_signal_; }
  // For a child process, before it becomes a program.
  void restore_signals() const;

 private:
  const std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  std::size_t done_;
  std::size_t total_;
  sigset_t awaited_{};
  sigset_t blocked_before_{};
  int stop_signal_ = 0;
};

}  // namespace warpsim::sweep
