#include "sources.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>

namespace warpsim::opencl {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kSpaces = " \t\r\n\v\f";

bool take(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

void skip_blanks(std::string_view& text) {
  for (;;) {
    if (take(text, "/*")) {
      text.remove_prefix(std::min(text.find("*/"), text.size()));
      take(text, "*/");
    } else if (!take(text, " ") && !take(text, "\t") && !take(text, "\\\n") &&
               !take(text, "\\\r\n")) {
      return;
    }
  }
}

bool is_unpredictable(std::string_view text) {
  const auto has = [text](std::string_view word) { return text.find(word) != text.npos; };
  return has("__has_include") || has("__DATE__") || has("__TIME");
}

class IncludeFinder {
 public:
  explicit IncludeFinder(std::string_view options) : folders_(include_folders(options)) {
    folders_.emplace_back(".");
    found.is_complete = !is_unpredictable(options);
  }

  void scan(std::string_view text, const fs::path& own_folder) {
    if (is_unpredictable(text)) found.is_complete = false;
    for (std::size_t hash = 0; (hash = text.find('#')) != text.npos;) {
      text.remove_prefix(hash + 1);
      skip_blanks(text);
      if (!take(text, "include")) continue;
      take(text, "_next");
      skip_blanks(text);
      if (!take(text, "\"") && !take(text, "<")) {
        found.is_complete = false;
        continue;
      }
      const std::string_view name = text.substr(0, text.find_first_of("\">\n"));
      add(own_folder / name);
      for (const std::string& folder : folders_) add(fs::path(folder) / name);
    }
  }

  Includes found;

 private:
  void add(const fs::path& candidate) {
    std::error_code unreadable;
    if (!fs::is_regular_file(candidate, unreadable)) return;
    const fs::path path = fs::absolute(candidate).lexically_normal();
    if (found.files.count(path) != 0) return;
    const std::optional<std::string> text = read_whole_file(candidate);
    if (text) scan(found.files[path] = *text, candidate.parent_path());
  }

  std::vector<std::string> folders_;
};

}  // namespace

std::vector<std::string> option_words(std::string_view options) {
  std::vector<std::string> words;
  char quote = 0;  // that is open
  bool is_in_word = false;
  while (!options.empty()) {
    const bool separates = quote == 0 && kSpaces.find(options[0]) != kSpaces.npos;
    if (!separates && !is_in_word) words.emplace_back();
    is_in_word = !separates;
    const char letter = options[0];
    const bool opens =
        quote == 0 && (letter == '"' || letter == '\'') && options.find(letter, 1) != options.npos;
    if (opens || letter == quote) {
      quote = opens ? letter : 0;
      options.remove_prefix(1);
    } else if (take(options, "\\\"")) {
      words.back() += '"';
    } else {
      if (is_in_word) words.back() += letter;
      options.remove_prefix(1);
    }
  }
  return words;
}

std::string quoted_option(std::string_view word) {
  std::string text;
  for (const char letter : word) text += letter == '"' ? "\\\"" : std::string(1, letter);
  const bool is_plain = word.find_first_of(kSpaces) == word.npos && word.find('\'') == word.npos;
  return is_plain ? text : '"' + text + '"';
}

std::vector<std::string> include_folders(std::string_view options) {
  std::vector<std::string> folders;
  bool is_folder = false;
  for (const std::string& whole : option_words(options)) {
    std::string_view word = whole;
    is_folder = is_folder || take(word, "-I");
    if (!is_folder || word.empty()) continue;
    folders.emplace_back(word);
    is_folder = false;
  }
  return folders;
}

Includes find_includes(std::string_view source, std::string_view options) {
  IncludeFinder finder(options);
  finder.scan(source, ".");
  return finder.found;
}

std::string without_metadata(std::string ptx) {
  const std::size_t start = ptx.find(".metadata_section");
  if (start == ptx.npos) return ptx;
  constexpr std::string_view kEnd = "end of .metadata_section";
  const std::size_t end = ptx.find(kEnd, start);
  return ptx.erase(start, end == ptx.npos ? end : end + kEnd.size() - start);
}

std::optional<std::string> read_whole_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::string piece(1 << 16, '\0'); file;)
    bytes.append(piece, 0, file.read(piece.data(), 1 << 16).gcount());
  if (!file.eof()) return std::nullopt;
  return bytes;
}

void write_whole_file(const std::string& path, std::string_view bytes) {
  std::error_code reported_below;
  fs::create_directories(fs::path(path).parent_path(), reported_below);
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush))
    throw std::runtime_error("cannot write " + path + ": " + std::strerror(errno));
}

}  // namespace warpsim::opencl
