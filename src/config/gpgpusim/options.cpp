#include "config/gpgpusim/options.h"

#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "config/file.h"
#include "config/gpgpusim/strings.h"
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

}  // namespace

Options::Options(const std::string& file, const std::string& text) : file_(file) {
  read(file, text);
  // Only now, since a value that a later one replaces need not be well formed.
  for (auto& [name, fields] : fields_) fields = fields_of(fields.front());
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
    const std::optional<s64> number = setting.integer();
    if (term->kind == Kind::kSwitch && number != 0 && number != 1) setting.refuse("0 or 1");
    if (term->kind == Kind::kNumber && !number) setting.refuse("a whole number");
    if (term->name == "-config") {
      include(setting, file);
    } else {
      fields_[term->name] = {setting};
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

std::vector<Setting> Options::fields(const std::string& name) const {
  const auto found = fields_.find(name);
  return found != fields_.end() ? found->second : default_fields(name, file_ + ":1");
}

}  // namespace warpsim::config::gpgpusim
