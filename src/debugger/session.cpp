#include "debugger/session.h"

#include "debugger/command.h"

namespace warpsim::debugger {

std::string Session::execute(const std::string& line) {
  ++table.revision;
  try {
    const auto [command, arguments] = find_command(line);
    if (command->run == nullptr) refuse("'{}' can only be typed at the console", command->name);
    command->run(*this, arguments);
  } catch (const std::exception& error) {
    return error.what();
  }
  return {};
}

Process& Session::stopped() const {
  if (process == nullptr) refuse("the program does not run; 'run' or 'start' starts it");
  return *process;
}

View Session::view_of(ThreadId id, u32 level) {
  View made(stopped().target, id, level);
  made.history = &history;
  return made;
}

View Session::view() {
  if (const std::optional<ThreadId> focus = stopped().focus) return view_of(*focus, process->level);
  View made(process->target);
  made.history = &history;
  return made;
}

View Session::thread() {
  if (!stopped().focus) refuse("no thread is in focus");
  return view();
}

std::unique_ptr<Environment> Session::environment() {
  if (process != nullptr) return std::make_unique<View>(view());
  auto made = std::make_unique<Environment>();
  made->history = &history;
  return made;
}

void Session::focus_on(std::optional<ThreadId> id) {
  listed.reset();
  process->level = id ? view_of(*id, 0).own_level() : 0;
  process->focus = id;
}

std::vector<Routine> Session::routines() {
  if (process != nullptr) return view().code().routines();
  return routines_in_program ? routines_in_program() : std::vector<Routine>();
}

}  // namespace warpsim::debugger
