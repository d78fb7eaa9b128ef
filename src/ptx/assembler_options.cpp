#include "ptx/assembler_options.h"

#include <algorithm>
#include <optional>

#include "base/text.h"

namespace warpsim::ptx {
namespace {

constexpr std::string_view kComment = "\n// warpsim: ptxas options: ";
constexpr std::string_view kLoadCaches[] = {"ca", "cg", "cs", "lu", "cv"};

template <class List>
bool is_among(std::string_view word, const List& list) {
  return std::ranges::count(list, word) != 0;
}

// The command line in a module's last line, if that is our comment.
std::optional<std::string_view> attached_to(std::string_view module) {
  const std::size_t last_line = module.rfind('\n');
  if (last_line == module.npos || !module.substr(last_line).starts_with(kComment))
    return std::nullopt;
  return module.substr(last_line + kComment.size());
}

}  // namespace

AssemblerOptions AssemblerOptions::parse(std::string_view command_line) {
  std::string line(command_line);
  std::ranges::replace(line, '=', ' ');
  std::vector<std::string> words = split(line, ' ');

  words.emplace_back();

  AssemblerOptions options;
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const std::string& value = words[i + 1];
    const auto is = [&](std::string_view brief, std::string_view full) {
      return words[i] == brief || words[i] == full;
    };
    if (is("-fmad", "--fmad")) options.fuses = value != "false";
    if (is("-g", "--device-debug") || words[i] == "-O0" ||
        (is("-O", "--opt-level") && value == "0"))
      options.optimises = false;
    if (is("-maxrregcount", "--maxrregcount"))
      options.most_registers = parse_number<u32>(value).value_or(0);
    if (!is_among(value, kLoadCaches)) continue;
    if (is("-dlcm", "--def-load-cache")) options.default_load_cache = value;
    if (is("-flcm", "--force-load-cache")) options.forced_load_cache = value;
  }
  return options;
}

AssemblerOptions AssemblerOptions::in_text(std::string_view module) {
  return parse(attached_to(module).value_or(""));
}

void AssemblerOptions::apply_to(std::string& opcode) const {
  if ((default_load_cache.empty() && forced_load_cache.empty()) || !opcode.starts_with("ld."))
    return;
  constexpr std::string_view kOthers[] = {"shared",   "local",   "const",   "param",
                                          "volatile", "relaxed", "acquire", "L1"};
  std::vector<std::string> words = split(opcode, '.');
  for (const std::string& word : words) {
    if (is_among(word.substr(0, word.find(':')), kOthers)) return;
  }
  const auto own = std::ranges::find_first_of(words, kLoadCaches);
  if (own == words.end()) {
    words.insert(words.begin() + 1,
                 forced_load_cache.empty() ? default_load_cache : forced_load_cache);
  } else if (!forced_load_cache.empty()) {
    *own = forced_load_cache;
  }
  opcode = joined(words, ".");
}

void attach_options(std::string& module, std::string_view command_line) {
  command_line = command_line.substr(0, command_line.find_first_of(std::string_view("\n\0", 2)));
  if (module.empty() || command_line.empty()) return;
  module.append(attached_to(module) ? " " : kComment).append(command_line);
}

}  // namespace warpsim::ptx
