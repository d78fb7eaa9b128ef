// The programs of a sweep, from its command line and from files that list them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpsim::sweep {

// What stands in place of a program's name beside a mean over the programs.
constexpr std::string_view kMeanName = "geomean";

struct Program {
  std::string name;
  std::string script;      // see script_for
  bool is_listed = false;  // the sweep has a list, so folders and results.csv name the program
};

struct ProgramSources {
  std::vector<std::string> command;  // the words after `--`; may be empty
  std::vector<std::string> files;    // of lines
  std::vector<std::string> lines;    // each `[NAME:] [--link PATH].. PROGRAM [ARGUMENTS]`
  std::vector<std::string> links;    // for all programs
};

// In the order of the members. Throws an Error that names the file and line, or the option.
std::vector<Program> read_programs(const ProgramSources& sources);

}  // namespace warpsim::sweep
