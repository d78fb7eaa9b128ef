#include "sweep/plan.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "config/reader.h"
#include "sweep/names.h"

namespace warpsim::sweep {
namespace {

constexpr std::size_t kMostPoints = 10000;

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

Plan Plan::of(const std::vector<std::string>& varied, const std::string& gpu,
              const std::vector<std::string>& overrides, std::size_t programs) {
  Plan plan{.points = {Point{}}};
  for (const std::string& text : varied) {
    const Axis axis = Axis::of(text);
    if (std::ranges::count(plan.axes, axis.key, &Axis::key) != 0)
      fail(Status::kBadSetting, "--vary {}: {} is varied twice", text, axis.key);
    if (programs * plan.points.size() * axis.values.size() > kMostPoints)
      fail(Status::kBadSetting, "a sweep can have at most {} points, over all its programs",
           kMostPoints);
    plan.axes.push_back(axis);
    std::vector<Point> longer;
    for (const Point& point : plan.points) {
      for (const std::string& value : axis.values)
        longer.emplace_back(point).values.push_back(value);
    }
    plan.points = std::move(longer);
  }
  const std::vector<std::string> keys = plan.keys();
  for (Point& point : plan.points) {
    point.config = config_of(keys, point.values, gpu, overrides);
    point.name = point_name(keys, point.values);
  }
  return plan;
}

std::vector<std::string> Plan::keys() const {
  std::vector<std::string> all(axes.size());
  std::ranges::transform(axes, all.begin(), &Axis::key);
  return all;
}

}  // namespace warpsim::sweep
