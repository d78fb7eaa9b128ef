#include "sweep/programs.h"

#include <algorithm>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "config/file.h"
#include "sweep/script.h"
#include "sweep/words.h"

namespace warpsim::sweep {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kForm = "expected [NAME:] PROGRAM [ARGUMENTS]";
constexpr std::string_view kLinkOption = "--link=";

std::string default_name(const Words& command) {
  return std::filesystem::path(command[0]).filename();
}

std::string take_first(Words& words) {
  if (words.empty()) fail(Status::kBadSetting, "{}", kForm);
  std::string first = std::move(words[0]);
  words.erase(words.begin());
  return first;
}

Program program_of(Words words, Words links) {
  std::string name;
  if (words[0].ends_with(':')) {
    name = take_first(words);
    name = trimmed(name.substr(0, name.size() - 1));
    if (name.empty()) fail(Status::kBadSetting, "there is no name before the colon");
  }
  while (!words.empty() && (words[0] == "--link" || words[0].starts_with(kLinkOption))) {
    const std::string option = take_first(words);
    links.push_back(option == "--link" ? take_first(words) : option.substr(kLinkOption.size()));
  }
  if (words.empty()) fail(Status::kBadSetting, "{}", kForm);
  check_links(links);
  try {
    return {name.empty() ? default_name(words) : name, script_for(words, links), true};
  } catch (const Error& error) {
    if (!name.empty()) throw;
    // What was taken for the program may be meant as a name.
    fail(Status::kBadSetting, "{}; {}, with quotes around a name that has spaces", error.what(),
         kForm);
  }
}

void check_name(const Program& program, const std::vector<Program>& earlier) {
  if (program.name == kMeanName)
    fail(Status::kBadSetting, "'{}' stands for the mean; choose another name", kMeanName);
  if (std::ranges::count(earlier, program.name, &Program::name) != 0) {
    fail(Status::kBadSetting,
         "two programs are called '{}'; start this one with another NAME:", program.name);
  }
}

// Returns false if the line is blank or a comment.
bool add_line(const std::string& line, const std::string& place, const Words& links,
              std::vector<Program>& programs) {
  try {
    const Words words = words_of(line);
    if (words.empty()) return false;
    Program program = program_of(words, links);
    check_name(program, programs);
    programs.push_back(std::move(program));
    return true;
  } catch (const Error& error) {
    fail(Status::kBadSetting, "{}: {}", place, error.what());
  }
}

void add_file(const std::string& file, const Words& links, std::vector<Program>& programs) {
  std::istringstream lines(config::read_text(file, "a list of programs"));
  bool has_any = false;
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line);)
    has_any |= add_line(line, fmt::format("{}:{}", file, ++number), links, programs);
  if (!has_any) fail(Status::kBadSetting, "{}:1: there is no program in it; {}", file, kForm);
}

}  // namespace

std::vector<Program> read_programs(const ProgramSources& sources) {
  check_links(sources.links);
  std::vector<Program> programs;
  if (!sources.command.empty()) {
    const Program program{default_name(sources.command), script_for(sources.command, sources.links),
                          !sources.files.empty() || !sources.lines.empty()};
    if (program.is_listed) check_name(program, programs);
    programs.push_back(program);
  }
  for (const std::string& file : sources.files) add_file(file, sources.links, programs);
  for (const std::string& line : sources.lines) {
    const std::string place = fmt::format("--program '{:.200}'", line);
    if (!add_line(line, place, sources.links, programs))
      fail(Status::kBadSetting, "{}: {}", place, kForm);
  }
  return programs;
}

}  // namespace warpsim::sweep
