#include "debugger/command.h"

#include <cctype>

#include "base/text.h"
#include "debugger/session.h"

namespace warpsim::debugger {
namespace {

constexpr std::string_view kInfo = "info ";

// Takes it off the line, in small letters.
std::string take_word(std::string& line) {
  const auto end = std::ranges::find_if(line, [](u8 letter) { return std::isalpha(letter) == 0; });
  const std::string word = lowercase(std::string(line.begin(), end));
  line = trimmed(std::string(end, line.end()));
  return word;
}

// One of `words`, which follow `before`.
std::string complete(const std::string& before, const std::string& typed) {
  const std::vector<std::string> words = command_words(before);
  for (const Command* command : enrolled<Command>()) {
    if (std::ranges::count(split(command->aliases, ','), before + typed) != 0)
      return std::string(command->name);
  }
  std::vector<std::string> fitting;
  std::ranges::copy_if(words, std::back_inserter(fitting),
                       [&typed](const std::string& word) { return word.starts_with(typed); });
  if (std::ranges::count(fitting, typed) != 0) return before + typed;
  if (fitting.size() == 1 || (before.empty() && typed == "i"))
    return before + (fitting.size() == 1 ? fitting[0] : "info");
  if (!fitting.empty()) refuse("'{}' may be {}", trimmed(before + typed), joined(fitting, ", "));
  refuse("there is no command '{}{:.40}'; the nearest is '{}{}', and 'help' lists them", before,
         typed, before, nearest(typed.substr(0, 40), {words.begin(), words.end()}));
}

void help(Session& session, const std::string& topic) {
  static constexpr const char* kGroups[] = {
      "Running", "Breakpoints", "Values", "Threads and code", "The cycle model, with --timing",
      "Scripts"};
  const auto usage_of = [](const Command* command) {
    return trimmed(fmt::format("{} {}", command->name, command->usage));
  };
  if (!topic.empty() && topic != "info") {
    const Command* command = find_command(topic).first;
    session.say("{}\n{}.", usage_of(command), command->job);
    if (!command->aliases.empty())
      session.say("Also: {}.", joined(split(command->aliases, ','), ", "));
    return;
  }
  std::vector<const Command*> commands = enrolled<Command>();
  std::ranges::stable_sort(commands, {}, &Command::group);
  for (std::size_t index = 0; index < commands.size(); ++index) {
    const Command* command = commands[index];
    if (index == 0 || commands[index - 1]->group != command->group)
      session.say("{}", kGroups[static_cast<std::size_t>(command->group)]);
    session.say("  {:<28} {}", usage_of(command), command->job);
  }
  session.say(
      "A LOCATION is a function, FILE:LINE, LINE, ptx:LINE or cycle N.\n"
      "WHEN is any of: launch N, block X,Y,Z, thread X,Y,Z, warp N, lane N, if EXPR.");
}

const Command kHelp{Command::Group::kScripts,
                    "help",
                    "h",
                    "[COMMAND]",
                    "Lists the commands, or explains one",
                    help};

}  // namespace

std::vector<std::string> command_words(std::string_view before) {
  std::set<std::string> words;
  for (const Command* command : enrolled<Command>()) {
    if (command->name.starts_with(before))
      words.insert(split(command->name.substr(before.size()), ' ')[0]);
  }
  return {words.begin(), words.end()};
}

std::pair<const Command*, std::string> find_command(const std::string& line) {
  std::string rest = trimmed(line);
  const std::string first = take_word(rest);
  if (first.empty())
    refuse("'{:.40}' is no command; 'print' shows a value, and 'help' lists the commands", line);
  std::string name = complete("", first);
  if (name == "info") name = complete(std::string(kInfo), take_word(rest));
  return {*std::ranges::find(enrolled<Command>(), name, &Command::name), rest};
}

}  // namespace warpsim::debugger
