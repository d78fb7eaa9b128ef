// What commands work on. The console has a session for the time in which no program is stopped,
// and each process of the program has its own.
#pragma once

#include "debugger/control/plan.h"
#include "debugger/control/watches.h"

namespace warpsim::debugger {

struct Process {
  explicit Process(const device::AddressSpace& memory) : target(memory), watches(target) {}

  Target target;
  Watches watches;
  Plan plan;
  bool is_stopped = false;
  std::optional<ThreadId> focus;
  u32 level = 0;                    // of the frame in focus
  std::optional<u64> timed_launch;  // that has last stopped at a cycle, maybe with no thread yet
};

class Session {
 public:
  // Returns why the command could not be done, or nothing.
  std::string execute(const std::string& line);

  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    out += fmt::format(format, std::forward<Args>(args)...) + '\n';
  }
  std::string take_output() { return std::exchange(out, {}); }

  // These three refuse unless there is a stopped program, and for the last a thread in focus.
  [[nodiscard]] Process& stopped() const;
  View view();
  View thread();
  View view_of(ThreadId id, u32 level);
  // The view, or without a program an environment that has only the history.
  std::unique_ptr<Environment> environment();
  // Its frame is the innermost of the user's own code.
  void focus_on(std::optional<ThreadId> id);

  // Those of the kernel in focus, or else of the program's file.
  std::vector<Routine> routines();

  Table table;
  Process* process = nullptr;
  std::function<const std::vector<Routine>&()> routines_in_program;  // in the console
  std::string out;
  std::vector<Value> history;

  // Where `list` and `x` go on.
  struct Cursor {
    std::string file;  // empty for the PTX
    u32 line = 0;
  };
  std::optional<Cursor> listed;
  struct Examined {
    std::string letters;
    Value next;
  };
  std::optional<Examined> examined;
  std::string shown_context;  // the function and the lanes of the last stop
};

}  // namespace warpsim::debugger
