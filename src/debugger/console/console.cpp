#include "debugger/console/console.h"

#include <sys/wait.h>

#include <cstring>
#include <sstream>

#include "base/log.h"
#include "base/text.h"
#include "config/file.h"
#include "debugger/command.h"
#include "debugger/control/sites.h"
#include "ptx/syntax.h"

namespace warpsim::debugger {
namespace {

namespace fs = std::filesystem;

constexpr u32 kDeepestSource = 16;
constexpr std::size_t kMostPending = 1'000'000;

void print(const std::string& text) {
  fmt::print("{}", text);
  std::fflush(stdout);
}

// What an empty line does after this one, as in gdb.
std::string repetition_of(const std::string& line) {
  try {
    const Command& command = *find_command(line).first;
    if (command.name == "list" || command.name == "x") return std::string(command.name);
    const bool moves = command.group == Command::Group::kRunning || command.name == "cycle" ||
                       command.name == "up" || command.name == "down";
    return moves && command.run != nullptr ? line : "";
  } catch (const Error&) {
    return "";
  }
}

}  // namespace

Console::Console(std::vector<std::string> command, const std::string& path, u32 architecture,
                 bool is_timed)
    : command_(std::move(command)), path_(path), is_timed_(is_timed) {
  std::error_code ignored;
  built_ = fs::last_write_time(path_, ignored);
  session_.routines_in_program = [this, architecture]() -> const std::vector<Routine>& {
    if (!routines_) routines_ = routines_in_program(path_, architecture);
    return *routines_;
  };
}

void Console::add_file(const std::string& path) { queue_file(path, 0, pending_.end()); }

void Console::queue_file(const std::string& path, u32 depth,
                         const std::deque<Line>::const_iterator& before) {
  if (depth > kDeepestSource || pending_.size() > kMostPending) {
    std::erase_if(pending_, [](const Line& line) { return line.depth != 0; });
    refuse("files of commands are nested more than {} deep", kDeepestSource);
  }
  std::vector<Line> lines;
  std::istringstream file(config::read_text(path, "a file of commands"));
  for (std::string text; std::getline(file, text);)
    lines.push_back({text, fmt::format("{}:{}: ", path, lines.size() + 1), depth});
  pending_.insert(before, lines.begin(), lines.end());
}

std::optional<Console::Line> Console::next_line(const char* prompt) {
  if (pending_.empty()) {
    const std::optional<std::string> typed = reader_ ? reader_(prompt) : std::nullopt;
    return typed ? std::optional(Line{trimmed(*typed)}) : std::nullopt;
  }
  Line line = std::move(pending_.front());
  pending_.pop_front();
  line.text = trimmed(line.text);
  return line;
}

int Console::run(const Reader& reader, bool is_interactive) {
  reader_ = reader;
  for (std::string repetition; !has_quit_;) {
    // Ctrl-C ends a script, or the commands of a breakpoint that always goes on.
    if (take_interrupts() != 0) pending_.clear();
    const bool is_typed = is_interactive && pending_.empty();
    std::optional<Line> line = next_line("(warpsim) ");
    if (!line) break;
    if (is_typed && take_interrupts() != 0) continue;
    if (is_typed && line->text.empty()) line->text = repetition;
    if (is_typed) repetition = repetition_of(line->text);
    if (line->text.empty() || line->text.starts_with('#')) continue;
    try {
      execute(*line);
    } catch (const Error& error) {
      log::error(line->origin + error.what());
      has_failed_ = true;
    }
  }
  return exit_status_ != 0                ? exit_status_
         : has_failed_ && !is_interactive ? EXIT_FAILURE
                                          : EXIT_SUCCESS;
}

void Console::execute(const Line& line) {
  const auto [command, arguments] = find_command(line.text);
  if (command->run == nullptr) return execute_here(command->name, arguments, line);
  const u32 last = session_.table.last_number;
  if (inferior_.channel) {
    execute_in_program(line.text);
  } else {
    const std::string error = session_.execute(line.text);
    print(session_.take_output());
    if (!error.empty()) refuse("{}", error);
  }
  if (const Breakpoint* added = session_.table.find(last + 1)) check_location(*added);
}

void Console::execute_here(std::string_view name, const std::string& arguments, const Line& line) {
  if (name == "run" || name == "start") return start(name == "start", arguments);
  if (name == "source") return queue_file(arguments, line.depth + 1, pending_.begin());
  if (name == "commands") return read_commands(arguments);
  has_quit_ = name == "quit";
  if (has_quit_) return;
  if (!inferior_.is_alive()) refuse("the program does not run");
  inferior_.kill();
  report_end();
  exit_status_ = 0;
}

void Console::execute_in_program(const std::string& line) {
  inferior_.channel->send({.text = line, .table = session_.table});
  Message reply = inferior_.channel->receive().value_or(Message{});
  hear(reply);
  if (!reply.error.empty()) refuse("{}", reply.error);
  if (reply.state != Message::State::kRunning) return;
  std::erase_if(pending_, [](const Line& each) { return each.is_of_stop; });
  wait_for_stop(false);
}

void Console::read_commands(const std::string& arguments) {
  std::vector<std::string> commands;
  for (std::optional<Line> line; (line = next_line("> ")) && line->text != "end";) {
    if (!line->text.empty() && line->text != "silent") commands.push_back(line->text);
  }
  const std::optional<u32> number =
      arguments.empty() ? session_.table.last_number : parse_number<u32>(arguments);
  Breakpoint* breakpoint = session_.table.find(number.value_or(0));
  if (breakpoint == nullptr) refuse("there is no such breakpoint; 'info breakpoints' lists them");
  breakpoint->commands = std::move(commands);
  ++session_.table.revision;
}

void Console::start(bool stops_at_first, const std::string& arguments) {
  inferior_.kill();
  if (!arguments.empty()) arguments_ = arguments;
  // Addresses differ from run to run.
  std::erase_if(session_.table.breakpoints, std::mem_fn(&Breakpoint::is_watch));
  for (Breakpoint& breakpoint : session_.table.breakpoints) breakpoint.hits = 0;
  ++session_.table.revision;
  has_reached_simulator_ = has_checked_sources_ = false;
  // It may have been built again.
  std::error_code ignored;
  const fs::file_time_type built = fs::last_write_time(path_, ignored);
  if (std::exchange(built_, built) != built) routines_.reset();
  exit_status_ = 0;
  inferior_.start(command_, arguments_);
  wait_for_stop(stops_at_first);
}

// A process that has missed a command has an older table, which must not undo that.
void Console::hear(Message& message) {
  print(message.text);
  if (message.table.revision >= session_.table.revision) session_.table = std::move(message.table);
}

void Console::wait_for_stop(bool stops_at_first) {
  while (std::optional<Message> message = inferior_.wait()) {
    has_reached_simulator_ = true;
    hear(*message);
    if (message->state == Message::State::kStarting)
      inferior_.channel->send(
          {.text = std::exchange(stops_at_first, false) ? "start" : "", .table = session_.table});
    if (message->state != Message::State::kStopped) continue;
    if (!std::exchange(has_checked_sources_, true)) check_sources();
    if (inferior_.was_interrupted()) pending_.clear();
    std::for_each(message->commands.rbegin(), message->commands.rend(),
                  [this](const std::string& command) {
                    pending_.push_front({.text = command, .is_of_stop = true});
                  });
    return;
  }
  inferior_.channel.reset();
  report_end();
  if (!has_reached_simulator_)
    return log::info(
        command_[0] +
        " never reached the simulator: it made no CUDA or OpenCL call that warpsim could take");
  for (const Breakpoint& breakpoint : session_.table.breakpoints) {
    if (breakpoint.kind == Breakpoint::Kind::kBreak && breakpoint.is_enabled &&
        !breakpoint.has_matched)
      print(fmt::format("{} was at no place that a launch had: {}\n", breakpoint.title(),
                        breakpoint.where));
  }
}

void Console::report_end() {
  const int status = inferior_.status();
  exit_status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  if (WIFSIGNALED(status))
    return print(
        fmt::format("The program was ended by a signal: {}.\n", strsignal(WTERMSIG(status))));
  print(fmt::format("The program has exited with status {}.\n", exit_status_));
}

void Console::check_sources() {
  std::set<std::string> files;
  for (const Routine& routine : session_.routines_in_program()) files.insert(routine.file);
  for (const std::string& file : files) {
    std::error_code ignored;
    if (!ptx::is_system_header(file) && fs::last_write_time(file, ignored) > built_)
      log::info(file + " is newer than the program, so its lines may have moved");
  }
}

// It stays in any case, since a library or a run-time compiler may bring the code.
void Console::check_location(const Breakpoint& breakpoint) {
  if (breakpoint.kind != Breakpoint::Kind::kBreak) return;
  const Location location = Location::parse(breakpoint.where);
  if (location.kind == Location::Kind::kCycle && !is_timed_)
    print("There are no cycles without 'warpsim debug --timing'.\n");
  if (location.kind != Location::Kind::kFunction && location.kind != Location::Kind::kLine) return;
  const std::vector<Routine>& routines = session_.routines_in_program();
  if (routines.empty()) return;
  std::vector<std::string> names;
  bool has_lines = false;
  for (const Routine& routine : routines) {
    if (location.kind == Location::Kind::kFunction && routine.is_called(location.name)) return;
    names.push_back(routine.stem());
    has_lines |= !routine.lines.empty();
  }
  if (location.kind == Location::Kind::kFunction) {
    print(
        fmt::format("The program's GPU code has no function of that name, unless it is inlined; "
                    "the nearest is {:.100}.\n",
                    nearest(location.name.substr(0, 100), {names.begin(), names.end()})));
  } else if (!has_lines) {
    print("The program's GPU code has no source lines; build it with nvcc -G, or use ptx:LINE.\n");
  } else if (const u32 line = line_with_code(location, routines, ""); line != location.number) {
    print(line == 0
              ? "The program has no GPU code there, unless it is inlined. Host code is for gdb.\n"
              : fmt::format("That line has no code of its own, so it stands for line {}.\n", line));
  }
}

}  // namespace warpsim::debugger
