// `warpsim debug`: reads the user's lines with libedit, and hands them to the debugger's console.
#include <editline/readline.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/run.h"
#include "config/gpu.h"
#include "debugger/command.h"
#include "debugger/console/console.h"

namespace warpsim::cli {
namespace {

// libedit asks for one candidate after another.
char* complete(const char* start, int index) {
  const std::string line(rl_line_buffer, rl_point);
  const std::vector<std::string> before = split(line.substr(0, line.find_last_of(' ') + 1), ' ');
  const bool is_info = before.size() == 1 && (before[0] == "info" || before[0] == "i");
  if (!before.empty() && !is_info && before != std::vector<std::string>{"help"}) return nullptr;
  for (const std::string& word : debugger::command_words(is_info ? "info " : "")) {
    if (word.starts_with(start) && index-- == 0) return strdup(word.c_str());
  }
  return nullptr;
}

std::optional<std::string> read_typed(const char* prompt) {
  errno = 0;
  const std::unique_ptr<char, void (*)(void*)> line(readline(prompt), std::free);
  const bool is_interrupted = errno == EINTR;
  if (!line) {
    fmt::print("\n");
    return is_interrupted ? std::optional<std::string>("#") : std::nullopt;
  }
  if (*line != 0) add_history(line.get());
  return line.get();
}

// A byte at a time, since the program may read what follows.
std::optional<std::string> read_piped(const char* /*prompt*/) {
  std::string line;
  char letter = 0;
  while (read(STDIN_FILENO, &letter, 1) == 1) {
    if (letter == '\n') return line;
    line += letter;
  }
  return line.empty() ? std::nullopt : std::optional(line);
}

void add_options(po::options_description& options) {
  options.add_options()("command,x", po::value<std::vector<std::string>>()->value_name("FILE"),
                        "Runs the commands in this file first; may repeat")(
      "ex", po::value<std::vector<std::string>>()->value_name("COMMAND"),
      "Runs this command after those; may repeat")("batch", "Ends after them, and reads no more")(
      "timing", "Runs the cycle model; without this, the mode is functional");
  add_run_options(options, RunOptions::kForDebug);
}

void debug(const Arguments& arguments) {
  const po::variables_map& options = arguments.options;
  const bool is_timed = options.count("timing") != 0;
  if (is_timed && options.count("functional") != 0)
    throw po::error("--timing and --functional exclude each other");
  set_variable("WARPSIM_FUNCTIONAL", is_timed ? "0" : "1");
  set_variable("WARPSIM_SAMPLE", "0");
  const std::vector<std::string>& command = arguments.operands;
  const u32 architecture = gpu::architecture(prepare_run(arguments, command)[0]);
  lead_to_simulator();
  const auto values_of = [&options](const char* name) {
    return options.count(name) == 0 ? std::vector<std::string>()
                                    : options[name].as<std::vector<std::string>>();
  };
  int status = 0;
  {
    debugger::Console console(command, find_program(command[0]), architecture, is_timed);
    for (const std::string& file : values_of("command")) console.add_file(file);
    for (const std::string& line : values_of("ex")) console.add_line(line);
    const bool is_batch = options.count("batch") != 0;
    const bool is_interactive = !is_batch && isatty(STDIN_FILENO) != 0;
    if (is_interactive)
      fmt::print("Debugging {}. 'run' starts it, and 'help' lists the commands.\n", command[0]);
    rl_completion_entry_function = complete;
    status = console.run(is_batch         ? nullptr
                         : is_interactive ? read_typed
                                          : read_piped,
                         is_interactive);
  }
  std::exit(status);
}

const Command kDebug{{"debug", "[options] -- PROGRAM [ARGUMENTS]",
                      "Stops, steps and inspects a program's kernels, as gdb does", 1, true,
                      add_options, debug,
                      "nvcc -G -cudart shared -arch=sm_90 app.cu -o app\n"
                      "warpsim debug -- ./app\n"
                      "# To the first bad access or race\n"
                      "warpsim debug --sanitize memory,race --ex run -- ./app\n"
                      "# With the cycle model, from a file of commands\n"
                      "warpsim debug --timing --batch -x commands.txt -- ./app"}};

}  // namespace
}  // namespace warpsim::cli
