#include "sweep/script.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/error.h"
#include "base/system.h"
#include "base/text.h"
#include "config/settings.h"
#include "sweep/names.h"
#include "sweep/point_folder.h"

namespace warpsim::sweep {
namespace {

namespace fs = std::filesystem;

std::string shell_word(const std::string& text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

bool is_program(const fs::path& file) {
  std::error_code ignored;
  return fs::is_regular_file(file, ignored) && access(file.c_str(), X_OK | R_OK) == 0;
}

fs::path find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  std::vector<std::string> folders{"."};
  if (name.find('/') == std::string::npos)
    folders = split(path == nullptr ? "/usr/bin" : path, ':');
  for (const fs::path folder : folders) {
    const fs::path file = folder / name;
    // A link keeps its name, which some programs go by.
    if (is_program(file)) return fs::canonical(file.parent_path()) / file.filename();
  }
  fail(Status::kBadSetting, "cannot run {}: there is no such program", name);
}

// The entry of the working directory that `path` lies in; empty if a link cannot stand for it.
std::string entry_of(const fs::path& path) {
  const fs::path normal = path.lexically_normal();
  if (normal.is_absolute()) return "";
  std::string entry = *normal.begin();
  return entry == "." || entry == ".." || PointFolder::is_own_file(entry) ? "" : entry;
}

// Where an argument, or what follows its `=`, names a file, the program must still find it.
void keep_reachable(std::string& argument, std::set<std::string>& entries) {
  for (const std::size_t start : {std::size_t{0}, argument.find('=') + 1}) {
    const fs::path path = argument.substr(start);
    std::error_code ignored;
    if (path.is_absolute() || path.lexically_normal() == "." || !fs::exists(path, ignored))
      continue;
    if (const std::string entry = entry_of(path); !entry.empty()) {
      entries.insert(entry);
    } else {
      argument = argument.substr(0, start) + fs::absolute(path).string();
    }
    return;
  }
}

}  // namespace

void check_links(const std::vector<std::string>& links) {
  for (const std::string& link : links) {
    std::error_code ignored;
    if (!fs::exists(link, ignored) || entry_of(link).empty()) {
      fail(Status::kBadSetting, "--link {}: expected a file or a folder in the working directory",
           link);
    }
  }
}

std::string script_for(std::vector<std::string> command, const std::vector<std::string>& links) {
  command[0] = find_program(command[0]);
  static const std::string kSimulator =
      fingerprint(read_file(installation_root() / "lib" / "libwarpsim.so"));
  std::string script =
      fmt::format("#!/bin/sh\n# Runs one point of a sweep.\n# Simulator: {}\n", kSimulator);
  std::string plugins;
  for (const std::string& file : config::Settings::from_environment().plugins) {
    script += fmt::format("# Plug-in: {}\n", fingerprint(read_file(file)));
    plugins += " --plugin " + shell_word(file);
  }
  // The first may only start another, as `timeout` does.
  for (const std::string& word : command) {
    if (is_program(word)) script += fmt::format("# Program: {}\n", fingerprint(read_file(word)));
  }

  check_links(links);
  std::set<std::string> entries;
  for (const std::string& link : links) entries.insert(entry_of(link));
  for (std::string& word : command) keep_reachable(word, entries);

  script += "set -e\ncd \"$(dirname \"$0\")\"\n";
  for (const std::string& entry : entries)
    script += fmt::format("ln -sfn {} ./{}\n", shell_word(fs::absolute(entry)), shell_word(entry));
  std::ranges::transform(command, command.begin(), shell_word);
  return script +
         fmt::format(
             "# The config has what these asked for.\n"
             "unset WARPSIM_SET WARPSIM_FUNCTIONAL WARPSIM_SAMPLE WARPSIM_COLD_CACHES "
             "WARPSIM_GPGPUSIM_STATS "
             "WARPSIM_PLUGIN PTX_SIM_MODE_FUNC\n"
             "exec {} run{} --gpu ./warpsim.config --stats \"${{1:-by-hand.jsonl}}\" -- {}\n",
             shell_word(installation_root() / "bin" / "warpsim"), plugins, joined(command, " "));
}

}  // namespace warpsim::sweep
