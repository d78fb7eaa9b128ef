// A point's folder holds all that is known of it, so any process can run it or report on it.
#pragma once

#include <filesystem>
#include <string>

namespace warpsim::sweep {

struct Outcome {
  enum class Kind { kNotRun, kRunning, kFailed, kKilled, kOk, kLimit };

  Kind kind = Kind::kNotRun;
  std::string detail;

  [[nodiscard]] bool has_ended() const { return kind > Kind::kRunning; }
  [[nodiscard]] bool has_result() const { return kind >= Kind::kOk; }
  [[nodiscard]] std::string status() const;
};

class PointFolder {
 public:
  explicit PointFolder(std::filesystem::path path) : path_(std::move(path)) {}

  static bool is_own_file(const std::string& name);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::string name() const { return path_.filename(); }
  [[nodiscard]] std::filesystem::path config() const { return path_ / "warpsim.config"; }
  [[nodiscard]] std::filesystem::path script() const { return path_ / "run.sh"; }
  [[nodiscard]] std::filesystem::path statistics() const { return path_ / "stats.jsonl"; }
  [[nodiscard]] std::filesystem::path output() const { return path_ / "stdout.txt"; }
  [[nodiscard]] std::filesystem::path errors() const { return path_ / "stderr.txt"; }
  // Whoever runs the point holds it.
  [[nodiscard]] std::filesystem::path lock() const { return path_ / ".lock"; }

  // As it was last recorded.
  [[nodiscard]] Outcome recorded() const;
  // The same, but killed if it is said to be running and nobody runs it.
  [[nodiscard]] Outcome outcome() const;
  void record(const Outcome& outcome) const;

  // Removes what an earlier attempt left, its outcome included.
  void clear() const;

 private:
  [[nodiscard]] std::filesystem::path status() const { return path_ / "status.txt"; }

  std::filesystem::path path_;
};

}  // namespace warpsim::sweep
