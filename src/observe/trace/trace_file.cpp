#include "observe/trace/trace_file.h"

#include <unistd.h>

#include <cstring>
#include <mutex>

#include "base/error.h"
#include "base/log.h"
#include "report/statistics.h"

namespace warpsim::observe {
namespace {

using report::json_string;

constexpr std::string_view kEnd = "\n]\n";
constexpr u64 kMostPending = 64 * kKiB;

s64 nanoseconds(Time time) { return time.count() / 1000; }

std::string microseconds(s64 nanoseconds) {
  return fmt::format("{}.{:03}", nanoseconds / 1000, nanoseconds % 1000);
}

}  // namespace

TraceFile::TraceFile(std::string path, u64 most_bytes)
    : file_(std::move(path), kTraceFile), most_bytes_(most_bytes) {
  if (lseek(file_.descriptor(), 0, SEEK_END) < 0)
    fail(Status::kBadSetting, "cannot write the trace to {}: {}", file_.path(),
         std::strerror(errno));
}

double TraceFile::fullness() const {
  return static_cast<double>(written_ + pending_.size()) / static_cast<double>(most_bytes_);
}

void TraceFile::name_process(u64 process, std::string_view name) {
  add(fmt::format(R"({{"ph":"M","pid":{},"name":"process_name","args":{{"name":{}}}}})", process,
                  json_string(name)));
}

void TraceFile::name_thread(Track track, std::string_view name) {
  add(fmt::format(R"({{"ph":"M","pid":{},"tid":{},"name":"thread_name","args":{{"name":{}}}}})",
                  track.process, track.thread, json_string(name)));
}

void TraceFile::add_slice(Track track, std::string_view category, std::string_view name, Time start,
                          Time end, std::string_view arguments) {
  add(fmt::format(
      R"({{"ph":"X","pid":{},"tid":{},"cat":"{}","name":{},"ts":{},"dur":{},"args":{{{}}}}})",
      track.process, track.thread, category, json_string(name), microseconds(nanoseconds(start)),
      microseconds(nanoseconds(end) - nanoseconds(start)), arguments));
}

void TraceFile::add_count(u64 process, std::string_view name, Time at, double value) {
  add(fmt::format(R"({{"ph":"C","pid":{},"name":{},"ts":{},"args":{{"":{:.5g}}}}})", process,
                  json_string(name), microseconds(nanoseconds(at)), value));
}

void TraceFile::add(const std::string& event) {
  if (written_ + pending_.size() + event.size() + 2 + kEnd.size() > most_bytes_) {
    log::warning_once(
        fmt::format("the trace ends early, since {} has reached trace.size", file_.path()));
    return;
  }
  pending_ += ",\n" + event;
  if (pending_.size() > kMostPending) flush();
}

void TraceFile::flush() {
  if (pending_.empty()) return;
  const std::scoped_lock lock(file_);
  const s64 at = std::max<s64>(lseek(file_.descriptor(), 0, SEEK_END) - std::ssize(kEnd), 0);
  if (at == 0) pending_[0] = '[';
  pending_ += kEnd;
  // Other processes may have filled it meanwhile.
  written_ = std::min(at + pending_.size(), most_bytes_);
  errno = ENOSPC;  // what a short write means
  if (at + pending_.size() <= most_bytes_ &&
      pwrite(file_.descriptor(), pending_.data(), pending_.size(), at) != std::ssize(pending_)) {
    log::error_once(
        fmt::format("events are missing from {}: {}", file_.path(), std::strerror(errno)));
    mark_run_failed();
  }
  pending_.clear();
}

}  // namespace warpsim::observe
