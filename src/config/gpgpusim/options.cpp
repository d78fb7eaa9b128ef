#include "config/gpgpusim/options.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "base/text.h"
#include "config/file.h"
#include "config/gpgpusim/vocabulary.h"

namespace warpsim::config::gpgpusim {
namespace {

namespace fs = std::filesystem;

struct Word {
  std::string text;
  std::string place;

  [[nodiscard]] bool is_name() const {
    return text.size() > 1 && text[0] == '-' && std::isalpha(static_cast<u8>(text[1])) != 0;
  }
};

// Quotes join words, even across lines, but do not hide a comment.
std::vector<Word> words_of(const std::string& file, const std::string& text) {
  std::vector<Word> words;
  bool is_quoted = false;
  std::istringstream lines(text);
  u32 number = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    std::istringstream pieces(line.substr(0, line.find('#')));
    for (std::string piece; pieces >> piece;) {
      if (is_quoted) {
        words.back().text += ' ' + piece;
      } else {
        is_quoted = piece.starts_with('"');
        words.push_back({piece.substr(is_quoted ? 1 : 0), fmt::format("{}:{}", file, number)});
      }
      if (is_quoted && words.back().text.ends_with('"')) {
        words.back().text.pop_back();
        is_quoted = false;
      }
    }
  }
  if (is_quoted) fail(Status::kBadSetting, "{}: this quote is never closed", words.back().place);
  return words;
}

// As C writes them: decimal, hexadecimal after 0x, octal after 0.
std::optional<s64> parse_integer(const std::string& text) {
  char* end = nullptr;
  errno = 0;
  const s64 value = std::strtoll(text.c_str(), &end, 0);
  if (text.empty() || *end != '\0' || errno != 0) return std::nullopt;
  return value;
}

}  // namespace

void Setting::refuse(std::string_view expected) const {
  fail(Status::kBadSetting, "{}: {} needs {}, not '{}'", place, name, expected, text);
}

u64 Setting::number(u64 least) const {
  const std::optional<s64> value = parse_integer(text);
  if (!value || *value < static_cast<s64>(least))
    refuse(fmt::format("a whole number of at least {}", least));
  return *value;
}

double Setting::positive_real() const {
  const double value = parse_number<double>(text).value_or(0);
  if (!std::isfinite(value) || value <= 0) refuse("a number above 0");
  return value;
}

std::vector<Setting> Setting::fields(char separator, u32 least, u32 most,
                                     std::string_view form) const {
  std::vector<Setting> fields;
  std::istringstream all(text);
  for (std::string field; std::getline(all, field, separator);)
    fields.push_back({name, trimmed(field), place, order});
  if (fields.size() < least || fields.size() > most) refuse(form);
  return fields;
}

char Setting::letter(std::string_view allowed) const {
  const char first = static_cast<char>(std::toupper(static_cast<u8>(text[0])));
  if (text.size() != 1 || allowed.find(first) == std::string_view::npos)
    refuse(fmt::format("one of the letters {}", allowed));
  return first;
}

Options::Options(const std::string& file, const std::string& text) : file_(file) {
  read(file, text);
}

void Options::read(const std::string& file, const std::string& text) {
  const std::vector<Word> words = words_of(file, text);
  for (auto word = words.begin(); word != words.end(); ++word) {
    const Term* term = nullptr;
    try {
      term = &find_term(word->text);
    } catch (const Error& error) {
      if (word->is_name()) fail(Status::kBadSetting, "{}: {}", word->place, error.what());
      fail(Status::kBadSetting, "{}: expected '-option value', not '{:.80}'", word->place,
           word->text);
    }
    Setting setting{term->name, "1", word->place, ++count_};
    if (word + 1 != words.end() && !word[1].is_name()) {
      setting.text = (++word)->text;
    } else if (term->kind != Kind::kSwitch) {
      fail(Status::kBadSetting, "{}: {} needs a value", setting.place, setting.name);
    }
    const std::optional<s64> number = parse_integer(setting.text);
    if (term->kind == Kind::kSwitch && number != 0 && number != 1) setting.refuse("0 or 1");
    if (term->kind == Kind::kNumber && !number) setting.refuse("a whole number");
    if (term->name == "-config") {
      include(setting, file);
    } else {
      settings_[term->name] = setting;
    }
  }
}

// GPGPU-Sim looks in the working directory, which is where its config file always is.
void Options::include(const Setting& setting, const std::string& from) {
  if (++includes_ > kMostIncludes)
    fail(Status::kBadSetting, "{}: more than {} uses of -config", setting.place, kMostIncludes);
  std::error_code ignored;
  fs::path file = fs::path(file_).parent_path() / setting.text;
  if (!fs::exists(file, ignored)) file = fs::path(from).parent_path() / setting.text;
  if (!fs::exists(file, ignored)) file = setting.text;
  std::string text;
  try {
    text = read_text(file);
  } catch (const Error& error) {
    fail(Status::kBadSetting, "{}: {}", setting.place, error.what());
  }
  read(file, text);
}

const Setting* Options::stated(std::string_view name) const {
  const auto found = settings_.find(find_term(name).name);
  return found == settings_.end() ? nullptr : &found->second;
}

Setting Options::use(std::string_view name) {
  const Term& term = find_term(name);
  used_.insert(term.name);
  if (const Setting* setting = stated(name)) return *setting;
  return {term.name, std::string(term.default_text), file_ + ":1"};
}

std::vector<std::string> Options::unused() const {
  std::vector<std::string> names;
  for (const auto& [name, setting] : settings_) {
    if (!used_.contains(name)) names.push_back(name);
  }
  return names;
}

}  // namespace warpsim::config::gpgpusim
