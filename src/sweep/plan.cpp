#include "sweep/plan.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "config/reader.h"

namespace warpsim::sweep {
namespace {

constexpr std::size_t kMostPoints = 10000;
constexpr std::size_t kLongestName = 160;
constexpr std::string_view kGpuKey = "gpu";

struct Axis {
  std::string key;
  std::vector<std::string> values;
};

Axis read_axis(const std::string& text) {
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

// Where a letter had to go, a fingerprint keeps the names apart.
std::string name_of(const std::vector<std::string>& keys, const std::vector<std::string>& values) {
  const auto is_unfit = [](u8 letter) {
    return std::isalnum(letter) == 0 && letter != '.' && letter != '_' && letter != '-';
  };
  std::vector<std::string> parts;
  std::vector<std::string> fit_parts;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    std::string fit = values[i];
    std::ranges::replace_if(fit, is_unfit, '_');
    parts.push_back(keys[i] + '=' + values[i]);
    fit_parts.push_back(keys[i] + '=' + fit);
  }
  std::string name = joined(fit_parts, "+");
  if (parts == fit_parts && name.size() <= kLongestName) return name;
  return name.substr(0, kLongestName) + '@' + fingerprint(joined(parts, ","));
}

std::string config_of(const std::vector<std::string>& keys, const std::vector<std::string>& values,
                      std::string gpu, std::vector<std::string> overrides) {
  std::vector<std::string> settings;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    settings.push_back(keys[i] + '=' + values[i]);
    if (keys[i] == kGpuKey) {
      gpu = values[i];
    } else {
      overrides.push_back(settings.back());
    }
  }
  try {
    return config::read_gpu(gpu, overrides).to_file();
  } catch (const Error& error) {
    std::string cause = error.what();
    for (const std::string& setting : settings) {
      if (cause.starts_with("--set " + setting + ':')) cause.replace(0, cause.find(' '), "--vary");
    }
    fail(Status::kBadSetting, "{}\n  That is at the point {}. No point was started.", cause,
         joined(settings, ", "));
  }
}

}  // namespace

std::string fingerprint(const std::string& bytes) {
  return fmt::format("{:016x}", std::hash<std::string>()(bytes));
}

Plan Plan::of(const std::vector<std::string>& varied, const std::string& gpu,
              const std::vector<std::string>& overrides) {
  Plan plan{.points = {Point{}}};
  for (const std::string& text : varied) {
    const Axis axis = read_axis(text);
    if (std::ranges::count(plan.keys, axis.key) != 0)
      fail(Status::kBadSetting, "--vary {}: {} is varied twice", text, axis.key);
    if (plan.points.size() * axis.values.size() > kMostPoints)
      fail(Status::kBadSetting, "a sweep can have at most {} points", kMostPoints);
    plan.keys.push_back(axis.key);
    std::vector<Point> longer;
    for (const Point& point : plan.points) {
      for (const std::string& value : axis.values)
        longer.emplace_back(point).values.push_back(value);
    }
    plan.points = std::move(longer);
  }
  for (Point& point : plan.points) {
    point.config = config_of(plan.keys, point.values, gpu, overrides);
    point.name = name_of(plan.keys, point.values);
  }
  return plan;
}

}  // namespace warpsim::sweep
