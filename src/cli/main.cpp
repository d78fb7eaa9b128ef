// The warpsim command: finds the subcommand and reads its options.
#include <algorithm>
#include <boost/program_options/parsers.hpp>
#include <iostream>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"

namespace warpsim::cli {
namespace {

constexpr int kUsageError = 2;

void print_usage(std::FILE* stream) {
  std::vector<const Command*> commands = enrolled<Command>();
  std::ranges::sort(commands, {}, [](const Command* command) { return command->about.name; });
  fmt::print(stream, "Usage: warpsim COMMAND [options]\n\n");
  for (const Command* command : commands)
    fmt::print(stream, "  {:<8} {}\n", command->about.name, command->about.job);
  fmt::print(stream, "\n'warpsim COMMAND --help' lists a command's options.\n");
}

const Command& find_command(const std::string& name) {
  std::vector<std::string_view> names;
  for (const Command* command : enrolled<Command>()) {
    if (command->about.name == name) return *command;
    names.push_back(command->about.name);
  }
  throw po::error(
      fmt::format("unknown command '{}'; the nearest is '{}'", name, nearest(name, names)));
}

// From the first word that is no option on, all are operands.
std::vector<po::option> take_program(std::vector<std::string>& words) {
  std::vector<po::option> operands;
  // The parser also asks about single words, to learn whether they can be an option's value.
  if (words.size() < 2 || words[0].starts_with('-')) return operands;
  for (const std::string& word : std::exchange(words, {}))
    operands.emplace_back("", std::vector{word}).original_tokens = {word};
  return operands;
}

void run_command(const Command::Description& command, const std::vector<std::string>& words) {
  po::options_description options("Options", 100);
  command.add_options(options);
  options.add_options()("help,h", "Prints this");
  po::command_line_parser parser(words);
  parser.options(options).style(po::command_line_style::unix_style ^
                                po::command_line_style::allow_guessing);
  if (command.runs_a_program) parser.extra_style_parser(take_program);
  const po::parsed_options parsed = parser.run();

  Arguments arguments{{}, po::collect_unrecognized(parsed.options, po::include_positional)};
  po::store(parsed, arguments.options);
  const std::string usage = fmt::format("warpsim {} {}", command.name, command.usage);
  if (arguments.options.count("help") != 0) {
    std::cout << "Usage: " << usage << "\n" << command.job << ".\n\n" << options;
    return;
  }
  const std::size_t count = arguments.operands.size();
  if (count < command.operands || (count > command.operands && !command.runs_a_program))
    throw po::error("usage: " + usage);
  command.run(arguments);
}

int run(const std::vector<std::string>& words) {
  if (words.empty()) {
    print_usage(stderr);
    return kUsageError;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    print_usage(stdout);
  } else if (words[0] == "--version") {
    fmt::print("warpsim {}\n", WARPSIM_VERSION);
  } else {
    run_command(find_command(words[0]).about, {words.begin() + 1, words.end()});
  }
  if (std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write the output");
  return EXIT_SUCCESS;
}

}  // namespace
}  // namespace warpsim::cli

int main(int argc, char** argv) {
  try {
    return warpsim::cli::run({argv + 1, argv + argc});
  } catch (const boost::program_options::error& error) {
    warpsim::log::error(error.what());
    return warpsim::cli::kUsageError;
  } catch (const std::exception& error) {
    warpsim::log::error(error.what());
    return EXIT_FAILURE;
  }
}
