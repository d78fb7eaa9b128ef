#include "config/option.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/mp11/algorithm.hpp>
#include <cmath>
#include <optional>

#include "base/error.h"
#include "base/text.h"

namespace warpsim::config {
namespace {

constexpr std::size_t kLongestText = 255;  // what CUDA's device name can hold

struct SizeUnit {
  std::string_view name;
  u64 bytes;
};
constexpr std::array<SizeUnit, 5> kSizeUnits{
    {{"TiB", kKiB* kGiB}, {"GiB", kGiB}, {"MiB", kMiB}, {"KiB", kKiB}, {"B", 1}}};

template <class T>
constexpr std::size_t kIndexOf = boost::mp11::mp_find<Value, T>::value;

std::optional<double> parse_size(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = parse_number<double>(text.substr(0, digits));
  const std::string unit = lowercase(trimmed(text.substr(digits)));
  if (!number || unit.empty()) return number;
  for (const SizeUnit& known : kSizeUnits) {
    if (unit == lowercase(known.name)) return *number * static_cast<double>(known.bytes);
  }
  if (unit.size() <= 2 && std::string_view("kmgt").find(unit[0]) != std::string_view::npos) {
    const char prefix = static_cast<char>(std::toupper(unit[0]));
    fail(Status::kBadSetting, "'{}' could count in powers of 1000 or of 1024; write {}{}iB", text,
         *number, prefix);
  }
  return std::nullopt;
}

std::string size_text(u64 bytes) {
  for (const SizeUnit& unit : kSizeUnits) {
    if (bytes >= unit.bytes && bytes % unit.bytes == 0) {
      return fmt::format("{}{}", bytes / unit.bytes, unit.name);
    }
  }
  return "0";
}

}  // namespace

Key::Key(std::string_view name, std::string_view default_text, std::string_view help,
         const Value& sample, Range range, Choices choices)
    : name(name),
      default_text(default_text),
      help(help),
      index(enrolled<Key>().size()),
      type_(sample.index()),
      range_(range),
      choices_(choices) {
  enrolled<Key>().push_back(this);
}

std::string Key::allowed() const {
  switch (type_) {
    case kIndexOf<bool>:
      return "true or false";
    case kIndexOf<double>:
      return fmt::format("a number from {} to {}", range_.least, range_.most);
    case kIndexOf<u32>:
    case kIndexOf<Cycles>:
      return fmt::format("a whole number from {} to {}", range_.least, range_.most);
    case kIndexOf<Bytes>:
      return fmt::format("a size from {} to {}", size_text(static_cast<u64>(range_.least)),
                         size_text(static_cast<u64>(range_.most)));
    default:
      if (choices_ != nullptr) return fmt::format("one of {}", fmt::join(choices_(), ", "));
      return fmt::format("1 to {} characters on one line, without #", kLongestText);
  }
}

u32 Key::index_of(std::string_view choice) const {
  const std::vector<std::string_view> all = choices_();
  return std::ranges::find(all, choice) - all.begin();
}

Value Key::parse_text(std::string_view text) const {
  if (choices_ == nullptr) {
    const bool fits_a_line = text.find_first_of("#\r\n") == std::string_view::npos;
    if (!text.empty() && text.size() <= kLongestText && fits_a_line) return std::string(text);
  } else if (std::ranges::count(choices_(), lowercase(text)) != 0) {
    return lowercase(text);
  }
  fail(Status::kBadSetting, "{} must be {}, not '{:.300}'", name, allowed(), text);
}

Value Key::parse(std::string_view text) const {
  std::optional<double> number;
  switch (type_) {
    case kIndexOf<bool>:
      if (const std::optional<bool> value = parse_switch(text)) return *value;
      break;
    case kIndexOf<Bytes>:
      number = parse_size(text);
      break;
    case kIndexOf<double>:
      number = parse_number<double>(text);
      break;
    case kIndexOf<u32>:
    case kIndexOf<Cycles>:
      number = parse_number<u32>(text);
      break;
    default:
      return parse_text(text);
  }
  if (number && *number >= range_.least && *number <= range_.most) {
    if (type_ == kIndexOf<double>) return *number;
    if (type_ == kIndexOf<u32>) return static_cast<u32>(*number);
    if (type_ == kIndexOf<Cycles>) return Cycles{static_cast<s64>(*number)};
    if (*number == std::floor(*number)) return Bytes{static_cast<u64>(*number)};
  }
  fail(Status::kBadSetting, "{} must be {}, not '{:.300}'", name, allowed(), text);
}

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = lowercase(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  return std::nullopt;
}

std::string to_text(const Value& value) {
  return std::visit(
      []<class T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, Bytes>) {
          return size_text(held.count);
        } else if constexpr (std::is_same_v<T, Cycles>) {
          return fmt::to_string(held.count);
        } else {
          return fmt::to_string(held);
        }
      },
      value);
}

}  // namespace warpsim::config
