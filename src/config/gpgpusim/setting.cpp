#include "config/gpgpusim/setting.h"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace warpsim::config::gpgpusim {
namespace {

std::optional<s64> parse_integer(const std::string& text) {
  char* end = nullptr;
  errno = 0;
  const s64 value = std::strtoll(text.c_str(), &end, 0);
  if (text.empty() || *end != '\0' || errno != 0) return std::nullopt;
  return value;
}

std::optional<double> parse_any_number(const std::string& text) {
  const std::optional<s64> whole = parse_integer(text);
  return whole ? static_cast<double>(*whole) : parse_number<double>(text);
}

}  // namespace

std::string Setting::title() const { return field.empty() ? name : name + ' ' + field; }

bool Setting::means(const std::string& other) const {
  const std::optional<double> value = parse_any_number(text);
  return lowercase(text) == lowercase(other) || (value && value == parse_any_number(other));
}

std::optional<s64> Setting::integer() const { return parse_integer(text); }

void Setting::refuse(std::string_view expected) const {
  fail(Status::kBadSetting, "{}: {} needs {}, not '{}'", place, name, expected, text);
}

u64 Setting::number(u64 least) const {
  const std::optional<s64> value = integer();
  if (!value || *value < static_cast<s64>(least))
    refuse(fmt::format("a whole number of at least {}", least));
  return *value;
}

double Setting::positive_real() const {
  const double value = parse_number<double>(text).value_or(0);
  if (!std::isfinite(value) || value <= 0) refuse("a number above 0");
  return value;
}

std::vector<Setting> Setting::parts(char separator, u32 least, u32 most,
                                    std::string_view form) const {
  std::vector<Setting> parts;
  std::istringstream all(text);
  for (std::string part; std::getline(all, part, separator);)
    parts.push_back({name, trimmed(part), place, order});
  if (parts.size() < least || parts.size() > most) refuse(form);
  return parts;
}

char Setting::letter(std::string_view allowed) const {
  const char first = static_cast<char>(std::toupper(static_cast<u8>(text[0])));
  if (text.size() != 1 || allowed.find(first) == std::string_view::npos)
    refuse(fmt::format("one of the letters {}", allowed));
  return first;
}

const Setting* find_field(const std::vector<Setting>& fields, std::string_view field) {
  const auto found = std::ranges::find(fields, field, &Setting::field);
  return found == fields.end() ? nullptr : &*found;
}

}  // namespace warpsim::config::gpgpusim
