// The debugger's half that the user talks to. It keeps the breakpoints, starts the program, and
// hands each command to the process that is stopped.
#pragma once

#include <deque>
#include <filesystem>

#include "debugger/console/inferior.h"
#include "debugger/session.h"

namespace warpsim::debugger {

class Console {
 public:
  // Gives the next line for a prompt, or nothing at the end of the input.
  using Reader = std::function<std::optional<std::string>(const char* prompt)>;

  // `path` is the file of the program, whose PTX for this architecture is read when it is needed.
  Console(std::vector<std::string> command, const std::string& path, u32 architecture,
          bool is_timed);

  // These queue commands. A file that cannot be read is refused.
  void add_line(const std::string& line) { pending_.push_back({line}); }
  void add_file(const std::string& path);

  // Runs those, and then what the reader gives, if there is one. Returns the exit status.
  int run(const Reader& reader, bool is_interactive);

 private:
  struct Line {
    std::string text;
    std::string origin{};     // "file:line: ", if it is from one
    u32 depth = 0;            // of `source`
    bool is_of_stop = false;  // a breakpoint's, which is dropped when the program goes on
  };

  std::optional<Line> next_line(const char* prompt);
  void queue_file(const std::string& path, u32 depth,
                  const std::deque<Line>::const_iterator& before);
  void execute(const Line& line);
  void execute_here(std::string_view name, const std::string& arguments, const Line& line);
  void execute_in_program(const std::string& line);
  void read_commands(const std::string& arguments);
  void start(bool stops_at_first, const std::string& arguments);
  void wait_for_stop(bool stops_at_first);
  void hear(Message& message);
  void report_end();
  void check_sources();
  void check_location(const Breakpoint& breakpoint);

  const std::vector<std::string> command_;
  const std::string path_;
  const bool is_timed_;
  std::string arguments_;  // of the last `run` that had some
  std::optional<std::vector<Routine>> routines_;
  Session session_;
  Inferior inferior_;
  Reader reader_;
  std::deque<Line> pending_;
  bool has_reached_simulator_ = false;
  bool has_checked_sources_ = false;
  std::filesystem::file_time_type built_;  // of the program's file, when it was last started
  bool has_quit_ = false;
  bool has_failed_ = false;  // Some command has.
  int exit_status_ = 0;
};

}  // namespace warpsim::debugger
