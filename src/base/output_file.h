// Files that the user names for output. One never takes the place of an input, of another output,
// of a file that a live run writes, or of a file of another kind.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace warpsim {

struct OutputKind {
  std::string_view name;   // "the statistics"
  std::string_view start;  // of every such file, in lower case
};

constexpr OutputKind kStatisticsFile{"the statistics", R"({"type":)"};
constexpr OutputKind kTraceFile{"the trace", "[\n{\"ph\":"};
constexpr OutputKind kPageFile{"the page", "<!doctype html"};

// While it is open, the file counts as a live run's. All throw Status::kBadSetting.
class OutputFile {
 public:
  // Makes the file if there is none, and changes nothing in it. Several processes may add to it.
  // `others` are the files that the command uses otherwise.
  OutputFile(std::string path, OutputKind kind, const std::vector<std::string>& others = {},
             int flags = 0);
  OutputFile(const OutputFile&) = delete;
  ~OutputFile();

  // For a file that is to be replaced: it must be in nobody else's use.
  void claim();
  // Empties it, and returns what it held.
  std::string take_contents();
  void write(std::string_view text);
  // Removes it if it was made here and is still empty.
  void give_up();

  // Keeps other processes from writing, between the two calls.
  void lock();
  void unlock();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  [[noreturn]] void refuse(std::string_view cause);
  [[nodiscard]] bool is_of_its_kind() const;

  std::string path_;
  OutputKind kind_;
  bool is_new_;
  bool is_own_ = false;  // a plain file, and not standard output or error by another name
  int descriptor_ = -1;
};

// Checks now that a page may be written there, and replaces the file whole when it is ready.
class PageFile {
 public:
  PageFile(const std::string& path, const std::vector<std::string>& inputs);
  void write(std::string_view html) const;

 private:
  std::string path_;
};

// A reader sees the old text or the new, even if the writer is killed. The new one is first written
// under the file's name with `draft` added. Throws an Error.
void replace_file(const std::filesystem::path& file, std::string_view text,
                  const std::string& draft = ".new");

// The run must not look successful, also to a `warpsim run` around a script that hides its status.
void mark_run_failed();
// Prints the error and ends the process, without the exit handlers that would wait for kernels.
[[noreturn]] void end_failed_run(std::string_view error);
bool has_run_failed();

}  // namespace warpsim
