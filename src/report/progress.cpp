#include "report/progress.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "base/log.h"
#include "base/text.h"

namespace warpsim::report {
namespace {

using namespace std::chrono_literals;

constexpr double kLongKernelSeconds = 2;
constexpr std::size_t kNameWidth = 24;
constexpr const char* kEraseLine = "\r\x1b[K";

std::string duration_text(double seconds) {
  if (seconds < 100) return fmt::format("{:.0f} s", seconds);
  return seconds < 6000 ? fmt::format("{:.0f} min", seconds / 60)
                        : fmt::format("{:.1f} h", seconds / 3600);
}

// A line that wraps could not be erased.
std::size_t columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : 80;
}

}  // namespace

std::string progress_text(const exec::Grid& grid) {
  const u64 all = grid.launch.grid.volume();
  const std::string text =
      fmt::format("{}: {} of {} blocks, ", demangled(grid.kernel().symbol).substr(0, kNameWidth),
                  grid.blocks_finished, all);
  if (grid.blocks_finished == 0) return text + duration_text(grid.host_seconds) + " so far";
  // Those under way are half done, on average.
  const double done = static_cast<double>(grid.blocks_started + grid.blocks_finished) / 2;
  const double left = grid.host_seconds * (static_cast<double>(all) - done) / done;
  return text + "about " + duration_text(left) + " left";
}

ProgressLine::ProgressLine(bool is_wanted)
    : is_wanted_(is_wanted), is_on_(is_wanted && isatty(STDERR_FILENO) != 0) {}

void ProgressLine::update(const exec::Grid& grid) {
  if (is_on_ && grid.host_seconds >= kLongKernelSeconds &&
      std::chrono::steady_clock::now() >= next_update_)
    show(progress_text(grid));
}

void ProgressLine::update(const LaunchTable& launches) {
  const auto now = std::chrono::steady_clock::now();
  if (is_on_ && now >= next_update_) show("so far " + launches.progress());
  if (!is_wanted_ || is_on_ || now < last_line_ + 1min) return;
  last_line_ = now;
  log::info("so far " + launches.progress());
}

void ProgressLine::show(const std::string& text) {
  next_update_ = std::chrono::steady_clock::now() + 500ms;
  const std::string line = ("warpsim: " + text).substr(0, columns() - 1);
  std::fputs((kEraseLine + line).c_str(), stderr);
  is_shown_ = true;
}

void ProgressLine::erase() {
  if (std::exchange(is_shown_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace warpsim::report
