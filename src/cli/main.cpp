// The warpsim command: finds the subcommand and reads its options.
#include <boost/program_options/parsers.hpp>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/help.h"

namespace warpsim::cli {
namespace {

constexpr int kUsageError = 2;

const Command& find_command(const std::string& name) {
  for (const Command* command : enrolled<Command>()) {
    if (command->about.name == name) return *command;
  }
  std::vector<std::string_view> names;
  for (const Command::Description* command : listed_commands()) names.push_back(command->name);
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
  const po::options_description options = options_of(command);
  po::command_line_parser parser(words);
  parser.options(options).style(po::command_line_style::unix_style ^
                                po::command_line_style::allow_guessing);
  // gdb's users type these with one dash.
  parser.extra_parser([&command](const std::string& word) {
    const bool is_gdbs = command.name == "debug" && (word == "-ex" || word == "-batch");
    return std::pair(is_gdbs ? word.substr(1) : "", std::string());
  });
  if (command.runs_a_program) parser.extra_style_parser(take_program);
  const po::parsed_options parsed = parser.run();

  Arguments arguments{{}, po::collect_unrecognized(parsed.options, po::include_positional)};
  po::store(parsed, arguments.options);
  const std::string usage = fmt::format("warpsim {} {}", command.name, command.usage);
  if (arguments.options.count("help") != 0) {
    fmt::print("{}", help_of(command));
    return;
  }
  const std::size_t count = arguments.operands.size();
  const bool takes_more = command.runs_a_program || command.takes_more_operands;
  if (count < command.operands || (count > command.operands && !takes_more))
    throw po::error("usage: " + usage);
  command.run(arguments);
}

int run(const std::vector<std::string>& words) {
  if (words.empty()) {
    fmt::print(stderr, "{}", overview());
    return kUsageError;
  }
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    fmt::print("{}", words.size() > 1 ? help_of(find_command(words[1]).about) : overview());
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
  } catch (const std::bad_alloc&) {
    warpsim::log::error("the host is out of memory");
    return EXIT_FAILURE;
  } catch (const std::exception& error) {
    warpsim::log::error(error.what());
    return EXIT_FAILURE;
  }
}
