#include "sweep/axis.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "config/option.h"

namespace warpsim::sweep {
namespace {

// Nothing unless it is a config key and the text is one of its values.
std::optional<config::Value> parsed(const std::string& name, const std::string& text) {
  const auto& keys = enrolled<config::Key>();
  const auto key = std::ranges::find(keys, name, &config::Key::name);
  if (key == keys.end()) return std::nullopt;
  try {
    return (*key)->parse(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<double> number_of(const config::Value& value) {
  return std::visit(
      []<class T>(const T& held) -> std::optional<double> {
        if constexpr (requires { held.count; }) {
          return static_cast<double>(held.count);
        } else if constexpr (std::is_same_v<T, u32> || std::is_same_v<T, double>) {
          return held;
        } else {
          return std::nullopt;
        }
      },
      value);
}

}  // namespace

Axis Axis::of(const std::string& text) {
  const std::size_t equals = std::min(text.find('='), text.size());
  Axis axis{lowercase(trimmed(text.substr(0, equals))),
            split(text.substr(std::min(equals + 1, text.size())), ',')};
  if (axis.key.empty() || axis.values.empty())
    fail(Status::kBadSetting, "--vary {}: expected KEY=A,B,..", text);
  std::set<std::string> seen;
  for (const std::string& value : axis.values) {
    if (!seen.insert(value).second)
      fail(Status::kBadSetting, "--vary {}: '{}' is given twice", text, value);
  }
  return axis;
}

std::optional<std::size_t> Axis::find(const std::string& value) const {
  auto found = std::ranges::find(values, value);
  if (const std::optional<config::Value> wanted = parsed(key, value);
      wanted && found == values.end()) {
    found = std::ranges::find_if(
        values, [&](const std::string& text) { return parsed(key, text) == wanted; });
  }
  if (found == values.end()) return std::nullopt;
  return found - values.begin();
}

std::vector<double> Axis::numbers() const {
  std::vector<double> all;
  for (const std::string& text : values) {
    const std::optional<config::Value> value = parsed(key, text);
    const std::optional<double> number = value ? number_of(*value) : std::nullopt;
    if (!number) return {};
    all.push_back(*number);
  }
  return all;
}

}  // namespace warpsim::sweep
