// The help, the manual page and the shells' completion, all from the commands' descriptions.
#include "cli/help.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "base/text.h"
#include "config/reader.h"

namespace warpsim::cli {
namespace {

constexpr std::string_view kExamples =
    "nvcc -cudart shared -arch=sm_90 app.cu -o app\n"
    "warpsim run --gpu h100 --stats stats.jsonl -- ./app\n"
    "warpsim sweep --vary sm.count=33,66,132 --out study -- ./app";

std::string examples_section(std::string_view examples) {
  std::string text = examples.empty() ? "" : "\nExamples:\n";
  for (const std::string& line : split(examples, '\n')) text += "  " + line + '\n';
  return text;
}

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

void print_manual_section(const Arguments& /*arguments*/) {
  for (const Command::Description* command : listed_commands()) {
    fmt::print(".SS {}\n{}.\n", roff(fmt::format("warpsim {} {}", command->name, command->usage)),
               roff(command->job));
    const po::options_description options = options_of(*command);
    for (const auto& option : options.options()) {
      if (option->long_name() == "help") continue;
      fmt::print(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}.\n", roff("--" + option->long_name()),
                 roff(option->format_parameter()), roff(option->description()));
    }
    fmt::print(".PP\n.RS 4\n.EX\n");
    for (const std::string& line : split(command->examples, '\n')) fmt::print("{}\n", roff(line));
    fmt::print(".EE\n.RE\n");
  }
}

// For the last of `words`, which follow `warpsim`. The shells add the names of files.
std::vector<std::string> candidates(const std::vector<std::string>& words) {
  std::vector<std::string> found;
  const std::vector<const Command::Description*> commands = listed_commands();
  if (words.size() == 1 || words[0] == "help") {
    found = {"--help", "--version"};
    for (const Command::Description* command : commands) found.emplace_back(command->name);
    return found;
  }
  const auto command = std::ranges::find(commands, words[0], &Command::Description::name);
  if (command == commands.end() || std::count(words.begin(), words.end() - 1, "--") != 0) return {};
  const std::string& previous = words[words.size() - 2];
  if (previous == "--gpu") return config::shipped_gpus();
  if (previous == "--set" || previous == "--vary" || previous == "--baseline") {
    for (const config::Key* key : enrolled<config::Key>())
      found.push_back(fmt::format("{}=", key->name));
  } else if (words.back().starts_with('-')) {
    const po::options_description options = options_of(**command);
    for (const auto& option : options.options()) found.push_back("--" + option->long_name());
  }
  return found;
}

void complete(const Arguments& arguments) {
  for (const std::string& candidate : candidates(arguments.operands)) {
    if (candidate.starts_with(arguments.operands.back())) fmt::print("{}\n", candidate);
  }
}

const Command kManual{{.name = "manual-section",
                       .job = "Prints the commands' part of the manual page",
                       .run = print_manual_section,
                       .is_internal = true}};
const Command kComplete{{.name = "complete",
                         .usage = "-- WORDS",
                         .job = "Lists the ways to complete the last word",
                         .operands = 1,
                         .runs_a_program = true,
                         .run = complete,
                         .is_internal = true}};

}  // namespace

std::string overview() {
  std::string text =
      "Usage: warpsim COMMAND [options]\n"
      "Runs unmodified CUDA and OpenCL programs on a simulated GPU.\n\nCommands:\n";
  for (const Command::Description* command : listed_commands())
    text += fmt::format("  {:<8} {}\n", command->name, command->job);
  return text + examples_section(kExamples) +
         "\n'warpsim COMMAND --help' lists a command's options, and 'warpsim --version' gives the "
         "version.\n";
}

std::string help_of(const Command::Description& command) {
  std::ostringstream options;
  options << options_of(command);
  return fmt::format("Usage: warpsim {} {}\n{}.\n\n{}{}", command.name, command.usage, command.job,
                     options.str(), examples_section(command.examples));
}

}  // namespace warpsim::cli
